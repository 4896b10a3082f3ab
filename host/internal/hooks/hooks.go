// Package hooks is the front door for Claude Code's hooks. The user waits for
// every one, so whatever goes wrong is logged, and blocks nothing.
package hooks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"plugdeck/host/internal/catalog"
	"plugdeck/host/internal/kernel"
	"plugdeck/proto"
	"plugdeck/sdk/mask"
)

const (
	// MaxPayload is the size of the largest event that is passed on.
	MaxPayload = 200 << 20
	// handlerMargin is how much sooner than the hook's deadline a handler's comes.
	handlerMargin = 500 * time.Millisecond
)

type event struct {
	Name string `json:"hook_event_name"`
	Tool string `json:"tool_name"`
	Cwd  string `json:"cwd"`
}

// Output is what Claude Code reads from a hook.
type Output struct {
	SystemMessage string    `json:"systemMessage,omitempty"`
	Specific      *Specific `json:"hookSpecificOutput,omitempty"`
}

// Specific is the part of an Output that the model sees.
type Specific struct {
	Event   string `json:"hookEventName"`
	Context string `json:"additionalContext"`
}

// Run handles one event. scope is the one that this hook was registered
// in. The output is of use even when there is an error.
func Run(ctx context.Context, k *kernel.Kernel, scope string, payload []byte) (Output, error) {
	started := time.Now()
	e, err := parse(payload)
	if err != nil {
		return Output{}, err
	}
	if filepath.IsAbs(e.Cwd) {
		k = k.At(e.Cwd)
	}
	if !claim(k.Cache("hooks"), payload, scope) {
		return Output{}, nil
	}
	c, err := k.Load(ctx, kernel.Loading{Forgiving: true, Hurried: true, Hook: true})
	if err != nil {
		return Output{SystemMessage: tellOnce(k, "plugdeck's hooks are idle until its configuration is mended: ", err)}, nil
	}
	notice := tellOnce(k, "plugdeck is using its last good configuration: ", c.Broken)

	deadline := started.Add(c.Config.HookTimeout)
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	results, err := dispatch(ctx, k, c, e, payload, deadline.Add(-handlerMargin))
	return merge(e.Name, notice, results), err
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

// dispatch runs the handlers that want the event, all at once, and returns their results in the catalog's order.
func dispatch(ctx context.Context, k *kernel.Kernel, c *catalog.Catalog, e event, payload []byte, deadline time.Time) ([]*proto.HookResult, error) {
	type run struct {
		result *proto.HookResult
		err    error
	}
	var runs []*run
	var running sync.WaitGroup
	for _, plugin := range c.Plugins {
		for index, hook := range plugin.Manifest.GetHooks() {
			if !hook.Matches(e.Name, e.Tool) {
				continue
			}
			r := &run{}
			runs = append(runs, r)
			running.Go(func() {
				call := &proto.Invocation_Hook{Hook: &proto.HookCall{Index: uint32(index), Payload: payload}}
				outcome, err := k.Invoke(ctx, c, plugin, &proto.Invocation{DeadlineMs: deadline.UnixMilli(), Target: call}, kernel.Caller{Door: kernel.DoorHook})
				if r.result = outcome.GetHook(); err != nil {
					r.err = fmt.Errorf("the %s hook of %s: %w", e.Name, plugin.Name, err)
				}
			})
		}
	}
	running.Wait()
	var results []*proto.HookResult
	var failures []error
	for _, r := range runs {
		results, failures = append(results, r.result), append(failures, r.err)
	}
	return results, errors.Join(failures...)
}

func merge(event, notice string, results []*proto.HookResult) Output {
	contexts, notices := []string{}, []string{notice}
	for _, result := range results {
		contexts, notices = append(contexts, string(result.GetContext())), append(notices, string(result.GetNotice()))
	}
	output := Output{SystemMessage: share(notices)}
	if text := share(contexts); text != "" {
		output.Specific = &Specific{event, text}
	}
	return output
}

func clean(text string) string {
	return strings.TrimSpace(strings.ToValidUTF8(mask.Text(text), "\uFFFD"))
}
