package plugin_test

import (
	"encoding/base64"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/sdk"
	"plugdeck/sdk/sdktest"
)

func TestShellChangesOfEveryKindAreListedAndUndone(t *testing.T) {
	for script, want := range map[string][]string{
		"rm -r dir":                                            {"delete dir/deep/b", "delete dir/é a"},
		"mv dir/deep moved":                                    {"delete dir/deep/b", "create moved/b"},
		"sed s/red/tan/ text > t && mv t text":                 {"update text"},
		"cat > made <<EOF\nhere\nEOF\nexit 3":                  {"create made"},
		"chmod 600 run; chmod 700 dir":                         {"update run"},
		"rm dir/deep/b; chmod -R a-w dir":                      {"delete dir/deep/b", "update dir/é a"},
		"ln -sf run link":                                      {"update link"},
		"rm link; echo text > link":                            {"update link"},
		"rm text; mkdir text; echo x > text/inner":             {"delete text", "create text/inner"},
		"rm -r dir; ln -s empty dir":                           {"create dir", "delete dir/deep/b", "delete dir/é a"},
		"rmdir empty; mkdir -p new/er":                         nil,
		": > .env":                                             {"update .env"},
		"rm nested/file":                                       {"delete nested/file"},
		"touch text; cp text t; mv t text":                     nil,
		"cp -p text t; echo RED > text; touch -r t text; rm t": {"update text"},
	} {
		t.Run(script, func(t *testing.T) {
			w := newWorld(t)
			w.sh(`mkdir -p dir/deep empty nested/.git; echo a > "dir/é a"; printf '\0\377' > dir/deep/b; echo red > text; echo x > nested/file
				echo run > run; chmod 755 run; ln -s text link; echo .env > .gitignore; echo A=1 > .env`)
			defer w.sh("chmod -R u+w .")
			before := w.tree()
			id := w.bash(script)
			after := w.tree()
			w.equal("the changes", w.changes(nil), want)
			if want == nil && !strings.Contains(script, "mkdir") {
				w.blocked(ops.Target{ID: id}, "nothing that can be taken back")
				return
			}
			done := w.rollBack(ops.Target{ID: id})
			w.equal("after the rollback", w.tree(), before)
			w.rollBack(ops.Target{ID: done.RollbackID})
			w.equal("after the redo", w.tree(), after)
		})
	}
}

// hidden runs a script so that its text names nothing, as a program that the agent starts would.
func hidden(script string) string {
	return "echo " + base64.StdEncoding.EncodeToString([]byte(script)) + " | base64 -d | sh"
}

func (w *world) actions(done ops.Rollback) map[string]string {
	actions := map[string]string{}
	for _, file := range done.Files {
		actions[strings.TrimPrefix(file.FilePath, w.Project+"/")] = file.Action
	}
	return actions
}

func TestWhatAToolMakesAgainIsPassedOverByName(t *testing.T) {
	w := newWorld(t)
	w.Options = `{"max_file_mb":1}`
	w.Write(".gitignore", "build/\ncache/\n*.o\n")
	for name, size := range map[string]int{"build/a": 1, "cache/a": 1, "big.bin": 2 << 20, "big.o": 2 << 20, "small": 1} {
		w.Write(name, strings.Repeat("x", size))
	}
	id := w.bash("rm -r build small big.o; echo y >> cache/a; mv big.bin moved.bin")
	w.contains(w.show(id).Notes, "makes it again: cache.", "may destroy it: moved.bin.", "makes it again: "+w.path("build"))
	w.equal("the actions", w.actions(w.rollBack(ops.Target{ID: id})), map[string]string{"small": "create", "big.o": "skip", "build/": "skip", "big.bin": "move"})
	w.equal("the only copy of the large file", len(w.read("big.bin")), 2<<20)
}

func TestAFileThatWasNotKeptRefusesTheWholeRollback(t *testing.T) {
	w := newWorld(t)
	w.Options = `{"max_file_mb":1}`
	w.Write("dump.sql", strings.Repeat("x", 2<<20))
	id := w.bash(hidden("gzip -c dump.sql > archive; rm dump.sql; echo new > other"))
	w.blocked(ops.Target{ID: id}, "dump.sql: its earlier content was not captured")
	w.Confirm = func(string) bool { return true }
	forced := w.rollBack(ops.Target{ID: id, Force: true})
	w.equal("the actions with force", w.actions(forced), map[string]string{"dump.sql": "skip", "archive": "delete", "other": "delete"})
}

func TestChangingWhatIsIgnoredCreatesAndDeletesNothing(t *testing.T) {
	w := newWorld(t)
	w.Write(".gitignore", "\ufeffvendor/\r\n")
	w.Write("vendor/lib/a", "a")
	w.Write("src/b", "b")
	before := w.tree()
	id := w.bash("echo src/ > .gitignore")
	w.equal("the changes", w.changes(nil), []string{"update .gitignore"})
	w.rollBack(ops.Target{ID: id})
	w.bash("true")
	w.equal("the files", w.tree(), before)
	w.equal("outside changes", w.outsideChanges(), 0)
}

func TestAFolderThatACommandBothChangesAndIgnoresComesBack(t *testing.T) {
	for _, ignore := range []string{"echo src/ > .gitignore", "echo '*' > src/.gitignore"} {
		w := newWorld(t)
		w.sh("mkdir -p src/deep; echo a > src/a; echo b > src/deep/b")
		before := w.tree()
		id := w.bash("echo more >> src/a; mv src/deep/b src/deep/c; " + ignore)
		w.bash("true")
		w.rollBack(ops.Target{ID: id})
		w.equal("the files", w.tree(), before)
	}
}

func TestWhatARollbackWouldLeaveIsNamed(t *testing.T) {
	w := newWorld(t)
	w.Write(".gitignore", "build/\n")
	w.Write("build/x", "x")
	id := w.bash(": > .gitignore; echo y > build/y")
	w.contains(w.preview(ops.Target{ID: id}).Notes, "having been left out or unreadable before: build.")
}

// Only a user other than root is kept out of such a folder.
func TestAReadOnlyFolderIsRestoredInAndStaysReadOnly(t *testing.T) {
	for _, crash := range []string{"", "chmod u+w dir; mv dir/a dir/made"} {
		w := newWorld(t)
		w.sh("mkdir -p dir/deep; echo a > dir/a; echo b > dir/deep/b; chmod 555 dir/deep dir")
		t.Cleanup(func() { w.sh("chmod -R u+w .") })
		before := w.tree()
		done := w.rollBack(ops.Target{ID: w.bash("echo more >> dir/deep/b; chmod u+w dir; mv dir/a dir/made; chmod u-w dir")})
		w.equal("the files listed", done.FileCount, 3)
		if crash != "" {
			w.crash(crash)
		}
		w.equal("the files", w.tree(), before)
	}
}

// aged waits until what was written is older than the step of the file system's clock.
func aged() {
	time.Sleep(60 * time.Millisecond)
}

func TestAFolderThatLongStayedTheSameIsStillWatched(t *testing.T) {
	w := newWorld(t)
	w.Options = `{"generated":["out","deep"]}`
	w.sh("mkdir -p dir/deep dir/out; echo red > dir/deep/f; echo 1 > dir/out/o; git init -q; echo out > .git/info/exclude")
	for _, c := range []struct{ exclude, script, want string }{
		{"out", "cp -p dir/deep/f t; echo tan > dir/deep/f; touch -r t dir/deep/f; rm t", "update dir/deep/f"},
		{"", "echo 2 > dir/out/o", "update dir/out/o"},
		{"deep", hidden("echo 3 | tee dir/out/o dir/deep/f"), "update dir/out/o"},
		{"", "rm -r dir/deep", "delete dir/deep/f"},
	} {
		aged()
		w.bash("true")
		w.Write(".git/info/exclude", c.exclude)
		if c.exclude == "deep" { // A folder that has become ignored is left out from the next turn on.
			w.hook(sdk.Event{Name: "Stop", SessionID: w.session})
			w.must(w.RunJobs())
		}
		earlier := w.changes(nil)
		w.bash(c.script)
		w.equal("the changes after "+c.script, w.changes(nil), append([]string{c.want}, earlier...))
	}
	w.equal("outside changes", w.outsideChanges(), 0)
}

func TestAFileMovedInFromAnIgnoredFolderIsNotDeleted(t *testing.T) {
	w := newWorld(t)
	w.Write(".gitignore", "build/\n")
	w.Write("build/set/only-copy", "x")
	aged()
	w.blocked(ops.Target{ID: w.bash("mv build/set kept")}, "kept/only-copy: it was moved here from a place that is not captured")
}

func TestAFileMovedInAloneIsNotDeletedButACopyIs(t *testing.T) {
	w := newWorld(t)
	w.sh("echo x > ~/moved; echo x > ~/copied; echo x > ~/linked; touch -t 200101010000 ~/copied")
	if born, err := w.run("stat -c %W ~/moved"); err != nil || born == "0\n" || runtime.GOOS != "linux" {
		t.Skip("this system does not tell when a file was made")
	}
	aged()
	w.rollBack(ops.Target{ID: w.bash("cp -p ~/copied .; ln ~/linked .")})
	w.equal("what is left", w.sh("ls"), "")
	w.blocked(ops.Target{ID: w.bash(hidden("mv ~/moved ."))}, "moved: it was moved here from a place that is not captured")
}

func TestWhatGitTracksInSpiteOfAPatternIsCaptured(t *testing.T) {
	w := newWorld(t)
	w.Options = `{"max_ignored_kb":1,"generated":["lib","dee"]}`
	w.Write(".gitignore", "lib/\n*.json\n")
	tracked := "lib/deep/a lib/b big.json nested/lib/c"
	w.sh(`mkdir -p lib/deep lib/dee nested/lib; touch lib/dee/untracked ` + tracked + `
		(cd nested; git init -q .; git add lib); git init -q .; git add -f lib/deep lib/b big.json
		for f in ` + tracked + `; do seq 1000 > $f; done`)
	files := "cksum " + tracked
	before := w.sh(files)
	id := w.bash("git checkout -q -- .; cd nested; git checkout -q -- .")
	w.equal("the changes", w.changes(nil), []string{"update big.json", "update lib/b", "update lib/deep/a", "update nested/lib/c"})
	w.contains(w.rollBack(ops.Target{ID: id}).Notes, "makes it again: lib/dee.")
	w.equal("the files", w.sh(files), before)

	for _, layout := range []string{"--index-version 4", "--index-version 2 --split-index"} {
		w.sh("git update-index " + layout)
		w.rollBack(ops.Target{ID: w.bash("git checkout -q -- .")})
		w.equal("the files with "+layout, w.sh(files), before)
	}
	w.bash("git rm -qrf --cached lib")
	w.bash("git add -f lib")
	w.equal("the changes after git lets go of a folder and takes it again", len(w.changes(nil)), 20)
}

func TestAnEditIsCapturedEvenIfGitIgnoresItAndThroughALink(t *testing.T) {
	w := newWorld(t)
	w.Write(".gitignore", "build/\n")
	w.Write("build/real", "one\r\n")
	w.sh("ln -s build/real link; chmod 640 build/real")
	before := w.tree()
	first := w.write("link", "two\n")
	w.write("new/deep/file", "x")
	w.equal("the changes", w.changes(nil), []string{"create new/deep/file", "update build/real"})
	w.rollBack(ops.Target{Since: first})
	w.equal("the files", w.tree(), before)
}

func TestACommandIsNotBlamedForOthers(t *testing.T) {
	w := newWorld(t)
	w.Generated = []string{".claude/.sidecar/", ".claude/project-map.md"}
	other := w.window("other")
	w.Write("undone", "before")
	undone := other.write("undone", "after")

	w.Write(".claude/.project-map.md3616298489413462241", "x")
	long := w.beginBash("long")
	w.sh("rm .claude/.project-map.md3616298489413462241")
	w.Write("own", "x")
	other.write("edited", "x")
	other.rollBack(ops.Target{ID: undone})
	w.Write(".claude/.sidecar/review.md", "x")
	w.Write(".claude/project-map.md", "x")
	slow := other.begin("Write", `{"file_path":"slow"}`)
	w.Write("slow", "x")
	w.end(long)
	w.changes(nil)
	other.end(slow)
	w.equal("the command's changes", w.changes(`{"session":"main"}`), []string{"create own"})
}

func TestCommandsOfTwoWindowsThatOverlapSaySo(t *testing.T) {
	w := newWorld(t)
	other := w.window("other")
	long := w.beginBash("long")
	w.Write("own", "x")
	short := other.bash("echo x > theirs")
	id := w.end(long)

	w.contains(w.show(id).Notes, short, "another window")
	w.contains(w.show(short).Notes, id)
	w.blocked(ops.Target{ID: id}, "theirs: it changed while "+short)
	w.rollBack(ops.Target{ID: id, FilePath: "own"})
	w.rollBack(ops.Target{ID: short})
	w.equal("what is left", len(w.tree()), 1)
}

func TestAgentsOfOneSessionThatOverlapRollBackTogether(t *testing.T) {
	w := newWorld(t)
	w.sh("echo 1 > early; echo 1 > late")
	before := w.tree()
	long := sdk.Event{Name: "PreToolUse", SessionID: w.session, AgentID: "sub", ToolName: "Bash", ToolUseID: "long", ToolInput: []byte(`{"command":"long"}`)}
	w.hook(long)
	w.Write("early", "by the long one")
	short := w.bash("echo 2 > early; echo 2 > late; echo 2 > only")
	w.write("late", "by an edit")
	w.Write("late", "by the long one")
	w.end(long)
	w.contains(w.show(short).Notes, "long, of another agent")
	w.equal("the changes of a file that one command made", w.changes(`{"filePath":"only"}`), []string{"create only"})
	w.rollBack(ops.Target{Since: "long"})
	w.equal("the files", w.tree(), before)
}

func TestAnInterruptedCommandIsCapturedOnceItsTranscriptSaysSo(t *testing.T) {
	for _, goesOn := range []bool{false, true} {
		w := newWorld(t)
		w.Write("f", "kept")
		id := w.beginBash("rm f; sleep 100").ToolUseID
		w.sh("rm f")
		l := w.log(w.session)
		l.extra = `"timestamp":` + quote(time.Now()) + ","
		l.raw(l.callRecord(id, "Bash", `{"command":"rm f; sleep 100"}`) + l.resultRecord(id, "[Request interrupted by user for tool use]", `"Error"`))
		if goesOn {
			w.bash("touch later")
		}
		shown := w.show(id)
		w.equal("the command", []any{shown.Status, shown.FileCount}, []any{"interrupted", 1})
		w.equal("outside changes", w.outsideChanges(), 0)
		w.rollBack(ops.Target{ID: id})
		w.equal("the file", w.read("f"), "kept")
	}
}

func TestAProjectThatWasRemovedWholeComesBack(t *testing.T) {
	w := newWorld(t)
	w.Write("dir/f", "x")
	w.rollBack(ops.Target{ID: w.bash(`rm -r "$PWD"`)})
	w.equal("the file", w.read("dir/f"), "x")
}

func TestWhatTheUserEditsDuringAPermissionPromptIsTheirs(t *testing.T) {
	w := newWorld(t)
	w.Write("f", "a")
	event := w.beginBash("make")
	aged()
	w.Write("f", "the user's")
	w.sql("captures.db", `UPDATE captures SET reported = ?, duration = 1000`, time.Now().Add(10*time.Second).UnixMicro())
	w.sql("captures.db", `UPDATE projects SET finished = (SELECT reported FROM captures)`) // so that the clock is past it
	w.bash("true")
	w.blocked(ops.Target{ID: event.ToolUseID}, "waiting for permission")

	edit := w.begin("Edit", `{"file_path":"f"}`)
	w.Write("f", "the user's, later, edited")
	edit.ToolResponse = []byte(`{"originalFile":"the user's, later"}`)
	w.blocked(ops.Target{ID: w.end(edit)}, "while the edit was waiting for permission")
}

func TestAPermissionThatTheUserGrantsIsNotTheCommands(t *testing.T) {
	const settings = ".claude/settings.local.json"
	w := newWorld(t)
	w.Write(settings, "{}")
	event := w.beginBash("touch made")
	w.Write(settings, `{"permissions":{"allow":["Bash(touch:*)"]}}`)
	w.sh("touch made")
	w.end(event)
	w.bash("echo >> " + settings)
	w.equal("the changes", w.changes(nil), []string{"update " + settings, "create made"})
	outside := sdktest.Must[ops.SearchResult](w.Host, "searchOperations", `{"tool":"Outside"}`).Operations[0].ID
	w.contains(w.show(outside).Diff.Unified, "Bash(touch:*)")
}

func TestChangesFromOutsideAreReportedAndCanBeUndone(t *testing.T) {
	w := newWorld(t)
	w.Write("f", "committed")
	w.commit()
	first := w.bash("echo x > other")
	w.write("f", "uncommitted")
	w.beginBash("a command that is refused, and so has no second hook")
	w.sh("git stash -q")
	w.bash("true")

	list := sdktest.Must[ops.FileChanges](w.Host, "listFileChanges", nil)
	outside := sdktest.Must[ops.SearchResult](w.Host, "searchOperations", `{"tool":"Outside"}`).Operations[0].ID
	w.equal("the agent's changes", list.TotalCount, 2)
	w.contains(list.Warning, outside)
	w.contains(w.preview(ops.Target{Since: first}).Notes, outside)
	w.rollBack(ops.Target{ID: outside})
	w.equal("the file", w.read("f"), "uncommitted")
}

func TestACommandWithoutItsFirstHookSaysSo(t *testing.T) {
	w := newWorld(t)
	w.Write("f", "kept")
	w.hook(sdk.Event{Name: "SessionStart", SessionID: w.session})
	w.must(w.RunJobs())
	w.sh("rm f")
	id := w.end(sdk.Event{SessionID: w.session, ToolName: "Bash", ToolUseID: "missed", ToolInput: []byte(`{"command":"rm f"}`)})
	w.blocked(ops.Target{ID: id}, "missed its deadline", "outside_")
	w.equal("the file", sdktest.Must[ops.FileVersion](w.Host, "showFileVersion", `{"filePath":"f","id":"missed"}`).Content, "kept")
}

func TestABackgroundCommandIsNotCoveredAndMayExplainOthers(t *testing.T) {
	w := newWorld(t)
	event := w.beginBash("watch")
	event.ToolResponse = []byte(`{"stdout":"","backgroundTaskId":"b1"}`)
	id := w.end(event)
	w.contains(w.show(id).Notes, "still running in the background")
	w.contains(w.show(w.bash("echo x > f")).Notes, id+" was running in the background")
}

func TestCaptureFollowsTheSessionsProject(t *testing.T) {
	w := newWorld(t)
	root := w.Project
	w.Write("top", "x")
	w.Write("sub/inner", "x")
	w.bash("cd sub")
	w.Project = w.path("sub")
	id := w.bash("rm ../top")
	w.Project = root
	w.rollBack(ops.Target{ID: id})
	w.equal("the file", w.read("top"), "x")
}

func TestWorktreesAreCapturedApartAndRestoredByAbsolutePath(t *testing.T) {
	w := newWorld(t)
	w.Write("f", "committed")
	w.commit()
	w.sh("git worktree add -q .worktrees/x")
	tree := w.window("tree")
	tree.Project = w.path(".worktrees/x")
	long := w.beginBash("long")
	id := tree.bash("echo tree > f")
	w.end(long)
	w.write("f", "main")
	w.equal("the changes", w.changes(nil), []string{"update f", "update .worktrees/x/f"})
	w.rollBack(ops.Target{ID: id})
	w.equal("the files", []string{w.read("f"), tree.read("f")}, []string{"main", "committed"})
}

func TestNothingIsCapturedWhenCaptureIsOff(t *testing.T) {
	w := newWorld(t)
	w.Options = `{"capture":false}`
	w.sh("touch a b c")
	w.bash("rm a")
	w.equal("the changes", w.changes(nil), []string(nil))
}

func TestHooksWriteNothingInTheProjectAndActOnce(t *testing.T) {
	w := newWorld(t)
	w.Write("f", "a")
	w.commit()
	const state = "ls -lR --full-time . 2>/dev/null || ls -lRT .; find .git -type f -exec cksum {} +; find .git -newer f | sort"
	before := w.sh(state)
	event := w.beginBash("x")
	w.equal("the project", w.sh(state), before)
	w.Write("f", "b")
	w.hook(event)
	w.end(event)
	w.Write("f", "c")
	w.end(event)
	w.contains(w.show(event.ToolUseID).Diff.Unified, "-a\n", "+b\n")
	info, err := os.Stat(w.DataDir + "/captures.db")
	w.must(err)
	w.equal("the store's mode", info.Mode().String(), "-rw-------")
}

// It is hardest where the file system ignores letter case, as a Mac's does.
func TestARenameByLetterCaseIsUndone(t *testing.T) {
	for _, names := range [][2]string{{"Button.tsx", "button.tsx"}, {"Src", "src"}, {"Src/deep/É", "Src/deep/é"}} {
		w := newWorld(t)
		w.sh("mkdir -p Src/deep; echo a > Button.tsx; echo b > Src/b; echo c > Src/deep/É")
		before := w.tree()
		id := w.bash("mv " + names[0] + " t && mv t " + names[1])
		after := w.tree()
		done := w.rollBack(ops.Target{ID: id})
		w.equal("after the rollback", w.tree(), before)
		w.rollBack(ops.Target{ID: done.RollbackID})
		w.equal("after the redo", w.tree(), after)
	}
}
