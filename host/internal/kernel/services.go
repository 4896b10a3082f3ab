package kernel

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"plugdeck/host/internal/catalog"
	"plugdeck/host/internal/config"
	"plugdeck/proto"
	"plugdeck/sdk"
	"plugdeck/sdk/mask"
)

const progressEvery = 100 * time.Millisecond

// services is the host as one call sees it. The plugin is fixed by the call,
// and no request can name another, so a plugin reaches only what is its own.
type services struct {
	kernel *Kernel
	config *config.Config
	plugin *catalog.Plugin
	caller Caller

	asking       sync.Mutex
	lastProgress time.Time
	burst        int
}

// Progress lets the first few reports through, and the last, and thins out the rest.
func (s *services) Progress(p *proto.Progress) {
	const firstFew = 10
	finished := p.GetTotal() > 0 && p.GetDone() >= p.GetTotal()
	isTooSoon := s.burst >= firstFew && time.Since(s.lastProgress) < progressEvery
	if s.caller.Progress == nil || isTooSoon && !finished {
		return
	}
	s.burst++
	s.lastProgress = time.Now()
	s.caller.Progress(Progress{p.GetDone(), p.GetTotal(), MaskedText(p.GetMessage())})
}

// MaskedText returns what a plugin sent as valid UTF-8, with its secrets masked.
func MaskedText(data []byte) string { return strings.ToValidUTF8(mask.Text(string(data)), "\uFFFD") }

func (s *services) Serve(ctx context.Context, request *proto.Request, partial func(*proto.Reply)) (*proto.Reply, error) {
	switch body := request.GetBody().(type) {
	case *proto.Request_Question:
		typed, err := s.ask(ctx, body.Question)
		return &proto.Reply{Body: &proto.Reply_Typed{Typed: []byte(typed)}}, err
	case *proto.Request_Environment:
		return s.environment()
	case *proto.Request_StartJob:
		return nil, s.kernel.startJob(ctx, s.plugin, body.StartJob)
	case *proto.Request_JobStatus:
		status, err := s.kernel.jobStatus(ctx, s.plugin, body.JobStatus)
		return &proto.Reply{Body: &proto.Reply_JobStatus{JobStatus: status}}, err
	case *proto.Request_Providers, *proto.Request_Completion, *proto.Request_UsageDays:
		return s.models(ctx, request, partial)
	default:
		return s.kernel.Store.Bucket(s.plugin.Name).Serve(ctx, request)
	}
}

func (s *services) ask(ctx context.Context, question *proto.Question) (string, error) {
	s.asking.Lock()
	defer s.asking.Unlock()
	typed, err := "", ErrNobodyToAsk
	switch kind, message := question.GetKind(), MaskedText(question.GetMessage()); {
	case kind == proto.Question_KIND_CONFIRM && s.caller.Confirm != nil:
		err = s.caller.Confirm(ctx, message)
	case kind != proto.Question_KIND_CONFIRM && s.caller.Ask != nil:
		typed, err = s.caller.Ask(ctx, message, kind == proto.Question_KIND_SECRET)
	}
	switch {
	case errors.Is(err, ErrDeclined):
		return "", proto.Fail(proto.Failure_KIND_DECLINED, "the user did not agree, so nothing was done")
	case errors.Is(err, ErrNobodyToAsk):
		message := "this needs a person's approval and nobody can be asked here, so nothing was done"
		if s.caller.Command != nil {
			message += fmt.Sprintf(". The user can run this in a terminal, in %s:\n  %s", s.kernel.Dir, s.caller.Command())
		}
		return "", proto.Fail(proto.Failure_KIND_NOBODY_TO_ASK, message)
	}
	return typed, err
}

func (s *services) models(ctx context.Context, request *proto.Request, partial func(*proto.Reply)) (*proto.Reply, error) {
	if !s.plugin.Config.Models {
		return nil, fmt.Errorf("the plugin %s may not use models: set %s to true in %s",
			s.plugin.Name, config.Key(s.plugin.Name, "models"), s.kernel.UserFile)
	}
	if s.caller.Door == sdk.DoorHook && request.GetCompletion() != nil {
		return nil, errors.New("a hook may not call a model, since the user is waiting: start a job")
	}
	return s.kernel.Models(s.config).Serve(ctx, s.plugin.Name, request, partial)
}

// environment returns the host's variables, without plugdeck's own, of which one is the dashboard's token.
func (s *services) environment() (*proto.Reply, error) {
	if !s.plugin.Config.WholeEnv {
		return nil, fmt.Errorf("the plugin %s may not read the whole environment: set %s to true in %s",
			s.plugin.Name, config.Key(s.plugin.Name, "whole_env"), s.kernel.UserFile)
	}
	if s.caller.Door != sdk.DoorCommand && s.caller.Door != sdk.DoorDashboard {
		return nil, errors.New("the whole environment is given only to a command or a page")
	}
	environment := &proto.Environment{}
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "PLUGDECK_") {
			environment.Variables = append(environment.Variables, []byte(variable))
		}
	}
	return &proto.Reply{Body: &proto.Reply_Environment{Environment: environment}}, nil
}
