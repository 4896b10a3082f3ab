package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"

	registrybrowser "plugdeck/plugins/registry-browser"
	"plugdeck/plugins/registry-browser/internal/audit"
	"plugdeck/plugins/registry-browser/internal/client"
	"plugdeck/plugins/registry-browser/internal/entry"
	"plugdeck/plugins/registry-browser/internal/mirror"
	"plugdeck/plugins/registry-browser/internal/plan"
	"plugdeck/plugins/registry-browser/internal/record"
	"plugdeck/sdk"
	"plugdeck/sdk/claude"
	"plugdeck/sdk/fit"
)

// Update plans or applies the move of an entry to its latest version.
func (t *Tools) Update(ctx context.Context, call *sdk.Call, in registrybrowser.UpdateInput) (registrybrowser.UpdateResult, error) {
	old, err := client.Find(call, claude.Scope(in.Scope), in.Key)
	if err != nil {
		return registrybrowser.UpdateResult{}, err
	}
	report, err := identify(ctx, call, old)
	if err != nil {
		return registrybrowser.UpdateResult{}, err
	}
	// Before a write the registry is asked again, since the index can be a day old.
	found, err := lookUp(ctx, call, report.Record.Name, string(report.Record.Source), in.Apply)
	if err != nil {
		return registrybrowser.UpdateResult{}, err
	}
	server, target := entry.Decode(old.Written), report.Target
	p, err := planFor(found.Record, target)
	if err != nil {
		return registrybrowser.UpdateResult{}, fmt.Errorf("%q was left as it is: %w", in.Key, err)
	}
	missing, fixed := p.Lacking(server)
	warnings := slices.Concat(found.cautions, updateWarnings(found.Record, missing, fixed))
	result := registrybrowser.UpdateResult{
		Name: found.Name, Key: in.Key, Scope: in.Scope, File: old.Scope.Path, From: target.Version, To: target.Version,
		Runs: summary(old.Written), Missing: fit.Rows(missing, 12_000), Warnings: fitWarnings(warnings),
	}

	if !needsChange(report, p.Target) {
		result.Applied, result.Note = true, "The entry is up to date."
		if in.Apply { // an address is flagged as outdated by its receipt
			err = old.SaveReceipt(ctx, target, found.Record)
		}
		return result, err
	}
	index, argument, err := entry.Pin(server, p.Target.Version)
	if err != nil {
		return registrybrowser.UpdateResult{}, fmt.Errorf("%q was left as it is: %w", in.Key, err)
	}
	masked, _ := entry.Redact(old.Written)
	shown := entry.Decode(masked)
	shown.Args[index] = argument
	warnings = slices.Concat(warnings, entry.Risks(shown), clashes(call, old.Scope.Name, in.Key))
	result.To = p.Target.Version
	result.Runs = fit.Line(entry.Line(shown), 1000)
	result.Warnings = fitWarnings(warnings)
	if !in.Apply {
		result.Note = "Nothing is written until you apply this plan."
		return result, nil
	}

	heading := fmt.Sprintf("Update %q in %s scope (%s) to %s %s? Only its version changes.",
		in.Key, in.Scope, old.Scope.Path, found.Name, result.To)
	if err := call.Confirm(ctx, question(heading, shown, warnings, nil)); err != nil {
		return registrybrowser.UpdateResult{}, err
	}
	if result.Backup, err = old.SetArgument(ctx, index, argument); err != nil {
		return registrybrowser.UpdateResult{}, err
	}
	result.Applied, result.Note = true, "Updated. Restart Claude Code to use it."
	result.Check = checkCommand(in.Key, in.Scope)
	return result, old.SaveReceipt(ctx, target, found.Record)
}

// identify audits an installed entry, and fails unless it is that of a registry's server.
func identify(ctx context.Context, call *sdk.Call, e client.Entry) (audit.Report, error) {
	report, err := withMirror(ctx, call, func(m *mirror.Mirror) (audit.Report, error) {
		if _, err := m.SyncIfDue(ctx, ""); err != nil {
			return audit.Report{}, err
		}
		return (&auditor{mirror: m}).check(ctx, e)
	})
	switch {
	case err != nil:
	case report.Has(registrybrowser.FlagInvalid):
		err = fmt.Errorf("%q must be mended first: %w", e.Key, entry.Validate(e.Written))
	case report.Target.Name == "":
		err = fmt.Errorf("%q runs a program of this machine, and no package that a registry could update", e.Key)
	case report.Record.Name == "":
		err = fmt.Errorf("no server in the index runs what %q does: sync the index, or edit the entry's version", e.Key)
	}
	return report, err
}

// needsChange reports whether an entry should move to the latest version. One that is ahead of it stays, unless it was deleted.
func needsChange(report audit.Report, latest record.Target) bool {
	switch installed := report.Target; {
	case installed.Kind == "remote", installed.Version == latest.Version:
		return false
	case !installed.Pinned(), report.Has(registrybrowser.FlagDeleted):
		return true
	default:
		return audit.Newer(latest.Version, installed.Version)
	}
}

// planFor plans, without inputs, the record's way that an installed entry uses.
func planFor(r record.Record, installed record.Target) (plan.Plan, error) {
	if !r.Status.Listed() {
		return plan.Plan{}, fmt.Errorf("uninstall %s. %s", r.Name, plan.StatusNote(r))
	}
	ways := plan.Ways(r)
	i := slices.IndexFunc(ways, func(way plan.Way) bool { return way.Target.Covers(installed) })
	if i < 0 {
		return plan.Plan{}, fmt.Errorf("%s no longer offers this package or address: install it again", r.Name)
	}
	p, err := plan.Make(r, ways[i].Via, nil)
	switch {
	case err != nil:
		return p, err
	case p.Outcome != registrybrowser.Install && p.Outcome != registrybrowser.NeedsInput:
		return p, fmt.Errorf("the latest version of %s cannot be started. %s", r.Name, strings.Join(fitWarnings(p.Warnings), " "))
	case !p.Target.Pinned():
		return p, fmt.Errorf("the record of %s names no exact version to update to", r.Name)
	}
	return p, nil
}

func updateWarnings(r record.Record, missing []registrybrowser.Input, fixed []string) []string {
	var warnings, names []string
	if r.Status != record.Active {
		warnings = append(warnings, plan.StatusNote(r))
	}
	for _, in := range missing {
		names = append(names, in.Name)
	}
	if len(names) > 0 {
		warnings = append(warnings, "The latest version requires "+fit.Line(strings.Join(names, ", "), 1000)+
			", which the entry does not give. Add that to the entry, or the server may not start.")
	}
	if len(fixed) > 0 {
		settings := fit.Line(strings.Join(fixed, ", "), 1000)
		warnings = append(warnings, fmt.Sprintf("A new install would also have %q, which is not added.", settings))
	}
	return warnings
}
