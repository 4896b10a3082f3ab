package tools

import (
	"slices"
	"strconv"
	"strings"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/plugins/ops-history/internal/wording"
	"plugdeck/sdk"
)

func printNotes(t *sdk.Text, notes ...string) {
	for _, note := range notes {
		if note != "" {
			t.Styled(sdk.Yellow, "%s\n", note)
		}
	}
}

func printBlock(t *sdk.Text, style sdk.Style, text string) {
	if text != "" {
		t.Styled(style, "%s\n", strings.TrimSuffix(text, "\n"))
	}
}

func printTable(t *sdk.Text, rows [][]string, header ...string) {
	if len(rows) > 0 {
		t.Table(header, rows)
	}
}

func printGit(t *sdk.Text, phrases []string) {
	if len(phrases) > 0 {
		printBlock(t, sdk.Cyan, "git: "+strings.Join(phrases, "; "))
	}
}

func printListing(t *sdk.Text, l *ops.Listing, noun string, header []string, rows [][]string) {
	printTable(t, rows, header...)
	where := map[string]string{
		ops.ScopeSession: "the session " + l.Session, ops.ScopeProject: "this project", ops.ScopeAll: "all projects",
	}[l.Scope]
	if len(rows) == l.TotalCount {
		t.Styled(sdk.Dim, "%s in %s.\n", wording.Plural(l.TotalCount, noun), where)
	} else {
		t.Styled(sdk.Dim, "%d of %s in %s.\n", len(rows), wording.Plural(l.TotalCount, noun), where)
	}
	printNext(t, l.Next)
	if l.DamagedLines > 0 {
		printNotes(t, wording.Plural(l.DamagedLines, "transcript line")+" could not be read whole.")
	}
	printNotes(t, l.Warning)
}

func printChanges(t *sdk.Text, listing *ops.Listing, root string, changes []ops.FileChange) {
	var rows [][]string
	for _, c := range changes {
		rows = append(rows, []string{c.Timestamp.Local(), c.ID, c.Tool, c.ChangeType, c.Evidence, wording.Relative(root, c.FilePath)})
	}
	printListing(t, listing, "change", []string{"TIME", "ID", "TOOL", "CHANGE", "EVIDENCE", "FILE"}, rows)
}

// PrintFileChanges writes the result for a person.
func PrintFileChanges(t *sdk.Text, call *sdk.Call, r ops.FileChanges) {
	printChanges(t, &r.Listing, call.Project, r.Operations)
	var rows [][]string
	for _, change := range r.Git {
		rows = append(rows, []string{change.Timestamp.Local(), change.ID, change.Summary})
	}
	if len(rows) > 0 {
		t.Printf("\n")
		t.Table([]string{"TIME", "ID", "IN GIT"}, rows)
	}
}

// PrintBashHistory writes the result for a person.
func PrintBashHistory(t *sdk.Text, call *sdk.Call, r ops.BashHistory) {
	var rows [][]string
	for _, c := range r.Commands {
		rows = append(rows, []string{c.Timestamp.Local(), c.ID, wording.Outcome(c.ExitCode, c.Status), wording.FirstLine(c.Command, 100)})
	}
	printListing(t, &r.Listing, "command", []string{"TIME", "ID", "RESULT", "COMMAND"}, rows)
}

// PrintSessions writes the result for a person.
func PrintSessions(t *sdk.Text, call *sdk.Call, r ops.Sessions) {
	header := []string{"LAST ACTIVE", "ID", "CHANGES", "FAILURES", "FIRST PROMPT"}
	if r.Scope == ops.ScopeAll {
		header = append(header, "PROJECT")
	}
	var rows [][]string
	for _, s := range r.Sessions {
		row := []string{
			s.LastActive.Local(), s.ID, strconv.Itoa(s.Changes), strconv.Itoa(s.Failures), wording.FirstLine(s.FirstPrompt, 60), s.Project,
		}
		rows = append(rows, row[:len(header)])
	}
	printListing(t, &r.Listing, "session", header, rows)
}

// PrintSearchResult writes the result for a person.
func PrintSearchResult(t *sdk.Text, call *sdk.Call, r ops.SearchResult) {
	var rows [][]string
	for _, m := range r.Operations {
		rows = append(rows, []string{
			m.Timestamp.Local(), m.ID, m.Tool, wording.Outcome(m.ExitCode, m.Status),
			wording.FirstLine(wording.Relative(call.Project, m.Subject), 100),
		})
	}
	printListing(t, &r.Listing, "operation", []string{"TIME", "ID", "TOOL", "RESULT", "SUBJECT"}, rows)
}

func printOutput(t *sdk.Text, o *ops.Output) {
	printBlock(t, sdk.Bold, "$ "+o.Command)
	printBlock(t, sdk.Plain, o.Stdout)
	printBlock(t, sdk.Red, o.Stderr)
}

// PrintBashResult writes the result for a person.
func PrintBashResult(t *sdk.Text, call *sdk.Call, r ops.BashResult) {
	t.Styled(sdk.Dim, "%s  %s  in %s\n", r.Timestamp.Local(), wording.Outcome(r.ExitCode, r.Status), r.WorkingDirectory)
	printOutput(t, &r.Output)
	printNotes(t, r.Notes...)
}

// PrintOperationDiff writes the result for a person.
func PrintOperationDiff(t *sdk.Text, call *sdk.Call, r ops.OperationDiff) {
	if r.Bash != nil {
		t.Styled(sdk.Dim, "%s  %s  %s\n", r.Timestamp.Local(), r.Tool, wording.Outcome(r.Bash.ExitCode, r.Status))
		printOutput(t, r.Bash)
	} else {
		t.Styled(sdk.Dim, "%s\n", strings.TrimSpace(strings.Join([]string{r.Timestamp.Local(), r.Tool, r.Status, r.FilePath}, "  ")))
	}
	printBlock(t, sdk.Red, r.Error)
	printGit(t, r.Git)
	if r.Diff != nil {
		t.Diff(r.Diff.Unified)
	}
	for _, file := range r.Files {
		if file.Doubt != "" {
			printNotes(t, file.FilePath+": "+file.Doubt)
		}
	}
	printNotes(t, r.Notes...)
}

// PrintRollback writes the result for a person.
func PrintRollback(t *sdk.Text, call *sdk.Call, r ops.Rollback) {
	styles := map[string]sdk.Style{"blocked": sdk.Red, "skip": sdk.Yellow, "unchanged": sdk.Dim}
	if !r.Applied {
		for _, file := range r.Files {
			t.Diff(file.Diff)
		}
	}
	for _, repository := range r.Git {
		t.Styled(styles[repository.Action], "%-9s %s\n", repository.Action, describeRepository(call.Project, repository))
	}
	const mostUnchanged = 5
	unchanged := 0
	for _, file := range r.Files {
		if file.Action == "unchanged" {
			unchanged++
			if unchanged > mostUnchanged {
				continue
			}
		}
		t.Styled(styles[file.Action], "%-9s %s\n", file.Action, describeFile(call.Project, file))
	}
	if unchanged > mostUnchanged {
		t.Styled(sdk.Dim, "unchanged %d more\n", unchanged-mostUnchanged)
	}
	if r.Next != "" {
		t.Styled(sdk.Dim, "There are %d files. For more, add: --cursor %s\n", r.FileCount, r.Next)
	}
	printNotes(t, r.Notes...)
	printBlock(t, sdk.Red, r.Reason)
	switch {
	case r.Applied:
		t.Styled(sdk.Green, "Done. To take this back in turn: plugdeck undo %s\n", r.RollbackID)
	case r.Blocked:
		t.Styled(sdk.Red, "This rollback is blocked. Nothing was changed.\n")
	case slices.Contains(r.Notes, alreadyAsItWas):
	case r.FileCount+len(r.Git) == 0:
		t.Printf("No file is known to have changed.\n")
	default:
		t.Printf("Nothing was changed. `rollback --apply` or `undo` carries it out.\n")
	}
}

// PrintFileVersion writes the result for a person.
func PrintFileVersion(t *sdk.Text, call *sdk.Call, r ops.FileVersion) {
	switch {
	case r.Wrote != "":
		t.Printf("Wrote %s to %s: %s as it was %s %s.\n", wording.Plural(int(r.Size), "byte"), r.Wrote, r.FilePath, r.When, r.ID)
	case !r.Exists:
		t.Printf("%s did not exist %s %s.\n", r.FilePath, r.When, r.ID)
	case r.Link:
		t.Printf("%s was a symbolic link to %s.\n", r.FilePath, r.Content)
	default:
		printBlock(t, sdk.Plain, r.Content)
	}
	printNotes(t, r.Note)
}

// PrintExplanation writes the result for a person.
func PrintExplanation(t *sdk.Text, call *sdk.Call, r ops.Explanation) {
	printBlock(t, sdk.Bold, "$ "+r.Failure.Command)
	printBlock(t, sdk.Plain, r.Error)
	t.Styled(sdk.Red, "Failed at %s (%s, %s)\n",
		r.Failure.Timestamp.Local(), wording.Outcome(r.Failure.ExitCode, r.Failure.Status), r.Failure.ID)
	if r.LastPassed == nil {
		printNotes(t, r.Warning)
		return
	}
	t.Styled(sdk.Green, "Passed at %s (%s). In between:\n", r.LastPassed.Timestamp.Local(), r.LastPassed.ID)
	printChanges(t, &r.Listing, call.Project, r.Changes)
}

// PrintPurged writes the result for a person.
func PrintPurged(t *sdk.Text, call *sdk.Call, r ops.Purged) {
	t.Printf("Forgot %s and %s.\n", wording.Plural(r.Operations, "operation"), wording.Plural(r.Prompts, "prompt"))
}
