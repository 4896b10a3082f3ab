package missions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"plugdeck/plugins/missions/internal/archive"
	"plugdeck/plugins/missions/internal/attach"
	"plugdeck/plugins/missions/internal/mission"
	"plugdeck/sdk"
	"plugdeck/sdk/fit"
	"plugdeck/sdk/mask"
)

// maxText is the size in bytes of the longest prompt, code or context.
const maxText = 2 << 20

// Common are the arguments of every mission.
type Common struct {
	Providers   string   `json:"providers,omitempty" jsonschema:"Comma-separated, each provider or provider:model"`
	Provider    string   `json:"provider,omitempty"`
	Files       []string `json:"files,omitempty" jsonschema:"Project paths or globs to attach"`
	Diff        string   `json:"diff,omitempty" jsonschema:"A git range to attach, such as HEAD"`
	Synthesize  bool     `json:"synthesize,omitempty" jsonschema:"Add a summary of agreement and dissent"`
	Temperature *float64 `json:"temperature,omitempty" min:"0" max:"2"`
	SaveResults *bool    `json:"save_results,omitempty" default:"true"`
}

// QueryInput is the input of claude_command_query.
type QueryInput struct {
	Prompt  string `json:"mission_prompt"`
	TopicID string `json:"topic_id,omitempty" max:"200" jsonschema:"A name for the mission"`
	Common
}

// BrainstormInput is the input of claude_command_brainstorm.
type BrainstormInput struct {
	Topic   string `json:"topic" max:"2000"`
	Context string `json:"context,omitempty"`
	Rounds  int    `json:"rounds,omitempty" default:"1" min:"1" max:"10"`
	// Conversation names a history outright, by its file or by a mission in it.
	Conversation string `json:"conversation,omitempty"`
	Common
}

// ReconInput is the input of claude_command_recon.
type ReconInput struct {
	Prompt string `json:"mission_prompt"`
	Thread string `json:"thread,omitempty"`
	Common
}

// ReviewInput is the input of claude_command_review.
type ReviewInput struct {
	Code   string `json:"code,omitempty"`
	Focus  string `json:"focus,omitempty" default:"general" max:"2000"`
	Thread string `json:"thread,omitempty"`
	Common
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }

var errNoPrompt = errors.New("mission_prompt is empty: give a question")

func query(ctx context.Context, call *sdk.Call, in QueryInput) (Result, error) {
	if blank(in.Prompt) {
		return Result{}, errNoPrompt
	}
	return launch(ctx, call, &archive.Record{Kind: archive.Query, Prompt: in.Prompt, Subject: in.TopicID}, in.Common, 1, "")
}

func brainstorm(ctx context.Context, call *sdk.Call, in BrainstormInput) (Result, error) {
	if blank(in.Topic) {
		return Result{}, errors.New("topic is empty: say what to discuss")
	}
	r := &archive.Record{Kind: archive.Brainstorm, Topic: in.Topic, Context: in.Context}
	return launch(ctx, call, r, in.Common, max(in.Rounds, 1), in.Conversation)
}

func recon(ctx context.Context, call *sdk.Call, in ReconInput) (Result, error) {
	if blank(in.Prompt) {
		return Result{}, errNoPrompt
	}
	return launch(ctx, call, &archive.Record{Kind: archive.Recon, Prompt: in.Prompt}, in.Common, 1, in.Thread)
}

func reviewCode(ctx context.Context, call *sdk.Call, in ReviewInput) (Result, error) {
	if blank(in.Code) && len(in.Files) == 0 && in.Diff == "" {
		return Result{}, errors.New("there is nothing to review: give code, files or diff")
	}
	if name := strings.TrimSpace(in.Code); name != "" { // the models would be paid to review a name
		for _, dir := range []string{call.Dir, call.Project, "/"} {
			if _, err := os.Stat(filepath.Join(dir, name)); err == nil && (dir == "/") == filepath.IsAbs(name) {
				return Result{}, fmt.Errorf("code is the text to review, and %s is a path: give it in files", name)
			}
		}
	}
	r := &archive.Record{Kind: archive.Review, Prompt: in.Code, Focus: cmp.Or(in.Focus, mission.DefaultFocus)}
	return launch(ctx, call, r, in.Common, 1, in.Thread)
}

// launch runs a mission. history names the thread or the conversation that it continues, or is empty.
func launch(ctx context.Context, call *sdk.Call, r *archive.Record, in Common, rounds int, history string) (Result, error) {
	options, folder, err := settings(call)
	if err != nil {
		return Result{}, err
	}
	plan := mission.Plan{
		Record: r, Rounds: rounds, Synthesize: in.Synthesize, Save: in.SaveResults == nil || *in.SaveResults, Session: os.Getenv(sessionVariable),
		Timeout: time.Duration(options.TimeoutSeconds) * time.Second, MaxHistory: options.MaxHistoryKB << 10,
	}
	if r.Temperature, err = temperature(in.Temperature); err != nil {
		return Result{}, err
	}
	if err := prepare(ctx, call, &plan, in); err != nil {
		return Result{}, err
	}
	if err := plan.FindHistory(folder, scopeOf(call, options), strings.TrimSpace(history)); err != nil {
		return Result{}, err
	}
	named := cmp.Or(strings.TrimSpace(in.Providers), strings.TrimSpace(in.Provider),
		strings.Join(plan.Thread.Providers, ","), strings.Join(options.Providers, ","))
	if r.Providers, plan.Providers, err = chooseProviders(ctx, call, named); err != nil {
		return Result{}, err
	}
	if err := mission.Run(ctx, call, folder, plan); err != nil {
		return Result{}, err
	}
	if len(r.Results) == 0 {
		return Result{}, allFailed(r)
	}
	if r.Status == archive.Interrupted { // what had arrived is shown, and a script stops
		call.SetExitStatus(1)
	}
	if call.Door != sdk.DoorMCP {
		return resultOf(r), nil
	}
	return fitted(r, options.ResultChars), nil
}

// prepare reads the attachments and masks the question. What is kept is what was sent, with no secret in it.
func prepare(ctx context.Context, call *sdk.Call, plan *mission.Plan, in Common) error {
	r := plan.Record
	for _, text := range []*string{&r.Prompt, &r.Topic, &r.Context, &r.Focus, &r.Subject} {
		if len(*text) > maxText {
			return fmt.Errorf("the prompt has %d bytes, and the limit is %d", len(*text), maxText)
		}
		*text = mask.Text(*text)
	}
	attached, err := attach.Gather(ctx, call.Project, call.Dir, in.Files, strings.TrimSpace(in.Diff))
	if err != nil {
		return err
	}
	if r.Attached = attached.Names(); len(attached.Skipped) > 0 {
		skipped, _ := fit.Split(strings.Join(attached.Skipped, ", "), 1000)
		r.Notes = append(r.Notes, fmt.Sprintf("Files not attached (%d): %s", len(attached.Skipped), skipped))
	}
	r.Subject = archive.Subject(cmp.Or(r.Subject, r.Topic, strings.TrimSpace(r.Prompt), strings.Join(r.Attached, " ")))
	plan.Sources, plan.Incomplete = attached.Sources, attached.Incomplete
	return nil
}

func temperature(asked *float64) (*float64, error) {
	text := strings.TrimSpace(os.Getenv(temperatureVariable))
	if asked != nil || text == "" {
		return asked, nil
	}
	if value, err := strconv.ParseFloat(text, 64); err == nil && value >= 0 && value <= 2 {
		return &value, nil
	}
	return nil, fmt.Errorf("%s is %q: set it to a number from 0 to 2, or unset it", temperatureVariable, text)
}

func allFailed(r *archive.Record) error {
	text := "no provider answered."
	for _, provider := range r.Providers {
		text += "\n" + provider + ": " + r.Errors[provider]
	}
	if r.JSONFile != "" && len(r.Unfinished) > 0 {
		text += "\nWhat had arrived is kept in the mission " + r.ID + "."
	}
	return errors.New(text)
}
