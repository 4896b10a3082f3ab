package plugin_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/sdk"
	"plugdeck/sdk/sdktest"
)

func TestUncommittedWorkSurvivesACheckout(t *testing.T) {
	w := newWorld(t)
	w.Write("a", "committed\n")
	w.Write("b", "committed\n")
	w.commit()
	w.write("a", "the agent's\r\n")
	w.write("made", "made, then deleted")
	w.Write("b", "the user's")
	before := w.tree()
	id := w.bash("git checkout -q -- . && git clean -fq")
	after, index := w.tree(), w.read(".git/index")

	w.equal("a version", sdktest.Must[ops.FileVersion](w.Host, "showFileVersion", ops.Moment{ID: id, FilePath: "b"}).Content, "the user's")
	preview := w.preview(ops.Target{ID: id})
	w.equal("a preview", []any{preview.Applied, preview.FileCount, w.tree()}, []any{false, 3, after})
	w.contains(preview.Files[0].Diff, "-committed\n+the agent's\r\n")
	w.rollBack(ops.Target{ID: id})
	w.equal("the files", w.tree(), before)
	w.equal("git's index", w.read(".git/index"), index)
	again := w.rollBack(ops.Target{ID: id})
	w.equal("a second time", []any{again.Applied, again.Files[0].Action}, []any{false, "unchanged"})
}

func TestOneChangedFileBlocksAllUntilAPersonForcesIt(t *testing.T) {
	w := newWorld(t)
	w.sh("echo 1 > a; echo 1 > b")
	before := w.tree()
	first := w.bash("echo 2 > a; echo 2 > b")
	w.window("other").write("b", "another session's")
	w.blocked(ops.Target{Since: first}, w.path("b")+": it has changed since "+first)
	preview := w.preview(ops.Target{Since: first})
	w.equal("the preview", []any{preview.Blocked, preview.Files[0].Action, preview.Files[1].Action}, []any{true, "blocked", "restore"})

	last := w.bash("echo 3 >> b")
	w.blocked(ops.Target{Since: first}, "something else changed it between "+first+" and "+last)
	forced := ops.Target{Since: first, Force: true}
	w.equal("the first file of a forced preview", w.preview(forced).Files[0].FilePath, w.path("b"))
	w.blocked(forced, "nobody")
	w.Confirm = func(string) bool { return false }
	w.blocked(forced, "did not agree")
	w.Confirm = func(string) bool { w.Write("a", "typed while the question was open"); return true }
	w.fails("rollbackOperations", ops.RollbackInput{Target: forced, Apply: true}, "has just changed")

	mine := w.tree()
	w.Confirm = func(question string) bool { return strings.Contains(question, "b (something else changed it") }
	done := w.rollBack(forced)
	w.equal("the files", w.tree(), before)
	w.rollBack(ops.Target{ID: done.RollbackID})
	w.equal("what force overwrote", w.tree(), mine)
}

func TestALinkThatHasTakenAFoldersPlaceIsNotFollowed(t *testing.T) {
	w := newWorld(t)
	w.Confirm = func(string) bool { return true }
	w.Write("dir/f", "inside")
	first := w.bash("rm dir/f")
	w.sh("mkdir ~/outside; rmdir dir; ln -s ~/outside dir")
	w.write("ok", "x")
	w.blocked(ops.Target{Since: first}, "dir is no longer a folder")

	w.rollBack(ops.Target{Since: first, Force: true})
	w.equal("the folder outside", w.sh("ls ~/outside"), "")
	w.lacks(w.tree(), "/ok")
}

func TestHeadIsNamedWhenItMovedAndASwitchOfBranchBlocks(t *testing.T) {
	w := newWorld(t)
	w.Write("f", "one")
	w.commit()
	old := strings.TrimSpace(w.sh("git pack-refs --all; git rev-parse HEAD"))
	id := w.write("f", "two")
	head := strings.TrimSpace(w.sh("git commit -qam two; git checkout -qb other; git rev-parse HEAD"))
	w.blocked(ops.Target{ID: id}, "on the branch main", "now on other")
	w.sh("git checkout -q main")
	w.contains(w.rollBack(ops.Target{ID: id}).Notes, "from "+old+" to "+head)
	w.equal("git", w.sh("git rev-parse HEAD; git status --porcelain"), head+"\n M f\n")
}

func TestANestedRepositoryIsNamedWhenItsHeadMoved(t *testing.T) {
	w := newWorld(t)
	w.sh("git init -q inner; cd inner; echo 1 > f; git add f; git commit -qm one")
	id := w.bash("echo 2 > inner/f")
	w.lacks(w.preview(ops.Target{ID: id}).Notes, "HEAD")
	aged()
	w.sh("git -C inner reset -q")
	w.lacks(w.preview(ops.Target{ID: id}).Notes, "HEAD")
	w.sh("git -C inner commit -qam two")
	w.contains(w.preview(ops.Target{ID: id}).Notes, "HEAD has moved in "+w.path("inner"))
}

func TestAFilterTakesWholeNamesAndATimeTakesOneSession(t *testing.T) {
	w := newWorld(t)
	w.write("early", "x")
	time.Sleep(2 * time.Millisecond)
	since := time.Now().Format("2006-01-02T15:04:05.000Z07:00")
	w.window("other").write("theirs", "x")
	w.bash("mkdir src; touch a.txt a.txt.bak data.txt src/x.go src/y.go")
	left := func() string { return w.sh("ls -d *; true") }

	w.rollBack(ops.Target{Since: since, FilePath: "a.txt"})
	w.equal("after one file", left(), "a.txt.bak\ndata.txt\nearly\nsrc\ntheirs\n")
	w.rollBack(ops.Target{Since: since, FilePath: "*.go"})
	w.equal("after a glob", left(), "a.txt.bak\ndata.txt\nearly\ntheirs\n")
	w.rollBack(ops.Target{Since: since, Session: "main"})
	w.equal("after the rest", left(), "early\ntheirs\n")
}

func TestAGlobDoesNotMatchTheFoldersAboveTheProject(t *testing.T) {
	w := newWorld(t)
	w.Write("app/kept", "x")
	w.Project = w.path("app")
	id := w.bash("mkdir app; touch app/inner outer")
	w.equal("the changes", w.changes(`{"filePath":"app/**"}`), []string{"create app/inner"})
	w.rollBack(ops.Target{ID: id, FilePath: "app/**"})
	w.equal("what is left", w.sh("ls"), "kept\nouter\n")
}

func TestAFolderThatHoldsSomeoneElsesFileStays(t *testing.T) {
	w := newWorld(t)
	id := w.write("new/theirs", "x")
	w.Write("new/mine", "x")
	w.rollBack(ops.Target{ID: id})
	w.equal("the folder", w.sh("ls new"), "mine\n")
}

func TestSecretsAreMaskedInResultsAndWholeOnDisk(t *testing.T) {
	w := newWorld(t)
	body := strings.Repeat("MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj\n", 12)
	key := "-----BEGIN PRIVATE " + "KEY-----\n" + body + "%s\n" + body + "-----END PRIVATE " + "KEY-----\n"
	w.Write(".env", "API_TOKEN="+token+"\n")
	w.Write("key.pem", fmt.Sprintf(key, "AAAA"))
	before := w.tree()
	first := w.bash("cat .env; : > .env")
	edit := w.bash("sed s/AAAA/BBBB/ key.pem > k; mv k key.pem")
	w.Door = sdk.DoorDashboard
	page, err := w.Show("history", map[string][]string{"op": {first}})
	w.must(err)
	w.Door = sdk.DoorMCP
	shown := quote([]any{page, w.show(first), w.show(edit), w.commands(nil), w.preview(ops.Target{Since: first}),
		sdktest.Must[ops.FileVersion](w.Host, "showFileVersion", ops.Moment{ID: first})})
	w.contains(shown, "[REDACTED]")
	w.lacks(shown, token[4:])
	w.lacks(shown, "MIIEvQ")
	w.rollBack(ops.Target{Since: first})
	w.equal("the files", w.tree(), before)
}

func TestALargeRollbackIsPreviewedInPages(t *testing.T) {
	w := newWorld(t)
	for n := range 150 {
		w.Write(fmt.Sprintf("dir/%03d", n), strings.Repeat("a line of text\n", 200))
	}
	before := w.tree()
	in := ops.RollbackInput{Target: ops.Target{ID: w.bash("rm -r dir")}}
	seen := map[string]bool{}
	for {
		page := sdktest.Must[ops.Rollback](w.Host, "rollbackOperations", in)
		for _, file := range page.Files {
			seen[file.FilePath] = true
		}
		in.Cursor = page.Next
		if page.Next == "" {
			break
		}
	}
	w.equal("the files listed", []int{len(seen), w.show(in.ID).FileCount}, []int{150, 150})
	w.rollBack(in.Target)
	w.equal("the files", w.tree(), before)
}

func TestAVersionIsShownOrSavedExactly(t *testing.T) {
	w := newWorld(t)
	first := w.write("f", "\x00\xff"+token)
	time.Sleep(2 * time.Millisecond)
	between := time.Now().Format(time.RFC3339Nano)
	time.Sleep(2 * time.Millisecond)
	second := w.bash("echo two > f; touch g")
	version := func(moment ops.Moment) ops.FileVersion {
		return sdktest.Must[ops.FileVersion](w.Host, "showFileVersion", moment)
	}
	w.equal("before it was made", version(ops.Moment{ID: first}).Exists, false)
	w.equal("a binary one", version(ops.Moment{FilePath: "f", At: between}).Binary, true)
	w.equal("after", version(ops.Moment{ID: second, FilePath: "f", When: "after"}).Content, "two\n")
	w.fails("showFileVersion", ops.Moment{ID: second}, "changed 2 files")

	save := ops.SaveVersionInput{Moment: ops.Moment{FilePath: "f", At: between}, Output: "out"}
	_, _, err := w.Command("saveFileVersion", save)
	w.must(err)
	w.equal("the bytes", w.read("out"), "\x00\xff"+token)
	save.Output = "f"
	_, _, err = w.Command("saveFileVersion", save)
	w.contains(err, "nobody")
	w.equal("a file that was in the way", w.read("f"), "two\n")
}

// crash puts the journal, and by a script the disk, as they were when a rollback's
// process died. Another window then runs a command.
func (w *world) crash(script string) {
	w.t.Helper()
	w.sql("captures.db", `UPDATE captures SET ended = 0, seq = NULL WHERE tool = 'Rollback'`)
	w.sh(script)
	next := w.window("next")
	id := next.bash(hidden("true"))
	next.must(next.RunJobs())
	next.equal("the next command's changes", next.show(id).FileCount, 0)
}

func TestAnInterruptedRollbackEndsAsAllOrNothing(t *testing.T) {
	for name, c := range map[string]struct {
		state string
		done  bool
	}{
		"before the first file": {"rm -r dir; echo 2 > a; touch made", false},
		"half way":              {"rm -r dir/b; chmod 700 dir", true},
		"after the last file":   {"true", true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.sh("mkdir dir; echo 1 > a; echo 1 > dir/b")
			want := w.tree()
			id := w.bash("rm -r dir; echo 2 > a; touch made")
			if !c.done {
				want = w.tree()
			}
			w.rollBack(ops.Target{ID: id})
			w.crash(c.state)
			w.equal("the files", w.tree(), want)
			w.equal("it is an operation", sdktest.Must[ops.SearchResult](w.Host, "searchOperations", `{"tool":"Rollback"}`).TotalCount == 1, c.done)
		})
	}
}

func TestARollbackThatFailsHalfWayIsTakenBack(t *testing.T) {
	w := newWorld(t)
	w.sh("echo 1 > a; echo 1 > z")
	w.bash("echo 2 > a; rm z; mkdir new; echo 2 > new/made; echo 2 > zz")
	var want map[string]string
	w.Confirm = func(string) bool {
		w.Write("new/mine", "in the way of removing the folder")
		want = w.tree()
		return true
	}
	_, _, err := w.Command("undoOperations", nil)
	w.contains(err, "nothing was changed", "not empty")
	w.equal("the files", w.tree(), want)
	w.equal("rollbacks", sdktest.Must[ops.SearchResult](w.Host, "searchOperations", `{"tool":"Rollback"}`).TotalCount, 0)
}

func TestTheHistoryPageShowsPreviewsAndApplies(t *testing.T) {
	w := newWorld(t)
	show := func(query map[string][]string) string {
		page, err := w.Show("history", query)
		w.must(err)
		return page
	}
	w.contains(show(nil), "No sessions yet")
	const markup = "<img src=x onerror=alert(1)>"
	w.log("main").prompt(markup)
	first := w.write(markup, markup)
	w.bash("echo '" + markup + "'; exit 1")
	for _, query := range []map[string][]string{nil, {"op": {first}}, {"q": {markup}}, {"tab": {"all"}}} {
		w.contains(show(query), "onerror", "Roll back to here")
		w.lacks(show(query), markup)
	}
	w.contains(show(map[string][]string{"session": {"gone"}}), "not in the history")

	form := map[string][]string{"action": {"preview"}, "since": {first}}
	preview, err := w.Post("history", form)
	w.must(err)
	w.lacks(preview.HTML, markup)
	_, digest, _ := strings.Cut(string(preview.HTML), `name="digest" value="`)
	form["action"], form["digest"] = []string{"apply"}, []string{digest[:16]}
	later := w.write("later", "x")
	_, err = w.Post("history", form)
	w.contains(err, "changed since this preview")
	w.rollBack(ops.Target{ID: later})
	_, err = w.Post("history", form)
	w.must(err)
	if _, err := os.Lstat(w.path(markup)); err == nil {
		t.Error("the file is still there")
	}
}
