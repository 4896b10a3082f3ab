package plugin

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"plugdeck/plugins/missions"
	"plugdeck/plugins/missions/internal/tools"
	"plugdeck/sdk"
	"plugdeck/sdk/sdktest"
)

// panel is the plugin with the providers a, b and c, which say who they are.
// The provider cut breaks off, and slow says a little and then waits for the end of the call.
type panel struct {
	*sdktest.Host
	t   testing.TB
	dir string
	// says overrides what a provider answers.
	says map[string]string
	// stalled has a value each time that slow begins to wait.
	stalled chan struct{}
}

func newPanel(t testing.TB) *panel {
	for _, variable := range []string{tools.DirVariable, tools.TemperatureVariable, tools.SessionVariable} {
		t.Setenv(variable, "")
	}
	p := &panel{Host: sdktest.New(t, New()), t: t, says: map[string]string{}, stalled: make(chan struct{}, 10)}
	p.dir = filepath.Join(p.Home, "claude-command")
	for _, name := range []string{"a", "b", "c", "cut", "slow", "summary"} {
		p.Providers = append(p.Providers, sdk.Provider{Name: name, DisplayName: strings.ToUpper(name), Model: "model-" + name, Ready: true})
	}
	p.Providers = append(p.Providers, sdk.Provider{Name: "openai", Detail: "set OPENAI_API_KEY"})
	p.Model = p.answer
	return p
}

func (p *panel) answer(ctx context.Context, prompt sdk.Prompt) (sdk.Answer, error) {
	switch text, scripted := p.says[prompt.Provider]; {
	case scripted:
		return sdk.Answer{Text: text, CostUSD: new(0.25)}, nil
	case prompt.Provider == "cut":
		prompt.OnText("half an ans")
		return sdk.Answer{}, errors.New("the stream was cut")
	case prompt.Provider == "slow":
		prompt.OnText("first\nwords")
		p.stalled <- struct{}{}
		<-ctx.Done()
		return sdk.Answer{}, ctx.Err()
	}
	return sdk.Answer{Text: "said-by-" + prompt.Provider}, nil
}

func (p *panel) ask(kind, input string) missions.Result {
	p.t.Helper()
	return sdktest.Must[missions.Result](p.Host, "claude_command_"+kind, input)
}

func (p *panel) refusal(tool, input string) string {
	p.t.Helper()
	_, err := sdktest.Call[struct{}](p.Host, "claude_command_"+tool, input)
	if err == nil {
		p.t.Fatalf("%s %s succeeded", tool, input)
	}
	return err.Error()
}

// sent returns all of the last prompt that a provider got.
func (p *panel) sent(provider string) (text string) {
	for _, prompt := range p.Prompts() {
		if prompt.Provider == provider {
			text = ""
			for _, message := range prompt.Messages {
				text += string(message.Role) + ": " + message.Content + "\n"
			}
		}
	}
	return text
}

// ids returns those of every page of a list or a search. fields are members of its input.
func (p *panel) ids(tool, fields string) []string {
	p.t.Helper()
	var ids []string
	for cursor := ""; ; {
		page := sdktest.Must[missions.List](p.Host, "claude_command_missions_"+tool,
			`{"cursor":"`+cursor+`"`+strings.TrimSuffix(","+fields, ",")+`}`)
		for _, entry := range page.Missions {
			ids = append(ids, entry.ID)
		}
		if cursor = page.Next; cursor == "" {
			return ids
		}
	}
}

func (p *panel) git(args ...string) {
	command := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	command.Dir, command.Env = p.Project, []string{"HOME=" + p.Home, "GIT_CONFIG_NOSYSTEM=1"}
	if output, err := command.CombinedOutput(); err != nil {
		p.t.Fatalf("git %v: %s", args, output)
	}
}

func read(path string) string {
	content, _ := os.ReadFile(path)
	return string(content)
}

// has checks that text has each phrase, and lacks those that start with a !.
func has(t testing.TB, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if bare, banned := strings.CutPrefix(phrase, "!"); strings.Contains(text, bare) == banned {
			t.Errorf("%q does not hold of:\n%.3000s", phrase, text)
		}
	}
}
