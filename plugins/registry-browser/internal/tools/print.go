package tools

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	registrybrowser "plugdeck/plugins/registry-browser"
	"plugdeck/plugins/registry-browser/internal/entry"
	"plugdeck/sdk"
	"plugdeck/sdk/claude"
	"plugdeck/sdk/fit"
)

// PrintSearchResult shows the servers, and the state of the index.
func PrintSearchResult(t *sdk.Text, _ *sdk.Call, r registrybrowser.SearchResult) {
	for _, server := range r.Servers {
		printServer(t, server)
	}
	if len(r.Servers) == 0 {
		t.Printf("%s\n", r.Note)
	}
	t.Printf("\n")
	printStates(t, r.Index)
}

func printServer(t *sdk.Text, s registrybrowser.Server) {
	t.Styled(sdk.Cyan, "%s", s.Name)
	t.Styled(sdk.Dim, "  %s", factsOf(s))
	if s.Status != "" {
		t.Styled(sdk.Yellow, "  %s", s.Status)
	}
	t.Printf("\n  %s\n", s.Description)
	if len(s.Also) > 0 {
		t.Styled(sdk.Dim, "  also listed as %s\n", strings.Join(s.Also, ", "))
	}
}

// factsOf lists a server's version, its registry and how it runs.
func factsOf(s registrybrowser.Server) string {
	facts := []string{s.Version, s.Source, strings.Join(s.Runs, ", ")}
	if s.Verified {
		facts = append(facts, "verified")
	}
	return strings.Join(slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }), " · ")
}

// PrintShowResult shows the record, its ways and the chosen way's inputs.
func PrintShowResult(t *sdk.Text, _ *sdk.Call, r registrybrowser.ShowResult) {
	printServer(t, r.Server)
	for _, link := range []string{r.Repository, r.Website} {
		if link != "" {
			t.Styled(sdk.Dim, "  %s\n", link)
		}
	}
	var rows [][]string
	for _, way := range r.Ways {
		rows = append(rows, []string{way.Via, string(way.Outcome), way.Target})
	}
	t.Printf("\n")
	if len(rows) > 0 {
		t.Table([]string{"VIA", "OUTCOME", "RUNS"}, rows)
	}
	printInputs(t, r.Inputs)
	printWarnings(t, r.Warnings)
}

func printWarnings(t *sdk.Text, warnings []string) {
	for _, warning := range warnings {
		t.Styled(sdk.Yellow, "! %s\n", warning)
	}
}

func printInputs(t *sdk.Text, inputs []registrybrowser.Input) {
	var rows [][]string
	for _, in := range inputs {
		value := in.Default
		if in.Variable != "" {
			value = "${" + in.Variable + "}"
		} else if len(in.Choices) > 0 {
			value = strings.Join(in.Choices, "|")
		}
		need := "optional"
		if in.Required {
			need = "required"
		}
		rows = append(rows, []string{in.Name, need, fit.Line(value, 40), fit.Line(in.Description, 80)})
	}
	if len(rows) > 0 {
		t.Printf("\n")
		t.Table([]string{"INPUT", "NEED", "VALUE", "DESCRIPTION"}, rows)
	}
}

// PrintInstallResult shows the plan, or what was done.
func PrintInstallResult(t *sdk.Text, _ *sdk.Call, r registrybrowser.InstallResult) {
	t.Styled(sdk.Cyan, "%s", r.Name)
	t.Styled(sdk.Dim, "  %s\n", strings.TrimSpace(r.Version+" via "+cmp.Or(r.Via, "nothing")+": "+string(r.Outcome)))
	if r.Entry != nil {
		t.Printf("%q in %s scope (%s):\n", r.Key, r.Scope, r.File)
		t.Styled(sdk.Bold, "  %s\n", strings.Join(entry.Lines(claude.Server(*r.Entry)), "\n  "))
	}
	printWarnings(t, r.Warnings)
	printInputs(t, r.Missing)
	if len(r.Variables) > 0 {
		t.Printf("%s\n", VariablesNote(r.Variables))
	}
	switch {
	case r.Applied:
		t.Styled(sdk.Green, "%s\n", r.Note)
	case r.Entry != nil:
		t.Printf("Nothing was written. Add --apply to install it.\n")
	case len(r.Missing) > 0:
		t.Printf("Give each as -i NAME=VALUE.\n")
	}
	printAfterWrite(t, r.Check, r.Backup)
}

// printAfterWrite shows how to check an entry that was written, and where the file's backup is. Either may be empty.
func printAfterWrite(t *sdk.Text, checkCommand, backup string) {
	if checkCommand != "" {
		t.Printf("To see that it starts: %s\n", checkCommand)
	}
	if backup != "" {
		t.Styled(sdk.Dim, "Backup: %s\n", backup)
	}
}

// PrintUpdateResult shows the plan, or what was done.
func PrintUpdateResult(t *sdk.Text, _ *sdk.Call, r registrybrowser.UpdateResult) {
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
	printAfterWrite(t, r.Check, r.Backup)
}

// PrintUninstallResult shows what is, or would be, removed.
func PrintUninstallResult(t *sdk.Text, _ *sdk.Call, r registrybrowser.UninstallResult) {
	t.Printf("%q in %s scope (%s):\n  %s\n", r.Key, r.Scope, r.File, r.Runs)
	if r.Applied {
		t.Styled(sdk.Green, "Removed.\n")
	} else {
		t.Printf("Nothing was changed. Add --apply to remove it.\n")
	}
	printAfterWrite(t, "", r.Backup)
}

// PrintInstalledResult shows the servers, each with its flags.
func PrintInstalledResult(t *sdk.Text, _ *sdk.Call, r registrybrowser.InstalledResult) {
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
			style := sdk.Yellow
			if flag.Grave() {
				style = sdk.Red
			}
			t.Styled(style, "  %s: %s\n", flag.Label(), flag.Detail)
		}
		if server.Started != "" {
			t.Styled(sdk.Dim, "  %s\n", server.Started)
		}
	}
	if len(r.Servers)+len(r.Problems) == 0 {
		t.Printf("No MCP server is installed.\n")
	}
	printWarnings(t, r.Problems)
	t.Printf("\n")
	printStates(t, r.Index)
}

// PrintCheckResult shows each server's tools, or why it has none.
func PrintCheckResult(t *sdk.Text, _ *sdk.Call, r registrybrowser.CheckResult) {
	for i, server := range r.Servers {
		if i > 0 {
			t.Printf("\n")
		}
		t.Styled(sdk.Cyan, "%s", server.Key)
		t.Styled(sdk.Dim, "  %s · %s\n", server.Scope, server.Runs)
		switch server.Status {
		case registrybrowser.CheckOK:
			t.Styled(sdk.Green, "ok: %s\n", Cost(len(server.Tools), server.Tokens))
		case registrybrowser.CheckFailed:
			t.Styled(sdk.Red, "failed: %s\n", server.Cause)
		default:
			t.Styled(sdk.Yellow, "skipped: %s\n", server.Cause)
		}
		for _, line := range server.Output {
			t.Printf("  | %s\n", line)
		}
		var rows [][]string
		for _, tool := range server.Tools {
			rows = append(rows, []string{tool.Name, fmt.Sprint(tool.Tokens), fit.Line(tool.Description, 70)})
		}
		if len(rows) > 0 {
			t.Table([]string{"TOOL", "TOKENS", "DESCRIPTION"}, rows)
		}
		if len(server.Changes) > 0 {
			printWarnings(t, []string{"Since the check before. " + strings.Join(server.Changes, " ")})
		}
		printWarnings(t, server.Warnings)
	}
	if len(r.Servers) == 0 {
		t.Printf("No MCP server is installed.\n")
	}
	printWarnings(t, r.Problems)
}

// PrintSyncResult shows the count, and each registry's state.
func PrintSyncResult(t *sdk.Text, _ *sdk.Call, r registrybrowser.SyncResult) {
	t.Printf("%s\n", SyncSummary(r))
	printStates(t, r.Index)
}

// SyncSummary says in a sentence what a sync did.
func SyncSummary(r registrybrowser.SyncResult) string {
	return fmt.Sprintf("The index has %s. Read %s.", english.Plural(r.Servers, "server", ""), english.Plural(r.Fetched, "record", ""))
}

func printStates(t *sdk.Text, states []registrybrowser.IndexState) {
	for _, state := range states {
		t.Styled(sdk.Dim, "%s: %s", state.Source, Describe(state))
		if state.Problem != "" {
			t.Styled(sdk.Yellow, " (%s)", state.Problem)
		}
		t.Printf("\n")
	}
}

// Describe puts a state in a few words, without its problem.
func Describe(state registrybrowser.IndexState) string {
	text := humanize.Comma(int64(state.Servers))
	if !state.Complete && state.Total > state.Servers {
		text += " of " + humanize.Comma(int64(state.Total))
	}
	text += " " + english.PluralWord(max(state.Servers, state.Total), "server", "")
	switch {
	case state.Syncing && state.Servers == 0:
		text = "syncing"
	case state.Syncing && state.SyncedAt.IsZero():
		text += " so far, syncing"
	case state.Syncing:
		text += ", synced " + humanize.Time(state.SyncedAt) + ", syncing again"
	case !state.SyncedAt.IsZero():
		text += ", synced " + strings.Replace(humanize.Time(state.SyncedAt), "now", "just now", 1)
	case state.Servers == 0:
		text = "not synced"
	default:
		text += ", incomplete"
	}
	if state.Live {
		text += ", searched live"
	}
	return text
}
