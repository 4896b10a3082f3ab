package tools

import (
	"fmt"
	"strconv"
	"strings"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/plugins/ops-history/internal/wording"
	"plugdeck/sdk"
	"plugdeck/sdk/fit"
)

func printNext(t *sdk.Text, next string) {
	if next != "" {
		t.Styled(sdk.Dim, "For more, add: --cursor %s\n", next)
	}
}

// PrintPrompts writes the result for a person.
func PrintPrompts(t *sdk.Text, _ *sdk.Call, r ops.Prompts) {
	var rows [][]string
	for _, p := range r.Prompts {
		text := fit.Line(p.Text, 70)
		if state := wording.Undone(p.Undone, p.PartlyUndone); state != "" {
			text = "(" + state + ") " + text
		}
		commands := strconv.Itoa(p.Commands)
		if p.Failures > 0 {
			commands += fmt.Sprintf(" (%d failed)", p.Failures)
		}
		rows = append(rows, []string{p.Timestamp.Local(), p.ID, strconv.Itoa(p.Files), wording.Lines(p.Lines), commands, text})
	}
	printListing(t, &r.Listing, "prompt", []string{"TIME", "ID", "FILES", "LINES", "COMMANDS", "PROMPT"}, rows)
}

// PrintChanges writes the result for a person.
func PrintChanges(t *sdk.Text, call *sdk.Call, r ops.Changes) {
	if r.Prompt != "" {
		printBlock(t, sdk.Bold, "> "+fit.Line(r.PromptText, 200))
	}
	var rows [][]string
	for _, file := range r.Files {
		t.Diff(file.Diff)
		rows = append(rows, []string{file.ChangeType, wording.Lines(file.Lines), wording.Relative(call.Project, file.FilePath)})
	}
	printTable(t, rows, "CHANGE", "LINES", "FILE")
	printGit(t, r.Git)
	if r.Wrote != "" {
		t.Printf("Wrote a patch of %s to %s.\n", wording.Plural(r.FileCount, "file"), r.Wrote)
	} else {
		t.Styled(sdk.Dim, "%s changed, %s, in the session %s.\n", wording.Plural(r.FileCount, "file"), wording.Lines(r.Lines), r.Session)
	}
	printNext(t, r.Next)
	printNotes(t, r.Notes...)
}

// PrintBlame writes the result for a person.
func PrintBlame(t *sdk.Text, _ *sdk.Call, r ops.Blame) {
	var rows [][]string
	for _, run := range r.Ranges {
		lines := strconv.Itoa(run.From)
		if run.To > run.From {
			lines += "-" + strconv.Itoa(run.To)
		}
		rows = append(rows, []string{lines, run.Timestamp.Local(), run.ID, run.Prompt, fit.Line(run.Text, 60)})
	}
	printTable(t, rows, "LINES", "TIME", "OPERATION", "PROMPT", "TEXT")
	printNotes(t, r.Note)
}

// PrintRecall writes the result for a person.
func PrintRecall(t *sdk.Text, _ *sdk.Call, r ops.Recall) {
	for _, hit := range r.Results {
		printBlock(t, sdk.Bold, strings.TrimSpace(strings.Join([]string{hit.Timestamp.Local(), hit.Prompt, hit.Project}, "  ")))
		t.Printf("%s\n\n", hit.Snippet)
	}
	if len(r.Results) > 0 {
		t.Styled(sdk.Dim, "To read one: plugdeck ops-history conversation %s\n", r.Results[0].Prompt)
	}
	printNotes(t, r.Warning)
}

// PrintConversation writes the result for a person.
func PrintConversation(t *sdk.Text, _ *sdk.Call, r ops.Conversation) {
	for _, e := range r.Exchanges {
		t.Styled(sdk.Dim, "%s  %s\n", e.Timestamp.Local(), e.Prompt)
		printBlock(t, sdk.Bold, "> "+e.Text)
		t.Printf("%s\n\n", e.Reply)
	}
	t.Styled(sdk.Dim, "In the session %s.\n", r.Session)
	printNext(t, r.Next)
}
