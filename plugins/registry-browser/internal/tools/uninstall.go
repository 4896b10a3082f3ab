package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	registrybrowser "plugdeck/plugins/registry-browser"
	"plugdeck/plugins/registry-browser/internal/client"
	"plugdeck/sdk"
	"plugdeck/sdk/claude"
)

// Uninstall previews or applies the removal of an entry.
func (t *Tools) Uninstall(ctx context.Context, call *sdk.Call, in registrybrowser.UninstallInput) (registrybrowser.UninstallResult, error) {
	scope := client.Open(call, claude.Scope(in.Scope))
	old, err := entryAt(call, scope, in.Key)
	if err != nil {
		return registrybrowser.UninstallResult{}, err
	}
	result := registrybrowser.UninstallResult{Key: in.Key, Scope: in.Scope, File: scope.Path, Runs: summary(old), Applied: in.Apply}
	if !in.Apply {
		return result, nil
	}
	if err := call.Confirm(ctx, fmt.Sprintf("Remove %q from %s scope (%s)?\n\n  %s\n\nA backup is kept.", in.Key, in.Scope, scope.Path,
		result.Runs)); err != nil {
		return registrybrowser.UninstallResult{}, err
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
	all, _ := client.Entries(call, claude.Scopes()...) // They are read only for a hint.
	if i := slices.IndexFunc(all, func(e client.Entry) bool { return e.Key == key }); i >= 0 {
		return nil, fmt.Errorf("the %s scope has no server %q, but the %s scope does: name that scope", scope.Name, key, all[i].Scope.Name)
	}
	return nil, fmt.Errorf("the %s scope has no server %q: list the installed servers for their keys", scope.Name, key)
}
