package models

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"
)

const (
	codexName = "codex"
	// codexHome moves the folder that holds Codex's sign-in. CODEX_API_KEY is never passed on, since it would replace the sign-in.
	codexHome = "CODEX_HOME"
	// codexInstructions replace Codex's own, which are those of a coding agent.
	codexInstructions = "Answer in text, from the message alone: you have no tools and no files. " +
		"If the message is a dialogue, with [user] and [assistant] before its turns, write the assistant's next turn."
)

// codexArguments keep Codex from running a command, a hook or an MCP server, and from saving the session.
func codexArguments(instructionsFile string) []string {
	args := []string{"exec", "--json", "--skip-git-repo-check", "--ephemeral", "--ignore-user-config", "--ignore-rules", "-s", "read-only"}
	for _, setting := range []string{
		"model_instructions_file=" + strconv.Quote(instructionsFile), `approval_policy="never"`, `web_search="disabled"`,
		"project_doc_max_bytes=0", "agents.enabled=false", "skills.include_instructions=false",
	} {
		args = append(args, "-c", setting)
	}
	for _, feature := range []string{
		"shell_tool", "hooks", "apps", "plugins", "view_image", "image_generation", "goals", "sleep_tool", "shell_snapshot",
		"unbounded_connection_retries",
	} {
		args = append(args, "--disable="+feature)
	}
	return args
}

// runCodex asks through the user's signed-in Codex CLI.
func (r *request) runCodex(ctx context.Context, idle time.Duration, got *reply) error {
	instructions, messages := codexInstructions, r.messages
	if len(messages) > 1 && messages[0].Role == openai.ChatMessageRoleSystem {
		instructions, messages = instructions+"\n\n"+messages[0].Content, messages[1:]
	}
	file, err := os.CreateTemp("", "plugdeck-instructions")
	if err == nil {
		defer os.Remove(file.Name())
		_, err = file.WriteString(instructions)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return fmt.Errorf("write the instructions for codex: %w", err)
	}
	args := slices.Concat(r.provider.Command, codexArguments(file.Name()))
	if r.model != codexName {
		args = append(args, "--model="+r.model)
	}
	turn := &codexTurn{got: got}
	err = r.provider.execute(ctx, idle, execution{
		args: append(args, "-"), grants: []string{codexHome}, stdin: transcript(messages), output: turn.read,
		// Codex still offers the model a JavaScript tool and apply_patch. This leaves them nowhere to run.
		settings: []string{"CODEX_EXEC_SERVER_URL=none"},
	})
	switch {
	case turn.failed != nil:
		return explainCodex(turn.failed, r.model)
	case err == nil && !turn.completed:
		return errors.New("codex ended before its answer did. Try again")
	}
	return err
}

// codexTurn reads the events of codex exec, one on each line.
type codexTurn struct {
	got       *reply
	pending   []byte
	completed bool
	failed    *failure
}

func (t *codexTurn) read(data []byte) error {
	t.pending = append(t.pending, data...)
	for {
		line, rest, whole := bytes.Cut(t.pending, []byte("\n"))
		if !whole {
			return nil
		}
		t.add(gjson.ParseBytes(line))
		t.pending = rest
	}
}

// add passes over events of the type error, which can be mere retries.
func (t *codexTurn) add(event gjson.Result) {
	switch event.Get("type").Str {
	case "item.completed":
		if text := event.Get("item.text").Str; event.Get("item.type").Str == "agent_message" && text != "" {
			if t.got.text.Len() > 0 {
				text = "\n\n" + text
			}
			t.got.addText(text)
		}
	case "turn.completed":
		t.completed = true
		t.got.usage = usage{Prompt: max(event.Get("usage.input_tokens").Int(), 0), Completion: max(event.Get("usage.output_tokens").Int(), 0)}
	case "turn.failed":
		t.failed = readFailure(0, []byte(event.Get("error").Raw))
	}
}

const codexSignIn = "Run codex login"

func explainCodex(f *failure, model string) error {
	what, remedy := "failed", "Try again, or use another provider"
	switch {
	case f.mentions("401 ", "unauthorized", "sign in", "log in", "refresh token"):
		what, remedy = "is signed out", codexSignIn
	case f.kind() == noCredit, f.mentions("usage limit", "usage_limit", "quota", "out of credits"):
		what = "has spent its plan's quota"
		remedy = "Wait until it resets, or use another provider"
	case f.mentions("429 ", "rate limit"):
		what, remedy = "hit its rate limit", "Try again later"
	case f.kind() == tooLong:
		what, remedy = "says that the prompt is too long", "Send less"
	case model != codexName && f.mentions("model"):
		what = "refused the model " + model
		remedy = "Set models.providers.codex.model to one that your plan has, or leave it out"
	}
	return fmt.Errorf(`codex %s: "%s". %s`, what, f.words, remedy)
}

// checkCodex asks Codex whether it is signed in, which uses none of the plan.
func (p Provider) checkCodex(ctx context.Context, idle time.Duration) error {
	err := p.execute(ctx, idle, execution{
		args: slices.Concat(p.Command, []string{"login", "status"}), grants: []string{codexHome}, output: func([]byte) error { return nil },
	})
	if err != nil {
		return fmt.Errorf("%w. %s", err, codexSignIn)
	}
	return nil
}
