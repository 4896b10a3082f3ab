package kernel

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"plugdeck/host/internal/catalog"
	"plugdeck/proto"
	"plugdeck/sdk"
	"plugdeck/sdk/mask"
)

// maxError is the length in bytes of the longest error that is passed on whole.
const maxError = 20_000

// Errors of [Caller.Confirm] and [Caller.Ask].
var (
	ErrDeclined    = errors.New("declined")
	ErrNobodyToAsk = errors.New("nobody to ask")
)

// Progress is how far a call is.
type Progress struct {
	Done, Total float64
	Message     string
}

// Caller is the front door that a call came through.
type Caller struct {
	Door sdk.Door
	// Meta is an MCP request's _meta.
	Meta []byte
	// WantText asks for a result that a person can read.
	WantText bool
	// Progress, if set, receives the first few reports, the last, and ten a second between.
	Progress func(Progress)
	// Confirm, if set, asks a person for a yes. It returns nil only for an explicit one.
	Confirm func(ctx context.Context, message string) error
	// Ask, if set, has a person type a line. A secret one is not shown.
	Ask func(ctx context.Context, prompt string, secret bool) (string, error)
	// Command repeats the call in a terminal, for when nobody can be asked.
	Command func() string
}

// CallTool checks the input, runs the tool, and returns its result with secrets masked.
func (k *Kernel) CallTool(
	ctx context.Context, c *catalog.Catalog, tool *catalog.Tool, input []byte, caller Caller,
) (*proto.ToolResult, error) {
	input, err := tool.Check(input)
	if err != nil {
		return nil, masked(err.Error())
	}
	caller.Command = func() string { return tool.CommandLine(input) }
	call := &proto.ToolCall{Name: tool.Declared.GetName(), Input: input, WantText: caller.WantText}
	outcome, err := k.Invoke(ctx, c, tool.Plugin, &proto.Invocation{Target: &proto.Invocation_Tool{Tool: call}}, caller)
	if err != nil {
		return nil, err
	}
	result := outcome.GetTool()
	if document := bytes.TrimSpace(result.GetJson()); !bytes.HasPrefix(document, []byte("{")) || !json.Valid(document) {
		return nil, fmt.Errorf("the result of %s is not a JSON object. That is a fault in the plugin %s: tell its author",
			tool.Name, tool.Plugin.Name)
	}
	result.Json = mask.JSON(bytes.ToValidUTF8(result.GetJson(), []byte("\uFFFD")))
	for _, span := range result.GetText() {
		span.Text = []byte(mask.Text(string(span.GetText())))
	}
	return result, nil
}

// PromptText returns the text of a slash command, masked. A model reads it, so the plugin has to treat this as a model's call.
func (k *Kernel) PromptText(ctx context.Context, c *catalog.Catalog, prompt *catalog.Prompt, arguments map[string]string) (string, error) {
	call := &proto.Invocation_Prompt{Prompt: proto.NewPromptCall(prompt.Declared.GetName(), arguments)}
	outcome, err := k.Invoke(ctx, c, prompt.Plugin, &proto.Invocation{Target: call}, Caller{Door: sdk.DoorMCP})
	if err != nil {
		return "", err
	}
	prefix := prompt.Plugin.Config.Prefix
	return c.RenameTools(MaskedText(outcome.GetPrompt()), prompt.Plugin, func(tool *catalog.Tool) string {
		return prefix + tool.Declared.GetName()
	}), nil
}

// Invoke runs any handler of a plugin; invocation needs only its target. The
// handler's error comes back as an error, masked.
func (k *Kernel) Invoke(
	ctx context.Context, c *catalog.Catalog, plugin *catalog.Plugin, invocation *proto.Invocation, caller Caller,
) (_ *proto.Outcome, err error) {
	if k.Log.IsDebug() {
		defer func(started time.Time) {
			handler := cmp.Or(invocation.GetTool().GetName(), invocation.GetJob(), invocation.GetPage().GetName())
			k.Log.Debug("called", "plugin", plugin.Name, "door", caller.Door, "handler", handler, "took", time.Since(started), "error", err)
		}(time.Now())
	}
	if err := plugin.Usable(); err != nil {
		return nil, masked(err.Error())
	}
	invocation.Door = string(caller.Door)
	invocation.Meta = caller.Meta
	invocation.Options = plugin.Options
	invocation.Project = []byte(k.Project)
	invocation.Dir = []byte(k.Dir)
	invocation.DataDir = []byte(k.PluginDir(plugin.Name))
	invocation.Generated = c.Generated()
	outcome, err := plugin.Process.Call(ctx, invocation, &services{kernel: k, config: c.Config, plugin: plugin, caller: caller})
	if err != nil { // it may quote an exception that the plugin did not catch
		return nil, masked(err.Error())
	}
	if failure, failed := outcome.GetBody().(*proto.Outcome_Error); failed {
		return nil, masked(string(failure.Error))
	}
	return outcome, nil
}

func masked(message string) error {
	if message = mask.Text(message); len(message) > maxError {
		message = message[:maxError] + "…"
	}
	return errors.New(strings.ToValidUTF8(message, "\uFFFD"))
}
