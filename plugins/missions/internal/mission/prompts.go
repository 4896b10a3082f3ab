package mission

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"plugdeck/plugins/missions"
	"plugdeck/plugins/missions/internal/archive"
	"plugdeck/plugins/missions/internal/attach"
	"plugdeck/plugins/missions/internal/review"
	"plugdeck/sdk"
)

const (
	// DefaultFocus is the focus of a review that names none.
	DefaultFocus = "general"
	// pasted is the name of code that came in the call itself.
	pasted = "code"

	brainstormInstructions = "You are %s, one of several models in a brainstorm. Offer concrete ideas of your own. " +
		"Where others have spoken, build on what is good, say where you disagree, and repeat nothing."
	synthesisInstructions = "You are given a question and several models' answers. Write one short summary: where they agree, " +
		"where they dissent and who holds which view, and what only one of them saw. Add no view of your own."
)

// question is what a provider is asked, in any mission but a brainstorm.
func (m *run) question() string {
	r := m.Record
	if r.Kind != missions.Review {
		return r.Prompt + attach.Format(m.Sources)
	}
	focus := ""
	if r.Focus != DefaultFocus {
		focus = "\n\nFocus on: " + r.Focus + "."
	}
	switch inThread := len(m.Thread.Questions) > 0; {
	case r.Remark != "":
		return r.Remark + attach.Format(m.code()) + focus
	case inThread && r.Prompt != "": // The text may be a question or a new version. The model can tell which, so it goes as it is.
		return r.Prompt + attach.Format(m.Sources) + focus
	}
	return "Review this, with the focus: " + r.Focus + "." + attach.Format(m.code())
}

// discussed returns a brainstorm's attachments: this mission's, and as many of the earlier ones as fit in the history's limit.
func (m *run) discussed() []attach.Source {
	turns := [][]attach.Source{m.Sources}
	for _, turn := range slices.Backward(m.Discussion.Turns) {
		turns = append(turns, attach.Parse(turn.Attached))
	}
	sources, size := attach.Latest(turns...), 0
	for i := len(m.Sources); i < len(sources); i++ {
		size += len(sources[i].Text)
		if size > m.MaxHistory {
			m.draft.Note("Some earlier attachments were left out, to stay within the option max_history_kb.")
			return sources[:i]
		}
	}
	return sources
}

// opening is what the moderator says at the start of a brainstorm's round.
func (m *run) opening(round int) archive.Turn {
	if round > 1 {
		return archive.Turn{Role: "system", Content: fmt.Sprintf("Round %d of %d. Respond to what has been said.", round, m.Rounds)}
	}
	text := "Topic: " + m.Record.Topic
	if m.Record.Context != "" {
		text += "\nContext: " + m.Record.Context
	}
	return archive.Turn{Role: "system", Content: text, Attached: attach.Format(m.Sources)}
}

// recent returns the end of a history that fits. A review's code, and a turn that could
// never fit, are cut and not dropped, or the answers to them would be lost too.
func (m *run) recent(turns []archive.Turn) []archive.Turn {
	size := 0
	for i, turn := range slices.Backward(turns) {
		room := m.MaxHistory - size
		size += len(turn.Content)
		if size <= m.MaxHistory {
			continue
		}
		m.draft.Note("The oldest part of the history was left out, to stay within the option max_history_kb.")
		if isCode := m.Record.Kind == missions.Review && turn.Role == "user"; !isCode && len(turn.Content) <= m.MaxHistory {
			return turns[i+1:]
		}
		turn.Content = strings.ToValidUTF8(turn.Content[:room], "") + "\n[The rest was left out.]"
		return slices.Concat([]archive.Turn{turn}, turns[i+1:])
	}
	return turns
}

// messages returns what a provider is sent, and the questions among them that its history does not have yet.
func (m *run) messages(provider string, round int) (messages []sdk.Message, unrecorded []archive.Turn, err error) {
	r := m.Record
	if r.Kind == missions.Brainstorm {
		return m.discussion(provider, round), nil, nil
	}
	if r.Kind == missions.Review {
		messages = append(messages, sdk.Message{Role: sdk.RoleSystem, Content: review.Instructions})
	}
	var history []archive.Turn
	if r.Thread != "" {
		var damaged int
		history, damaged, err = m.folder.Private(r.Thread, provider)
		m.noteDamage(damaged)
		if err != nil {
			return nil, nil, err
		}
	}
	if len(history) == 0 && len(m.Thread.Questions) > 0 {
		m.draft.Note("%s had not spoken in this thread, so it was sent the earlier questions, without the answers of others.", provider)
		history, unrecorded = m.Thread.Questions, slices.Clone(m.Thread.Questions)
	}
	question := archive.Turn{Role: "user", Content: m.question()}
	sent := question.Content
	if m.hasNewCode() { // This part is not recorded, since a provider that joins later is given the recorded questions.
		sent += review.Recheck(provider, m.Open)
	}
	return append(messages, m.dialogue(provider, m.recent(history), sent)...), append(unrecorded, question), nil
}

// dialogue returns a history and then the question. Some providers insist that the
// two sides take turns, so a question that got no answer is joined to the next.
func (m *run) dialogue(provider string, history []archive.Turn, question string) []sdk.Message {
	var messages []sdk.Message
	var unanswered, sent []string
	ask := func() {
		messages = append(messages, sdk.Message{Role: sdk.RoleUser, Content: strings.Join(slices.Compact(unanswered), "\n\n")})
		unanswered = nil
	}
	for _, turn := range history {
		switch _, isModel := turn.Speaker(); {
		case strings.TrimSpace(turn.Content) == "":
		case !isModel:
			unanswered, sent = append(unanswered, turn.Content), append(sent, turn.Content)
		case len(unanswered) > 0:
			ask()
			messages = append(messages, sdk.Message{Role: sdk.RoleAssistant, Content: turn.Content})
		}
	}
	m.sentBefore.Store(provider, sent)
	unanswered = append(unanswered, question)
	ask()
	return messages
}

// discussion gives the discussion as one message, since chat APIs know only two speakers.
func (m *run) discussion(provider string, round int) []sdk.Message {
	var text strings.Builder
	fmt.Fprintf(&text, "The discussion of %q so far.%s", m.Record.Topic, attach.Format(m.discussed()))
	for _, turn := range slices.Concat(m.recent(m.shared), []archive.Turn{m.opening(round)}) {
		speaker, isModel := turn.Speaker()
		if !isModel {
			speaker = "moderator"
		}
		fmt.Fprintf(&text, "\n\n[%s]\n%s", speaker, turn.Content)
	}
	return []sdk.Message{{Role: sdk.RoleSystem, Content: fmt.Sprintf(brainstormInstructions, provider)},
		{Role: sdk.RoleUser, Content: text.String()}}
}

// synthesize has the first provider that can sum up the answers. One answer is never passed off as a synthesis.
func (m *run) synthesize(ctx context.Context) (done bool) {
	r := m.Record
	if len(r.Results) < 2 {
		m.draft.Note("There is no synthesis, since that takes two answers. %s", r.Tally())
		return len(r.Providers) < 2
	}
	var text strings.Builder
	text.WriteString("The question:\n" + attach.Fenced(strings.TrimSpace(r.Question()+"\n"+r.Focus+"\n"+strings.Join(r.Attached, "\n"))))
	answered := slices.DeleteFunc(slices.Clone(r.Providers), func(provider string) bool { return slices.Contains(r.Missing(), provider) })
	for _, provider := range answered {
		fmt.Fprintf(&text, "\nThe answer of %s:\n%s", provider, attach.Fenced(strings.Join(r.Results[provider].Rounds(), "\n\n")))
	}
	for _, provider := range answered {
		answer, err := m.ask(ctx, provider, synthesis,
			[]sdk.Message{{Role: sdk.RoleSystem, Content: synthesisInstructions}, {Role: sdk.RoleUser, Content: text.String()}})
		if err != nil {
			m.draft.Note("%s could not write the synthesis: %v", provider, err)
			continue
		}
		if missing := r.Missing(); len(missing) > 0 {
			answer.Content = "This lacks the answer of " + strings.Join(missing, " and ") + ".\n\n" + answer.Content
		}
		r.Synthesis = &missions.Synthesis{Answer: answer, Provider: provider, Missing: r.Missing()}
		return true
	}
	return false
}
