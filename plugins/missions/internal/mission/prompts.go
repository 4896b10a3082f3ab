package mission

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"plugdeck/plugins/missions/internal/archive"
	"plugdeck/plugins/missions/internal/review"
	"plugdeck/sdk"
)

const (
	// pasted is the name of code that came in the call itself.
	pasted = "code"

	brainstormInstructions = "You are %s, one of several models in a brainstorm. Offer concrete ideas of your own. " +
		"Where others have spoken, build on what is good, say where you disagree, and repeat nothing."
	synthesisInstructions = "You are given a question and several models' answers. Write one short summary: where they agree, " +
		"where they dissent and who holds which view, and what only one of them saw. Add no view of your own."
)

func (m *run) attachments() string {
	var text strings.Builder
	for _, source := range m.Sources {
		label := "File"
		if source.Diff {
			label = "Diff of"
		}
		fmt.Fprintf(&text, "\n\n%s %s:\n%s", label, source.Name, archive.Fenced(source.Text))
	}
	return text.String()
}

// question is what a provider is asked, in any mission but a brainstorm.
func (m *run) question() string {
	r := m.Record
	if r.Kind != archive.Review {
		return r.Prompt + m.attachments()
	}
	text := "Review this, with the focus: " + r.Focus + "."
	if r.Prompt != "" {
		text += "\n\nFile " + pasted + ":\n" + archive.Fenced(r.Prompt)
	}
	return text + m.attachments()
}

// opening is what the moderator says at the start of a brainstorm's round.
func (m *run) opening(round int) archive.Turn {
	text := fmt.Sprintf("Round %d of %d. Respond to what has been said.", round, m.Rounds)
	if round == 1 {
		if text = "Topic: " + m.Record.Topic; m.Record.Context != "" {
			text += "\nContext: " + m.Record.Context
		}
	}
	return archive.Turn{Role: "system", Content: text}
}

// recent returns the end of a history that fits. A turn that could never fit,
// such as a large review's code, is cut, or the answer to it would be lost too.
func (m *run) recent(turns []archive.Turn) []archive.Turn {
	size := 0
	for i, turn := range slices.Backward(turns) {
		room := m.MaxHistory - size
		if size += len(turn.Content); size <= m.MaxHistory {
			continue
		}
		m.draft.Note("The oldest part of the history was left out, to stay within the option max_history_kb.")
		if len(turn.Content) <= m.MaxHistory {
			return turns[i+1:]
		}
		turn.Content = strings.ToValidUTF8(turn.Content[:room], "") + "\n[The rest was left out.]"
		return slices.Concat([]archive.Turn{turn}, turns[i+1:])
	}
	return turns
}

func (m *run) messages(provider string, round int) ([]sdk.Message, error) {
	r := m.Record
	if r.Kind == archive.Brainstorm {
		return m.forum(provider, round), nil
	}
	var messages []sdk.Message
	if r.Kind == archive.Review {
		messages = append(messages, sdk.Message{Role: sdk.RoleSystem, Content: review.Instructions})
	}
	if r.Thread != "" {
		turns, damaged, err := m.folder.Private(r.Thread, provider)
		if m.noteDamage(damaged); err != nil {
			return nil, err
		}
		if len(turns) == 0 && m.continued {
			m.draft.Note("%s had not spoken in this thread, so it was sent none of its history.", provider)
		}
		messages = append(messages, m.dialogue(provider, m.recent(turns))...)
	}
	return append(messages, sdk.Message{Role: sdk.RoleUser, Content: m.question()}), nil
}

// dialogue returns whole exchanges only, since some providers insist that the two sides take turns.
func (m *run) dialogue(provider string, turns []archive.Turn) []sdk.Message {
	var messages []sdk.Message
	var asked, told string
	for _, turn := range turns {
		if _, isModel := turn.Speaker(); !isModel {
			asked = turn.Content
		} else if strings.TrimSpace(asked) != "" && strings.TrimSpace(turn.Content) != "" {
			messages = append(messages, sdk.Message{Role: sdk.RoleUser, Content: asked}, sdk.Message{Role: sdk.RoleAssistant, Content: turn.Content})
			asked, told = "", told+asked+"\n"
		}
	}
	m.told.Store(provider, told)
	return messages
}

// forum gives the discussion as one message, since chat APIs know only two speakers.
func (m *run) forum(provider string, round int) []sdk.Message {
	var text strings.Builder
	fmt.Fprintf(&text, "The discussion of %q so far.%s", m.Record.Topic, m.attachments())
	for _, turn := range slices.Concat(m.recent(m.shared), []archive.Turn{m.opening(round)}) {
		speaker, isModel := turn.Speaker()
		if !isModel {
			speaker = "moderator"
		}
		fmt.Fprintf(&text, "\n\n[%s]\n%s", speaker, turn.Content)
	}
	return []sdk.Message{{Role: sdk.RoleSystem, Content: fmt.Sprintf(brainstormInstructions, provider)}, {Role: sdk.RoleUser, Content: text.String()}}
}

// synthesize has the first provider that can sum up the answers. One answer is never passed off as a synthesis.
func (m *run) synthesize(ctx context.Context) (done bool) {
	r := m.Record
	if len(r.Results) < 2 {
		m.draft.Note("There is no synthesis, since that takes two answers. %s", r.Tally())
		return len(r.Providers) < 2
	}
	var text strings.Builder
	text.WriteString("The question:\n" + archive.Fenced(strings.TrimSpace(r.Question()+"\n"+r.Focus+"\n"+strings.Join(r.Attached, "\n"))))
	answered := slices.DeleteFunc(slices.Clone(r.Providers), func(provider string) bool { return slices.Contains(r.Missing(), provider) })
	for _, provider := range answered {
		fmt.Fprintf(&text, "\nThe answer of %s:\n%s", provider, archive.Fenced(strings.Join(r.Results[provider].Rounds(), "\n\n")))
	}
	for _, provider := range answered {
		answer, err := m.ask(ctx, provider, synthesis, []sdk.Message{{Role: sdk.RoleSystem, Content: synthesisInstructions}, {Role: sdk.RoleUser, Content: text.String()}})
		if err != nil {
			m.draft.Note("%s could not write the synthesis: %v", provider, err)
			continue
		}
		if missing := r.Missing(); len(missing) > 0 {
			answer.Content = "This lacks the answer of " + strings.Join(missing, " and ") + ".\n\n" + answer.Content
		}
		r.Synthesis = &archive.Synthesis{Answer: answer, Provider: provider, Missing: r.Missing()}
		return true
	}
	return false
}
