package opshistory

import (
	"strconv"
	"strings"

	"plugdeck/sdk"
)

// oneLine is the start of text's first line.
func oneLine(text string, size int) string {
	first, _, more := strings.Cut(strings.TrimRight(sdk.Clip(text, size), "\n"), "\n")
	if more {
		return first + " …"
	}
	return first
}

func outcome(exitCode *int, status string) string {
	if exitCode != nil {
		return "exit " + strconv.Itoa(*exitCode)
	}
	return status
}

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

func (l *Listing) print(t *sdk.Text, noun string, header []string, rows [][]string) {
	if len(rows) > 0 {
		t.Table(header, rows)
	}
	where := map[string]string{ScopeSession: "the session " + l.Session, ScopeProject: "this project", ScopeAll: "all projects"}[l.Scope]
	if len(rows) == l.TotalCount {
		t.Styled(sdk.Dim, "%s in %s.\n", plural(l.TotalCount, noun), where)
	} else {
		t.Styled(sdk.Dim, "%d of %s in %s.\n", len(rows), plural(l.TotalCount, noun), where)
	}
	if l.Next != "" {
		t.Styled(sdk.Dim, "For more, add: --cursor %s\n", l.Next)
	}
	if l.DamagedLines > 0 {
		printNotes(t, plural(l.DamagedLines, "transcript line")+" could not be read whole.")
	}
	printNotes(t, l.Warning)
}

func printChanges(t *sdk.Text, listing *Listing, root string, changes []FileChange) {
	var rows [][]string
	for _, c := range changes {
		rows = append(rows, []string{c.Timestamp.Local(), c.ID, c.Tool, c.ChangeType, c.Evidence, relative(root, c.FilePath)})
	}
	listing.print(t, "change", []string{"TIME", "ID", "TOOL", "CHANGE", "EVIDENCE", "FILE"}, rows)
}

// Print implements [sdk.Printer].
func (r FileChanges) Print(t *sdk.Text) {
	printChanges(t, &r.Listing, r.root, r.Operations)
}

// Print implements [sdk.Printer].
func (r BashHistory) Print(t *sdk.Text) {
	var rows [][]string
	for _, c := range r.Commands {
		rows = append(rows, []string{c.Timestamp.Local(), c.ID, outcome(c.ExitCode, c.Status), oneLine(c.Command, 100)})
	}
	r.print(t, "command", []string{"TIME", "ID", "RESULT", "COMMAND"}, rows)
}

// Print implements [sdk.Printer].
func (r Sessions) Print(t *sdk.Text) {
	header := []string{"LAST ACTIVE", "ID", "CHANGES", "FAILURES", "FIRST PROMPT"}
	if r.Scope == ScopeAll {
		header = append(header, "PROJECT")
	}
	var rows [][]string
	for _, s := range r.Sessions {
		row := []string{s.LastActive.Local(), s.ID, strconv.Itoa(s.Changes), strconv.Itoa(s.Failures), oneLine(s.FirstPrompt, 60), s.Project}
		rows = append(rows, row[:len(header)])
	}
	r.print(t, "session", header, rows)
}

// Print implements [sdk.Printer].
func (r SearchResult) Print(t *sdk.Text) {
	var rows [][]string
	for _, m := range r.Operations {
		rows = append(rows, []string{m.Timestamp.Local(), m.ID, m.Tool, outcome(m.ExitCode, m.Status), oneLine(relative(r.root, m.Subject), 100)})
	}
	r.print(t, "operation", []string{"TIME", "ID", "TOOL", "RESULT", "SUBJECT"}, rows)
}

func (o *Output) print(t *sdk.Text) {
	printBlock(t, sdk.Bold, "$ "+o.Command)
	printBlock(t, sdk.Plain, o.Stdout)
	printBlock(t, sdk.Red, o.Stderr)
}

// Print implements [sdk.Printer].
func (r BashResult) Print(t *sdk.Text) {
	t.Styled(sdk.Dim, "%s  %s  in %s\n", r.Timestamp.Local(), outcome(r.ExitCode, r.Status), r.WorkingDirectory)
	r.print(t)
	printNotes(t, r.Notes...)
}

// Print implements [sdk.Printer].
func (r OperationDiff) Print(t *sdk.Text) {
	if r.Bash != nil {
		t.Styled(sdk.Dim, "%s  %s  %s\n", r.Timestamp.Local(), r.Tool, outcome(r.Bash.ExitCode, r.Status))
		r.Bash.print(t)
	} else {
		t.Styled(sdk.Dim, "%s\n", strings.TrimSpace(strings.Join([]string{r.Timestamp.Local(), r.Tool, r.Status, r.FilePath}, "  ")))
	}
	printBlock(t, sdk.Red, r.Error)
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

// Print implements [sdk.Printer].
func (r Rollback) Print(t *sdk.Text) {
	styles := map[string]sdk.Style{"blocked": sdk.Red, "skip": sdk.Yellow, "unchanged": sdk.Dim}
	if !r.Applied {
		for _, file := range r.Files {
			t.Diff(file.Diff)
		}
	}
	for _, file := range r.Files {
		t.Styled(styles[file.Action], "%-9s %s\n", file.Action, describeFile(r.root, file))
	}
	if r.Next != "" {
		t.Styled(sdk.Dim, "There are %d files. For more, add: --cursor %s\n", r.FileCount, r.Next)
	}
	printNotes(t, r.Notes...)
	printBlock(t, sdk.Red, r.Reason)
	switch {
	case r.Applied:
		t.Styled(sdk.Green, "Rolled back. To redo: plugdeck ops-history undo %s\n", r.RollbackID)
	case r.Blocked:
		t.Styled(sdk.Red, "This rollback is blocked. Nothing was changed.\n")
	case r.FileCount == 0:
		t.Printf("No file is known to have changed.\n")
	default:
		t.Printf("Nothing was changed. `rollback --apply` or `undo` carries it out.\n")
	}
}

// Print implements [sdk.Printer].
func (r FileVersion) Print(t *sdk.Text) {
	switch {
	case r.Wrote != "":
		t.Printf("Wrote %s to %s: %s as it was %s %s.\n", plural(int(r.Size), "byte"), r.Wrote, r.FilePath, r.When, r.ID)
	case !r.Exists:
		t.Printf("%s did not exist %s %s.\n", r.FilePath, r.When, r.ID)
	case r.Link:
		t.Printf("%s was a symbolic link to %s.\n", r.FilePath, r.Content)
	default:
		printBlock(t, sdk.Plain, r.Content)
	}
	printNotes(t, r.Note)
}

// Print implements [sdk.Printer].
func (r Explanation) Print(t *sdk.Text) {
	printBlock(t, sdk.Bold, "$ "+r.Failure.Command)
	printBlock(t, sdk.Plain, r.Error)
	t.Styled(sdk.Red, "Failed at %s (%s, %s)\n", r.Failure.Timestamp.Local(), outcome(r.Failure.ExitCode, r.Failure.Status), r.Failure.ID)
	if r.LastPassed == nil {
		printNotes(t, r.Warning)
		return
	}
	t.Styled(sdk.Green, "Passed at %s (%s). In between:\n", r.LastPassed.Timestamp.Local(), r.LastPassed.ID)
	printChanges(t, &r.Listing, r.root, r.Changes)
}

// Print implements [sdk.Printer].
func (r Purged) Print(t *sdk.Text) {
	t.Printf("Forgot %s and %s.\n", plural(r.Operations, "operation"), plural(r.Prompts, "prompt"))
}
