package plugin_test

import (
	"testing"

	ops "plugdeck/plugins/ops-history"
)

func TestAFolderThatIsIgnoredAndThenRemovedComesBack(t *testing.T) {
	w := newWorld(t)
	w.Write("build/release.sh", "script\n")
	w.commit()
	w.sh("echo unfinished >> build/release.sh; echo new > build/new.sh")
	before := w.state()
	w.ask("stop tracking the build")
	w.bash("echo build/ >> .gitignore")
	w.bash("git rm -rq --cached build")
	w.bash("rm -rf build")
	w.rollBack(ops.Target{Prompt: "last"})
	w.equal("the project", w.state(), before)
}

func TestAServersDataFileBlocksNoUndo(t *testing.T) {
	w := newWorld(t)
	w.sh("git init -q; echo data/ > .gitignore; mkdir data; echo 0 > data/db.json; echo notes > notes")
	w.bash("true")
	w.sh("echo 1 > data/db.json")
	id := w.bash("rm notes; " + hidden("echo 2 > data/db.json"))
	w.sh("echo 3 > data/db.json")
	w.rollBack(ops.Target{ID: id})
	w.equal("the files", w.read("notes")+w.read("data/db.json"), "notes\n3\n")

	// With no sign of a program that was at it before, the command may be the one that changed it.
	id = w.bash("rm notes; " + hidden("echo 1 > data/quiet.json"))
	w.sh("echo 2 > data/quiet.json")
	w.blocked(ops.Target{ID: id}, "quiet.json")
}

func TestACommitDuringALongCommandIsSetApart(t *testing.T) {
	w := newRepository(t)
	id := w.bash(hidden("git branch mine"))
	w.lacks(w.preview(ops.Target{ID: id}).Notes, "unnamed")
	w.sql("history.db", `UPDATE operations SET at = at - 10000000`)
	w.contains(w.preview(ops.Target{ID: id}).Notes, "unnamed", "branch mine")
}

func TestAPromptThatLeftNothingIsPassedOverOnAnyBranch(t *testing.T) {
	w := newRepository(t)
	before := w.state()
	w.ask("first")
	w.bash("echo first >> b")
	w.ask("on a branch")
	w.bash("git switch -qc feature; echo second >> a")
	w.ask("try something")
	w.bash("echo t > scratch")
	w.bash("rm scratch")
	w.rollBack(ops.Target{Prompt: "last"})
	w.rollBack(ops.Target{Prompt: "last"})
	w.equal("the project", w.state(), before)
}

func TestTheLastPromptIsNeverAnotherWindows(t *testing.T) {
	w := newWorld(t)
	w.ask("look around")
	w.bash("ls")
	other := w.window("other")
	theirs := other.ask("write the feature")
	other.write("feature", "work\n")
	w.ask("undo that")
	w.calling("rollbackOperations", "{}")
	w.fails("rollbackOperations", ops.RollbackInput{Target: ops.Target{Prompt: "last"}, Apply: true}, "another window", theirs)
	w.equal("their file", w.read("feature"), "work\n")
}

func TestWhatTheUserDoesInGitDuringACommandStays(t *testing.T) {
	const stash = "cd ../x; echo mine > a; git stash -q"
	for script, meanwhile := range map[string]string{
		"rm b; sleep 0":    "echo mine > a; git stash -q -- a; git branch mine; git tag v2",
		"rm b; true":       stash,
		"rm b; git add -A": stash,
		hidden("rm b"):     stash,
	} {
		t.Run(script, func(t *testing.T) {
			w := newRepository(t)
			w.sh("git worktree add -q ../x")
			event := w.beginBash(script)
			w.sh(meanwhile)
			want := w.state()
			w.sh(script)
			w.rollBack(ops.Target{ID: w.end(event)})
			w.equal("the project", w.state(), want)
		})
	}
}

func TestAScriptsOwnStashIsTakenBack(t *testing.T) {
	w := newRepository(t)
	w.sh("git worktree add -q ../x; echo unsaved > a")
	before := w.state()
	w.rollBack(ops.Target{ID: w.bash(hidden("git stash -q"))})
	w.equal("the project", w.state(), before)
}
