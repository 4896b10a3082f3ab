package plugin_test

import (
	"slices"
	"strings"
	"testing"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/sdk"
)

// withWorktrees is [world.state] with git's list of worktrees and all that is in ../x.
func (w *world) withWorktrees() map[string]string {
	state := w.state()
	state["<worktrees>"], _ = w.run("git worktree list --porcelain; cd ../x && git status --short && find . -type f | sort | xargs cksum")
	return state
}

func TestAWorktreeComesAndGoesWithItsOperations(t *testing.T) {
	const added = "git worktree add -q ../x; echo unsaved > ../x/a"
	for _, c := range []struct {
		before  string
		scripts []string
	}{
		{"", []string{"git worktree add -q ../x"}},
		{"", []string{"git worktree add -q --detach ../x && cp -R data ../x"}},
		{"", []string{"git worktree add -q ../x spike", "cd ../x && echo 3 > a && echo n > new && git rm -q b && git commit -qam three"}},
		{"", []string{"echo 3 > b; git worktree add -qb feature trees/x", "cd trees/x; echo 3 > a"}},
		{"", []string{"git worktree add -q ../x", "cd ../x; echo 3 > a", "git worktree remove --force ../x"}},
		{added, []string{"git worktree remove --force ../x; git branch -D x"}},
		{added, []string{"rm -r ../x", "git worktree prune"}},
		{added, []string{"git worktree remove --force ../x", "git worktree add -qb second ../x"}},
		{added, []string{"rm -r ../x", "git worktree prune", "git worktree add -qb second ../x"}},
		{added, []string{"echo 3 > ../x/b; git -C ../x commit -qam three"}},
		{added, []string{"git -C ../x commit -qam three", "git merge -q x && git worktree remove ../x && git branch -d x"}},
		{added, []string{"cd ../x; git add a; git switch -qc other", "git worktree remove --force ../x"}},
		{added + "; cd ../x; git switch -q --detach; git commit -qam own", []string{"git worktree remove ../x && git gc -q --prune=now"}},
		{added + "; git -C ../x add a", []string{"git worktree remove --force ../x && git gc -q --prune=now"}},
		{added + "; git -C ../x add a", []string{"git -C ../x commit -qm three", "git worktree remove ../x; git branch -D x; git gc -q --prune=now"}},
	} {
		t.Run(strings.Join(c.scripts, "; "), func(t *testing.T) {
			w := newRepository(t)
			w.sh(c.before)
			before := w.withWorktrees()
			first := w.bash(c.scripts[0])
			for _, script := range c.scripts[1:] {
				w.bash(script)
			}
			after := w.withWorktrees()
			done := w.rollBack(ops.Target{Since: first})
			w.equal("after the rollback", w.withWorktrees(), before)
			w.bash("true")
			w.rollBack(ops.Target{ID: done.RollbackID})
			w.equal("after the redo", w.withWorktrees(), after)
			w.rollBack(ops.Target{Since: first})
			w.equal("after taking back all of it", w.withWorktrees(), before)
		})
	}
}

func TestUndoRemovesAWorktreeAgainAfterARedo(t *testing.T) {
	w := newRepository(t)
	w.write("wanted", "x")
	before := w.withWorktrees()
	w.bash("git worktree add -q --detach ../x")
	w.must(w.undo())
	_, _, err := w.Command("redoOperations", nil)
	w.must(err)
	w.must(w.undo())
	w.equal("the project", w.withWorktrees(), before)
	w.lacks(w.sh("ls .."), "x\n")
}

func TestAWorktreeInWhichSomeoneHasWorkedStays(t *testing.T) {
	for later, want := range map[string]string{
		"echo mine > a": "x/a: it has been written since", "mkdir data; echo mine > data/rows": "x/data/rows: it has been written since",
		"git commit -q --allow-empty -m mine": "someone has committed", "git switch -qc mine": "switched branches",
	} {
		w := newRepository(t)
		id := w.bash("git worktree add -q ../x spike")
		aged()
		w.sh("cd ../x; " + later)
		w.blocked(ops.Target{ID: id}, want)
	}
}

func TestAWorktreeThatAppearsDuringAnotherCommandIsNotItsOwn(t *testing.T) {
	w := newRepository(t)
	event := w.beginBash("make")
	w.sh("echo made > made; git worktree add -q --detach ../x")
	w.rollBack(ops.Target{ID: w.end(event)})
	w.equal("the files", w.sh("test ! -e made && cat ../x/a"), "2\n")
}

func TestEachUndoGoesOneStepBackInAnAddedWorktree(t *testing.T) {
	const commit = "cd ../x && echo more >> a && git commit -qam more"
	for _, scripts := range [][]string{
		{"git worktree add -q ../x", commit},
		{"git worktree add -q ../x spike", commit, commit},
		{"git worktree add -q --detach ../x", "cd ../x && echo n > new && git add new && git rm -q b && git commit -qm three"},
		{"git worktree add -q ../x && " + commit, commit},
		{"git worktree add -q ../x", "cd ../x && git switch -qc other"},
		{"git worktree add -q ../x", "echo n > ../x/new", "git worktree remove -f ../x", "git worktree add -qb second ../x"},
	} {
		t.Run(strings.Join(scripts, "; "), func(t *testing.T) {
			w := newRepository(t)
			var states []map[string]string
			for _, script := range scripts {
				states = append(states, w.withWorktrees())
				w.bash(script)
				aged()
			}
			for i, want := range slices.Backward(states) {
				w.must(w.undo())
				w.equal("after undoing "+scripts[i], w.withWorktrees(), want)
			}
		})
	}
}

func TestUndoingALaterCommitDoesNotHideTheUsersOwn(t *testing.T) {
	w := newRepository(t)
	id := w.bash("git worktree add -q --detach ../x")
	aged()
	w.sh("git -C ../x commit -q --allow-empty -m mine")
	w.bash("git -C ../x commit -q --allow-empty -m later")
	w.must(w.undo())
	w.blocked(ops.Target{ID: id}, "someone has committed")
}

// bashFrom runs a command as an agent whose shell is in dir. The command itself starts in the project.
func (w *world) bashFrom(dir, script string) {
	own := w.Project
	script = "cd '" + own + "'; " + script
	w.Project = dir
	event := sdk.Event{Name: "PreToolUse", SessionID: w.session, ToolName: "Bash", ToolUseID: w.id()}
	event.ToolInput = []byte(`{"command":` + quote(script) + `}`)
	w.hook(event)
	w.Project = own
	w.sh(script)
	w.end(event)
}

func TestAWorktreeThatWasRemovedFromInsideComesBack(t *testing.T) {
	w := newRepository(t)
	w.bash("git worktree add -q ../x")
	w.bash("cd ../x; echo unsaved > a")
	before := w.withWorktrees()
	w.bashFrom(w.path("../x"), "git worktree remove --force ../x")
	w.must(w.undo())
	w.equal("the project", w.withWorktrees(), before)
}

func TestUndoStopsAtAMovedWorktreeUntilItIsBack(t *testing.T) {
	w := newRepository(t)
	first := w.bash("git worktree add -q ../x")
	w.bash("echo wanted > a")
	aged()
	w.bash("true")
	w.bash("git worktree move ../x ../y")
	w.contains(w.undo(), "moved the worktree", "echo wanted")
	w.blocked(ops.Target{Since: first}, "moved the worktree")
	w.sh("git worktree move ../y ../x")
	w.must(w.undo())
	w.equal("the file", w.read("a"), "2\n")
}

func TestUndoAndRedoKeepToTheirOwnWorktree(t *testing.T) {
	w := newRepository(t)
	w.sh("git worktree add -q ../x")
	other := w.window("other")
	other.Project = w.path("../x")
	mine := w.ask("work here")
	w.bash("echo main > a")
	other.ask("work there")
	other.bash("echo linked > a")
	last := w.preview(ops.Target{Prompt: "last"})
	w.equal("the last prompt", last.Prompt, mine)
	w.contains(last.Notes, "Later work of other sessions stays, in "+other.Project)
	w.must(w.undo())
	w.equal("the files after an undo in the main one", w.read("a")+other.read("a"), "2\nlinked\n")
	w.must(other.undo())
	_, _, err := w.Command("redoOperations", nil)
	w.must(err)
	w.equal("the files after a redo in the main one", w.read("a")+other.read("a"), "main\n2\n")
}

func TestALoopOverAllWorktreesIsTakenBackInEach(t *testing.T) {
	w := newRepository(t)
	w.sh("git worktree add -q ../x; git commit -q --allow-empty -m later; echo 3 > a; git commit -qam three")
	before := w.withWorktrees()
	id := w.bash(`git worktree list --porcelain | sed -n 's/^worktree //p' | while read -r tree; do git -C "$tree" merge -q main; done`)
	w.equal("the worktree's file", w.read("../x/a"), "3\n")
	w.rollBack(ops.Target{ID: id})
	w.equal("the worktrees", w.withWorktrees(), before)
	w.equal("the worktree's file after the rollback", w.read("../x/a"), "2\n")
}

func TestAWorktreeComesBackWithItsRepository(t *testing.T) {
	w := newRepository(t)
	w.Confirm = func(string) bool { return true }
	w.sh("git worktree add -q ../x; echo unsaved > ../x/a")
	before := w.withWorktrees()
	first := w.bash("git -C ../x add a")
	w.bash("rm -rf .git")
	w.rollBack(ops.Target{Since: first})
	w.equal("the project", w.withWorktrees(), before)
}

func TestAHeadThatGoesBackInAnotherWorktreeIsNotSaidToStay(t *testing.T) {
	for _, isAdded := range []bool{true, false} {
		w := newRepository(t)
		add := w.sh
		if isAdded {
			add = w.bash
		}
		w.ask("work in a worktree")
		add("git worktree add -q ../x")
		w.write("../x/a", "edited\n")
		w.bash("git -C ../x commit -qam edit")
		w.lacks(w.preview(ops.Target{Prompt: "last"}).Notes, "stays there")
	}
}
