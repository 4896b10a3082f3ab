// Package hooks is the front door for Claude Code's hooks. The user waits for
// every one, so whatever goes wrong is logged, and blocks nothing.
package hooks

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"plugdeck/host/internal/catalog"
	"plugdeck/host/internal/forward"
	"plugdeck/host/internal/kernel"
	"plugdeck/proto"
	"plugdeck/sdk"
)

// handlerMargin is how much sooner than the hook's deadline a handler's comes.
const handlerMargin = 500 * time.Millisecond

type event struct {
	Name    string `json:"hook_event_name"`
	Tool    string `json:"tool_name"`
	Cwd     string `json:"cwd"`
	Session string `json:"session_id"`
}

// run handles one event. The output is of use even when there is an error.
func run(ctx context.Context, k *kernel.Kernel, request Request) (Output, error) {
	started, payload := time.Now(), request.Payload
	e, err := parse(payload)
	if err != nil {
		return Output{}, err
	}
	if filepath.IsAbs(e.Cwd) {
		k = k.At(e.Cwd)
	}
	if !claim(k.Cache("hooks"), payload, request.Scope) {
		return Output{}, nil
	}
	c, err := request.catalog(ctx, k)
	if err != nil {
		return Idle(payload, err), nil
	}

	deadline := started.Add(c.Config.HookTimeout)
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	answers := dispatch(ctx, k, c, e, request, deadline.Add(-handlerMargin))

	if request.live != nil && stalled(answers) {
		return Output{}, errStalled
	}

	user := session(e.Session)
	notices := []string{user.once("registration", request.notice), user.configurationNotice(k.Project, c.Broken)}
	notices = append(notices, user.failureNotices(c, answers)...)
	notices = append(notices, user.switchedOffNotices(ctx, k, c)...)
	return merge(e.Name, notices, answers), failures(e, answers)
}

// catalog returns the plugins of the project that k is in. A running host has those of its own project at hand.
func (r Request) catalog(ctx context.Context, k *kernel.Kernel) (*catalog.Catalog, error) {
	if r.live != nil && r.live.Project == k.Project {
		r.live.Refresh(ctx)
		return r.live.Catalog(), nil
	}
	return k.Load(ctx, kernel.Loading{UseLastGood: true, SkipSlow: true, Hook: true})
}

func parse(payload []byte) (e event, err error) {
	if err := json.Unmarshal(payload, &e); err != nil {
		return e, fmt.Errorf("standard input is not an event from Claude Code: %w", err)
	}
	if e.Name == "" {
		return e, errors.New("the event has no hook_event_name")
	}
	return e, nil
}

// answer is what came of one plugin's hook: a result, or why there is none.
type answer struct {
	plugin string
	result *proto.HookResult
	err    error
	// late says that the hook missed its deadline.
	late       bool
	repeatable bool
}

var errStalled = errors.New("a plugin of the running host did not answer, so the hook starts one of its own")

// stalled reports whether a plugin gave no answer in time, and all that got the event can be given it again.
func stalled(answers []*answer) bool {
	return slices.ContainsFunc(answers, func(a *answer) bool { return a.late }) &&
		!slices.ContainsFunc(answers, func(a *answer) bool { return !a.repeatable })
}

// dispatch runs the handlers that want the event, all at once, and returns their answers in the catalog's order.
func dispatch(ctx context.Context, k *kernel.Kernel, c *catalog.Catalog, e event, request Request, deadline time.Time) []*answer {
	var answers []*answer
	var running sync.WaitGroup
	for _, plugin := range c.Plugins {
		for index, hook := range plugin.Manifest.GetHooks() {
			if !hook.Matches(e.Name, e.Tool) {
				continue
			}
			a := &answer{plugin: plugin.Name, repeatable: hook.GetRepeatable()}
			answers = append(answers, a)
			if request.again && !hook.GetRepeatable() {
				a.err = forward.ErrLost
				continue
			}
			if request.live != nil {
				plugin.Process.KeepWarm()
			}
			running.Go(func() {
				call := &proto.Invocation_Hook{Hook: &proto.HookCall{Index: uint32(index), Payload: request.Payload}}
				invocation := &proto.Invocation{DeadlineMs: deadline.UnixMilli(), Target: call}
				outcome, err := k.Invoke(ctx, c, plugin, invocation, kernel.Caller{Door: sdk.DoorHook})
				// A plugin that is kept running can die between events or during one, and is then started again.
				if err != nil && a.repeatable && request.live != nil && time.Now().Before(deadline) {
					outcome, err = k.Invoke(ctx, c, plugin, invocation, kernel.Caller{Door: sdk.DoorHook})
				}
				if a.err = cmp.Or(err, outcome.GetHook().Fault(e.Name)); a.err == nil {
					a.result = outcome.GetHook()
				} else {
					a.late = !time.Now().Before(deadline)
				}
			})
		}
	}
	running.Wait()
	return answers
}

func failures(e event, answers []*answer) error {
	var all []error
	for _, a := range answers {
		if a.err != nil {
			all = append(all, fmt.Errorf("the %s hook of %s: %w", e.Name, a.plugin, a.err))
		}
	}
	return errors.Join(all...)
}
