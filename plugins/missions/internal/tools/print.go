package tools

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"

	"plugdeck/plugins/missions"
	"plugdeck/plugins/missions/internal/review"
	"plugdeck/sdk"
	"plugdeck/sdk/fit"
)

// PrintResult shows the status first, and then each answer.
func PrintResult(t *sdk.Text, _ *sdk.Call, r missions.Result) {
	style := sdk.Green
	if r.Status != missions.Complete {
		style = sdk.Yellow
	}
	t.Styled(style, "%s: %s\n", r.Status, r.Summary)
	for _, provider := range r.Providers {
		if answer, answered := r.Results[provider]; answered {
			if r.Mission == missions.Review { // The findings are printed below, in their places.
				answer.Content = cmp.Or(review.WithoutFindings(answer.Content), "It gave no text besides its list of findings.")
			}
			printAnswer(t, provider, answer)
		}
		if cause := r.Errors[provider]; cause != "" {
			t.Styled(sdk.Red, "\n%s: %s\n", provider, cause)
		}
	}
	printRechecked(t, r.Rechecked)
	for _, place := range r.Findings {
		t.Styled(sdk.Bold, "\n%s", place.Where())
		t.Styled(sdk.Dim, "  flagged by %d of %d\n", len(place.Providers), len(r.Results))
		t.Styled(sdk.Cyan, "  %s\n", place.Quote)
		for _, finding := range place.Findings {
			t.Printf("  %s (%s): %s\n", finding.Provider, finding.Severity, finding.Issue)
		}
	}
	for _, finding := range r.Unverified {
		t.Styled(sdk.Dim, "\nNot verified, since its quote is not in the code. %s: %s\n", finding.Provider, finding.Issue)
	}
	if r.Synthesis != nil {
		printAnswer(t, "Synthesis, by "+r.Synthesis.Provider, r.Synthesis.Answer)
	}
	t.Printf("\n")
	for _, note := range r.Notes {
		t.Styled(sdk.Yellow, "%s\n", note)
	}
	if r.JSONFile != "" {
		t.Styled(sdk.Dim, "Kept in %s\n", r.JSONFile)
	}
	if r.Thread != "" {
		t.Styled(sdk.Dim, "To go on, add --thread %s\n", r.Thread)
	}
	if r.Thread != "" && r.Turn > 1 {
		t.Styled(sdk.Dim, "This was turn %d. To read them all: plugdeck missions show %s\n", r.Turn, r.Thread)
	}
}

func printRechecked(t *sdk.Text, findings []missions.EarlierFinding) {
	if len(findings) > 0 {
		t.Styled(sdk.Bold, "\nEarlier findings\n")
	}
	for _, f := range findings {
		style := sdk.Yellow
		if f.Status == missions.Mended {
			style = sdk.Green
		}
		t.Styled(style, "  %-9s", f.Status)
		t.Printf(" %s, %s: %s\n", f.Where(), f.Provider, f.Issue)
	}
}

func printAnswer(t *sdk.Text, title string, answer missions.Answer) {
	t.Styled(sdk.Bold, "\n%s", title)
	t.Styled(sdk.Dim, "  %s\n", Spent(answer))
	for i, text := range answer.Rounds() {
		if len(answer.Earlier) > 0 {
			t.Styled(sdk.Dim, "Round %d\n", i+1)
		}
		t.Printf("%s\n", strings.TrimRight(text, "\n"))
	}
	if answer.Truncated {
		t.Styled(sdk.Yellow, "It was cut short.\n")
	}
	for _, note := range answer.Notes {
		t.Styled(sdk.Yellow, "%s\n", note)
	}
}

// Spent says what an answer used.
func Spent(answer missions.Answer) string {
	tokens, cost := answer.Usage.InputTokens+answer.Usage.OutputTokens, "cost unknown"
	if answer.CostUSD != nil {
		cost = fmt.Sprintf("$%.4f", *answer.CostUSD)
	}
	if tokens == 0 {
		return answer.Model
	}
	return fmt.Sprintf("%s, %s tokens, %s", answer.Model, humanize.Comma(tokens), cost)
}

// PrintList shows a table.
func PrintList(t *sdk.Text, _ *sdk.Call, l missions.List) {
	if len(l.Missions) == 0 {
		t.Printf("No missions.\n")
		return
	}
	var rows [][]string
	for _, m := range l.Missions {
		providers := strings.Join(m.Providers, ",")
		turn := "-"
		if m.Turns > 0 {
			turn = fmt.Sprintf("%d of %d", m.Turn, m.Turns)
		}
		rows = append(rows, []string{m.ID, projectName(m.Project), string(m.Status), turn, providers, fit.Text(m.Prompt, 60)})
	}
	t.Table([]string{"ID", "PROJECT", "STATUS", "TURN", "PROVIDERS", "PROMPT"}, rows)
	if l.Next != "" {
		t.Styled(sdk.Dim, "There are more: add --cursor %s\n", l.Next)
	}
}

// PrintMission shows the text.
func PrintMission(t *sdk.Text, _ *sdk.Call, m missions.Mission) { t.Printf("%s", m.Content) }

// PrintRebuilt says what was indexed, and what was not.
func PrintRebuilt(t *sdk.Text, _ *sdk.Call, r missions.Rebuilt) {
	t.Printf("Missions in %s: %d\n", r.IndexFile, r.Missions)
	for _, reason := range r.Skipped {
		t.Styled(sdk.Yellow, "Skipped %s\n", reason)
	}
}

// projectName returns a project as a table shows it.
func projectName(path string) string {
	if path == "" {
		return "-"
	}
	return filepath.Base(path)
}

// PrintConversations shows a table.
func PrintConversations(t *sdk.Text, _ *sdk.Call, c missions.Conversations) {
	if len(c.Conversations) == 0 {
		t.Printf("No threads or topics.\n")
		return
	}
	var rows [][]string
	for _, row := range c.Conversations {
		name := cmp.Or(row.Thread, filepath.Base(row.Path))
		about := fit.Text(cmp.Or(row.Topic, row.Opening), 70)
		rows = append(rows, []string{humanize.Time(row.Modified), projectName(row.Project), string(row.Kind), name, about})
	}
	t.Table([]string{"LAST USED", "PROJECT", "TYPE", "NAME", "ABOUT"}, rows)
	if c.Next != "" {
		t.Styled(sdk.Dim, "There are more: add --cursor %s\n", c.Next)
	}
}

// PrintStatus shows the providers, and where missions are kept.
func PrintStatus(t *sdk.Text, _ *sdk.Call, s missions.Status) {
	var rows [][]string
	for _, p := range s.Providers {
		rows = append(rows, []string{p.Name, p.Model, p.Detail})
	}
	t.Table([]string{"PROVIDER", "MODEL", "KEY"}, rows)
	t.Printf("\nAsked by default: %s\nMissions in %s: %d\n", cmp.Or(strings.Join(s.DefaultProviders, ", "), "nobody"), s.Dir, s.Missions)
	for _, used := range s.Today {
		usage := missions.Usage{InputTokens: used.InputTokens, OutputTokens: used.OutputTokens}
		t.Printf("Today: %s\n", Spent(missions.Answer{Model: used.Model, CostUSD: used.CostUSD, Usage: usage}))
	}
	if s.SkippedFiles > 0 {
		t.Styled(sdk.Yellow, "Files that could not be read: %d. plugdeck missions rebuild-index names them.\n", s.SkippedFiles)
	}
}
