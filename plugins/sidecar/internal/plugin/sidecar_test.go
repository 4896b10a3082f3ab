package plugin_test

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/plugin"
	"plugdeck/plugins/sidecar/internal/sample"
	"plugdeck/sdk"
	"plugdeck/sdk/sdktest"
)

// bench is the plugin with a project.
type bench struct {
	*sdktest.Host
	sample.Project
}

func newBench(t testing.TB, files ...string) bench {
	host := sdktest.New(t, plugin.New())
	b := bench{host, sample.Project{T: t, Root: host.Project}}
	b.put(files...)
	return b
}

// renamed has one finding, which a rename mends.
func renamed(t testing.TB, guide string) bench {
	b := newBench(t, "CLAUDE.md", guide, "src/routes.go", "package src\n\nfunc Routes() {}\n")
	b.Commit("start")
	b.Move("src/routes.go", "src/router.go")
	b.Commit("rename")
	return b
}

const oneRoute = "# Guide\n\nRoutes live in `src/routes.go`.\n"

func (b bench) put(files ...string) { b.Project.Write(files...) }

func (b bench) scan() sidecar.ScanResult {
	b.T.Helper()
	return sdktest.Must[sidecar.ScanResult](b.Host, "sidecar_scan", nil)
}

func (b bench) tasks(status string) []sidecar.Task {
	b.T.Helper()
	return sdktest.Must[sidecar.TasksResult](b.Host, "sidecar_tasks", sidecar.TasksInput{Status: status}).Tasks
}

// fix is for the first task.
func (b bench) fix(apply bool) (sidecar.FixResult, error) {
	return sdktest.Call[sidecar.FixResult](b.Host, "sidecar_fix", sidecar.FixInput{TaskID: "T-001", Apply: apply})
}

func (b bench) prompt() string {
	b.T.Helper()
	result, err := b.Hook(sdk.Event{Name: "UserPromptSubmit", Prompt: "hi"})
	if err != nil {
		b.T.Fatal(err)
	}
	return result.Context
}

// script chooses a provider that gives these answers.
func (b bench) script(answers ...string) {
	b.Options = `{"provider": "test"}`
	b.Script("test", answers...)
}

// sent returns all the text that the model has been shown.
func (b bench) sent() (text string) {
	for _, prompt := range b.Prompts() {
		for _, message := range prompt.Messages {
			text += message.Content + "\n"
		}
	}
	return text
}

func (b bench) fails(tool string, input any, cause string) {
	b.T.Helper()
	_, err := sdktest.Call[struct{}](b.Host, tool, input)
	wantError(b.T, err, cause)
}

func wantError(t testing.TB, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("want an error with %q, got %v", cause, err)
	}
}

func wantText(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

func TestToolsFitTheirBudgetAndTheManual(t *testing.T) {
	if cost := newBench(t).ContextCost(); cost > 4600 {
		t.Errorf("the tools take %d characters", cost)
	}
	manual, err := os.ReadFile("../../../../docs/sidecar.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, tool := range plugin.New().Tools {
		wantText(t, string(manual), "| `"+tool.Name+"` |", "plugdeck sidecar "+tool.Command.Name)
	}
}

func TestCommandsPrintForPeople(t *testing.T) {
	b := renamed(t, oneRoute)
	for _, c := range []struct {
		tool, input, want string
		status            int
	}{
		{"sidecar_status", "{}", "Last review  never", 0},
		{"sidecar_scan", "{}", "CLAUDE.md:3: high: src/routes.go is now src/router.go", 0},
		{"sidecar_scan", `{"check": true}`, "1 finding in 1 file", 1},
		{"sidecar_review", "{}", `"rename"`, 0},
		{"sidecar_tasks", "{}", "T-001", 0},
		{"sidecar_fix", `{"task_id": "T-001"}`, "plugdeck sidecar fix T-001 --apply", 0},
		{"sidecar_fix", `{"task_id": "t-1", "apply": true}`, "T-001 is completed", 0},
		{"sidecar_scan", `{"check": true}`, "0 findings", 0},
		{"sidecar_map", "{}", "with 1 folder", 0},
		{"sidecar_map_view", "{}", "- `src/` — Holds router.go.", 0},
		{"sidecar_init", "{}", "left alone: CLAUDE.md", 0},
		{"sidecar_activity", "{}", "T-001 applied to CLAUDE.md", 0},
	} {
		text, status, err := b.Command(c.tool, c.input)
		if err != nil || status != c.status || !strings.Contains(text, c.want) {
			t.Errorf("%s %s: status %d, %v:\n%s", c.tool, c.input, status, err, text)
		}
	}
}

func TestAHomeFolderIsNoProject(t *testing.T) {
	b := newBench(t)
	b.Host.Project = b.Home
	b.fails("sidecar_scan", nil, "home")
	equal(t, "the hook", b.prompt(), "")
	if result, err := b.Setup(sdk.SetupRequest{}); err != nil || result.Wrote != nil {
		t.Errorf("set-up: %+v, %v", result, err)
	}
}

func TestLinksInACloneAimNoWrite(t *testing.T) {
	for _, name := range []string{".claude", ".claude/.sidecar", ".claude/.sidecar/tasks", ".claude/.sidecar/history"} {
		t.Run(name, func(t *testing.T) {
			b, outside := renamed(t, oneRoute), t.TempDir()
			b.Link(name, outside)
			if _, err := sdktest.Call[struct{}](b.Host, "sidecar_scan", nil); err == nil {
				t.Error("the scan succeeded")
			}
			if entries, _ := os.ReadDir(outside); len(entries) > 0 {
				t.Errorf("%s was written outside", entries[0].Name())
			}
		})
	}
	b := renamed(t, oneRoute)
	before := b.Read("src/router.go")
	b.Link(".claude/.sidecar/review.md", "../../src/router.go")
	b.Link(".claude/project-map.md", "../src/router.go")
	b.Link(".claude/.sidecar/tasks/T-009.md", "../../../src/router.go")
	b.fails("sidecar_scan", nil, "symbolic link")
	b.fails("sidecar_map", nil, "symbolic link")
	b.fails("sidecar_task_update", `{"task_id": "T-009", "status": "completed"}`, "not a regular file")
	equal(t, "the source file", b.Read("src/router.go"), before)
	b.Options = `{"claude_dir": ".git/refs"}`
	b.fails("sidecar_scan", nil, "keeps nothing in")
}

func TestOptionsMoveAndWidenTheReview(t *testing.T) {
	b := renamed(t, oneRoute)
	b.put("ai/agents/a.md", "See [the routes](../../src/routes.go).\n")
	t.Setenv("CMDOP_CLAUDE_DIR_PATH", "tools/claude")
	b.Options = `{"exclude": ["CLAUDE.md"], "include": {"agents": ["ai/**"]}}`
	if found := b.scan().Findings; len(found) != 1 || found[0].File != "ai/agents/a.md" {
		t.Errorf("got %+v", found)
	}
	wantText(t, b.Read("tools/claude/.sidecar/review.md"), "ai/agents/a.md")
	b.Options = `{"claude_dir": "other"}`
	b.scan()
	wantText(t, b.Read("other/.sidecar/review.md"), "CLAUDE.md:3")
}

func TestLongResultsArePaged(t *testing.T) {
	var guide strings.Builder
	b := newBench(t, "src/a.go", "package a\n")
	for i := range 150 {
		guide.WriteString("See [it](src/" + strings.Repeat("a", i+2) + ".go), and `lib/" + strings.Repeat("b", i+2) + ".go`.\n")
	}
	b.put("CLAUDE.md", guide.String())
	first := b.scan().ReviewResult
	var ids []string
	for page := first; ; page = sdktest.Must[sidecar.ReviewResult](b.Host, "sidecar_review", sidecar.ReviewInput{Cursor: page.Next}) {
		for _, f := range page.Findings {
			ids = append(ids, f.ID)
		}
		if page.Next == "" {
			break
		}
	}
	slices.Sort(ids)
	if first.Next == "" || len(slices.Compact(ids)) != 150 {
		t.Errorf("%d findings, and the first page has next %q", len(ids), first.Next)
	}
	suspects := sdktest.Must[sidecar.ReviewResult](b.Host, "sidecar_review", sidecar.ReviewInput{Suspects: true})
	if first.SuspectTotal != 150 || len(suspects.Suspects) <= len(first.Suspects) || suspects.Next == "" {
		t.Errorf("of %d suspects, the scan has %d and their first page %d", first.SuspectTotal, len(first.Suspects), len(suspects.Suspects))
	}
	if page := sdktest.Must[sidecar.TasksResult](b.Host, "sidecar_tasks", nil); page.Total != 150 || page.Next == "" {
		t.Errorf("%d tasks, next %q", page.Total, page.Next)
	}
}

func TestABrokenManifestIsNamed(t *testing.T) {
	result := newBench(t, "CLAUDE.md", "Run `npm run test`.\n", "package.json", `{"scripts": {"test": "x",}}`).scan()
	equal(t, "findings", result.Total, 0)
	wantText(t, strings.Join(result.Notes, "\n"), "package.json does not parse", "history is missing")
}

func TestHistoryKeepsNinetyOfOurReviewsAndAllOthers(t *testing.T) {
	b := renamed(t, oneRoute)
	b.scan()
	const dir = ".claude/.sidecar/history/"
	ours := b.Read(".claude/.sidecar/review.md")
	b.put(dir+"2019-01-01.md", "# A review by cmdop-claude\n", dir+"mine.md", ours)
	for day := range 100 {
		b.put(dir+time.Date(2020, 1, 1+day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)+".md", ours)
	}
	b.scan()
	kept, _ := os.ReadDir(b.Path(dir))
	equal(t, "the number of files", len(kept), 92)
	equal(t, "the oldest", kept[0].Name()+" "+kept[1].Name(), "2019-01-01.md 2020-01-12.md")
}
