package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"plugdeck/internal/paths"
	"plugdeck/plugins/missions"
	"plugdeck/plugins/missions/internal/archive"
	"plugdeck/plugins/missions/internal/attach"
	"plugdeck/plugins/missions/internal/mission"
	"plugdeck/sdk"
	"plugdeck/sdk/fit"
	"plugdeck/sdk/mask"
)

// maxText is the size in bytes of the longest prompt, code or context.
const maxText = 2 << 20

func blank(text string) bool { return strings.TrimSpace(text) == "" }

var errNoPrompt = errors.New("mission_prompt is empty: give a question")

// Query asks each provider one question, with no history.
func (t *Tools) Query(ctx context.Context, call *sdk.Call, in missions.QueryInput) (missions.Result, error) {
	if blank(in.Prompt) {
		return missions.Result{}, errNoPrompt
	}
	return launch(ctx, call, &archive.Record{Kind: missions.Query, Prompt: in.Prompt, Subject: in.TopicID}, in.Common, 1, "")
}

// Brainstorm has the providers discuss a topic in a shared history.
func (t *Tools) Brainstorm(ctx context.Context, call *sdk.Call, in missions.BrainstormInput) (missions.Result, error) {
	if blank(in.Topic) {
		return missions.Result{}, errors.New("topic is empty: say what to discuss")
	}
	r := &archive.Record{Kind: missions.Brainstorm, Topic: in.Topic, Context: in.Context}
	return launch(ctx, call, r, in.Common, max(in.Rounds, 1), in.Conversation)
}

// Recon asks each provider in a private thread.
func (t *Tools) Recon(ctx context.Context, call *sdk.Call, in missions.ReconInput) (missions.Result, error) {
	if blank(in.Prompt) {
		return missions.Result{}, errNoPrompt
	}
	return launch(ctx, call, &archive.Record{Kind: missions.Recon, Prompt: in.Prompt}, in.Common, 1, in.Thread)
}

// Review has each provider review code, and checks the findings against it.
func (t *Tools) Review(ctx context.Context, call *sdk.Call, in missions.ReviewInput) (missions.Result, error) {
	isFollowUp := !blank(in.Question) && !blank(in.Thread)
	if hasCode := !blank(in.Code) || len(in.Files) > 0 || !blank(in.Diff); !hasCode && !isFollowUp {
		return missions.Result{}, errors.New("there is nothing to review: give code, files or diff, or a question with a thread")
	}
	if name := strings.TrimSpace(in.Code); namesAFile(call, name) { // Otherwise the models would be paid to review a file's name.
		return missions.Result{}, fmt.Errorf("code is the text to review, and %s is a path: give it in files", name)
	}
	r := &archive.Record{Kind: missions.Review, Prompt: in.Code, Remark: strings.TrimSpace(in.Question)}
	r.Focus = cmp.Or(strings.TrimSpace(in.Focus), mission.DefaultFocus)
	return launch(ctx, call, r, in.Common, 1, in.Thread)
}

func namesAFile(call *sdk.Call, name string) bool {
	existsIn := func(dir string) bool { _, err := os.Stat(paths.From(dir, name)); return err == nil }
	return name != "" && (existsIn(call.Dir) || existsIn(call.Project))
}

// launch runs a mission. history names the thread or the conversation that it continues, or is empty.
func launch(
	ctx context.Context, call *sdk.Call, r *archive.Record, in missions.Common, rounds int, history string,
) (missions.Result, error) {
	options, folder, err := Settings(call)
	if err != nil {
		return missions.Result{}, err
	}
	plan := mission.Plan{
		Record: r, Rounds: rounds, Synthesize: in.Synthesize, Save: in.SaveResults == nil || *in.SaveResults, Session: os.Getenv(SessionVariable),
		Timeout: time.Duration(options.TimeoutSeconds) * time.Second, MaxHistory: options.MaxHistoryKB << 10,
	}
	if r.Temperature, err = temperature(in.Temperature); err != nil {
		return missions.Result{}, err
	}
	if err := prepare(ctx, call, &plan, in); err != nil {
		return missions.Result{}, err
	}
	if err := plan.FindHistory(folder, scopeOf(ctx, call, options), strings.TrimSpace(history)); err != nil {
		return missions.Result{}, err
	}
	named := cmp.Or(strings.TrimSpace(in.Providers), strings.TrimSpace(in.Provider),
		strings.Join(plan.Thread.Providers, ","), strings.Join(options.Providers, ","))
	if r.Providers, plan.Providers, err = chooseProviders(ctx, call, named); err != nil {
		return missions.Result{}, err
	}
	earlier, err := joinThread(ctx, call, folder, &plan)
	if err != nil { // The history itself does not depend on the index, so the mission goes on.
		r.Notes = append(r.Notes, "The earlier turns could not be listed, so they are not counted and their findings not followed: "+err.Error())
	}
	if err := mission.Run(ctx, call, folder, plan); err != nil {
		return missions.Result{}, err
	}
	if len(r.Results) == 0 {
		return missions.Result{}, allFailed(r)
	}
	if r.Status == missions.Interrupted { // The result shows what had arrived, and the exit status stops a script.
		call.SetExitStatus(1)
	}
	if call.Door != sdk.DoorMCP {
		return resultOf(r, earlier), nil
	}
	return fitted(r, earlier, options.ResultChars), nil
}

// prepare reads the attachments and masks the question. What is kept is what was sent, with no secret in it.
func prepare(ctx context.Context, call *sdk.Call, plan *mission.Plan, in missions.Common) error {
	r := plan.Record
	for _, text := range []*string{&r.Prompt, &r.Remark, &r.Topic, &r.Context, &r.Focus, &r.Subject} {
		if len(*text) > maxText {
			return fmt.Errorf("the prompt has %d bytes, and the limit is %d", len(*text), maxText)
		}
		*text = mask.Text(*text)
	}
	attached, err := attach.Gather(ctx, call.Project, call.Dir, in.Files, strings.TrimSpace(in.Diff))
	if err != nil {
		return err
	}
	r.Attached = attached.Names()
	if len(attached.Skipped) > 0 {
		skipped, _ := fit.Split(strings.Join(attached.Skipped, ", "), 1000)
		r.Notes = append(r.Notes, fmt.Sprintf("Files not attached (%d): %s", len(attached.Skipped), skipped))
	}
	r.Subject = archive.Subject(cmp.Or(r.Subject, r.Topic, r.Remark, strings.TrimSpace(r.Prompt), strings.Join(r.Attached, " ")))
	plan.Sources, plan.Incomplete = attached.Sources, attached.Incomplete
	return nil
}

func temperature(asked *float64) (*float64, error) {
	text := strings.TrimSpace(os.Getenv(TemperatureVariable))
	if asked != nil || text == "" {
		return asked, nil
	}
	if value, err := strconv.ParseFloat(text, 64); err == nil && value >= 0 && value <= 2 {
		return &value, nil
	}
	return nil, fmt.Errorf("%s is %q: set it to a number from 0 to 2, or unset it", TemperatureVariable, text)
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
