package plugin_test

import (
	"testing"

	ops "plugdeck/plugins/ops-history"
)

// newSources has a folder with two files of twenty lines each.
func newSources(t *testing.T) *world {
	w := newWorld(t)
	w.sh("mkdir src; seq 20 > src/a; seq 101 120 > src/b")
	w.bash("true")
	return w
}

func TestAChangeIsTakenOutOfAFileUnderItsNewName(t *testing.T) {
	for name, c := range map[string]struct{ later, path, last string }{
		"a file":              {"mv src/a c", "c", "20\n"},
		"a folder":            {"mv src lib", "lib/a", "20\n"},
		"a file that changed": {"mv src/a c; echo mine >> c", "c", "mine\n"},
		"both":                {"mv src lib; echo mine >> lib/a", "lib/a", "mine\n"},
	} {
		for _, who := range []string{"the user", "the agent"} {
			t.Run(name+" by "+who, func(t *testing.T) {
				w := newSources(t)
				id := w.write("src/a", "wrong\n"+w.sh("seq 2 20"))
				if who == "the user" {
					w.sh(c.later)
				} else {
					w.bash(c.later)
				}
				before := w.tree()
				done := w.rollBack(ops.Target{ID: id, FilePath: "src/a"})
				w.contains(done.Notes, "src/a is now "+c.path)
				w.equal("the file", w.sh("test ! -e src/a && sed -n '1p;$p' "+c.path), "1\n"+c.last)
				w.rollBack(ops.Target{ID: done.RollbackID})
				w.equal("after the redo", w.tree(), before)
			})
		}
	}
}

func TestARenameBetweenTwoOperationsStays(t *testing.T) {
	w := newSources(t)
	first := w.bash("echo one >> src/a")
	w.sh("mv src/a src/c")
	w.bash("echo two >> src/c")
	w.sh("mv src lib")
	w.rollBack(ops.Target{Since: first})
	w.equal("the files", w.sh("ls . lib; tail -n 1 lib/c"), ".:\nlib\n\nlib:\nb\nc\n20\n")
}

func TestFilesComeAndGoInTheirRenamedFolder(t *testing.T) {
	w := newSources(t)
	w.sh("mkdir src/deep; echo d > src/deep/d")
	id := w.bash("rm -r src/a src/deep; mkdir src/new; echo n > src/new/n")
	w.sh("mv src lib")
	w.rollBack(ops.Target{ID: id})
	w.equal("the files", w.sh("find * | sort"), "lib\nlib/a\nlib/b\nlib/deep\nlib/deep/d\n")
}

func TestWhatTheOperationsMadeIsNotTakenFromUnderARename(t *testing.T) {
	for name, work := range map[string]func(w *world) string{
		"a file that no scan saw": func(w *world) string {
			defer w.sh("mv draft kept")
			return w.write("draft", "text\n")
		},
		"a copy that is now the only one": func(w *world) string {
			defer w.bash("mv copy kept")
			defer w.bash("rm -r src")
			return w.bash("cp -R src copy")
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newSources(t)
			id := work(w)
			w.blocked(ops.Target{ID: id}, "kept", "it has been renamed since")
			w.Confirm = func(string) bool { return true }
			w.rollBack(ops.Target{ID: id, Force: true})
			w.lacks(w.sh("find . -type f"), "kept")
		})
	}
}

func TestOnlyARenameIsFollowed(t *testing.T) {
	for _, later := range [][]string{
		{"cp src/a copy", "rm src/a"}, {"rm src/a; seq 50 70 > other"}, {"cp src/a one; mv src/a two"}, {"mv src/a c", "rm c"},
		{"seq 21 > alike", "rm src/a; mv alike c"},
	} {
		w := newSources(t)
		id := w.bash("echo wrong >> src/a")
		for _, script := range later {
			w.bash(script)
		}
		w.blocked(ops.Target{ID: id}, "src/a: it has been deleted since")
	}
}

func TestAFileThatIsRenamedInAFolderThatMovesIsFollowed(t *testing.T) {
	w := newWorld(t)
	w.sh("mkdir lib; seq 20 > lib/view; seq 30 40 > lib/other")
	id := w.bash("echo more >> lib/view")
	w.bash("mv lib src; mv src/view src/v")
	w.rollBack(ops.Target{ID: id})
	w.equal("the file", w.read("src/v"), w.sh("seq 20"))
}
