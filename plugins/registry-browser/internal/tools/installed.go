package tools

import (
	"context"
	"errors"
	"time"

	registrybrowser "plugdeck/plugins/registry-browser"
	"plugdeck/plugins/registry-browser/internal/audit"
	"plugdeck/plugins/registry-browser/internal/client"
	"plugdeck/plugins/registry-browser/internal/mirror"
	"plugdeck/plugins/registry-browser/internal/record"
	"plugdeck/sdk"
	"plugdeck/sdk/claude"
	"plugdeck/sdk/fit"
)

// Installed lists and audits the servers of every scope.
func (t *Tools) Installed(ctx context.Context, call *sdk.Call, in registrybrowser.InstalledInput) (registrybrowser.InstalledResult, error) {
	result, err := t.ListInstalled(ctx, call)
	if err == nil && call.Paged(in.Cursor) {
		result.Servers, result.Next, err = sdk.Paginate(result.Servers, in.Cursor, 0)
	}
	return result, err
}

// auditor audits entries against the index. For an outdated entry it fetches the server's earlier versions first.
type auditor struct {
	mirror *mirror.Mirror
	// problem is why the registry could not be asked. It is then not asked again.
	problem string
	// offline keeps it from asking at all.
	offline bool
}

func (a *auditor) check(ctx context.Context, e client.Entry) (audit.Report, error) {
	report, err := audit.Check(ctx, a.mirror.Index, e)
	mayBeWithdrawn := report.OtherVersion && report.Record.Source == record.Official
	if canAsk := a.problem == "" && !a.offline; err != nil || !mayBeWithdrawn || !canAsk {
		return report, err
	}
	if a.problem, err = a.mirror.ReadVersions(ctx, report.Record.Name); err != nil {
		return report, err
	}
	return audit.Check(ctx, a.mirror.Index, e)
}

func started(passed *client.LastCheck) string {
	if passed == nil {
		return ""
	}
	return "Passed its check on " + passed.At.Local().Format(time.DateOnly) + ": " + Cost(len(passed.Tools), passed.Tokens) + "."
}

// ListInstalled audits every scope. If any server is installed, it starts a sync that is due.
func (t *Tools) ListInstalled(ctx context.Context, call *sdk.Call) (registrybrowser.InstalledResult, error) {
	return withMirror(ctx, call, func(m *mirror.Mirror) (result registrybrowser.InstalledResult, err error) {
		a := auditor{mirror: m}
		if result, err = a.checkAll(ctx, call); err != nil {
			return result, err
		}
		if a.problem != "" {
			result.Problems = append(result.Problems, a.problem)
		}
		describe := m.States
		if len(result.Servers) > 0 {
			describe = m.SyncIfDue
		}
		if result.Index, err = describe(ctx, ""); errors.Is(err, mirror.ErrOff) {
			return result, nil
		}
		return result, err
	})
}

// checkAll audits the entries of every scope.
func (a *auditor) checkAll(ctx context.Context, call *sdk.Call) (registrybrowser.InstalledResult, error) {
	all, problems := client.Entries(call, claude.Scopes()...)
	result := registrybrowser.InstalledResult{Problems: problems}
	for _, e := range all {
		report, err := a.check(ctx, e)
		if err != nil {
			return result, err
		}
		result.Servers = append(result.Servers, registrybrowser.Installed{
			Key: e.Key, Scope: registrybrowser.Scope(e.Scope.Name), ShadowedBy: registrybrowser.Scope(e.ShadowedBy), Runs: summary(e.Written),
			Name: report.Record.Name, Source: string(report.Record.Source), Via: report.Via, Version: fit.Line(report.Target.Version, 100),
			Flags: report.Flags, Started: started(report.Passed),
		})
	}
	return result, nil
}
