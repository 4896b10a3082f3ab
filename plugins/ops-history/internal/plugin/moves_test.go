package plugin_test

import (
	"fmt"
	"strings"
	"testing"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/sdk"
	"plugdeck/sdk/sdktest"
)

// newApp has a folder with all that a capture does not cover: a repository,
// ignored folders, one of them ignored only there, and large files.
func newApp(t *testing.T) *world {
	w := newWorld(t)
	w.Options = `{"max_file_mb":1,"max_ignored_kb":1,"generated":["*.bak"]}`
	w.Write(".gitignore", "node_modules/\n/app/build/\n*.db\n*.bak\n")
	for name, size := range map[string]int{
		"app/main.js": 1, "app/app.js": 8, "app/src/lib.js": 2, "app/src/node_modules/deep/x": 3, "app/node_modules/left/x": 4, "app/build/out": 5,
		"app/video.bin": 2 << 20, "app/dev.db": 2000, "other/main.js": 6, "other/node_modules/right/x": 7,
	} {
		w.Write(name, strings.Repeat("x", size))
	}
	w.sh("git init -q -b main . && git add app/main.js app/src/lib.js && git commit -qm work && cd app && git init -q . && git add main.js && git commit -qm inner")
	return w
}

func (w *world) outsideChanges() int {
	return sdktest.Must[ops.SearchResult](w.Host, "searchOperations", `{"tool":"Outside"}`).TotalCount
}

func TestAMovedFolderGoesBackWhole(t *testing.T) {
	for _, script := range []string{
		"mv app web",
		"git mv app web",
		"mv app App",
		"mkdir -p packages/new && mv app packages/new/web && echo more >> packages/new/web/main.js",
		"mv app t && mkdir app && mv t app/inner",
		"mv app t && mv other app && mv t other",
		"mv app web && ln -s web app",
		"mv app web && echo file > app",
		"mkdir web && mv app/* app/.git web",
		"mv app app.bak",
		"mv app other/node_modules/old",
		"mv app/.git other; mv app/node_modules .; mv app/build out",
		"mv app/node_modules kept && echo file > app/node_modules",
		"mv app/node_modules kept.bak && echo file > app/node_modules",
		"mv app/video.bin app/main.js",
		"cp -Rp app web && rm -rf app",
		"mv app web && chmod a-w web",
	} {
		t.Run(script, func(t *testing.T) {
			w := newApp(t)
			defer w.sh("chmod -R u+w .")
			before := w.tree()
			id := w.bash(script)
			after := w.tree()
			w.lacks(w.show(id).Notes, "cannot be restored")
			undone := w.rollBack(ops.Target{ID: id})
			w.equal("after the rollback", w.tree(), before)
			w.lacks(w.preview(ops.Target{Since: id}).Files, "blocked")
			w.bash("true")
			w.rollBack(ops.Target{ID: undone.RollbackID})
			w.equal("after the redo", w.tree(), after)
			w.bash("true")
			w.rollBack(ops.Target{Since: id})
			w.equal("after taking back all three", w.tree(), before)
			w.equal("outside changes", w.outsideChanges(), 0)
		})
	}
}

func TestWhatWasMadeInAMovedFolderGoesBackWithIt(t *testing.T) {
	w := newApp(t)
	id := w.bash("mv app web && cd web && rm -r node_modules && mkdir node_modules && echo new > node_modules/x")
	w.Write("web/src/mine", "the user's")
	moves := map[string]string{}
	for _, file := range w.preview(ops.Target{ID: id}).Files {
		if file.Action == "move" {
			moves[file.From[len(w.Project):]] = file.FilePath[len(w.Project):]
		}
	}
	w.rollBack(ops.Target{ID: id})
	w.equal("one of the moves", moves["/web/node_modules"], "/app/node_modules")
	w.equal("the folders", w.sh("ls; cat app/node_modules/x app/src/mine; git -C app log --format=%s"), "app\nother\nnew\nthe user'sinner\n")
}

func TestANewFolderIsNotTakenForAMovedOne(t *testing.T) {
	w := newApp(t)
	aged()
	// The new folders may well get the inodes of the old ones.
	w.rollBack(ops.Target{ID: w.bash("rm -r other; mkdir -p new/node_modules; echo x > new/node_modules/x")})
	w.equal("the folders", w.sh("ls new other"), "new:\nnode_modules\n\nother:\nmain.js\n")
}

func TestAMoveThatSpansOtherScansGoesBack(t *testing.T) {
	w := newApp(t)
	before := w.tree()
	long := w.beginBash("long")
	for _, step := range []string{"mv app one", "mv one two", "mv two web"} {
		w.sh(step)
		w.hook(sdk.Event{Name: "SessionStart", SessionID: "other"})
		w.must(w.RunJobs())
	}
	w.rollBack(ops.Target{ID: w.end(long)})
	w.equal("the files", w.tree(), before)
}

func TestALargeFileThatWasReadOnlyAfterItsMoveGoesBack(t *testing.T) {
	for _, later := range [][]string{
		{"rm web/video.bin"},
		{"echo short > web/video.bin"},
		{"mv web site", "rm site/video.bin"},
		{"true || rm web/video.bin", "mv web/video.bin other"},
	} {
		t.Run(strings.Join(later, "; "), func(t *testing.T) {
			w := newApp(t)
			before := w.tree()
			first := w.bash("mv app web")
			for _, script := range later {
				w.bash(script)
			}
			after := w.tree()
			done := w.rollBack(ops.Target{Since: first})
			w.equal("after the rollback", w.tree(), before)
			w.rollBack(ops.Target{ID: done.RollbackID})
			w.equal("after the redo", w.tree(), after)
		})
	}
}

func TestALargeFileThatChangedUnreadAfterItsMoveIsNotGuessed(t *testing.T) {
	w := newApp(t)
	first := w.bash("mv app web")
	w.bash(hidden("printf y | dd of=web/video.bin conv=notrunc"))
	w.bash("rm web/video.bin")
	w.blocked(ops.Target{Since: first}, "app/video.bin: its earlier content was not captured")
}

func TestAMoveThatCannotGoBackBlocksByName(t *testing.T) {
	for _, c := range []struct{ script, later, want string }{
		{"mv app web", "mkdir -p app/node_modules", "web/node_modules: it cannot be moved back"},
		{"mv app/node_modules old && mkdir app/node_modules", "true", "node_modules/left/x: a folder that is not captured has taken the place"},
		{"mv app/node_modules old.bak && mkdir app/node_modules", "true", "old.bak: it cannot be moved back"},
		{"mv app/node_modules old.bak && echo 1 > app/node_modules", "echo 2 > app/node_modules", "old.bak: it cannot be moved back"},
		{"mv app app.bak && echo more >> app.bak/main.js", "true", "app.bak/main.js: it cannot be moved back"},
	} {
		w := newApp(t)
		id := w.bash(c.script)
		w.sh(c.later)
		w.blocked(ops.Target{ID: id}, c.want)
	}
}

func TestAnEditInAnIgnoredFolderThatMovedIsTakenBackOnItsOwn(t *testing.T) {
	w := newApp(t)
	before := w.tree()
	first := w.write("app/node_modules/left/made", "x")
	move := w.bash("mv app web")
	last := w.write("web/node_modules/left/x", "patched")
	w.blocked(ops.Target{Since: first}, "left/made: "+first+" changed it, and "+move+" moved it", "left/x: "+last+" changed it")
	for _, id := range []string{last, move, first} {
		w.rollBack(ops.Target{ID: id})
	}
	w.equal("the files", w.tree(), before)
}

func TestAFilterMovesOnlyWhatItNames(t *testing.T) {
	w := newApp(t)
	id := w.bash("mv app web")
	w.rollBack(ops.Target{ID: id, FilePath: "**/lib.js"})
	w.equal("after a glob", w.sh("find app"), "app\napp/src\napp/src/lib.js\n")
	w.rollBack(ops.Target{ID: id, FilePath: "app/.git"})
	w.equal("after a name", w.sh("git -C app log --format=%s"), "inner\n")
}

func TestSubmodulesAndWorktreesStayKnownToGit(t *testing.T) {
	for _, script := range []string{
		"git mv libs/sub libs/new", "mv libs/sub libs/new", "mv libs vendor", "git rm -qf libs/sub", "rm -rf libs/sub .git/modules",
		"git worktree remove --force libs/tree", "git worktree move libs/tree tree",
	} {
		t.Run(script, func(t *testing.T) {
			w := newWorld(t)
			w.Write("f", "x")
			w.commit()
			w.sh(`git -c protocol.file.allow=always submodule -q add "$PWD" libs/sub && git commit -qm sub && git worktree add -q libs/tree
				echo unsaved > libs/tree/f; echo unsaved > libs/sub/f`)
			const statuses = "git status --short; git -C libs/sub status --short; git -C libs/tree status --short"
			before, status := w.tree(), w.sh(statuses)
			id := w.bash(script)
			if strings.Contains(script, "worktree move") {
				w.blocked(ops.Target{ID: id}, "move it with `git worktree move`")
				return
			}
			w.rollBack(ops.Target{ID: id})
			w.equal("the files", w.tree(), before)
			w.equal("what git says", w.sh(statuses), status)
		})
	}
}

func TestAnInterruptedMoveEndsAsAllOrNothing(t *testing.T) {
	for name, c := range map[string]struct {
		state string
		done  bool
	}{
		"before the first rename": {"mv app web", false},
		"before the last rename":  {"mkdir web; mv app/.git web", true},
		"after the last rename":   {"true", true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newApp(t)
			want := w.tree()
			id := w.bash("mv app web")
			if !c.done {
				want = w.tree()
			}
			w.rollBack(ops.Target{ID: id})
			w.crash(c.state)
			w.equal("the files", w.tree(), want)
		})
	}
}

func TestAMoveThatFailsHalfWayIsTakenBack(t *testing.T) {
	for _, meanwhile := range []string{"echo x > web/mine", "mkdir -p app/node_modules", "rm -r web/node_modules"} {
		w := newApp(t)
		w.bash("mv app web")
		var want map[string]string
		w.Confirm = func(string) bool {
			w.sh(meanwhile)
			want = w.tree()
			return true
		}
		_, _, err := w.Command("undoOperations", nil)
		w.contains(err, "nothing was changed")
		w.equal("the files", w.tree(), want)
	}
}

func TestARepositoryThatWasMovedAndThenRemovedComesBackAtItsFirstPlace(t *testing.T) {
	for _, folder := range []string{"libs", "data", "vendor", ".venv"} {
		for _, inOne := range []bool{true, false} {
			t.Run(fmt.Sprint(folder, " ", inOne), func(t *testing.T) {
				w := newRepository(t)
				w.sh("echo vendor/ >> .gitignore; echo {} > composer.json; mkdir -p " + folder + "/acme; git clone -q . " + folder + "/acme/pkg")
				w.sh("cd " + folder + "/acme/pkg; echo mended > a; git commit -qam mend; echo more >> a")
				state := "ls -A; cd " + folder + "/acme/pkg; git log --oneline; git status --short; git fsck --no-dangling"
				before := w.sh(state)
				aged()
				first, second := w.bash("mv "+folder+" old"), w.bash("rm -rf old")
				after := w.tree()
				if !inOne {
					w.rollBack(ops.Target{ID: second})
					w.rollBack(ops.Target{ID: first})
					w.equal("after both rollbacks", w.sh(state), before)
					return
				}
				done := w.rollBack(ops.Target{Since: first})
				w.equal("after the rollback", w.sh(state), before)
				w.rollBack(ops.Target{ID: done.RollbackID})
				w.equal("after the redo", w.tree(), after)
			})
		}
	}
}
