package registrybrowser

import (
	"context"
	"encoding/json"
	"fmt"

	"plugdeck/plugins/registry-browser/internal/client"
	"plugdeck/sdk"
	"plugdeck/sdk/claude"
)

// UninstallInput is the input of registry_uninstall.
type UninstallInput struct {
	Key   string       `json:"key" min:"1" max:"500" jsonschema:"Its name in mcpServers"`
	Scope claude.Scope `json:"scope,omitempty" enum:"user,project,local" default:"user"`
	Apply bool         `json:"apply,omitempty" jsonschema:"Remove it, once the user confirms"`
}

// UninstallResult is the result of registry_uninstall.
type UninstallResult struct {
	Key   string       `json:"key"`
	Scope claude.Scope `json:"scope"`
	File  string       `json:"file"`
	// Runs is the entry's command or address.
	Runs    string `json:"runs"`
	Applied bool   `json:"applied"`
	Backup  string `json:"backup,omitempty"`
}

func uninstall(ctx context.Context, call *sdk.Call, in UninstallInput) (UninstallResult, error) {
	scope := client.Open(call, in.Scope)
	old, err := entryAt(call, scope, in.Key)
	if err != nil {
		return UninstallResult{}, err
	}
	result := UninstallResult{Key: in.Key, Scope: in.Scope, File: scope.Path, Runs: summary(old), Applied: in.Apply}
	if !in.Apply {
		return result, nil
	}
	if err := call.Confirm(ctx, fmt.Sprintf("Remove %q from %s scope (%s)?\n\n  %s\n\nA backup is kept.", in.Key, in.Scope, scope.Path, result.Runs)); err != nil {
		return UninstallResult{}, err
	}
	result.Backup, err = scope.Replace(ctx, in.Key, client.Revision(old), nil)
	return result, err
}

// entryAt returns an entry that has to exist.
func entryAt(call *sdk.Call, scope client.Scope, key string) (json.RawMessage, error) {
	entries, err := scope.Entries()
	if err != nil || entries[key] != nil {
		return entries[key], err
	}
	for _, other := range claude.Scopes() {
		if entries, _ := client.Open(call, other).Entries(); entries[key] != nil { // it is only a hint
			return nil, fmt.Errorf("the %s scope has no server %q, but the %s scope does: name that scope", scope.Name, key, other)
		}
	}
	return nil, fmt.Errorf("the %s scope has no server %q: list the installed servers for their keys", scope.Name, key)
}

// Print shows what is, or would be, removed.
func (r UninstallResult) Print(t *sdk.Text) {
	t.Printf("%q in %s scope (%s):\n  %s\n", r.Key, r.Scope, r.File, r.Runs)
	if r.Applied {
		t.Styled(sdk.Green, "Removed.\n")
	} else {
		t.Printf("Nothing was changed. Add --apply to remove it.\n")
	}
	printBackup(t, r.Backup)
}
