package tools

import (
	"context"
	"fmt"

	registrybrowser "plugdeck/plugins/registry-browser"
	"plugdeck/plugins/registry-browser/internal/client"
	"plugdeck/sdk"
	"plugdeck/sdk/claude"
)

// Uninstall previews or applies the removal of an entry.
func (t *Tools) Uninstall(ctx context.Context, call *sdk.Call, in registrybrowser.UninstallInput) (registrybrowser.UninstallResult, error) {
	old, err := client.Find(call, claude.Scope(in.Scope), in.Key)
	if err != nil {
		return registrybrowser.UninstallResult{}, err
	}
	result := registrybrowser.UninstallResult{Key: in.Key, Scope: in.Scope, File: old.Scope.Path, Runs: summary(old.Written)}
	if !in.Apply {
		return result, nil
	}
	text := fmt.Sprintf("Remove %q from %s scope (%s)?\n\n  %s\n\nA backup is kept.", in.Key, in.Scope, result.File, result.Runs)
	if err := call.Confirm(ctx, text); err != nil {
		return registrybrowser.UninstallResult{}, err
	}
	result.Backup, err = old.Replace(ctx, nil)
	result.Applied = err == nil
	return result, err
}
