package plugin_test

import (
	"strings"
	"testing"
	"time"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/sdk"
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
	w.lasted(id, time.Second)
	w.lacks(w.preview(ops.Target{ID: id}).Notes, "unnamed")
	w.lasted(id, time.Minute)
	w.contains(w.preview(ops.Target{ID: id}).Notes, "unnamed", "branch mine")

	id = w.bash("git commit -q --allow-empty -m agent; git tag v2; " + hidden("git branch fix"))
	w.lasted(id, time.Minute)
	w.contains(w.preview(ops.Target{ID: id}).Notes, "may have been you: branch fix.")
}

// lasted gives a finished command another duration.
func (w *world) lasted(id string, duration time.Duration) {
	w.show(id) // This indexes it.
	w.sql("history.db", `UPDATE operations SET at = ended - ? WHERE id = ?`, duration.Microseconds(), id)
}

// endLong is [world.end] for a command that the client says was long.
func (w *world) endLong(event sdk.Event) string {
	event.Name = "PostToolUse"
	event.Cwd = w.Project
	event.Raw = []byte(strings.TrimSuffix(quote(event), "}") + `,"duration_ms":60000}`)
	return w.end(event)
}

func TestWhatTheUserDoesInGitDuringALongCommandStays(t *testing.T) {
	for _, meanwhile := range []string{
		"echo mine > a; git stash -q -- a",
		"cd ../x; echo mine > a; git stash -q; git switch -q spike",
		"cd ../x; git switch -q --detach; echo mine > a; git stash -q",
		"cd ../x; git switch -qc fix; git commit -q --allow-empty -m mine; git tag -am v2 v2; git switch -q x",
	} {
		t.Run(meanwhile, func(t *testing.T) {
			const script = "git stash list; rm b; git add b; python3 -c pass tests/fix || true"
			w := newRepository(t)
			w.sh("git worktree add -q ../x")
			event := w.beginBash(script)
			aged()
			w.sh(meanwhile)
			want := w.state()
			w.sh(script)
			w.rollBack(ops.Target{ID: w.endLong(event)})
			w.equal("the project", w.state(), want)
		})
	}
}

// newTested is a repository with a second worktree, and a program called pytest that does nothing.
func newTested(t *testing.T) *world {
	w := newRepository(t)
	w.sh("git worktree add -q ../x; git branch merged; printf '#!/bin/sh\\n' > pytest; chmod +x pytest; git add pytest; git commit -qm tests")
	return w
}

func TestWhatOthersDoToRefsDuringTestsStays(t *testing.T) {
	for _, meanwhile := range []string{
		"cd ../x; git branch -qD merged; git branch -m x renamed; git tag -d v1",
		"cd ../x; git stash drop -q",
		"git worktree add -q ../y -b second",
	} {
		t.Run(meanwhile, func(t *testing.T) {
			const script = "./pytest && git commit -q --allow-empty -m agent"
			w := newTested(t)
			event := w.beginBash(script)
			aged()
			w.sh(meanwhile)
			want := w.state()
			w.sh(script)
			w.rollBack(ops.Target{ID: w.endLong(event)})
			w.equal("the project", w.state(), want)
		})
	}
}

func TestTheFilesOfWhatTheUserDoesInGitDuringTestsStay(t *testing.T) {
	for _, c := range []struct{ before, meanwhile string }{
		{"true", "git stash pop -q"},
		{"echo mine > b; mkdir new; echo mine > new/c", "git stash -qu"},
		{"git switch -q merged; git merge -q main; mkdir up; git mv b up; git commit -qm up; git switch -q main", "git merge -q merged"},
		{"true", "echo mine >> b; git commit -qm mine b"},
	} {
		t.Run(c.meanwhile, func(t *testing.T) {
			w := newTested(t)
			w.sh(c.before)
			event := w.beginBash("./pytest")
			aged()
			w.sh(c.meanwhile)
			want := w.state()
			w.sh("echo by the tests > a; echo by the tests > snapshot")
			w.rollBack(ops.Target{ID: w.endLong(event)})
			w.equal("the project", w.state(), want)
		})
	}
}

func TestTheUsersCommitDuringTestsIsNeverTakenBack(t *testing.T) {
	for script, blocks := range map[string]bool{
		"rm a; ./pytest": false, "rm a; ./pytest && git add a": true, "rm a; ./pytest && git commit -qam agent": true,
	} {
		t.Run(script, func(t *testing.T) {
			w := newTested(t)
			w.sh("echo mine >> b")
			event := w.beginBash(script)
			w.sh("git commit -qm mine b")
			want := w.state()
			w.sh(script)
			if id := w.endLong(event); blocks {
				w.blocked(ops.Target{ID: id}, "someone else committed")
			} else {
				w.rollBack(ops.Target{ID: id})
				w.equal("the project", w.state(), want)
			}
		})
	}
}

func TestWhatALongCommandDoesInGitIsTakenBack(t *testing.T) {
	for _, script := range []string{
		"sh save.sh", "sh begin.sh login", "git merge -q --autostash spike || true; git merge --quit", hidden("git tag v2"),
		"./pytest && git commit -qam one && git commit -q --amend -m two", "./pytest && git -C ../x commit -q --allow-empty -m one",
		"./pytest; seq 3 | while read n; do git commit -q --allow-empty -m $n; done", "./pytest; " + hidden("git commit -qam one; git stash clear"),
		"./pytest; git branch --merged | grep merged | xargs git branch -qd", "./pytest; rm .git/refs/heads/merged; git add b",
	} {
		t.Run(script, func(t *testing.T) {
			w := newTested(t)
			w.sh("echo 'git stash -q' > save.sh; echo unsaved > b")
			w.Write("begin.sh", "git worktree add -q -b feature/$1 ../$1")
			aged()
			before := w.state()
			event := w.beginBash(script)
			aged()
			w.sh(script)
			w.rollBack(ops.Target{ID: w.endLong(event)})
			w.equal("the project", w.state(), before)
		})
	}
}

func TestForceKeepsWhatWasStashedSince(t *testing.T) {
	const list = "git stash list --format=%s | sed 's/.*: //'"
	for script, want := range map[string]string{
		"echo agent > b; git stash push -qm agent": "mine\nwith a name\n",
		"git stash drop -q":                        "mine\nwith a name\n",
	} {
		t.Run(script, func(t *testing.T) {
			w := newRepository(t)
			w.sh("git stash drop -q 1")
			w.Confirm = func(string) bool { return true }
			id := w.bash(script)
			w.sh("echo mine > a; git stash push -qm mine")
			w.rollBack(ops.Target{ID: id, Force: true})
			w.equal("the stash", w.sh(list), want)
		})
	}
}

func TestAStashOfAnotherWorktreeOutlivesTheUndoOfTheCommandsOwn(t *testing.T) {
	w := newRepository(t)
	w.Confirm = func(string) bool { return true }
	w.sh("git stash clear; git worktree add -q ../x; echo agent > b")
	event := w.beginBash("git stash -q")
	w.sh("git stash -q; cd ../x; echo mine > a; git stash push -qm mine")
	id := w.end(event)
	w.blocked(ops.Target{ID: id}, "the stash")
	w.rollBack(ops.Target{ID: id, Force: true})
	w.equal("the stash and the file", w.sh("git stash list --format=%s; cat b"), "On x: mine\nagent\n")
}

func TestUndoInARepositoryInsideTheProjectSaysWhereToGo(t *testing.T) {
	w := newWorld(t)
	w.sh("git init -q api; echo work > api/f")
	w.bash("rm api/f")
	outer := w.Project
	w.Project = w.path("api")
	w.contains(w.undo(), "sessions that began in "+outer+",")
	w.fails("rollbackOperations", `{"prompt":"last"}`, "sessions that began in "+outer+",")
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

func TestWhatEveryRunOfTheTestsWritesBlocksNoUndo(t *testing.T) {
	const editor = "for f in .a.swp .DS_Store; do head -c 99 /dev/urandom > $f; done"
	w := newRepository(t)
	w.Write("pytest", `#!/bin/sh
		for f in $(cat outputs); do
			{ case $f in *.sqlite3) printf 'SQLite format 3\0';; esac; head -c 496 /dev/urandom; } > $f
		done`)
	w.sh("chmod +x pytest; echo data/junit.xml data/test.sqlite3 > outputs; ./pytest")
	run := func() string {
		event := w.beginBash("rm b; ./pytest --junitxml=data/junit.xml")
		w.sh("rm b; ./pytest; " + editor)
		id := w.end(event)
		w.sh("./pytest; " + editor)
		return id
	}
	skipped := map[string]string{"b": "create", ".a.swp": "skip", ".DS_Store": "skip", "data/junit.xml": "skip", "data/test.sqlite3": "skip"}
	w.equal("the actions", w.actions(w.rollBack(ops.Target{ID: run()})), skipped)

	// Tests can also spoil a source, or the database that the user works with.
	for _, name := range []string{"a", "data/dev.sqlite3"} {
		w.sh("echo work | tee b > " + name + "; echo " + name + " > outputs")
		w.blocked(ops.Target{ID: run()}, name)
	}
}
