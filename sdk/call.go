package sdk

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync/atomic"
	"time"

	"plugdeck/proto"
)

// Door is the way that a call came in.
type Door string

// The front doors.
const (
	DoorMCP       Door = "mcp" // a model is calling
	DoorCommand   Door = "command"
	DoorDashboard Door = "dashboard"
	DoorHook      Door = "hook"
	DoorJob       Door = "job"
)

// Errors of [Call.Confirm] and [Call.Ask]. Return them as they are: their text
// tells the caller what to do.
var (
	ErrDeclined    = errors.New("the user did not agree")
	ErrNobodyToAsk = errors.New("nobody can be asked")
)

// Call is what a handler knows of its call, and its way to the host. It is
// safe for concurrent use, and its services end when the handler returns.
//
// A cancelled handler has about a second to tidy up. Use
// [context.WithoutCancel] to reach the bucket then.
type Call struct {
	Door Door
	// Project is the root of the git worktree around Dir, or else Dir. It may
	// be a home folder: ask project.Scannable before walking it.
	Project string
	// Dir is the caller's working directory, against which a relative path in
	// a command is meant. The plugin's own working directory means nothing.
	Dir string
	// Generated is the [Plugin.Writes] of all enabled plugins, sorted: paths
	// relative to Project, of which a folder's ends in "/".
	Generated []string
	// Meta is the MCP request's _meta, or nil.
	Meta json.RawMessage
	// Log writes to the host's log, under the plugin's name.
	Log    *slog.Logger
	Bucket Bucket
	Models Models

	link       *link
	dataDir    string
	defaults   any
	options    []byte
	exitStatus atomic.Int32
}

// DataDir returns the plugin's own folder for bulk data, made if need be. It is
// owner-only, and shared by all projects and windows.
func (c *Call) DataDir() (string, error) {
	if err := os.MkdirAll(c.dataDir, 0o700); err != nil {
		return "", fmt.Errorf("create the data folder: %w", err)
	}
	return c.dataDir, nil
}

// Options returns the defaults in [Plugin.Options] with the configuration laid
// over them. They can differ from one call to the next.
func Options[T any](call *Call) (T, error) {
	var options T
	if _, ok := call.defaults.(T); !ok {
		return options, fmt.Errorf("the plugin declares options of type %T, not %T", call.defaults, options)
	}
	// Going through JSON keeps the defaults from being shared, and a configured
	// list from inheriting the fields of a default one.
	defaults, err := json.Marshal(call.defaults)
	if err := errors.Join(err, json.Unmarshal(layOver(defaults, call.options), &options)); err != nil {
		return options, fmt.Errorf("read the options: %w", err)
	}
	return options, nil
}

// layOver joins two objects key by key. Any other value replaces the one below.
func layOver(below, above json.RawMessage) json.RawMessage {
	var merged, set map[string]json.RawMessage
	if json.Unmarshal(below, &merged) != nil || json.Unmarshal(above, &set) != nil || merged == nil || set == nil {
		return above
	}
	for key, value := range set {
		merged[key] = layOver(merged[key], value)
	}
	joined, _ := json.Marshal(merged) // its parts were just decoded
	return joined
}

// Progress tells the caller how far the work is. total is 0 when unknown. It
// is cheap to call often: the host drops what comes too fast.
func (c *Call) Progress(done, total float64, message string) {
	c.link.send(&proto.PluginMessage{Body: &proto.PluginMessage_Progress{
		Progress: &proto.Progress{Done: done, Total: total, Message: []byte(message)},
	}})
}

// Confirm asks a person, and returns nil only for an explicit yes. Call it
// before any side effect, and check again afterwards whatever may have changed
// while they read. Where nobody can be asked, the error gives the command for
// the user to run.
func (c *Call) Confirm(ctx context.Context, message string) error {
	_, err := c.question(ctx, proto.Question_KIND_CONFIRM, message)
	return err
}

// Ask reads a line from a person at a terminal. Anywhere else it returns
// [ErrNobodyToAsk].
func (c *Call) Ask(ctx context.Context, prompt string) (string, error) {
	return c.question(ctx, proto.Question_KIND_TEXT, prompt)
}

// AskSecret is Ask, without showing what is typed.
func (c *Call) AskSecret(ctx context.Context, prompt string) (string, error) {
	return c.question(ctx, proto.Question_KIND_SECRET, prompt)
}

func (c *Call) question(ctx context.Context, kind proto.Question_Kind, message string) (string, error) {
	reply, err := c.link.ask(ctx, &proto.Request{Body: &proto.Request_Question{
		Question: &proto.Question{Kind: kind, Message: []byte(message)},
	}}, nil)
	return string(reply.GetTyped()), err
}

// Environment returns the host's variables as NAME=VALUE, for a plugin that starts a program of the
// user's. It needs `whole_env: true` in the user's configuration, and a call from a command or a page.
func (c *Call) Environment(ctx context.Context) ([]string, error) {
	reply, err := c.link.ask(ctx, &proto.Request{Body: &proto.Request_Environment{Environment: &proto.Empty{}}}, nil)
	var variables []string
	for _, variable := range reply.GetEnvironment().GetVariables() {
		variables = append(variables, string(variable))
	}
	return variables, err
}

// SetExitStatus sets the exit status of a command whose tool succeeds, as a
// check that found something does. Other doors ignore it.
func (c *Call) SetExitStatus(status uint8) { c.exitStatus.Store(int32(status)) }

// StartJob asks for a run of one of the plugin's jobs, for this project, and
// returns at once.
func (c *Call) StartJob(ctx context.Context, name string) error {
	_, err := c.link.ask(ctx, &proto.Request{Body: &proto.Request_StartJob{StartJob: name}}, nil)
	return err
}

// JobStatus is the state of a job across all windows.
type JobStatus struct {
	// Active says that it is running, or waiting out its debounce.
	Active bool
	// Finished is when the last run ended, or zero.
	Finished time.Time
	// Error is why the last run failed, or empty.
	Error string
}

// JobStatus returns the state of one of the plugin's jobs, for this project.
func (c *Call) JobStatus(ctx context.Context, name string) (JobStatus, error) {
	reply, err := c.link.ask(ctx, &proto.Request{Body: &proto.Request_JobStatus{JobStatus: name}}, nil)
	got := reply.GetJobStatus()
	status := JobStatus{Active: got.GetActive(), Error: string(got.GetError())}
	if got.GetFinishedMs() != 0 {
		status.Finished = time.UnixMilli(got.GetFinishedMs())
	}
	return status, err
}
