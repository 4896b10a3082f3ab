package sdktest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"plugdeck/proto"
	"plugdeck/proto/schema"
	"plugdeck/sdk"
	"plugdeck/sdk/mask"
)

// Script offers one ready provider, which gives these answers in turn and
// fails after the last.
func (h *Host) Script(provider string, answers ...string) {
	var asked atomic.Int64
	h.Providers = []sdk.Provider{{Name: provider, DisplayName: provider, Model: "strong", CheapModel: "cheap", Ready: true}}
	h.Model = func(context.Context, sdk.Prompt) (sdk.Answer, error) {
		if n := int(asked.Add(1)); n <= len(answers) {
			return sdk.Answer{Text: answers[n-1]}, nil
		}
		return sdk.Answer{}, fmt.Errorf("the script has only %d answers", len(answers))
	}
}

// Prompts returns what the model has been sent, in order.
func (h *Host) Prompts() []sdk.Prompt {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.prompts)
}

type services struct {
	*Host
	door sdk.Door
}

func (s services) Progress(progress *proto.Progress) {
	if s.OnProgress != nil {
		s.OnProgress(progress.GetDone(), progress.GetTotal(), string(progress.GetMessage()))
	}
}

func (s services) Serve(ctx context.Context, request *proto.Request, partial func(*proto.Reply)) (*proto.Reply, error) {
	switch body := request.GetBody().(type) {
	case *proto.Request_Question:
		return s.answer(body.Question)
	case *proto.Request_Environment:
		return s.environment()
	case *proto.Request_StartJob:
		_, err := s.job(body.StartJob, true)
		return nil, err
	case *proto.Request_JobStatus:
		status, err := s.job(body.JobStatus, false)
		return &proto.Reply{Body: &proto.Reply_JobStatus{JobStatus: status}}, err
	case *proto.Request_Providers:
		list := &proto.Providers{}
		for _, p := range s.Providers {
			list.Providers = append(list.Providers, &proto.Provider{
				Name: p.Name, DisplayName: p.DisplayName, Model: p.Model, CheapModel: p.CheapModel, Ready: p.Ready, Detail: p.Detail,
			})
		}
		return &proto.Reply{Body: &proto.Reply_Providers{Providers: list}}, nil
	case *proto.Request_Completion:
		answer, err := s.complete(ctx, body.Completion, partial)
		return &proto.Reply{Body: &proto.Reply_Answer{Answer: answer}}, err
	case *proto.Request_UsageDays:
		s.mu.Lock()
		defer s.mu.Unlock()
		return &proto.Reply{Body: &proto.Reply_Usage{Usage: &proto.Usage{Rows: slices.Clone(s.usage)}}}, nil
	default:
		return s.store.Bucket(s.manifest.GetName()).Serve(ctx, request)
	}
}

func (s services) answer(question *proto.Question) (*proto.Reply, error) {
	message := mask.Text(string(question.GetMessage()))
	switch confirm := question.GetKind() == proto.Question_KIND_CONFIRM; {
	case confirm && s.Confirm != nil:
		if !s.Confirm(message) {
			return nil, proto.Fail(proto.Failure_KIND_DECLINED, "the user did not agree, so nothing was done")
		}
		return &proto.Reply{}, nil
	case !confirm && s.Ask != nil:
		return &proto.Reply{Body: &proto.Reply_Typed{Typed: []byte(s.Ask(message))}}, nil
	default:
		return nil, proto.Fail(proto.Failure_KIND_NOBODY_TO_ASK, "this needs a person's answer and nobody can be asked, so nothing was done")
	}
}

// environment answers with [Host.Environment], at the doors where the real host would answer.
func (s services) environment() (*proto.Reply, error) {
	if s.door != sdk.DoorCommand && s.door != sdk.DoorDashboard {
		return nil, errors.New("the whole environment is given only to a command or a page")
	}
	environment := &proto.Environment{}
	for _, variable := range s.Environment {
		environment.Variables = append(environment.Variables, []byte(variable))
	}
	return &proto.Reply{Body: &proto.Reply_Environment{Environment: environment}}, nil
}

func (s services) job(name string, start bool) (*proto.JobStatus, error) {
	if !slices.ContainsFunc(s.manifest.GetJobs(), func(job *proto.Job) bool { return job.GetName() == name }) {
		return nil, fmt.Errorf("the manifest declares no job %s", name)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if start && !slices.Contains(s.pending, name) {
		s.pending = append(s.pending, name)
	}
	last := s.jobs[name]
	return &proto.JobStatus{Active: slices.Contains(s.pending, name), FinishedMs: last.GetFinishedMs(), Error: last.GetError()}, nil
}

func (s services) complete(ctx context.Context, completion *proto.Completion, partial func(*proto.Reply)) (*proto.Answer, error) {
	name, model, _ := strings.Cut(completion.GetProvider(), ":")
	i := slices.IndexFunc(s.Providers, func(p sdk.Provider) bool { return p.Name == name && p.Ready })
	switch {
	case !s.manifest.GetModels():
		return nil, errors.New("the manifest does not ask for the model service")
	case s.door == sdk.DoorHook:
		return nil, errors.New("a hook may not call a model: start a job")
	case i < 0 || s.Model == nil:
		return nil, fmt.Errorf("the provider %s is not set up", name)
	case completion.GetCheap():
		model = cmp.Or(model, s.Providers[i].CheapModel)
	}
	model = cmp.Or(model, s.Providers[i].Model)

	prompt := sdk.Prompt{
		Provider: completion.GetProvider(), Cheap: completion.GetCheap(),
		Temperature: completion.Temperature, MaxTokens: completion.GetMaxTokens(),
	}
	size := 0
	for _, message := range completion.GetMessages() {
		content := mask.Text(string(message.GetContent()))
		prompt.Messages = append(prompt.Messages, sdk.Message{Role: sdk.Role(message.GetRole()), Content: content})
		size += len(message.GetContent())
	}
	s.mu.Lock()
	s.prompts = append(s.prompts, prompt)
	s.mu.Unlock()

	var streamed strings.Builder
	prompt.OnText = func(text string) {
		streamed.WriteString(text)
		if completion.GetDeltas() {
			partial(&proto.Reply{Body: &proto.Reply_Delta{Delta: []byte(text)}})
		}
	}
	said, err := s.Model(ctx, prompt)
	if streamed.Len() == 0 && said.Text != "" {
		prompt.OnText(said.Text)
	}
	// Unless the script says otherwise, four bytes count as a token.
	answer := &proto.Answer{
		Provider: name, Model: cmp.Or(said.Model, model), Text: []byte(streamed.String()),
		Truncated: said.Truncated, CostUsd: said.CostUSD, Notes: said.Notes,
		InputTokens: cmp.Or(said.InputTokens, int64(size+3)/4), OutputTokens: cmp.Or(said.OutputTokens, int64(streamed.Len()+3)/4),
	}
	s.mu.Lock()
	s.usage = append(s.usage, &proto.Usage_Row{
		Day: time.Now().Format(time.DateOnly), Model: name + ":" + answer.GetModel(), Calls: 1,
		InputTokens: answer.GetInputTokens(), OutputTokens: answer.GetOutputTokens(), CostUsd: said.CostUSD,
	})
	s.mu.Unlock()
	if err != nil || completion.GetSchema() == nil {
		return answer, err
	}
	compiled, err := schema.Compile(completion.GetSchema())
	if err == nil {
		err = compiled.Check(answer.GetText())
	}
	if err != nil {
		return answer, fmt.Errorf("the answer of %s is not the JSON that was asked for: %w", name, err)
	}
	return answer, nil
}
