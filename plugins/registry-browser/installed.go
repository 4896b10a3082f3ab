package registrybrowser

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"plugdeck/plugins/registry-browser/internal/audit"
	"plugdeck/plugins/registry-browser/internal/client"
	"plugdeck/plugins/registry-browser/internal/mirror"
	"plugdeck/plugins/registry-browser/internal/record"
	"plugdeck/sdk"
	"plugdeck/sdk/claude"
	"plugdeck/sdk/fit"
)

// Flag is something wrong with an installed server.
type Flag = audit.Flag

// InstalledInput is the input of registry_installed.
type InstalledInput struct {
	Cursor string `json:"cursor,omitempty"`
}

// InstalledResult is the result of registry_installed.
type InstalledResult struct {
	// Servers are by scope, from the one that takes precedence, and then by key.
	Servers []Installed `json:"servers"`
	// Problems names the files that could not be read, and a registry that could not be asked.
	Problems []string `json:"problems,omitempty"`
	// Index is what the flags deleted, deprecated and updated rest on.
	Index []IndexState `json:"index"`
	Next  string       `json:"next,omitempty"`
}

// Installed is an entry of mcpServers.
type Installed struct {
	Key   string       `json:"key"`
	Scope claude.Scope `json:"scope"`
	// Runs is its command or address.
	Runs string `json:"runs"`
	// Name, Source and Via are those of its record, if it has one.
	Name   string `json:"name,omitempty"`
	Source string `json:"source,omitempty"`
	Via    string `json:"via,omitempty"`
	// Version is its package's.
	Version string `json:"version,omitempty"`
	// ShadowedBy is the scope whose server of the same key Claude Code uses instead.
	ShadowedBy claude.Scope `json:"shadowed_by,omitempty"`
	Flags      []Flag       `json:"flags"`
}

func installed(ctx context.Context, call *sdk.Call, in InstalledInput) (InstalledResult, error) {
	result, err := listInstalled(ctx, call, true)
	if err == nil && call.Paged(in.Cursor) {
		result.Servers, result.Next, err = sdk.Paginate(result.Servers, in.Cursor, 0)
	}
	return result, err
}

// auditor audits entries against the index, which it first tells of an outdated server's earlier versions.
type auditor struct {
	mirror *mirror.Mirror
	// problem is why the registry could not be asked. It is then not asked again.
	problem string
}

func (a *auditor) check(ctx context.Context, scope client.Scope, key string, written json.RawMessage) (audit.Report, error) {
	report, err := audit.Check(ctx, a.mirror.Index, scope, key, written)
	if err != nil || !report.OtherVersion || report.Record.Source != record.Official || a.problem != "" {
		return report, err
	}
	if a.problem, err = a.mirror.ReadVersions(ctx, report.Record.Name); err != nil {
		return report, err
	}
	return audit.Check(ctx, a.mirror.Index, scope, key, written)
}

// listInstalled audits every scope. Unless asked, it starts a sync only of an index that has been used.
func listInstalled(ctx context.Context, call *sdk.Call, asked bool) (InstalledResult, error) {
	return withMirror(ctx, call, func(m *mirror.Mirror) (result InstalledResult, err error) {
		first, a := map[string]claude.Scope{}, auditor{mirror: m}
		for _, name := range claude.Scopes() {
			scope := client.Open(call, name)
			entries, err := scope.Entries()
			if err != nil && !slices.Contains(result.Problems, err.Error()) {
				result.Problems = append(result.Problems, err.Error())
			}
			for _, key := range slices.Sorted(maps.Keys(entries)) {
				report, err := a.check(ctx, scope, key, entries[key])
				if err != nil {
					return result, err
				}
				result.Servers = append(result.Servers, Installed{
					Key: key, Scope: name, Runs: summary(entries[key]), Name: report.Record.Name, Source: string(report.Record.Source),
					Via: report.Via, Version: fit.Line(report.Target.Version, 100), ShadowedBy: first[key], Flags: report.Flags,
				})
				if first[key] == "" {
					first[key] = name
				}
			}
		}
		if a.problem != "" {
			result.Problems = append(result.Problems, a.problem)
		}
		if result.Index, err = m.States(ctx, ""); errors.Is(err, mirror.ErrOff) {
			return result, nil
		}
		used := slices.ContainsFunc(result.Index, func(state IndexState) bool { return state.Servers > 0 })
		if err == nil && len(result.Servers) > 0 && (asked || used) {
			result.Index, err = m.Freshen(ctx, "")
		}
		return result, err
	})
}

// Print shows the servers, each with its flags.
func (r InstalledResult) Print(t *sdk.Text) {
	for _, server := range r.Servers {
		t.Styled(sdk.Cyan, "%s", server.Key)
		t.Styled(sdk.Dim, "  %s", server.Scope)
		if server.Name != "" {
			t.Styled(sdk.Dim, " · %s", server.Name)
		}
		if server.ShadowedBy != "" {
			t.Styled(sdk.Dim, " · shadowed by %s", server.ShadowedBy)
		}
		t.Printf("\n  %s\n", server.Runs)
		for _, flag := range server.Flags {
			t.Styled(map[bool]sdk.Style{true: sdk.Red, false: sdk.Yellow}[flag.Grave()], "  %s: %s\n", flag.Kind, flag.Detail)
		}
	}
	if len(r.Servers)+len(r.Problems) == 0 {
		t.Printf("No MCP server is installed.\n")
	}
	printWarnings(t, r.Problems)
	t.Printf("\n")
	printStates(t, r.Index)
}
