package archive

import (
	"cmp"
	"fmt"
	"html"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"plugdeck/internal/rawjson"
	"plugdeck/plugins/missions"
	"plugdeck/plugins/missions/internal/attach"
	"plugdeck/sdk/fit"
)

// Title says in a line what the mission is about.
func (r *Record) Title() string {
	const width, named = 100, 3
	asked := cmp.Or(r.Remark, r.Topic, r.Prompt)
	isReviewOfFiles := r.Kind == missions.Review && r.Remark == "" && len(r.Attached) > 0
	if isReviewOfFiles || strings.TrimSpace(asked) == "" {
		asked = strings.Join(r.Attached[:min(len(r.Attached), named)], ", ")
		if more := len(r.Attached) - named; more > 0 {
			asked += fmt.Sprintf(" and %d more", more)
		}
	}
	return fit.Line(cmp.Or(asked, r.Subject), width)
}

func (r *Record) heading() string {
	about := r.Subject
	if r.Kind == missions.Review { // Its subject is made of words from code or file names.
		about = r.Title()
	}
	return fmt.Sprintf("# %s%s: %s\n", strings.ToUpper(string(r.Kind[:1])), r.Kind[1:], about)
}

func (r *Record) questionSection() string {
	question := r.Question() + "\n"
	if r.Kind == missions.Review && r.Prompt != "" {
		question = r.Remark + "\n\n" + attach.Fenced(r.Prompt)
	}
	if r.Focus != "" {
		question += "\nFocus: " + r.Focus + "\n"
	}
	if len(r.Attached) > 0 {
		question += "\nAttached: " + strings.Join(r.Attached, ", ") + "\n"
	}
	return "\n## Question\n\n" + strings.TrimLeft(question, "\n")
}

// streamHead has YAML front matter, whose values are JSON so that any text stays one value.
func streamHead(r *Record, provider, model string) string {
	var head strings.Builder
	head.WriteString("---\n")
	for _, field := range []struct {
		key   string
		value any
	}{
		{"operation", r.Kind}, {"timestamp", r.Timestamp}, {"session_id", r.ID}, {"provider", provider},
		{"model", model}, {"prompt", r.IndexLine().Prompt}, {"temperature", r.Temperature},
	} {
		fmt.Fprintf(&head, "%s: %s", field.key, rawjson.Encode("", field.value))
	}
	return head.String() + "---\n\n" + r.heading() + r.questionSection()
}

func streamEnd(answer missions.Answer, failure error) string {
	switch {
	case failure != nil:
		return "\n\n**Error:** " + failure.Error() + "\n"
	case answer.Truncated:
		return "\n\n**Complete, but cut short**\n"
	}
	return "\n\n**Complete**\n"
}

// tmuxCommand opens a pane on each stream. tmux hands each pane's command to a shell, so it is quoted twice.
func tmuxCommand(r *Record) string {
	var panes []string
	for _, provider := range r.Providers {
		panes = append(panes, shellescape.Quote("tail -n +1 -f "+shellescape.Quote(r.StreamFiles[provider])))
	}
	return "tmux new-session " + strings.Join(panes, ` \; split-window -h `) + ` \; select-layout even-horizontal`
}

func summaryHead(r *Record) string {
	return r.heading() + r.questionSection() + "\n## Watch the answers arrive\n\n" + attach.Fenced(tmuxCommand(r))
}

func summaryBody(r *Record) string {
	body := fmt.Sprintf("\n## Answers\n\n**Status: %s.** %s\n", r.Status, r.Tally())
	for _, provider := range r.Providers {
		body += fmt.Sprintf("\n<details>\n<summary>%s</summary>\n\n%s\n\n</details>\n", html.EscapeString(r.speaker(provider)), r.Said(provider))
	}
	return body + r.conclusions()
}

func (r *Record) speaker(provider string) string {
	if model := r.Results[provider].Model; model != "" {
		return provider + " (" + model + ")"
	}
	return provider
}

// Said returns all that a provider said. One whole answer is returned as it is.
func (r *Record) Said(provider string) string {
	var parts []string
	if answer, answered := r.Results[provider]; answered && len(answer.Earlier) == 0 {
		parts = append(parts, answer.Content)
	} else if answered {
		for i, round := range answer.Rounds() {
			parts = append(parts, fmt.Sprintf("### Round %d\n\n%s", i+1, round))
		}
	}
	if text := r.Unfinished[provider]; text != "" {
		parts = append(parts, "**Unfinished:**\n\n"+text)
	}
	if cause := r.Errors[provider]; cause != "" {
		parts = append(parts, "**Error:** "+cause)
	}
	return strings.Join(parts, "\n\n")
}

func (r *Record) conclusions() string {
	var text strings.Builder
	if len(r.Rechecked) > 0 {
		text.WriteString("\n## Earlier findings\n\n")
	}
	for _, f := range r.Rechecked {
		fmt.Fprintf(&text, "- **%s** %s, %s: %s\n", f.Status, f.Where(), f.Provider, f.Issue)
	}
	if len(r.Places)+len(r.Unverified) > 0 {
		text.WriteString("\n## Findings\n")
	}
	for _, place := range r.Places {
		fmt.Fprintf(&text, "\n### %s, flagged by %s\n\n%s\n", place.Where(), strings.Join(place.Providers, ", "), attach.Fenced(place.Quote))
		for _, finding := range place.Findings {
			fmt.Fprintf(&text, "- %s (%s): %s\n", finding.Provider, finding.Severity, finding.Issue)
		}
	}
	if len(r.Unverified) > 0 {
		text.WriteString("\n### Not verified: the quoted line is not in the code\n\n")
	}
	for _, finding := range r.Unverified {
		fmt.Fprintf(&text, "- %s (%s): %s\n", finding.Provider, finding.Severity, finding.Issue)
	}
	if r.Synthesis != nil {
		fmt.Fprintf(&text, "\n## Synthesis, by %s\n\n%s\n", r.Synthesis.Provider, r.Synthesis.Content)
	}
	if len(r.Notes) > 0 {
		fmt.Fprintf(&text, "\n## Notes\n\n- %s\n", strings.Join(r.Notes, "\n- "))
	}
	return text.String()
}

// Markdown returns the whole mission.
func (r *Record) Markdown() string {
	text := fmt.Sprintf("%s\n**Status: %s.** %s\n%s", r.heading(), r.Status, r.Tally(), r.questionSection())
	for _, provider := range r.Providers {
		text += "\n## " + r.speaker(provider) + "\n\n" + r.Said(provider) + "\n"
	}
	return text + r.conclusions()
}
