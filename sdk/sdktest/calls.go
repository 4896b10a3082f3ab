package sdktest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"net/url"
	"slices"
	"strings"
	"time"

	"plugdeck/proto"
	"plugdeck/sdk"
	"plugdeck/sdk/fit"
	"plugdeck/sdk/mask"
)

// Call calls a tool as the host would: the input is checked against the schema,
// and the result is masked and, over MCP, bounded. input is JSON text, a value
// that encodes to it, or nil.
func Call[Out any](h *Host, tool string, input any) (Out, error) {
	var out Out
	result, err := h.call(h.Door, tool, input)
	if err != nil {
		return out, err
	}
	document := mask.JSON(result.GetJson())
	if size := proto.Characters(document); h.Door == sdk.DoorMCP && size > fit.Result {
		return out, fmt.Errorf("%s returned %d characters, and the limit is %d", tool, size, fit.Result)
	}
	return out, json.Unmarshal(document, &out)
}

// Must is [Call] for a call that has to succeed.
func Must[Out any](h *Host, tool string, input any) Out {
	h.t.Helper()
	out, err := Call[Out](h, tool, input)
	if err != nil {
		h.t.Fatalf("%s: %v", tool, err)
	}
	return out
}

// Command calls a tool from the command line, and returns what a person would
// read, without colour, and the exit status.
func (h *Host) Command(tool string, input any) (text string, status int, err error) {
	result, err := h.call(sdk.DoorCommand, tool, input)
	if err != nil {
		return "", 1, err
	}
	var printed strings.Builder
	for _, span := range result.GetText() {
		printed.WriteString(mask.Text(string(span.GetText())))
	}
	return cmp.Or(printed.String(), string(mask.JSON(result.GetJson()))), int(result.GetExitStatus()), nil
}

func (h *Host) call(door sdk.Door, name string, input any) (*proto.ToolResult, error) {
	offered := func(t *proto.Tool) bool { return t.GetName() == name && (door != sdk.DoorMCP || !t.GetPeopleOnly()) }
	if !slices.ContainsFunc(h.manifest.GetTools(), offered) {
		return nil, fmt.Errorf("the %s door has no tool %s", door, name)
	}
	arguments := h.asJSON(input)
	if err := h.schemas[name].Check(arguments); err != nil {
		return nil, fmt.Errorf("invalid input: %w", err)
	}
	outcome, err := h.invoke(door, &proto.Invocation{Target: &proto.Invocation_Tool{
		Tool: &proto.ToolCall{Name: name, Input: arguments, WantText: door == sdk.DoorCommand},
	}})
	return outcome.GetTool(), err
}

// Hook sends an event to the hooks that want it, and joins what they say. An
// empty Cwd is the project. If Raw is set, it is what they get. A changed
// Input comes back as a [json.RawMessage].
func (h *Host) Hook(event sdk.Event) (sdk.HookResult, error) {
	event.Cwd = cmp.Or(event.Cwd, h.Project)
	payload := []byte(event.Raw)
	if payload == nil {
		payload = h.asJSON(event)
	}
	var result sdk.HookResult
	var answers []*proto.HookResult
	for i, hook := range h.manifest.GetHooks() {
		if !hook.Matches(event.Name, event.ToolName) {
			continue
		}
		outcome, err := h.invoke(sdk.DoorHook, &proto.Invocation{Target: &proto.Invocation_Hook{
			Hook: &proto.HookCall{Index: uint32(i), Payload: payload},
		}})
		if err != nil {
			return result, err
		}
		if err := outcome.GetHook().Fault(event.Name); err != nil {
			return result, err
		}
		answers = append(answers, outcome.GetHook())
		result.Context += mask.Text(string(outcome.GetHook().GetContext()))
		result.Notice += mask.Text(string(outcome.GetHook().GetNotice()))
	}
	strictest := proto.Strictest(answers)
	result.Decision = sdk.Decision(strictest.GetDecision())
	result.Reason = mask.Text(string(strictest.GetReason()))
	if input := strictest.GetInput(); input != nil {
		result.Input = json.RawMessage(input)
	}
	return result, nil
}

// Doctor runs the plugin's checks.
func (h *Host) Doctor() ([]sdk.Check, error) {
	outcome, err := h.invoke(sdk.DoorCommand, &proto.Invocation{Target: &proto.Invocation_Doctor{Doctor: &proto.Empty{}}})
	var checks []sdk.Check
	for _, check := range outcome.GetDoctor().GetChecks() {
		checks = append(checks, sdk.Check{
			Status:  sdk.CheckStatus(check.GetStatus()),
			Message: mask.Text(string(check.GetMessage())),
			Fix:     mask.Text(string(check.GetFix())),
		})
	}
	return checks, err
}

// Tile returns the plugin's tile.
func (h *Host) Tile(request sdk.TileRequest) (sdk.Tile, error) {
	call := &proto.Invocation_Tile{Tile: &proto.TileCall{Hooked: request.Hooked}}
	outcome, err := h.invoke(sdk.DoorDashboard, &proto.Invocation{Target: call})
	shown := func(text []byte) string { return mask.Text(string(text)) }
	got := outcome.GetTile()
	tile := sdk.Tile{Title: shown(got.GetTitle()), Status: sdk.CheckStatus(got.GetStatus()), Summary: shown(got.GetSummary())}
	tile.Page = got.GetPage()
	for _, row := range got.GetRows() {
		query, _ := url.ParseQuery(string(row.GetQuery())) // The sdk has encoded it.
		tile.Rows = append(tile.Rows, sdk.TileRow{
			Text: shown(row.GetText()), Detail: shown(row.GetDetail()), Link: shown(row.GetLink()), Query: query,
		})
	}
	return tile, err
}

// SlashCommand returns the text of one of the plugin's Prompts.
func (h *Host) SlashCommand(name string, arguments map[string]string) (string, error) {
	prompts := h.manifest.GetPrompts()
	i := slices.IndexFunc(prompts, func(prompt *proto.Prompt) bool { return prompt.GetName() == name })
	if i < 0 {
		return "", fmt.Errorf("the plugin has no prompt %s", name)
	}
	if err := prompts[i].CheckArguments(arguments); err != nil {
		return "", err
	}
	outcome, err := h.invoke(sdk.DoorMCP, &proto.Invocation{Target: &proto.Invocation_Prompt{Prompt: proto.NewPromptCall(name, arguments)}})
	return mask.Text(string(outcome.GetPrompt())), err
}

// PendingJobs names the jobs that were asked for and have not run. Jobs run
// only in [Host.RunJobs].
func (h *Host) PendingJobs() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.pending)
}

// RunJobs runs each pending job once, at once, and waits for it.
func (h *Host) RunJobs() error {
	h.mu.Lock()
	names := h.pending
	h.pending = nil
	h.mu.Unlock()
	var failures []error
	for _, name := range names {
		_, err := h.invoke(sdk.DoorJob, &proto.Invocation{Target: &proto.Invocation_Job{Job: name}})
		status := &proto.JobStatus{FinishedMs: time.Now().UnixMilli()}
		if err != nil {
			status.Error = []byte(err.Error())
			failures = append(failures, fmt.Errorf("job %s: %w", name, err))
		}
		h.mu.Lock()
		h.jobs[name] = status
		h.mu.Unlock()
	}
	return errors.Join(failures...)
}

// Setup runs the plugin's set-up step. Each proposed option is a [json.RawMessage].
func (h *Host) Setup(request sdk.SetupRequest) (sdk.SetupResult, error) {
	target := &proto.Invocation_Setup{Setup: &proto.SetupCall{DryRun: request.DryRun}}
	outcome, err := h.invoke(sdk.DoorCommand, &proto.Invocation{Target: target})
	got := outcome.GetSetup()
	result := sdk.SetupResult{
		Wrote: asStrings(got.GetWrote()), Unchanged: asStrings(got.GetUnchanged()), Drafts: asStrings(got.GetDrafts()),
		Notes: asStrings(got.GetNotes()), Options: map[string]any{}, Keys: map[string]string{},
	}
	for name, value := range got.GetOptions() {
		result.Options[name] = json.RawMessage(value)
	}
	for provider, key := range got.GetKeys() {
		result.Keys[provider] = string(key)
	}
	return result, err
}

func asStrings(values [][]byte) []string {
	var texts []string
	for _, value := range values {
		texts = append(texts, string(value))
	}
	return texts
}

// Show renders one of the plugin's pages, without the frame.
func (h *Host) Show(page string, query url.Values) (string, error) {
	result, err := h.page(page, false, query)
	return string(result.HTML), err
}

// Post posts a form to one of the plugin's pages.
func (h *Host) Post(page string, form url.Values) (sdk.ActionResult, error) {
	return h.page(page, true, form)
}

func (h *Host) page(name string, post bool, form url.Values) (sdk.ActionResult, error) {
	outcome, err := h.invoke(sdk.DoorDashboard, &proto.Invocation{Target: &proto.Invocation_Page{
		Page: &proto.PageCall{Name: name, Post: post, Form: []byte(form.Encode())},
	}})
	if err != nil {
		return sdk.ActionResult{}, err
	}
	got := outcome.GetPage()
	result := sdk.ActionResult{Notice: string(got.GetNotice()), HTML: template.HTML(got.GetHtml())}
	if got.Redirect != nil {
		result.Query, err = url.ParseQuery(string(got.GetRedirect()))
	}
	return result, err
}
