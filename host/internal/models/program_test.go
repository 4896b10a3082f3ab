package models

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/gofrs/flock"
	"github.com/tidwall/gjson"

	"plugdeck/host/internal/config"
	"plugdeck/proto"
)

// withScript returns a service whose provider local is a shell script.
func withScript(t *testing.T, script string, args ...string) *mock {
	m := newMock(t, says("from the endpoint"))
	m.config.Providers["local"] = config.Provider{Command: append([]string{"/bin/sh", "-c", script, "sh"}, args...)}
	return m
}

// withCodex returns a service on a machine whose codex is a shell script, and which has no other provider.
func withCodex(t *testing.T, script string) *mock {
	m, dir := newMock(t, says("from the endpoint")), t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "codex"), []byte("#!/bin/sh\n"+script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir+":/usr/bin:/bin")
	m.Service = New(m.config, t.TempDir())
	for _, name := range []string{"local", "ollama", "codex"} {
		delete(m.config.Providers, name)
	}
	return m
}

func TestAProgramSeesThePromptAndNothingElse(t *testing.T) {
	t.Setenv("SOME_TOKEN", "private")
	m := withScript(t, `echo "$1 [$SOME_TOKEN] $(ls -A | wc -l | tr -d ' ')"; cat`, "{model}; $(id)")
	answer := m.must(&proto.Completion{Provider: "local:big", Messages: prompt("Is $(id) text? " + testKey)})
	const want = "big; $(id) [] 0\nIs $(id) text? [REDACTED]"
	if string(answer.GetText()) != want || m.streamed.String() != want || answer.CostUsd != nil || answer.GetOutputTokens() == 0 {
		t.Errorf("the answer is %v", answer)
	}
}

func TestAProgramsFailureNamesItsCause(t *testing.T) {
	for _, c := range []struct{ script, provider, want string }{
		{"echo out of memory >&2; exit 3", "local", `local failed (exit status 3): "out of memory"`},
		{"true", "local", "empty answer"},
		{"cat", "local:big", "put {model} in"},
		{"cat", "local:--yolo", "read as an option"},
	} {
		_, err := withScript(t, c.script).ask(&proto.Completion{Provider: c.provider})
		wantError(t, err, c.want)
	}
	m := withScript(t, "")
	m.config.Providers["local"] = config.Provider{Command: []string{"/no/such/program"}}
	_, err := m.ask(&proto.Completion{})
	wantError(t, err, "/no/such/program", "models.providers.local.command")
	wantError(t, m.SaveKey(t.Context(), "local", testKey), "is a program")
}

func TestAProgramThatNeverEndsStopsAtTheDailyLimit(t *testing.T) {
	m := withScript(t, "yes")
	m.config.DailyLimitTokens = 20_000
	if answer := m.must(&proto.Completion{}); !answer.GetTruncated() || !strings.Contains(strings.Join(answer.GetNotes(), " "), "daily limit") {
		t.Errorf("the notes are %q", answer.GetNotes())
	}
	_, err := m.ask(&proto.Completion{})
	wantError(t, err, "daily limit of 20000 tokens")
}

func TestAProgramsChildrenEndWithTheCall(t *testing.T) {
	if _, err := os.Stat("/usr/bin/flock"); err != nil {
		t.Skip("the flock program is missing")
	}
	for ending, want := range map[string]string{"exit": "", "stall": "stalled", "cancel": "canceled"} {
		t.Run(ending, func(t *testing.T) {
			// The child holds a lock for as long as it lives.
			lock := filepath.Join(t.TempDir(), "lock")
			m := withScript(t, `exec 9>"$1"; flock 9; sleep 600 & echo begun; [ "$2" = exit ] || wait`, lock, ending)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			ask := func() (*proto.Answer, error) {
				return m.Complete(ctx, "plugin", &proto.Completion{Provider: "local", Messages: prompt("Hi")}, func(string) {
					if ending == "cancel" {
						cancel()
					}
				})
			}
			limit := new(time.Duration)
			if ending == "stall" {
				limit = &m.config.IdleTimeout
			}
			answer, err := askUntilTextArrives(limit, ask)
			if string(answer.GetText()) != "begun\n" || (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("got %q and %v", answer.GetText(), err)
			}
			patience, stop := context.WithTimeout(t.Context(), time.Minute)
			defer stop()
			if free, _ := flock.New(lock).TryLockContext(patience, 10*time.Millisecond); !free {
				t.Error("the child is still running")
			}
		})
	}
}

func TestOutputIsNeverSplitInsideACharacter(t *testing.T) {
	random, text := rand.New(rand.NewPCG(1, 2)), []byte(strings.Repeat("aé€😀", 20))
	for range 500 {
		var passed []string
		writer := wholeCharacters(func(piece string) { passed = append(passed, piece) })
		at := random.IntN(len(text) + 1)
		_, _ = writer.Write(text[:at])
		_, _ = writer.Write(text[at:])
		isSplit := func(piece string) bool { return !utf8.ValidString(piece) }
		if strings.Join(passed, "") != string(text) || slices.ContainsFunc(passed, isSplit) {
			t.Fatalf("cut at %d, it gave %q", at, passed)
		}
	}
}

const codexAnswers = `echo '{"type":"error","message":"Reconnecting"}'
echo '{"type":"item.completed","item":{"type":"reasoning","text":"Hmm"}}'
echo '{"type":"item.completed","item":{"type":"agent_message","text":"key='$CODEX_API_KEY' home='$CODEX_HOME'"}}'
echo '{"type":"turn.completed","usage":{"input_tokens":700,"output_tokens":30}}'
`

func TestCodexIsUsedOnlyWhenNamedAndItsCostIsUnknown(t *testing.T) {
	t.Setenv("CODEX_API_KEY", "private")
	t.Setenv("CODEX_HOME", "/elsewhere")
	m := withCodex(t, codexAnswers)
	_, err := m.Complete(t.Context(), "plugin", &proto.Completion{Messages: prompt("Hi")}, func(string) {})
	wantError(t, err, "no model provider is set up", "Codex CLI is installed")

	answer := m.must(&proto.Completion{Provider: "codex:gpt-6.1-sol"})
	if string(answer.GetText()) != "key= home=/elsewhere" || answer.CostUsd != nil || answer.GetInputTokens() != 700 {
		t.Errorf("the answer is %v", answer)
	}
	m.config.DailyLimitTokens = 750
	_, err = m.ask(&proto.Completion{Provider: "codex:gpt-6.1-sol"})
	wantError(t, err, "730 are used")
}

func TestAnEndpointNamedCodexStaysAnEndpoint(t *testing.T) {
	m := newMock(t, says("from the endpoint"))
	m.config.Providers["codex"] = m.config.Providers["local"]
	if answer := m.must(&proto.Completion{Provider: "codex"}); string(answer.GetText()) != "from the endpoint" {
		t.Errorf("the answer is %v", answer)
	}
}

func TestEachFailureOfCodexHasItsMessage(t *testing.T) {
	for message, want := range map[string]string{
		"unexpected status 401 Unauthorized: Missing bearer":     "is signed out",
		"You have hit your usage limit. Try again at 3:00 PM.":   "has spent its plan's quota",
		"exceeded retry limit, last status: 429 Too Many Things": "hit its rate limit",
	} {
		script := fmt.Sprintf(`echo '{"type":"turn.failed","error":{"message":%q}}'; exit 1`, message)
		_, err := withCodex(t, script).ask(&proto.Completion{Provider: "codex"})
		wantError(t, err, want, message)
	}
	m := withCodex(t, "echo Not logged in >&2; exit 1")
	wantError(t, m.Check(t.Context(), "codex"), "Not logged in", "codex login")
}

func FuzzCodexEvents(f *testing.F) {
	f.Add(`{"type":"item.completed","item":{"type":"agent_message","text":"Hi"}}`+"\n"+`{"type":"turn.failed","error":3}`+"\n", 9)
	f.Fuzz(func(t *testing.T, events string, cut int) {
		cut = min(max(cut, 0), len(events))
		whole := &codexTurn{got: &reply{onText: func(string) {}}}
		pieces := &codexTurn{got: &reply{onText: func(string) {}}}
		for line := range strings.Lines(events) {
			if strings.HasSuffix(line, "\n") {
				whole.add(gjson.Parse(strings.TrimSuffix(line, "\n")))
			}
		}
		_, _ = pieces.read([]byte(events[:cut])), pieces.read([]byte(events[cut:]))
		if whole.got.text.String() != pieces.got.text.String() || whole.completed != pieces.completed {
			t.Errorf("cut at %d, the text is %q and not %q", cut, pieces.got.text.String(), whole.got.text.String())
		}
	})
}
