package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/sashabaranov/go-openai"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"plugdeck/host/internal/config"
	"plugdeck/host/internal/supervisor"
	"plugdeck/internal/paths"
	"plugdeck/sdk/mask"
)

const (
	// modelPlaceholder, in a program's arguments, stands for the model that is asked for.
	modelPlaceholder = "{model}"
	// maxOutput is how many bytes a program may print on its standard output.
	maxOutput = 8 << 20
	// maxDiagnostics is how many bytes of the end of its standard error are kept.
	maxDiagnostics = 64 << 10
)

// errEnough stops a program whose answer has reached a limit.
var errEnough = errors.New("the answer is long enough")

// IsProgram reports whether the provider is a program, and not an endpoint.
func (p Provider) IsProgram() bool { return len(p.Command) > 0 }

// programProvider returns a provider that is a program. Without a model, its own name stands for the program's default.
func programProvider(name string, set config.Provider) Provider {
	p := Provider{Name: name, Provider: set, isCodex: name == codexName}
	if p.isCodex {
		p.DisplayName = cmp.Or(p.DisplayName, "Codex")
	}
	if len(p.Command) == 0 {
		p.Command = []string{name}
	}
	if set.APIKeyEnv != "" {
		p.variables, p.key = []string{set.APIKeyEnv}, strings.TrimSpace(os.Getenv(set.APIKeyEnv))
	}
	p.DisplayName, p.Model = cmp.Or(p.DisplayName, name), cmp.Or(p.Model, name)
	p.CheapModel = cmp.Or(p.CheapModel, p.Model)
	p.findProgram()
	return p
}

// findProgram makes a provider ready if its executable is there.
func (p *Provider) findProgram() {
	name := paths.ExpandHome(p.Command[0])
	path, err := exec.LookPath(name)
	switch {
	case err == nil:
		p.Command = append([]string{path}, p.Command[1:]...)
		p.Ready = true
		p.Detail = "runs " + path
		if p.isCodex {
			p.Detail = "the Codex CLI at " + path + ", with its own sign-in"
		}
	case p.isCodex:
		p.Detail = "install the Codex CLI, and run codex login"
	default:
		p.Detail = fmt.Sprintf("%s is not an executable that can be found: correct models.providers.%s.command", name, p.Name)
	}
}

// writerFunc is an io.Writer that takes all that it is given.
type writerFunc func([]byte)

func (w writerFunc) Write(data []byte) (int, error) {
	w(data)
	return len(data), nil
}

// execution is one run of a provider's program.
type execution struct {
	args []string
	// grants name variables to pass on, and settings are further ones, as NAME=VALUE.
	grants, settings []string
	stdin            string
	// output gets the standard output as it arrives. An error ends the program.
	output func([]byte) error
}

// execute runs a program in an empty folder, and stops it after idle without any output.
func (p Provider) execute(parent context.Context, idle time.Duration, e execution) error {
	dir, err := os.MkdirTemp("", "plugdeck-provider")
	if err != nil {
		return fmt.Errorf("make a folder for %s to run in: %w", p.Name, err)
	}
	defer os.RemoveAll(dir)
	ctx, cancel := context.WithCancelCause(parent)
	defer cancel(nil)
	stall := time.AfterFunc(idle, func() { cancel(p.stalled(idle)) })
	defer stall.Stop()

	var diagnostics []byte
	printed := 0
	err = supervisor.RunProgram(ctx, e.args, e.grants, func(cmd *exec.Cmd) {
		cmd.Dir = dir
		cmd.Stdin = strings.NewReader(e.stdin)
		cmd.Env = append(cmd.Env, e.settings...)
		cmd.Stdout = writerFunc(func(data []byte) {
			stall.Reset(idle)
			printed += len(data)
			if printed > maxOutput {
				cancel(fmt.Errorf("%s printed more than the limit of %d MB", p.Name, maxOutput>>20))
			}
			if ctx.Err() != nil {
				return
			}
			if err := e.output(data); err != nil {
				cancel(err)
			}
		})
		cmd.Stderr = writerFunc(func(data []byte) {
			stall.Reset(idle)
			diagnostics = append(diagnostics, data...)
			diagnostics = diagnostics[max(0, len(diagnostics)-maxDiagnostics):]
		})
	})
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err == nil, errors.Is(err, exec.ErrWaitDelay): // It succeeded, and left a child behind.
		return nil
	}
	return fmt.Errorf("%s failed (%w)%s", p.Name, err, quoteEnd(diagnostics))
}

// quoteEnd quotes the end of what a program printed. It masks first, since half a key would not be masked.
func quoteEnd(printed []byte) string {
	words := strings.Join(strings.Fields(mask.Text(string(printed))), " ")
	if len(words) > maxWords {
		_, words, _ = strings.Cut(words[len(words)-maxWords:], " ")
	}
	if words == "" {
		return ""
	}
	return `: "` + strings.ToValidUTF8(words, "\uFFFD") + `"`
}

// transcript returns messages as one text. A lone message is left as it is.
func transcript(messages []openai.ChatCompletionMessage) string {
	if len(messages) == 1 {
		return messages[0].Content
	}
	var parts []string
	for _, message := range messages {
		parts = append(parts, "["+message.Role+"]\n"+message.Content)
	}
	return strings.Join(parts, "\n\n")
}

// runProgram makes one attempt with a provider that is a program. It is never repeated, since a program has its own retries.
func (r *request) runProgram(ctx context.Context, idle time.Duration, got *reply) error {
	if strings.HasPrefix(r.model, "-") {
		return fmt.Errorf("%q is not the name of a model: it would be read as an option of %s", r.model, r.provider.Name)
	}
	run := r.runPlain
	if r.provider.isCodex {
		run = r.runCodex
	}
	switch err := run(ctx, idle, got); {
	case errors.Is(err, errEnough):
		got.finish = "length"
	case err != nil:
		return err
	case strings.TrimSpace(got.text.String()) == "":
		return fmt.Errorf("%s gave an empty answer: its program must print the answer on standard output", r.provider.Name)
	}
	return nil
}

// runPlain takes all that a program prints as its answer.
func (r *request) runPlain(ctx context.Context, idle time.Duration, got *reply) error {
	p := r.provider
	args := slices.Clone(p.Command)
	for i := 1; i < len(args); i++ {
		args[i] = strings.ReplaceAll(args[i], modelPlaceholder, r.model)
	}
	if r.model != p.Model && slices.Equal(args, p.Command) {
		return fmt.Errorf("%s cannot be asked for the model %s: put %s in models.providers.%[1]s.command", p.Name, r.model, modelPlaceholder)
	}
	text := wholeCharacters(got.addText)
	defer text.Close()
	return p.execute(ctx, idle, execution{args: args, grants: p.variables, stdin: transcript(r.messages), output: func(data []byte) error {
		_, _ = text.Write(data) // It takes all that it is given.
		if got.stopped = !got.affords(got.tokens()); got.stopped || r.limit > 0 && got.tokens() > int64(r.limit) {
			return errEnough
		}
		return nil
	}})
}

// wholeCharacters passes on valid UTF-8. It holds back a character that has only begun, until the rest arrives or it is closed.
func wholeCharacters(pass func(string)) io.WriteCloser {
	return transform.NewWriter(writerFunc(func(data []byte) {
		if len(data) > 0 {
			pass(string(data))
		}
	}), runes.ReplaceIllFormed())
}
