package plugin_test

import (
	"strings"
	"testing"

	ops "plugdeck/plugins/ops-history"
)

func TestUndoAsksAndGoesOneStepFurtherEachTime(t *testing.T) {
	w := newWorld(t)
	w.Write("f", "1\n")
	w.write("f", "2\n")
	w.bash("echo 3 > f")
	w.bash("ls")
	_, _, err := w.Command("undoOperations", nil)
	w.contains(err, "nobody")
	var question string
	w.Confirm = func(asked string) bool { question = asked; return true }
	for _, want := range []string{"2\n", "1\n"} {
		text, _, err := w.Command("undoOperations", nil)
		w.must(err)
		w.contains(question+text, "restore   f", "+"+want, "in turn: plugdeck undo rollback_")
		w.equal("the file", w.read("f"), want)
	}
	_, _, err = w.Command("undoOperations", nil)
	w.contains(err, "no recent change left")
}

func TestUndoPassesOverWhatHasBeenTakenBack(t *testing.T) {
	for name, c := range map[string]struct {
		// first takes back or redoes something, given the ids of the four commands.
		first func(w *world, ids []string)
		undo  ops.Target
		want  []string
	}{
		"nothing": {func(*world, []string) {}, ops.Target{}, []string{"a", "a tmp", "a", ""}},
		"a range": {func(w *world, ids []string) { w.rollBack(ops.Target{Since: ids[1]}) }, ops.Target{}, []string{""}},
		"a time": {func(w *world, ids []string) {
			w.rollBack(ops.Target{Since: string(w.show(ids[1]).Timestamp)})
		}, ops.Target{}, []string{""}},
		"a redo": {func(w *world, ids []string) {
			w.rollBack(ops.Target{ID: w.rollBack(ops.Target{Since: ids[1]}).RollbackID})
		}, ops.Target{}, []string{"a", "a tmp", "a", ""}},
		"one file": {func(w *world, ids []string) { w.rollBack(ops.Target{ID: ids[3], FilePath: "b"}) }, ops.Target{}, []string{"a", "a tmp", "a", ""}},
		"by hand":  {func(w *world, _ []string) { w.sh("rm b c") }, ops.Target{}, []string{"a tmp", "a", ""}},
		"filtered": {func(*world, []string) {}, ops.Target{FilePath: "tmp"}, []string{"a b c tmp", "a b c"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.Confirm = func(string) bool { return true }
			c.first(w, []string{w.bash("touch a"), w.bash("touch tmp"), w.bash("rm tmp"), w.bash("touch b c")})
			for _, want := range c.want {
				_, _, err := w.Command("undoOperations", c.undo)
				w.must(err)
				w.equal("the files", w.sh("echo $(ls)"), want+"\n")
			}
			_, _, err := w.Command("undoOperations", c.undo)
			w.contains(err, "no recent change left")
		})
	}
}

func TestUndoNamesTheLaterCommandsThatItPassesOver(t *testing.T) {
	w := newRepository(t)
	w.sh("git worktree add -q ../x")
	w.bash("echo first > b")
	w.bash("echo wanted > a")
	w.bash("git worktree lock ../x")
	w.bash("git status")
	var question string
	w.Confirm = func(asked string) bool { question = asked; return true }
	_, _, err := w.Command("undoOperations", nil)
	w.must(err)
	w.contains(question, "not the last command", "`git worktree lock ../x`")
	w.lacks(question, "git status")
	_, _, err = w.Command("undoOperations", nil)
	w.must(err)
	w.lacks(question, "not the last command")
}

func TestUndoTakesBackWhatACommandWroteOutside(t *testing.T) {
	for _, script := range []string{"tar xf t.tar -C ../beside", "sed -i --follow-symlinks s/kept/lost/ link", "make clean"} {
		t.Run(script, func(t *testing.T) {
			w := newWorld(t)
			w.sh("mkdir ../beside; echo kept > ../beside/env; echo packed > env; tar cf t.tar env; ln -s ../beside/env link")
			w.Write("Makefile", "clean:\n\trm -r \"$(CURDIR)/../beside\"\n")
			w.bash("echo wanted > a")
			event := w.beginBash(script)
			w.sh(strings.Replace(script, "make clean", "rm -r ../beside", 1)) // The test needs no make.
			w.end(event)
			w.must(w.undo())
			w.equal("the files", w.read("a")+w.read("../beside/env"), "wanted\nkept\n")
		})
	}
}

func TestTheProjectsOwnFolderGetsItsModeBack(t *testing.T) {
	for _, script := range []string{"chmod -R 777 .", "rm f; chmod 500 .", hidden("chmod 711 .")} {
		t.Run(script, func(t *testing.T) {
			w := newWorld(t)
			defer w.sh("chmod u+w .")
			w.Write("f", "x")
			before := w.tree()
			id := w.bash(script)
			after := w.tree()
			done := w.rollBack(ops.Target{ID: id})
			w.equal("after the rollback", w.tree(), before)
			w.rollBack(ops.Target{ID: done.RollbackID})
			w.equal("after the redo", w.tree(), after)
		})
	}
}

func TestAChangeThatWasPutBackByHandIsNotPassedInSilence(t *testing.T) {
	for _, byHand := range []string{"git stash -q", "git checkout -q -- a"} {
		t.Run(byHand, func(t *testing.T) {
			w := newRepository(t)
			w.ask("begin")
			w.write("first", "work\n")
			w.ask("write the notes")
			w.write("notes", "work\n")
			w.ask("try a refactor")
			w.write("a", "refactored\n")
			aged() // A change in the same instant is taken for a formatter's.
			w.sh(byHand)
			last := ops.Target{Prompt: "last"}
			w.contains(w.preview(last).Notes, "not the last change", "try a refactor")
			w.blocked(last, "nobody")

			var question string
			w.Confirm = func(asked string) bool { question = asked; return true }
			_, _, err := w.Command("undoOperations", nil)
			w.must(err)
			w.contains(question, "delete    notes", "not the last change", "Write at")
			w.lacks(w.preview(last).Notes, "not the last change")
		})
	}
}

func TestUndoNamesAStashedChangeWhenNothingElseIsLeft(t *testing.T) {
	w := newRepository(t)
	w.bash("echo refactored > a")
	w.sh("git stash -q")
	w.contains(w.undo(), "no recent change left", "stashed", "echo refactored > a")
}

func TestUndoPassesOverARunOfTheTestsThatLeftOnlyReports(t *testing.T) {
	for writes, isPassed := range map[string]bool{
		"data/junit.xml": true, "data/new/results.json data/.coverage": true, "data/dev.csv": false, "data/junit.xml snapshot": false,
	} {
		t.Run(writes, func(t *testing.T) {
			w := newRepository(t)
			w.Write("pytest", "#!/bin/sh\n"+hidden("for f in "+writes+"; do mkdir -p $(dirname $f); echo passed > $f; done")+"\n")
			w.sh("chmod +x pytest; echo failed > data/junit.xml")
			w.bash("echo edited > a")
			tests := w.bash("./pytest > data/test.log")
			var question string
			w.Confirm = func(asked string) bool { question = asked; return true }
			_, _, err := w.Command("undoOperations", nil)
			w.must(err)
			w.equal("whether the edit is taken back", w.read("a") == "2\n", isPassed)
			w.equal("whether the run is named as passed over", strings.Contains(question, "test reports or build output: "+tests), isPassed)
		})
	}
}
