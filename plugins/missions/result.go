package missions

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"plugdeck/plugins/missions/internal/archive"
	"plugdeck/sdk"
	"plugdeck/sdk/fit"
)

// The parts of a result.
type (
	// Answer is what one provider said.
	Answer = archive.Answer
	// Synthesis is one model's summary of the answers.
	Synthesis = archive.Synthesis
	// Place is lines of the code, with all that was said of them.
	Place = archive.Place
	// Finding is one provider's remark on a place.
	Finding = archive.Finding
)

// Result is the result of a query, a brainstorm, a recon or a review.
type Result struct {
	// Status is complete or partial.
	Status  archive.Status `json:"status"`
	Summary string         `json:"summary"`
	ID      string         `json:"id"`
	Mission archive.Kind   `json:"mission"`
	// Thread continues a recon or a review.
	Thread string `json:"thread,omitempty"`

	Prompt    string   `json:"mission_prompt,omitempty"`
	Topic     string   `json:"topic,omitempty"`
	Context   string   `json:"context,omitempty"`
	Timestamp string   `json:"timestamp"`
	Providers []string `json:"target_providers"`

	// Results and Errors are by provider. One that failed in a later round is in both.
	Results    map[string]Answer `json:"results"`
	Errors     map[string]string `json:"errors"`
	Synthesis  *Synthesis        `json:"synthesis,omitempty"`
	Findings   []Place           `json:"findings,omitzero"`
	Unverified []Finding         `json:"unverified_findings,omitempty"`
	// Shortened says that claude_command_missions_get has more than this result.
	Shortened bool     `json:"shortened,omitempty"`
	Notes     []string `json:"notes"`

	StreamFiles      map[string]string `json:"stream_files"`
	SummaryFile      string            `json:"summary_file"`
	JSONFile         string            `json:"json_file"`
	ConversationFile string            `json:"conversation_file,omitempty"`
	// TopicFile is a recon's JSONFile.
	TopicFile string `json:"topic_file,omitempty"`
}

func resultOf(r *archive.Record) Result {
	result := Result{
		Status: r.Status, Summary: r.Tally(), ID: r.ID, Mission: r.Kind, Thread: r.Thread, Prompt: r.Prompt, Topic: r.Topic, Context: r.Context,
		Timestamp: r.Timestamp, Providers: r.Providers, Results: maps.Clone(r.Results), Errors: maps.Clone(r.Errors), Synthesis: r.Synthesis,
		Findings: r.Places, Unverified: r.Unverified, Notes: slices.Clone(r.Notes),
		StreamFiles: r.StreamFiles, SummaryFile: r.SummaryFile, JSONFile: r.JSONFile, ConversationFile: r.ConversationFile,
	}
	if r.Kind == archive.Recon {
		result.TopicFile = r.JSONFile
	}
	if r.Kind == archive.Review && r.Places == nil {
		result.Findings = []Place{}
	}
	return result
}

// fitted returns a result whose answers take at most budget characters, and less if the rest needs the room.
func fitted(r *archive.Record, budget int) Result {
	for ; ; budget = budget * 3 / 4 {
		if result := shortened(r, budget); fit.Size(result) <= fit.Result || budget == 0 {
			return result
		}
	}
}

// shortened keeps the short answers whole, and shares the rest of the budget between the long ones.
func shortened(r *archive.Record, budget int) Result {
	const echo, maxError = 300, 1000
	out := resultOf(r)
	out.Prompt, out.Topic, out.Context = fit.Text(out.Prompt, echo), fit.Text(out.Topic, echo), fit.Text(out.Context, echo)
	for provider, cause := range out.Errors {
		out.Errors[provider] = fit.Text(cause, maxError)
	}
	if fit.Size(out.Findings)+fit.Size(out.Unverified) > budget/2 {
		out.Findings, out.Unverified, out.Shortened = within(out.Findings, budget*2/5), within(out.Unverified, budget/10), true
	}
	budget -= fit.Size(out.Findings) + fit.Size(out.Unverified)

	var texts []*string
	answers := map[string]*Answer{}
	for provider, answer := range out.Results {
		answer.Earlier, answers[provider] = slices.Clone(answer.Earlier), &answer
		texts = append(texts, &answer.Content)
		for i := range answer.Earlier {
			texts = append(texts, &answer.Earlier[i])
		}
	}
	if out.Synthesis != nil {
		out.Synthesis = new(*out.Synthesis)
		texts = append(texts, &out.Synthesis.Content)
	}
	slices.SortFunc(texts, func(a, b *string) int { return len(*a) - len(*b) })
	for i, text := range texts {
		if share := max(budget/(len(texts)-i), 0); fit.Size(*text) > share {
			*text, out.Shortened = fit.Text(*text, share), true
		}
		budget -= fit.Size(*text)
	}
	for provider, answer := range answers {
		out.Results[provider] = *answer
	}
	if out.Shortened && r.JSONFile != "" {
		out.Notes = append(out.Notes, "This result is shortened. claude_command_missions_get with its id has all of it.")
	} else if out.Shortened {
		out.Notes = append(out.Notes, "This result is shortened, and with save_results false the rest was not kept.")
	}
	return out
}

func within[T any](rows []T, size int) []T {
	if rows = fit.Rows(rows, size); fit.Size(rows) > size+len("[]") {
		return rows[:0]
	}
	return rows
}

// spent says what an answer used.
func spent(answer Answer) string {
	tokens, cost := answer.Usage.InputTokens+answer.Usage.OutputTokens, "cost unknown"
	if answer.CostUSD != nil {
		cost = fmt.Sprintf("$%.4f", *answer.CostUSD)
	}
	if tokens == 0 {
		return answer.Model
	}
	return fmt.Sprintf("%s, %s tokens, %s", answer.Model, humanize.Comma(tokens), cost)
}

// Print shows the status first, and then each answer.
func (r Result) Print(t *sdk.Text) {
	style := sdk.Green
	if r.Status != archive.Complete {
		style = sdk.Yellow
	}
	t.Styled(style, "%s: %s\n", r.Status, r.Summary)
	for _, provider := range r.Providers {
		if answer, answered := r.Results[provider]; answered {
			printAnswer(t, provider, answer)
		}
		if cause := r.Errors[provider]; cause != "" {
			t.Styled(sdk.Red, "\n%s: %s\n", provider, cause)
		}
	}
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
}

func printAnswer(t *sdk.Text, title string, answer Answer) {
	t.Styled(sdk.Bold, "\n%s", title)
	t.Styled(sdk.Dim, "  %s\n", spent(answer))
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
