// Package mission asks several providers at once, and keeps what they say.
package mission

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"plugdeck/plugins/missions"
	"plugdeck/plugins/missions/internal/archive"
	"plugdeck/plugins/missions/internal/attach"
	"plugdeck/plugins/missions/internal/review"
	"plugdeck/sdk"
)

// Plan is a mission that has been checked and not begun.
type Plan struct {
	// Record has the question, the kind and the providers.
	Record *archive.Record
	// Providers says, for each in the record, what it is shown as and which model it uses.
	Providers map[string]sdk.Provider
	Sources   []attach.Source
	// Incomplete says that some text which was asked for could not be attached.
	Incomplete bool
	// Discussion is a brainstorm's history, and Thread the thread that is continued, if any. [Plan.FindHistory] sets them.
	Discussion archive.Discussion
	Thread     archive.Thread
	// Open are the findings that the thread's earlier turns left open.
	Open   []missions.EarlierFinding
	Rounds int
	// Synthesize asks for a summary of the answers.
	Synthesize bool
	// Save is false for a mission that leaves nothing on disk.
	Save bool
	// Session is the caller's Claude Code session, if it is known.
	Session string
	Timeout time.Duration
	// MaxHistory is how many bytes of a history are sent.
	MaxHistory int
}

// FindHistory finds what the mission continues, and with that the project that it belongs to.
// name is a thread or a conversation that the caller named, or is empty.
func (p *Plan) FindHistory(folder archive.Folder, scope archive.Scope, name string) (err error) {
	r := p.Record
	switch {
	case r.Kind == missions.Brainstorm && name != "":
		p.Discussion, err = folder.NamedDiscussion(name, r.Topic, scope)
	case r.Kind == missions.Brainstorm:
		if p.Discussion, err = folder.Discussion(r.Topic, scope); p.Discussion.Ownerless != "" && scope.All {
			r.Notes = append(r.Notes, "An earlier discussion of this topic names no project, so it was not sent. "+
				"To continue it, pass the conversation "+p.Discussion.Ownerless+".")
		}
	case name != "":
		p.Thread, err = folder.FindThread(r.Kind, name, scope)
	}
	r.Thread = p.Thread.Name
	r.Project = cmp.Or(p.Discussion.Project, p.Thread.Project, scope.Project)
	return err
}

type run struct {
	Plan
	call     *sdk.Call
	folder   archive.Folder
	draft    *archive.Draft
	progress *progress

	// shared is a brainstorm's history. sentBefore is the messages that each provider of a thread had been sent before.
	shared     []archive.Turn
	sentBefore sync.Map
}

// Run carries out the plan, and fills in its record. An error means that no
// provider was asked. Whatever happens later is in the record.
func Run(ctx context.Context, call *sdk.Call, folder archive.Folder, plan Plan) error {
	m := &run{Plan: plan, call: call, folder: folder, progress: newProgress(call, plan)}
	r := plan.Record
	if err := m.begin(ctx); err != nil {
		return fmt.Errorf("no provider was asked, since the mission cannot be kept in %s: %w", folder, err)
	}
	limited, cancel := context.WithTimeoutCause(ctx, plan.Timeout,
		fmt.Errorf("the mission's deadline of %s passed: raise the option timeout_seconds", plan.Timeout))
	defer cancel()
	speakers := r.Providers
	for round := 1; round <= plan.Rounds && len(speakers) > 0; round++ {
		speakers = m.round(limited, round, speakers)
	}
	if r.Kind == missions.Review {
		r.Places, r.Unverified = review.Check(r.Providers, r.Results, m.reviewed())
		if m.hasNewCode() {
			r.Rechecked = review.Judge(m.Open, r.Results, r.Places, m.code())
		}
	}
	status := r.Outcome()
	if r.Kind == missions.Review && plan.Incomplete && status == missions.Complete {
		status = missions.Partial
	}
	if plan.Synthesize && status != missions.Failed && !m.synthesize(limited) {
		status = missions.Partial
	}
	if ctx.Err() != nil && status != missions.Complete {
		status = missions.Interrupted
	}
	if err := m.draft.Finish(status); err != nil {
		r.Notes = append(r.Notes, "The mission was not saved whole, so keep what you need of this result: "+err.Error())
	}
	return nil
}

func (m *run) begin(ctx context.Context) (err error) {
	r := m.Record
	m.shared, m.draft = m.Discussion.Turns, archive.Unsaved(r)
	if m.Save {
		r.ConversationFile = m.Discussion.Path
		models := map[string]string{}
		for name, provider := range m.Providers {
			models[name] = provider.Model
		}
		if m.draft, err = m.folder.Begin(ctx, r, models); err != nil {
			return err
		}
	}
	m.noteDamage(m.Discussion.Damaged)
	return nil
}

func (m *run) noteDamage(lines int) {
	if lines > 0 {
		m.draft.Note("%d damaged lines of a history were passed over.", lines)
	}
}

// round asks the speakers at once, and returns those that answered. In a
// brainstorm they all see the history as it stood when the round began.
func (m *run) round(ctx context.Context, round int, speakers []string) []string {
	heading := "Response"
	if m.Rounds > 1 {
		heading = fmt.Sprint("Response, round ", round)
	}
	m.draft.Start(heading, speakers)
	// What has arrived is kept even when the call is cancelled.
	uncancelled := context.WithoutCancel(ctx)
	opened := sync.OnceFunc(func() { m.addToDiscussion(uncancelled, m.opening(round)) })
	if round == 1 && len(m.Sources) > 0 { // The attachments are kept for later turns even if nobody answers.
		opened()
	}
	said := make([]archive.Turn, len(speakers))
	var asking sync.WaitGroup
	for i, provider := range speakers {
		asking.Go(func() {
			var answer missions.Answer
			messages, unrecorded, err := m.messages(provider, round)
			if err == nil {
				answer, err = m.ask(ctx, provider, provider, messages)
			}
			m.draft.End(provider, answer, err)
			if err != nil {
				m.addToThread(uncancelled, provider, unrecorded...) // It is given the question again when the thread goes on.
				return
			}
			said[i] = archive.Turn{Role: "assistant_" + provider, Content: answer.Content, Model: answer.Model}
			opened()
			m.addToDiscussion(uncancelled, said[i])
			reply := archive.Turn{Role: "assistant", Content: answer.Content, Model: answer.Model}
			m.addToThread(uncancelled, provider, append(unrecorded, reply)...)
		})
	}
	asking.Wait()
	m.shared = append(m.shared, m.opening(round))
	m.shared = append(m.shared, slices.DeleteFunc(said, func(turn archive.Turn) bool { return turn.Role == "" })...)
	return slices.DeleteFunc(slices.Clone(speakers), func(provider string) bool { return m.Record.Errors[provider] != "" })
}

// ask streams one answer into the stream file of that name, if there is one.
func (m *run) ask(ctx context.Context, provider, stream string, messages []sdk.Message) (missions.Answer, error) {
	got, err := m.call.Models.Complete(ctx, sdk.Prompt{
		Provider: provider, Messages: messages, Temperature: m.Record.Temperature,
		OnText: func(text string) {
			m.draft.Write(stream, text)
			m.progress.received(stream, text)
		},
	})
	if err != nil && ctx.Err() != nil {
		if err = context.Cause(ctx); errors.Is(err, context.Canceled) {
			err = errors.New("the mission was cancelled")
		}
	}
	m.progress.ended(stream, err)
	return missions.Answer{
		Content: got.Text, Model: got.Model, DisplayName: m.Providers[provider].DisplayName, Truncated: got.Truncated, Notes: got.Notes,
		Usage: missions.Usage{InputTokens: got.InputTokens, OutputTokens: got.OutputTokens}, CostUSD: got.CostUSD,
	}, err
}

func (m *run) addToDiscussion(ctx context.Context, turn archive.Turn) {
	if m.Record.ConversationFile != "" {
		if err := m.folder.AddToDiscussion(ctx, m.Discussion, turn); err != nil {
			m.draft.Note("The topic's history could not be added to: %v", err)
		}
	}
}

func (m *run) addToThread(ctx context.Context, provider string, turns ...archive.Turn) {
	for i := range turns {
		turns[i].Session = m.Session
	}
	if r := m.Record; m.Save && r.Thread != "" {
		if err := m.folder.AddToThread(ctx, r.Kind, r.Thread, provider, turns...); err != nil {
			m.draft.Note("The thread could not be added to: %v", err)
		}
	}
}

// code returns what this turn brings for review.
func (m *run) code() []attach.Source {
	if m.Record.Prompt == "" {
		return m.Sources
	}
	return append([]attach.Source{{Name: pasted, Text: m.Record.Prompt}}, m.Sources...)
}

// hasNewCode takes a single line that is given as code in a thread for a question.
func (m *run) hasNewCode() bool {
	return len(m.Sources) > 0 || strings.Contains(strings.TrimSpace(m.Record.Prompt), "\n")
}

// reviewed returns all the code that the providers have been shown. Only the latest version of a file has its name and lines.
func (m *run) reviewed() []attach.Source {
	turns, unnamed := [][]attach.Source{m.code()}, []attach.Source(nil)
	if len(m.Thread.Questions) > 0 && !m.hasNewCode() {
		turns, unnamed = nil, []attach.Source{{Name: review.Earlier, Text: m.Record.Prompt}}
	}
	unnamed = append(unnamed, attach.Source{Name: review.Earlier, Text: m.Record.Remark})
	for _, provider := range m.Record.Providers {
		stored, _ := m.sentBefore.Load(provider)
		sent, _ := stored.([]string)
		for _, message := range slices.Backward(sent) {
			turns = append(turns, attach.Parse(message))
		}
		unnamed = append(unnamed, attach.Source{Name: review.Earlier, Text: strings.Join(sent, "\n")})
	}
	return append(attach.Latest(turns...), unnamed...)
}
