package plugin_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"plugdeck/plugins/sidecar"
	"plugdeck/sdk"
	"plugdeck/sdk/sdktest"
)

// secret has the shape of a key, and is none.
var secret = "ghp_" + strings.Repeat("a1B2", 9)

const portGuide = "# Guide\r\n\r\nThe server in `server.go` listens on port 8080 by default.\r\nKeep it small.\r\n"

func withPort(t *testing.T) bench {
	b := newBench(t, "CLAUDE.md", portGuide, "server.go", "package main\n\nconst defaultPort = 9090\n", "go.mod", "module app\n\nrequire example.com/lib v1.2.0\n")
	b.Commit("Move to another port")
	return b
}

func claim(category, file, quote, evidenceFile, evidence, message string) string {
	return fmt.Sprintf(`{"category": %q, "severity": "high", "file": %q, "quote": %q, "evidence_file": %q, "evidence": %q, "message": %q}`,
		category, file, quote, evidenceFile, evidence, message)
}

func claims(all ...string) string { return `{"findings": [` + strings.Join(all, ",") + `]}` }

func wrongPort(quote, message string) string {
	return claim("contradiction", "CLAUDE.md", quote, "server.go", "defaultPort = 9090", message)
}

func edits(file, old, text string) string {
	return fmt.Sprintf(`{"file": %q, "edits": [{"old": %q, "new": %q}]}`, file, old, text)
}

func TestOnlyAChosenProviderIsAsked(t *testing.T) {
	for _, c := range []struct{ ready, options, variable, want string }{
		{"openai", "{}", "", ""},
		{"sdkrouter", `{"provider": "none"}`, "", ""},
		{"sdkrouter", "{}", "", "sdkrouter"},
		{"sdkrouter", "{}", "small", "sdkrouter:small"},
		{"openai", `{"provider": "openai", "model": "tiny"}`, "small", "openai:tiny"},
	} {
		t.Run(c.ready+c.options+c.variable, func(t *testing.T) {
			b := withPort(t)
			b.Script(c.ready, claims())
			b.Options = c.options
			t.Setenv("CLAUDE_CP_SIDECAR_MODEL", c.variable)
			sdktest.Must[sidecar.ScanResult](b.Host, "sidecar_scan", sidecar.ScanInput{NoModel: true})
			b.scan()
			asked := ""
			for _, prompt := range b.Prompts() {
				asked += prompt.Provider
			}
			equal(t, "asked", asked, c.want)
		})
	}
}

func TestTheModelsFindingsMustBeInTheFiles(t *testing.T) {
	b := withPort(t)
	b.put(".env", "PORT_NUMBER=1234\n")
	b.script(claims(
		wrongPort("listens on port 8080", "The port is 9090."),
		wrongPort("listens on port 7070", "The quotation is invented."),
		claim("staleness", "CLAUDE.md", "Keep it small.", "server.go", "const size = huge", "The evidence is invented."),
		claim("staleness", "CLAUDE.md", "Keep it small.", "CLAUDE.md", "Keep it small.", "It is its own evidence."),
		claim("staleness", "server.go", "package main", "go.mod", "module app", "That is no instruction file."),
		claim("gap", "CLAUDE.md", "", ".env", "PORT_NUMBER=1234", "That was never shown."),
		claim("gap", "CLAUDE.md", "", "go.mod", "example.com/lib v1.2.0", "The library is not explained."),
	), claims(wrongPort("port 8080 by default", "Other words for it.")), claims())
	first := b.scan()
	wantText(t, b.sent(), "listens on port 8080", "const defaultPort = 9090", "example.com/lib v1.2.0", "Move to another port")
	if len(first.Findings) != 2 || first.Findings[1].Line != 3 || first.Findings[0].Category != "gap" {
		t.Fatalf("got %+v", first.Findings)
	}
	wantText(t, first.Findings[1].Evidence, "server.go:3")
	wantText(t, strings.Join(first.Notes, ""), "5 of the model's findings were dropped")
	if same := b.scan(); len(b.Prompts()) != 1 || same.Total != 2 {
		t.Errorf("an unchanged project took %d prompts, and has %d findings", len(b.Prompts()), same.Total)
	}
	for _, change := range []string{"reworded", "left out"} {
		b.put("CLAUDE.md", portGuide+change)
		if next := b.scan(); next.Total != 1 || next.Findings[0].ID != first.Findings[1].ID || next.TasksCreated != 0 {
			t.Errorf("%s: %+v", change, next)
		}
	}
	b.put("server.go", "package main\n\nconst defaultPort = 8080\n")
	equal(t, "tasks closed by the evidence", sdktest.Must[sidecar.ScanResult](b.Host, "sidecar_scan", sidecar.ScanInput{NoModel: true}).TasksClosed, 1)
}

func TestAMalformedAnswerLosesNoFinding(t *testing.T) {
	for _, answer := range []string{"", "Sorry!", `{"findings": [{"category": "mood"}]}`, `{"findings": [`} {
		b := renamed(t, oneRoute)
		b.script(answer, claims())
		result := b.scan()
		equal(t, "findings", result.Total, 1)
		wantText(t, strings.Join(result.Notes, ""), "The model's part of the review failed")
		equal(t, "notes of the next try", len(b.scan().Notes), 0)
		equal(t, "calls", sdktest.Must[sidecar.StatusResult](b.Host, "sidecar_status", nil).Spent.Calls, 2)
	}
}

func TestTheModelMendsAFinding(t *testing.T) {
	for _, end := range []string{"\n", "\r\n", "\r"} {
		b, guide := withPort(t), strings.ReplaceAll(portGuide, "\r\n", end)
		b.put("CLAUDE.md", guide)
		b.script(claims(wrongPort("listens on port 8080", "The port is 9090.")), edits("CLAUDE.md", "8080 by default.\nKeep", "9090 by default.\nKeep"))
		b.scan()
		if _, err := b.fix(false); err != nil {
			t.Fatal(err)
		}
		if result, err := b.fix(true); err != nil || result.Status != "completed" {
			t.Fatalf("%+v, %v", result, err)
		}
		equal(t, "the file", b.Read("CLAUDE.md"), strings.Replace(guide, "8080", "9090", 1))
		equal(t, "prompts", len(b.Prompts()), 2)
	}
}

func TestBadEditsAreRefused(t *testing.T) {
	guide := portGuide + "API_TOKEN=" + secret + "\r\n" + strings.Repeat("Filler. ", 200)
	b := withPort(t)
	b.put("CLAUDE.md", guide)
	sdktest.Must[sidecar.TaskResult](b.Host, "sidecar_task_create", sidecar.TaskCreateInput{Title: "Mend it", ContextFiles: []string{"server.go"}})
	byHand, _ := b.fix(true)
	wantText(t, byHand.Note, "has no provider")
	for answer, cause := range map[string]string{
		"nonsense":                                                          "not the JSON",
		edits("server.go", "9090", "8080"):                                  "not an instruction file",
		edits("../CLAUDE.md", "8080", "9090"):                               "not an instruction file",
		edits("CLAUDE.md", "7070", "9090"):                                  "exactly once",
		edits("CLAUDE.md", "Filler.", "Less."):                              "exactly once",
		edits("CLAUDE.md", "8080", "API_TOKEN=[REDACTED]"):                  "secret",
		edits("CLAUDE.md", "", "Keep it small."):                            "no change",
		edits("CLAUDE.md", "Keep it small.", "See `INVENTED.md`."):          "fails the checks",
		edits("CLAUDE.md", strings.Repeat("Filler. ", 200), "Just filler."): "most of the file",
	} {
		b.script(answer)
		_, err := b.fix(true)
		wantError(t, err, cause)
	}
	equal(t, "the file", b.Read("CLAUDE.md"), guide)
	b.script(edits("CLAUDE.md", "", "Run the tests first."))
	if result, err := b.fix(true); err != nil || result.Status != "completed" {
		t.Fatalf("%+v, %v", result, err)
	}
	equal(t, "the file", b.Read("CLAUDE.md"), guide+"\r\nRun the tests first.\r\n")
}

// obliging answers every kind of question, and picks every file that it has heard of.
func obliging(picks []string) func(context.Context, sdk.Prompt) (sdk.Answer, error) {
	return func(_ context.Context, prompt sdk.Prompt) (sdk.Answer, error) {
		var answer []byte
		var err error
		switch task, material := prompt.Messages[0].Content, prompt.Messages[1].Content; {
		case strings.HasPrefix(task, "Pick"):
			answer, err = json.Marshal(map[string][]string{"files": picks})
		case strings.HasPrefix(task, "Write"):
			text := "# App\n\n" + strings.Repeat("- The code in `"+picks[0]+"` does one part of the work.\n", 25)
			answer = fmt.Appendf(nil, `{"claude_md": %q, "rules": [{"name": "style", "paths": [], "content": %q}]}`, text, text[:len(text)/3])
		case strings.HasPrefix(task, "Say"):
			var folders []string
			for line := range strings.Lines(material) {
				name, _, _ := strings.Cut(line, "|")
				folders = append(folders, fmt.Sprintf(`{"path":%q,"text":"Handles one area of the service, with its storage and tests."}`, name))
			}
			answer = []byte(`{"folders":[` + strings.Join(folders, ",") + `]}`)
		case strings.HasPrefix(task, "You mend"):
			answer = []byte(edits("CLAUDE.md", "# App", "# The app"))
		default:
			answer = []byte(claims())
		}
		return sdk.Answer{Text: string(answer)}, err
	}
}

// cycle runs everything that asks a model, and returns the tokens.
func cycle(b bench, picks []string) int64 {
	b.script()
	b.Model = obliging(picks)
	sdktest.Must[sidecar.InitResult](b.Host, "sidecar_init", nil)
	b.scan()
	task := sdktest.Must[sidecar.TaskResult](b.Host, "sidecar_task_create", sidecar.TaskCreateInput{Title: "Name it", ContextFiles: picks})
	sdktest.Must[sidecar.FixResult](b.Host, "sidecar_fix", sidecar.FixInput{TaskID: task.ID, Apply: true})
	sdktest.Must[sidecar.MapResult](b.Host, "sidecar_map", nil)
	return sdktest.Must[sidecar.StatusResult](b.Host, "sidecar_status", nil).Spent.Tokens
}

// The host masks what it recognises. These are the secrets that it could not: without a shape, or cut off from their label.
func TestNoSecretReachesTheModel(t *testing.T) {
	plain := "correcthorsebattery"
	keyLine := "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7"
	b := newBench(t, "main.go", "package main\n\nconst key = `-----BEGIN PRIVATE KEY-----\n"+strings.Repeat(keyLine+"\n", 60)+"-----END PRIVATE KEY-----`\n",
		".env", "A="+plain, "config/secrets.yaml", "a: "+plain, "private.txt", plain, ".gitignore", "private.txt\n", "id_rsa", plain,
		"lib/README.md", "Call it with the token "+secret+" in hand.\n", "AGENTS.md", "Read `.env`, `config/secrets.yaml`, `private.txt`, `link.go` and `main.go`. Use "+secret+".\n")
	b.Link("link.go", "private.txt")
	b.Commit("Use " + secret)
	cycle(b, []string{"main.go", ".env", "config/secrets.yaml", "private.txt", "link.go", "id_rsa", "lib/README.md", "../home/x"})
	wantText(t, b.sent(), "package main")
	for _, planted := range []string{plain, keyLine[:20], secret[:12]} {
		if strings.Contains(b.sent()+b.Read(".claude/project-map.md")+b.Read("CLAUDE.md"), planted) {
			t.Errorf("%s got out", planted)
		}
	}
}

// fortyFiveFolders is a project whose files fill every budget, with 25 of them to pick.
func fortyFiveFolders(t testing.TB) (b bench, picks []string) {
	b = newBench(t, "go.mod", "module example.com/app\n\ngo 1.24\n", "Makefile", "build:\ntest:\n")
	for i := range 45 {
		dir := fmt.Sprintf("service%d", i/9)
		if i%9 > 0 {
			dir += fmt.Sprintf("/component%d", i%9)
		}
		for _, name := range []string{"handler", "handler_test", "storage", "types", "validate"} {
			b.put(dir+"/"+name+".go", "// Package part looks after one area of the service.\npackage part\n\n"+strings.Repeat("func Handle(request *Request) error { return nil }\n", 80))
		}
		picks = append(picks, dir+"/handler.go")
	}
	b.Commit("start")
	return b, picks[:25]
}

func TestAFullCycleStaysWithinItsTokens(t *testing.T) {
	tokens := cycle(fortyFiveFolders(t))
	t.Log(tokens, "tokens")
	if tokens > 12_000 || tokens < 5_000 {
		t.Errorf("a cycle took %d tokens", tokens)
	}
}

func TestPrivateInstructionsAreShownToNoModel(t *testing.T) {
	b := newBench(t, "CLAUDE.md", "Shared words.\n\n@notes.md\n", "CLAUDE.local.md", "Personal words, and a [link](gone.md).\n",
		"notes.md", "Ignored words.\n", ".gitignore", "notes.md\nmine*\n.claude/CLAUDE.md\n", ".claude/CLAUDE.md", "Ignored guide.\n",
		".claude/rules/mine.md", "Ignored rule.\n", ".claude/skills/mine/SKILL.md", "Ignored skill.\n")
	b.Commit("start")
	b.script(`{"findings": []}`)
	result := b.scan()
	equal(t, "files", result.FileCount, 6)
	byHand, _ := b.fix(false)
	wantText(t, byHand.Note, "CLAUDE.local.md is shown to no provider")
	task := sidecar.TaskCreateInput{Title: "Mend it", ContextFiles: []string{".claude/rules/mine.md"}}
	id := sdktest.Must[sidecar.TaskResult](b.Host, "sidecar_task_create", task).ID
	wantText(t, sdktest.Must[sidecar.FixResult](b.Host, "sidecar_fix", sidecar.FixInput{TaskID: id}).Note, "shown to no provider")
	if sent := b.sent(); !strings.Contains(sent, "Shared words") || strings.Contains(sent, "Personal") || strings.Contains(sent, "Ignored") {
		t.Errorf("the model was shown:\n%s", sent)
	}
}
