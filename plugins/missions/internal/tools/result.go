package tools

import (
	"maps"
	"slices"

	"plugdeck/plugins/missions"
	"plugdeck/plugins/missions/internal/archive"
	"plugdeck/sdk/fit"
)

// listedTurns is how many earlier turns a result names.
const listedTurns = 20

// resultOf returns the result of a mission that follows the earlier ones.
func resultOf(r *archive.Record, earlier []string) missions.Result {
	result := missions.Result{
		Status: r.Status, Summary: r.Tally(), ID: r.ID, Mission: r.Kind, Thread: r.Thread, Prompt: r.Prompt, Topic: r.Topic, Context: r.Context,
		Timestamp: r.Timestamp, Providers: r.Providers, Results: maps.Clone(r.Results), Errors: maps.Clone(r.Errors), Synthesis: r.Synthesis,
		Findings: r.Places, Unverified: r.Unverified, Rechecked: r.Rechecked, Notes: slices.Clone(r.Notes), Question: r.Remark,
		StreamFiles: r.StreamFiles, SummaryFile: r.SummaryFile, JSONFile: r.JSONFile, ConversationFile: r.ConversationFile,
	}
	if r.Series() != "" {
		result.Turn = len(earlier) + 1
		result.EarlierTurns = earlier[max(0, len(earlier)-listedTurns):]
	}
	if r.Kind == missions.Recon {
		result.TopicFile = r.JSONFile
	}
	if r.Kind == missions.Review && r.Places == nil {
		result.Findings = []missions.Place{}
	}
	return result
}

// fitted returns a result whose answers take at most budget characters, and less if the rest needs the room.
func fitted(r *archive.Record, earlier []string, budget int) missions.Result {
	for ; ; budget = budget * 3 / 4 {
		if result := shortened(resultOf(r, earlier), budget); fit.Size(result) <= fit.Result || budget == 0 {
			return result
		}
	}
}

// shortened keeps the short answers whole, and shares the rest of the budget between the long ones.
func shortened(out missions.Result, budget int) missions.Result {
	const echo, maxError = 300, 1000
	out.Question = fit.Text(out.Question, echo)
	out.Prompt = fit.Text(out.Prompt, echo)
	out.Topic = fit.Text(out.Topic, echo)
	out.Context = fit.Text(out.Context, echo)
	for provider, cause := range out.Errors {
		out.Errors[provider] = fit.Text(cause, maxError)
	}
	if len(out.Rechecked) > 0 && fit.Size(out.Rechecked) > budget/3 {
		out.Rechecked, out.Shortened = within(out.Rechecked, budget/3), true
	}
	budget -= fit.Size(out.Rechecked)
	if fit.Size(out.Findings)+fit.Size(out.Unverified) > budget/2 {
		out.Findings = within(out.Findings, budget*2/5)
		out.Unverified = within(out.Unverified, budget/10)
		out.Shortened = true
	}
	budget -= fit.Size(out.Findings) + fit.Size(out.Unverified)

	var texts []*string
	answers := map[string]*missions.Answer{}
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
	if out.Shortened && out.JSONFile != "" {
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
