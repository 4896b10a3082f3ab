package registrybrowser

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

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

// UpdateInput is the input of registry_update.
type UpdateInput struct {
	Key   string       `json:"key" min:"1" max:"500" jsonschema:"Its name in mcpServers"`
	Scope claude.Scope `json:"scope,omitempty" enum:"user,project,local" default:"user"`
	Apply bool         `json:"apply,omitempty"`
}

// UpdateResult is the result of registry_update.
type UpdateResult struct {
	Name  string       `json:"name"`
	Key   string       `json:"key"`
	Scope claude.Scope `json:"scope"`
	File  string       `json:"file"`
	// From is the package's version before the update, and To after it. An address has neither.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// Runs is the entry's command or address after the update.
	Runs string `json:"runs"`
	// Missing are the inputs that the latest version requires and the entry does not give.
	Missing  []Input  `json:"missing"`
	Warnings []string `json:"warnings"`
	// Applied says that the entry is up to date, because of this call or already.
	Applied bool   `json:"applied"`
	Backup  string `json:"backup,omitempty"`
	// Note says what to do next.
	Note string `json:"note"`
}

func update(ctx context.Context, call *sdk.Call, in UpdateInput) (UpdateResult, error) {
	scope := client.Open(call, in.Scope)
	old, err := entryAt(call, scope, in.Key)
	if err != nil {
		return UpdateResult{}, err
	}
	report, err := identify(ctx, call, scope, in.Key, old)
	if err != nil {
		return UpdateResult{}, err
	}
	// Before a write the registry is asked again, since the index can be a day old.
	found, err := lookUp(ctx, call, report.Record.Name, string(report.Record.Source), in.Apply)
	if err != nil {
		return UpdateResult{}, err
	}
	server, target := decode(old), report.Target
	p, err := planFor(found.Record, target)
	if err != nil {
		return UpdateResult{}, fmt.Errorf("%q was left as it is: %w", in.Key, err)
	}
	missing, fixed := p.Lacking(server)
	warnings := slices.Concat(found.cautions, updateWarnings(found.Record, missing, fixed))
	result := UpdateResult{
		Name: found.Name, Key: in.Key, Scope: in.Scope, File: scope.Path, From: target.Version, To: target.Version, Runs: summary(old),
		Missing: fit.Rows(missing, 12_000), Warnings: brief(warnings),
	}

	if !needsChange(report, p.Target) {
		result.Applied, result.Note = true, "The entry is up to date."
		if in.Apply { // an address is flagged as outdated by its receipt
			err = scope.SaveReceipt(ctx, in.Key, target, found.Record)
		}
		return result, err
	}
	index, argument, err := entry.Pin(server, p.Target.Version)
	if err != nil {
		return UpdateResult{}, fmt.Errorf("%q was left as it is: %w", in.Key, err)
	}
	masked, _, _ := entry.Redact(old) // it came from a file that parsed
	shown := decode(masked)
	shown.Args[index] = argument
	warnings = slices.Concat(warnings, entry.Risks(shown), clashes(call, in.Scope, in.Key))
	result.To, result.Runs, result.Warnings = p.Target.Version, fit.Line(entry.Line(shown), 1000), brief(warnings)
	if !in.Apply {
		result.Note = "Nothing is written until you apply this plan."
		return result, nil
	}

	heading := fmt.Sprintf("Update %q in %s scope (%s) to %s %s? Only its version changes.",
		in.Key, in.Scope, scope.Path, found.Name, result.To)
	if err := call.Confirm(ctx, question(heading, shown, warnings, nil)); err != nil {
		return UpdateResult{}, err
	}
	if result.Backup, err = scope.SetArgument(ctx, in.Key, client.Revision(old), index, argument); err != nil {
		return UpdateResult{}, err
	}
	result.Applied, result.Note = true, "Updated. Restart Claude Code to use it."
	return result, scope.SaveReceipt(ctx, in.Key, target, found.Record)
}

// identify audits an installed entry, and fails unless it is that of a registry's server.
func identify(ctx context.Context, call *sdk.Call, scope client.Scope, key string, written json.RawMessage) (audit.Report, error) {
	report, err := withMirror(ctx, call, func(m *mirror.Mirror) (audit.Report, error) {
		if _, err := m.Freshen(ctx, ""); err != nil {
			return audit.Report{}, err
		}
		return (&auditor{mirror: m}).check(ctx, scope, key, written)
	})
	switch {
	case err != nil:
	case report.Has(audit.Invalid):
		err = fmt.Errorf("%q has no command or url, or a field of the wrong type: mend the entry first", key)
	case report.Target.Name == "":
		err = fmt.Errorf("%q runs a program of this machine, and no package that a registry could update", key)
	case report.Record.Name == "":
		err = fmt.Errorf("no server in the index runs what %q does: sync the index, or edit the entry's version", key)
	}
	return report, err
}

// needsChange reports whether an entry should move to the latest version. One that is ahead of it stays, unless it was deleted.
func needsChange(report audit.Report, latest record.Target) bool {
	switch installed := report.Target; {
	case installed.Kind == "remote", installed.Version == latest.Version:
		return false
	case !installed.Pinned(), report.Has(audit.Deleted):
		return true
	default:
		return audit.Newer(latest.Version, installed.Version)
	}
}

// planFor plans, without inputs, the record's way that an installed entry uses.
func planFor(r record.Record, installed record.Target) (plan.Plan, error) {
	if !r.Status.Listed() {
		return plan.Plan{}, fmt.Errorf("uninstall %s. %s", r.Name, plan.Standing(r))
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
	case p.Outcome != plan.Install && p.Outcome != plan.NeedsInput:
		return p, fmt.Errorf("the latest version of %s cannot be started. %s", r.Name, strings.Join(brief(p.Warnings), " "))
	case !p.Target.Pinned():
		return p, fmt.Errorf("the record of %s names no exact version to update to", r.Name)
	}
	return p, nil
}

func updateWarnings(r record.Record, missing []Input, fixed []string) []string {
	var warnings, names []string
	if r.Status != record.Active {
		warnings = append(warnings, plan.Standing(r))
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

// Print shows the plan, or what was done.
func (r UpdateResult) Print(t *sdk.Text) {
	t.Styled(sdk.Cyan, "%s", r.Name)
	if r.From != r.To {
		t.Styled(sdk.Dim, "  %s", strings.TrimSpace(r.From+" → "+r.To))
	}
	t.Printf("\n%q in %s scope (%s):\n", r.Key, r.Scope, r.File)
	t.Styled(sdk.Bold, "  %s\n", r.Runs)
	printWarnings(t, r.Warnings)
	printInputs(t, r.Missing)
	if r.Applied {
		t.Styled(sdk.Green, "%s\n", r.Note)
	} else {
		t.Printf("Nothing was written. Add --apply to update it.\n")
	}
	printBackup(t, r.Backup)
}
