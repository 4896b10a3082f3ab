package plugin_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/plugins/ops-history/internal/transcript"
	"plugdeck/sdk"
	"plugdeck/sdk/sdktest"
)

func TestHistoryOutlivesItsTranscriptsWithoutBeingAskedFor(t *testing.T) {
	w := newWorld(t)
	l := w.log("s")
	edit := l.edit("f", "a", "b", original("a\n"))
	w.hook(sdk.Event{Name: "Stop", SessionID: "s"})
	w.must(w.RunJobs())
	w.must(os.RemoveAll(transcript.Root()))

	w.log("later").bash("later", "")
	w.hook(sdk.Event{Name: "SessionStart", SessionID: "later"})
	w.must(w.RunJobs())
	w.contains(w.window("restarted").show(edit).Diff.Unified, "-a\n+b\n")
}

func TestAwkwardLinesCostAtMostThemselves(t *testing.T) {
	w := newWorld(t)
	l := w.log("s")
	l.raw("\ufeff" + strings.TrimSpace(l.callRecord("a", "Bash", `{"command":"after a BOM, before CRLF"}`)) + "\r\n\r\n")
	l.bash("huge output", strings.Repeat("é \\ \" long output\n", 800_000))
	image := w.id()
	l.raw(l.callRecord(image, "Bash", `{"command":"screenshot"}`) + l.resultRecord(image, "", `{"stdout":"`+strings.Repeat("QUJD", 30_000)+`","isImage":true}`))
	nested := strings.TrimSpace(l.callRecord("nested", "Bash", `{"command":"only in progress"}`))
	l.raw(l.record("progress", `"data":[`+strings.Repeat(nested+",", 40_000)+`{}]`))
	l.raw(l.record("progress", `"data":`+nested))
	torn, _, _ := strings.Cut(l.callRecord("torn", "Bash", `{"command":"torn {\"inside\": \"a string"}`), "inside")
	l.raw(torn + l.callRecord("b", "Bash", `{"command":"joined to a torn one"}`))
	l.raw("\x00\x00 not JSON\n")
	l.raw(l.callRecord("c", "Bash", `{"command":"half an emoji \ud83d"}`))
	l.raw(l.callRecord("d", "Bash", "{\"command\":\"a\u2028b\"}"))
	l.raw(l.record("assistant", `"message":{"content":[7,{"type":"tool_use","id":"e","name":"Bash","input":{"command":"two"}},{"type":"tool_use","id":"f","name":"Bash","input":{"command":"in one"}}]}`))

	w.equal("the commands", w.commandTexts(nil), []string{
		"in one", "two", "a\u2028b", "half an emoji \ufffd", "joined to a torn one", "screenshot", "huge output", "after a BOM, before CRLF",
	})
	list := w.commands(nil)
	w.equal("the damage", list.DamagedLines, 2)
	w.equal("the outcomes of the long ones", []string{list.Commands[5].Status, list.Commands[6].Status}, []string{"ok", "ok"})
	w.contains(sdktest.Must[ops.BashResult](w.Host, "showBashResult", ops.BashResultInput{ID: list.Commands[6].ID}).Notes, "only its start")
}

func TestAResultMayComeBeforeItsCall(t *testing.T) {
	w := newWorld(t)
	l := w.log("s")
	l.raw(l.resultRecord("a", "Exit code 4", `"Error"`) + l.resultRecord("b", "", `{"type":"create","content":"x"}`))
	w.equal("before the calls", w.commands(nil).TotalCount, 0)
	l.raw(l.callRecord("a", "Bash", `{"command":"x"}`) + l.callRecord("b", "Write", `{"file_path":"f"}`))
	w.equal("the exit code", *w.commands(nil).Commands[0].ExitCode, 4)
	w.equal("the change", w.changes(nil), []string{"create f"})
}

func TestAReplacedTranscriptIsReadAgain(t *testing.T) {
	w := newWorld(t)
	l := w.log("s")
	l.bash("first", "")
	w.commands(nil)
	w.must(os.Remove(l.path))
	l.bash("second, and longer than the first", "")
	w.equal("the commands", w.commandTexts(nil), []string{"second, and longer than the first", "first"})
}

func TestRepeatedCallsAreOneOperationOfSeveralSessions(t *testing.T) {
	for _, forkFirst := range []bool{true, false} {
		w := newWorld(t)
		first, fork := w.log("original"), w.log("fork")
		call := first.callRecord("a", "Bash", `{"command":"once"}`)
		records := call + first.resultRecord("a", "out", `{"stdout":"out"}`)
		fork.prompt("the fork begins")
		fork.raw(strings.NewReplacer(`"original"`, `"fork"`, quote(w.Project), quote(w.path("rewritten")), `,"toolUseResult":{"stdout":"out"}`, "").Replace(records))
		fork.bash("in the fork", "")
		if forkFirst {
			w.commands(nil)
		}
		first.raw(records + strings.Replace(call, "2.1.358", "2.1.359", 1))

		list := w.commands(nil)
		w.equal("the operations", list.TotalCount, 2)
		shown := sdktest.Must[ops.BashResult](w.Host, "showBashResult", `{"id":"a"}`)
		w.equal("the original", []string{shown.Session, shown.WorkingDirectory, shown.Stdout}, []string{"original", w.Project, "out"})
		w.equal("the fork", w.commandTexts(`{"session":"fork"}`), []string{"in the fork", "once"})
		w.equal("the original", w.commandTexts(`{"session":"original"}`), []string{"once"})
	}
}

func TestProjectsAreToldApartByTheirRecords(t *testing.T) {
	for _, name := range []string{"a b", "日本", ".worktrees/x", strings.Repeat("long/", 45) + "end"} {
		w := newWorld(t)
		twin := w.path(strings.NewReplacer(" ", "-", "日本", "中国", ".", "_", "end", "fin").Replace(name))
		w.Project = w.path(name)
		w.must(os.MkdirAll(w.Project, 0o755))
		mine, theirs := w.log("mine"), w.logIn(twin, "theirs")
		w.equal("the folders", filepath.Dir(mine.path), filepath.Dir(theirs.path))
		mine.bash("mine", "")
		theirs.bash("theirs", "")
		renamed := w.log("renamed")
		renamed.path = filepath.Join(transcript.Root(), "any name", "renamed.jsonl")
		renamed.bash("in a folder of another name", "")
		w.equal(name, w.commandTexts(nil), []string{"in a folder of another name", "mine"})
	}
}

func TestASessionStaysInTheProjectThatItBeganIn(t *testing.T) {
	w := newWorld(t)
	l := w.log("s")
	l.bash("cd /elsewhere", "")
	l.cwd = "/elsewhere"
	l.bash("pwd", "")
	list := w.commands(nil).Commands
	w.equal("the folders", []string{list[0].WorkingDirectory, list[1].WorkingDirectory}, []string{"/elsewhere", w.Project})
}

func TestSubagentsAreReadInEveryLayoutAndFollowed(t *testing.T) {
	w := newWorld(t)
	main := w.log("s")
	main.tool("Agent", `{"description":"work"}`, "launched", `{"status":"async_launched"}`)
	var last *log
	for _, name := range []string{"s/subagents/workflows/run/journal", "s", "agent-a", "s/subagents/agent-b", "s/subagents/workflows/run/agent-c"} {
		last = w.log("s")
		last.path = filepath.Join(filepath.Dir(main.path), name+".jsonl")
		last.extra = `"isSidechain":true,`
		if name != "s" {
			last.cwd = w.path("sub")
		}
		last.prompt("a subagent's brief")
		last.bash(name, "")
	}
	want := []string{"s/subagents/workflows/run/agent-c", "s/subagents/agent-b", "agent-a", "s"}
	w.equal("the session", w.commandTexts(`{"session":"s"}`), want)
	last.create("late", "")
	w.equal("after its call returned", w.changes(`{"session":"s"}`), []string{"create sub/late"})
	w.equal("the first prompt", sdktest.Must[ops.Sessions](w.Host, "listSessions", nil).Sessions[0].FirstPrompt, "")
}

func TestTheClientsOwnShellDiffIsUsedWithoutACapture(t *testing.T) {
	w := newWorld(t)
	l := w.log("s")
	hunk := func(old, updated int, lines string) string {
		return fmt.Sprintf(`"hunks":[{"oldStart":1,"oldLines":%d,"newStart":1,"newLines":%d,"lines":[%s]}]`, old, updated, lines)
	}
	id := l.tool("Bash", `{"command":"x"}`, "", `{"stdout":"","bashEditDiff":{"files":[{"filePath":"made","created":true,`+hunk(0, 1, `"+  m"`)+
		`},{"filePath":"sed",`+hunk(1, 1, `"-red","+tan"`)+`},{"filePath":"gone","deleted":true,`+hunk(1, 0, `"-g"`)+`}],"changedFiles":["sed","big"],"moreFiles":1}}`)
	w.Write("made", "\tm\n")
	w.Write("sed", "tan\n")
	w.equal("the changes", w.changes(nil), []string{"update big", "delete gone", "create made", "update sed"})
	shown := w.show(id)
	w.contains(shown.Diff.Unified, "-red\n+tan\n", "+++ /dev/null\n@@ -1,1 +0,0 @@\n-g\n")
	w.contains(shown.Notes, "changed during", "1 more files")
	w.equal("the evidence", shown.Files[0].Evidence, "bashEditDiff")
	w.contains(w.show(l.tool("Bash", `{"command":"y"}`, "", `{"bashEditDiff":{"files":[],"unavailable":true}}`)).Notes, "unavailable")

	w.blocked(ops.Target{ID: id}, "sed: its earlier bytes cannot be proved", "gone: its earlier bytes")
	w.rollBack(ops.Target{ID: id, FilePath: "made"})
	w.lacks(w.tree(), "made")
}

func TestEditsAreReversedFromTheTranscriptAlone(t *testing.T) {
	large := strings.Repeat("\tsame()\n", 50)
	patch := func(start, old, updated int, lines ...string) string {
		return fmt.Sprintf(`"originalFile":null,"structuredPatch":[{"oldStart":%d,"oldLines":%d,"newStart":%[1]d,"newLines":%[3]d,"lines":%s}]`, start, old, updated, quote(lines))
	}
	for name, c := range map[string]struct{ before, after, old, updated, more, client, refusal string }{
		"repeated text":       {before: "b\na\n", after: "b\nb\n", old: "a", updated: "b", more: original("b\na\n")},
		"dollars":             {before: "x $&\n", after: "$$ $&\n", old: "x", updated: "$$", more: original("x $&\n")},
		"pure deletion":       {before: "a\nb\nc\n", after: "a\nc\n", old: "b", more: original("a\nb\nc\n")},
		"BOM and no newline":  {before: "\ufeffa\nb", after: "\ufeffa\nc", old: "b", updated: "c", more: original("\ufeffa\nb")},
		"CRLF":                {before: "a\r\nb\r\n", after: "a\r\nc\r\nd\r\n", old: "b", updated: "c\nd", more: original("a\nb\n")},
		"mixed line ends":     {before: "a\r\nb\n", after: "c\r\nb\n", old: "a", updated: "c", more: original("a\nb\n")},
		"curled quotes":       {before: "“a”\n", after: "“b”\n", old: "“a”", updated: `"b"`, more: patch(1, 1, 1, "-“a”", "+“b”") + "," + original("“a”\n")},
		"large":               {before: large + "\told()\n" + large, after: large + "\tsame()\n" + large, old: "old", updated: "same", more: patch(50, 3, 3, "   same()", "-  old()", "+  same()", "   same()")},
		"large, deleted":      {before: large + "\told()\nend\n", after: large + "end\n", old: "\told()", more: patch(50, 3, 2, "   same()", "-  old()", " end")},
		"large, moved since":  {after: "new\n" + large + "b\n", old: "a", updated: "b", more: patch(51, 1, 1, "-a", "+b"), refusal: "has changed since"},
		"changed since":       {after: "b\nmine\n", old: "a", updated: "b", more: original("a\n"), refusal: "has changed since"},
		"evened line ends":    {after: "c\r\nb\r\n", old: "a", updated: "c", more: original("a\nb\n"), client: "2.0.77", refusal: "line endings"},
		"lines among mixed":   {after: "c\r\nd\n", old: "a\nb", updated: "c", more: original("a\nb\nd\n"), refusal: "line endings"},
		"not UTF-8":           {after: "\ufffd b\n", old: "a", updated: "b", more: original("\ufffd a\n"), refusal: "encoding"},
		"no place for a copy": {after: "b b\n", old: "a", updated: "b", more: `"originalFile":null`, refusal: "where the edit was made"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			l := w.log("s")
			if c.client != "" {
				l.client = c.client
			}
			c.more = strings.Replace(c.more, `"originalFile":null,`, "", strings.Count(c.more, "originalFile")-1)
			id := l.edit("f", c.old, c.updated, c.more)
			w.Write("f", c.after)
			if c.refusal != "" {
				w.blocked(ops.Target{ID: id}, w.path("f"), c.refusal)
				return
			}
			done := w.rollBack(ops.Target{ID: id})
			w.equal("the file", w.read("f"), c.before)
			w.rollBack(ops.Target{ID: done.RollbackID})
			w.equal("the file after a redo", w.read("f"), c.after)
		})
	}
}

func TestAnOverwriteNeedsTheBackupFromBeforeIt(t *testing.T) {
	w := newWorld(t)
	l := w.log("s")
	backup := func(name, content string) string {
		path := transcript.BackupPath("s", name)
		w.must(os.MkdirAll(filepath.Dir(path), 0o700))
		w.must(os.WriteFile(path, []byte(content), 0o600))
		return fmt.Sprintf(`{"backupFileName":%q,"backupTime":%q}`, name, w.now())
	}
	w.Write("f", "new\n")
	l.raw(l.callRecord("write", "Write", `{"file_path":"f","content":"new\n"}`))
	delta := l.record("file-history-delta", `"trackingPath":"f","backup":`+backup("f@v1", "old\r\n"))
	l.raw(l.resultRecord("write", "", `{"type":"update","content":"new\n","originalFile":"old\n"}`))
	l.prompt("next")
	l.raw(l.record("file-history-snapshot", `"snapshot":{"trackedFileBackups":{"f":`+backup("f@v2", "new\n")+`}}`))

	w.blocked(ops.Target{ID: "write"}, "transcripts lose line endings")
	if shown := sdktest.Must[ops.FileVersion](w.Host, "showFileVersion", `{"id":"write"}`); shown.Exact || shown.Content != "old\n" {
		t.Errorf("without the backup: %+v", shown)
	}
	l.raw(delta)
	w.rollBack(ops.Target{ID: "write"})
	w.equal("the file", w.tree()["/f"], "-rw-r--r-- old\r\n")
}

func TestACreatedFileGoesWhateverWasWrittenOverIt(t *testing.T) {
	w := newWorld(t)
	l := w.log("s")
	first := l.create("f", "one\n")
	edit := l.edit("f", "one", "two", original("one\n"))
	l.overwrite("f", "two\n", "three\n")
	l.tool("Write", `{"file_path":"kept","content":"x"}`, "The user doesn't want to proceed", `"User rejected tool use"`)
	l.bash("make", "")
	w.Write("f", "three\n")
	w.Write("kept", "x")
	w.blocked(ops.Target{Since: edit}, "cannot be proved")
	w.blocked(ops.Target{Since: first}, "changed was not captured")
	w.contains(w.rollBack(ops.Target{Since: first, FilePath: "*"}).Notes, "ran without plugdeck's hooks")
	w.lacks(w.tree(), "/f")
	w.equal("a file whose Write was refused", w.read("kept"), "x")
}
