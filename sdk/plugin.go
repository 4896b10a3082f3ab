// Package sdk is what a plugdeck plugin imports. A plugin is a program that
// fills in a [Plugin] and calls [Serve]; the host starts it when it is needed.
//
// A tool is a typed function. Its input struct gives the JSON schema, the
// validation, the MCP tool and the command-line flags: see [Func].
//
// Handlers run concurrently. One process serves many calls and may be stopped
// whenever it is idle, and other windows run copies of it at the same time, so
// what must last goes in the [Bucket] or the data folder.
package sdk

import (
	"context"
	"fmt"
	"time"

	"plugdeck/proto"
	"plugdeck/sdk/internal/encode"
)

// Plugin is a manifest with its handlers.
type Plugin struct {
	// Name is lower-case letters, digits, - and _.
	Name        string
	Version     string
	Description string
	// Instructions is a line or two that tells the model when to use the tools.
	Instructions string

	Tools []Tool
	Hooks []Hook
	Jobs  []Job
	Pages []Page
	// Prompts are served over MCP, and Claude Code shows them as slash commands.
	Prompts []SlashCommand
	// Setup is the plugin's step in `plugdeck setup`. It must be safe to repeat.
	Setup func(context.Context, *Call, SetupRequest) (SetupResult, error)
	// Doctor adds the plugin's own checks to `plugdeck doctor`. It should change
	// nothing and stay off the network. An error counts as a failed check.
	Doctor func(context.Context, *Call) ([]Check, error)
	// Tile says how things stand, on the dashboard's first page and after a bare
	// `plugdeck`. It has three seconds, and should change nothing.
	Tile func(context.Context, *Call, TileRequest) (Tile, error)
	// Group is what people do on its pages, which stand under it in the dashboard:
	// one of the Group constants, or other words. The default is the plugin's name.
	Group string
	// Suggestion is one thing for a newcomer to try, as a sentence. `plugdeck setup` prints the first three.
	Suggestion string
	// Writes lists the files that the plugin generates in a project, relative to
	// its root and with forward slashes. A folder ends in "/". The host keeps them
	// out of `git status`, and tells every plugin of them in [Call.Generated].
	Writes []string

	// Options is a struct that holds the defaults. It gives the schema of the
	// plugin's `options`, with the tags of [Func] but default, and two more:
	//
	//	project:"safe"  a project's own file may set this top-level option
	//	format:"path"   the host makes it absolute, expanding ~; from a
	//	                project's file it must stay inside the project
	//
	// Never mark an executable, a URL, a key or a spending limit as safe.
	Options any
	// Env names the environment variables that the plugin wants. It sees those
	// that the user's configuration grants.
	Env []string
	// Models says that the plugin wants the model service.
	Models bool

	// Close, if set, runs before the process exits, after the calls have ended.
	// It has under a second, and does not run when the process is killed.
	Close func()
}

// Job is slow work that the host runs in a detached process, so that it
// outlives the call, the hook or the window that asked for it with
// [Call.StartJob]. Across all windows, one runs at a time for each project.
type Job struct {
	Name string
	// Debounce is the least time from one start to the next. Requests that come
	// sooner, or during a run, add up to one more run: none is dropped.
	Debounce time.Duration
	// Deadline bounds one run. The default is ten minutes.
	Deadline time.Duration
	// Global makes it one job for all projects.
	Global  bool
	Handler func(context.Context, *Call) error
}

// SetupRequest is the input of a set-up step.
type SetupRequest struct {
	// DryRun asks what would be written, with nothing changed.
	DryRun bool
}

// SetupResult is what a set-up step did, and what it asks the host to do.
type SetupResult struct {
	// Wrote lists the files that were, or would be, written. The host keeps those
	// in the project out of `git status`.
	Wrote []string
	// Unchanged lists the files that an earlier run wrote, to be kept out of `git status` too.
	Unchanged []string
	// Drafts lists the written files that the user should review and commit, which git must go on showing.
	Drafts []string
	// Notes are shown to the user.
	Notes []string
	// Options proposes values for the plugin's own options, by name. The host
	// writes those that the user's file does not set.
	Options map[string]any
	// Keys proposes API keys, by provider. The host saves those that it lacks,
	// if the plugin may use models.
	Keys map[string]string
}

func (p *Plugin) manifest() (*proto.Manifest, error) {
	m := &proto.Manifest{
		Name: p.Name, Version: p.Version, Description: p.Description, Instructions: p.Instructions,
		HasSetup: p.Setup != nil, HasDoctor: p.Doctor != nil, Writes: p.Writes, Env: p.Env, Models: p.Models,
		HasTile: p.Tile != nil, Group: p.Group, Suggestion: p.Suggestion,
	}
	for _, tool := range p.Tools {
		described, err := tool.describe()
		if err != nil {
			return nil, fmt.Errorf("tool %s: %w", tool.Name, err)
		}
		m.Tools = append(m.Tools, described)
	}
	for _, hook := range p.Hooks {
		m.Hooks = append(m.Hooks, &proto.Hook{Event: hook.Event, Matcher: hook.Matcher, Repeatable: hook.Repeatable})
	}
	for _, job := range p.Jobs {
		m.Jobs = append(m.Jobs, &proto.Job{
			Name: job.Name, DebounceMs: job.Debounce.Milliseconds(), DeadlineMs: job.Deadline.Milliseconds(), Global: job.Global,
		})
	}
	for _, page := range p.Pages {
		m.Pages = append(m.Pages, &proto.Page{Name: page.Name, Title: page.Title, Description: page.Description})
	}
	for _, prompt := range p.Prompts {
		m.Prompts = append(m.Prompts, prompt.describe())
	}
	if p.Options != nil {
		var err error
		if m.OptionsSchema, err = optionsSchema(p.Options); err != nil {
			return nil, fmt.Errorf("options: %w", err)
		}
	}
	return m, nil
}

func (p *Plugin) setup(ctx context.Context, call *Call, request *proto.SetupCall) (*proto.SetupResult, error) {
	result, err := p.Setup(ctx, call, SetupRequest{DryRun: request.GetDryRun()})
	if err != nil {
		return nil, err
	}
	sent := &proto.SetupResult{
		Wrote: asBytes(result.Wrote), Unchanged: asBytes(result.Unchanged), Drafts: asBytes(result.Drafts),
		Notes: asBytes(result.Notes), Options: map[string][]byte{}, Keys: map[string][]byte{},
	}
	for name, value := range result.Options {
		if sent.Options[name], err = encode.JSON(value); err != nil {
			return nil, fmt.Errorf("the proposed option %s: %w", name, err)
		}
	}
	for provider, key := range result.Keys {
		sent.Keys[provider] = []byte(key)
	}
	return sent, nil
}

func asBytes(texts []string) [][]byte {
	converted := make([][]byte, len(texts))
	for i, text := range texts {
		converted[i] = []byte(text)
	}
	return converted
}
