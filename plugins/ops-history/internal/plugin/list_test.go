package plugin_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/sdk"
	"plugdeck/sdk/sdktest"
)

func TestToolsFitTheirShareOfTheContext(t *testing.T) {
	if cost := newWorld(t).ContextCost(); cost > 7000 {
		t.Errorf("the tools take %d characters", cost)
	}
}

func TestExitCodesAreKnownOrNull(t *testing.T) {
	w := newWorld(t)
	l := w.log("s")
	const run = `{"command":"x"}`
	background := func(task string) string {
		return l.tool("Bash", run, "", `{"stdout":"","backgroundTaskId":"`+task+`"}`)
	}
	notify := func(id, task, status, summary string) {
		l.raw(l.record("attachment", `"attachment":{"type":"queued_command","prompt":`+quote(fmt.Sprintf(
			"<task-notification><task-id>%s</task-id><tool-use-id>%s</tool-use-id><status>%s</status><summary>%s</summary>", task, id, status, summary))+`}`))
	}
	notified := background("a")
	killed := background("b")
	polled := background("c")
	reused := background("bash_1")
	unanswered := w.id()
	l.raw(l.callRecord(unanswered, "Bash", run))
	want := map[string]string{
		l.bash("x", "Exit code 9"):                                          "0 ok",
		l.failure("x", "Exit code 3\nboom"):                                 "3 failed",
		l.failure("x", "an old client's raw output"):                        "null failed",
		l.failure("x", "The user doesn't want to proceed with this."):       "null refused",
		l.tool("Bash", run, "", `{"stdout":"","interrupted":true}`):         "null interrupted",
		l.tool("Bash", run, "", `{"returnCodeInterpretation":"No match"}`):  "null ok",
		l.tool("Bash", run, "a subagent's output", ""):                      "0 ok",
		l.tool("Bash", run, "Command running in background with ID: d", ""): "null background",
		l.tool("Bash", `{"command":"x","run_in_background":true}`, "?", ""): "null background",
		background("bash_1"): "7 failed",
		unanswered:           "null unknown",
		reused:               "null background",
		notified:             "5 failed",
		killed:               "null interrupted",
		polled:               "0 ok",
	}
	w.commands(nil) // the endings come in a later pass
	notify(notified, "a", "failed", `Background command "exit code 1" failed with exit code 5`)
	notify(killed, "b", "killed", "Background command was stopped")
	l.tool("TaskOutput", `{}`, "", `{"task":{"task_id":"c","exitCode":0}}`)
	l.tool("BashOutput", `{}`, "", `{"shellId":"bash_1","exitCode":7}`)
	got := map[string]string{}
	for _, row := range w.commands(nil).Commands {
		got[row.ID] = quote(row.ExitCode) + " " + row.Status
	}
	w.equal("the outcomes", got, want)
}

func TestASummaryIsTheFirstLineThatSaysSomething(t *testing.T) {
	w := newWorld(t)
	l := w.log("s")
	l.bash("a", strings.Repeat("\n", 300)+" first \nsecond")
	l.failure("b", "Exit code 1\n\nboom\nmore")
	list := w.commands(nil).Commands
	w.equal("the summaries", []string{list[1].Summary, list[0].Summary}, []string{"first", "boom"})
}

func TestOnlyEditsThatSucceededAreChanges(t *testing.T) {
	w := newWorld(t)
	l := w.log("s")
	l.create("src/a.go", "a\n")
	l.overwrite("src/b.txt", "old\n", "new\n")
	l.edit("made.go", "", "x\n", original(""))
	l.tool("Write", `{"file_path":"app/[id].tsx","content":""}`, "File created successfully at: x", "")
	refused := l.tool("Write", `{"file_path":"no.txt","content":"x"}`, "The user doesn't want to proceed", `"User rejected tool use"`)
	l.tool("Read", `{"file_path":"src/a.go"}`, "a", `{"type":"text"}`)
	l.tool("NotebookEdit", `{"notebook_path":"n.ipynb"}`, "", `{"error":"no such cell"}`)

	for pattern, want := range map[string][]string{
		"":               {"create app/[id].tsx", "create made.go", "update src/b.txt", "create src/a.go"},
		"*.go":           {"create made.go", "create src/a.go"},
		"src/**/*.txt":   {"update src/b.txt"},
		`src\`:           {"update src/b.txt", "create src/a.go"},
		"./src/a.go":     {"create src/a.go"},
		"[id].tsx":       {"create app/[id].tsx"},
		w.path("*.go"):   {"create made.go"},
		"nothing' OR 1%": nil,
	} {
		w.equal("the changes of "+pattern, w.changes(ops.FileChangesInput{FilePath: pattern}), want)
	}
	w.contains(sdktest.Must[ops.FileChanges](w.Host, "listFileChanges", `{"filePath":"zz"}`).Warning, `"zz"`)
	if shown := w.show(refused); shown.Diff != nil || shown.Status != "refused" || shown.Error == "" {
		t.Errorf("a refused Write shows as %+v", shown)
	}
	w.equal("jobs after plain lists", len(w.PendingJobs()), 0)
}

func TestBadInputNamesItsCause(t *testing.T) {
	w := newWorld(t)
	edit := w.log("s").create("a", "a")
	for _, c := range [][3]string{
		{"listBashHistory", `{"limit":0}`, "limit"},
		{"listBashHistory", `{"cursor":"zzz"}`, "cursor"},
		{"listBashHistory", `{"session":"nope"}`, "listSessions"},
		{"listBashHistory", `{"session":"s","scope":"all"}`, "do not go together"},
		{"listFileChanges", `{"filePath":" "}`, "filePath is blank"},
		{"showBashResult", `{"id":" "}`, "id is blank"},
		{"showBashResult", `{"id":"toolu_none"}`, "toolu_none"},
		{"showBashResult", `{"id":"` + edit + `"}`, "showOperationDiff"},
		{"showOperationDiff", `{"id":"` + edit + `","cursor":"9999.0.0.0.0.0.0"}`, "cursor"},
		{"rollbackOperations", `{}`, "either id"},
		{"rollbackOperations", `{"since":"2026-13-45"}`, "is not a time"},
		{"rollbackOperations", `{"since":" "}`, "blank"},
		{"rollbackOperations", `{"id":"` + edit + `","filePath":"b"}`, `matches "b"`},
		{"showFileVersion", `{"at":"1h"}`, "filePath"},
		{"searchOperations", `{"since":"1h","until":"2h"}`, "before since"},
		{"explainFailure", `{}`, "no command has failed"},
		{"explainFailure", `{"id":"` + edit + `"}`, "not a failed command"},
	} {
		w.fails(c[0], c[1], c[2])
	}
}

func TestTheDefaultScopeIsTheCallersSessionOnEachCall(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"before-clear", "after-clear"} {
		l := w.log(name)
		l.bash("in "+name, "")
		id := w.id()
		record := l.callRecord(id, "mcp__plugdeck__listBashHistory", "{}")
		go l.raw(record) // the client writes the call down after it has made it
		w.Meta = `{"claudecode/toolUseId":"` + id + `"}`
		list := w.commands(nil)
		w.equal("the scope", []string{list.Scope, list.Session, list.Commands[0].Command}, []string{"session", name, "in " + name})
		w.equal("the count", list.TotalCount, 1)
	}
	w.Meta = nil
	if list := w.commands(nil); list.Scope != "project" || list.TotalCount != 2 {
		t.Errorf("without a caller: %+v", list.Listing)
	}
	w.equal("by prefix", w.commandTexts(`{"session":"bef"}`), []string{"in before-clear"})
	w.equal("the latest session", w.commands(`{"scope":"session"}`).Session, "after-clear")
	t.Setenv("CLAUDE_CODE_SESSION_ID", "before-clear")
	w.equal("the variable's session", w.commands(`{"scope":"session"}`).Session, "before-clear")
}

func TestAModelSeesOnlyItsProjectAndItsWorktrees(t *testing.T) {
	w := newWorld(t)
	w.Write("a", "a")
	w.commit()
	w.sh("git worktree add -q ../tree")
	w.log("here").bash("here", "")
	w.logIn(w.path("../tree"), "tree").bash("tree", "")
	other := w.logIn(w.Project+"-other", "other")
	other.create("secret.txt", "theirs")
	foreign := other.bash("other", "")

	w.Door = sdk.DoorCommand
	w.equal("for a person", w.commandTexts(`{"scope":"all"}`), []string{"other", "tree", "here"})
	w.Door = sdk.DoorMCP
	list := w.commands(`{"scope":"all"}`)
	w.equal("for a model", []any{list.Scope, list.TotalCount}, []any{"project", 2})
	w.contains(list.Warning, "all_projects")
	w.fails("showBashResult", ops.BashResultInput{ID: foreign}, "in this project")
	w.fails("listBashHistory", `{"session":"other"}`, "in this project")
	w.fails("showFileVersion", ops.Moment{FilePath: w.Project + "-other/secret.txt", At: "1s"}, "in this project")
	w.equal("a search", sdktest.Must[ops.SearchResult](w.Host, "searchOperations", `{"query":"secret","scope":"all"}`).TotalCount, 0)
	w.Options = `{"all_projects":true}`
	w.equal("with the option", w.commands(`{"scope":"all"}`).TotalCount, 3)
}

func TestPagesCoverEverythingOnceWhileTheHistoryGrows(t *testing.T) {
	w := newWorld(t)
	l := w.log("s")
	for n := range 60 {
		l.bash(fmt.Sprint(n, strings.Repeat(" \"long\"", 900)), "")
	}
	seen := map[string]int{}
	for in := (ops.BashHistoryInput{Limit: 1000}); ; {
		page := w.commands(in)
		for _, row := range page.Commands {
			seen[row.ID]++
		}
		in.Cursor = page.Next
		if !page.HasMore {
			break
		}
		l.bash("newer", "")
	}
	for id, count := range seen {
		w.equal(id, count, 1)
	}
	w.equal("the commands", len(seen), 60)
}

func TestLongOutputIsPagedWholeAndOnlyFromTheSessionsFolder(t *testing.T) {
	w := newWorld(t)
	l := w.log("s")
	whole := strings.Repeat("a \"line\" of ✓ output\x01\n", 5000)
	saved := filepath.Join(filepath.Dir(l.path), "s/tool-results/out.txt")
	w.must(os.MkdirAll(filepath.Dir(saved), 0o700))
	w.must(os.WriteFile(saved, []byte(whole), 0o600))
	persisted := func(path string) string {
		return l.tool("Bash", `{"command":"x"}`, "", `{"stdout":"start","persistedOutputPath":`+quote(path)+`}`)
	}
	var got string
	for in := (ops.BashResultInput{ID: persisted(saved)}); ; {
		page := sdktest.Must[ops.BashResult](w.Host, "showBashResult", in)
		got, in.Cursor = got+page.Stdout, page.Next
		if page.Next == "" {
			break
		}
	}
	w.equal("the output", got, whole)
	elsewhere := sdktest.Must[ops.BashResult](w.Host, "showBashResult", ops.BashResultInput{ID: persisted(w.Write("private", "private"))})
	w.equal("a path elsewhere", elsewhere.Stdout, "start")
}

func TestDiffsAreUnifiedWhateverTheTranscriptKept(t *testing.T) {
	w := newWorld(t)
	l := w.log("s")
	names := fmt.Sprintf("--- %s\n+++ %[1]s\n", w.path("f"))
	for id, want := range map[string]string{
		l.edit("f", "\tb", "\t$&", original("a\n\tb\n")): names + "@@ -1,2 +1,2 @@\n a\n-\tb\n+\t$&\n",
		l.edit("f", "b", "c", `"originalFile":null,"structuredPatch":[{"oldStart":70,"oldLines":1,"newStart":70,"newLines":1,"lines":["-b","+c"]}]`): names + "@@ -70,1 +70,1 @@\n-b\n+c\n",
		l.overwrite("f", "a", "b\n"): names + "@@ -1,1 +1,1 @@\n-a\n\\ No newline at end of file\n+b\n",
		l.create("f", "a\n"):         "--- /dev/null\n+++ " + w.path("f") + "\n@@ -0,0 +1,1 @@\n+a\n",
		l.tool("MultiEdit", `{"file_path":"f"}`, "", `{"edits":[{"old_string":"a","new_string":"b"},{"old_string":"b","new_string":"c","replace_all":true}],"originalFileContents":"a\nb\n"}`): names + "@@ -1,2 +1,2 @@\n-a\n-b\n+c\n+c\n",
		l.tool("NotebookEdit", `{"notebook_path":"f"}`, "", `{"original_file":"1\n","updated_file":"2\n"}`):                                                                                    names + "@@ -1,1 +1,1 @@\n-1\n+2\n",
		l.tool("Edit", `{"file_path":"f","old_string":"a","new_string":"b"}`, "updated", ""):                                                                                                   strings.ReplaceAll(names, "\n", "\t(excerpt)\n") + "@@ -1,1 +1,1 @@\n-a\n+b\n",
	} {
		w.equal(id, w.show(id).Diff.Unified, want)
	}
}

func TestSearchRanksAndFilters(t *testing.T) {
	w := newWorld(t)
	l := w.log("s")
	l.prompt("please mend the migrations")
	listed := l.bash("ls", "")
	migrate := l.failure("make migrate", "Exit code 2\nconnection refused on port 5432")
	l.prompt("something else")
	cut := w.now()
	read := l.tool("Read", `{"file_path":"db/Café.sql"}`, "", `{"type":"text"}`)
	l.bash("export GITHUB_TOKEN="+token, "")
	removed := func() string { w.Write("old/notes.txt", "x"); return w.bash("rm -r old") }()

	for input, want := range map[string][]string{
		`{"query":"migration"}`:                    {migrate, listed},
		`{"query":"refused connection"}`:           {migrate},
		`{"query":"5432 zebra"}`:                   {migrate},
		`{"query":"db/cafe.sql","tool":"read"}`:    {read},
		`{"query":"notes.txt"}`:                    {removed},
		`{"status":"failed"}`:                      {migrate},
		`{"tool":"Bash","until":"` + cut + `"}`:    {migrate, listed},
		`{"query":"migrat","since":"` + cut + `"}`: nil,
		`{"query":"\"( NEAR * :"}`:                 nil,
		`{"query":"` + token[4:] + `"}`:            nil,
	} {
		var got []string
		for _, match := range sdktest.Must[ops.SearchResult](w.Host, "searchOperations", input).Operations {
			got = append(got, match.ID)
		}
		w.equal(input, got, want)
	}
}

func TestSessionsAndFailuresAreExplained(t *testing.T) {
	w := newWorld(t)
	l := w.log("s")
	l.prompt("<local-command-stdout>cleared</local-command-stdout>")
	l.prompt("<system-reminder>x</system-reminder> speed it up")
	l.create("early.go", "")
	l.bash("go test", "ok")
	passed := l.bash("go test", "ok")
	l.create("cause.go", "")
	w.log("other window").create("theirs.go", "")
	never := l.failure("go vet", "Exit code 1")
	l.failure("go test ", "Exit code 1\n"+strings.Repeat("noise\n", 2000)+"FAIL at the end")
	l.create("late.go", "")

	got := sdktest.Must[ops.Explanation](w.Host, "explainFailure", nil)
	w.equal("the last pass", got.LastPassed.ID, passed)
	w.equal("the changes", []any{got.TotalCount, got.Changes[0].FilePath, got.Changes[1].FilePath}, []any{2, w.path("theirs.go"), w.path("cause.go")})
	w.contains(got.Error+got.Warning, "FAIL at the end", "1 command in between")
	w.contains(sdktest.Must[ops.Explanation](w.Host, "explainFailure", ops.ExplainInput{ID: never}).Warning, "has not passed")

	first := sdktest.Must[ops.Sessions](w.Host, "listSessions", `{"limit":1}`)
	session := first.Sessions[0]
	w.equal("the session", []any{session.ID, session.Project, session.FirstPrompt, session.Changes, session.Commands, session.Failures},
		[]any{"s", w.Project, "speed it up", 3, 4, 2})
	w.equal("the next", sdktest.Must[ops.Sessions](w.Host, "listSessions", ops.SessionsInput{Cursor: first.Next}).Sessions[0].ID, "other window")
}
