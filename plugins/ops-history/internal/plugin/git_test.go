package plugin_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/sdk/sdktest"
)

// newRepository has two commits on main, one more on spike, a tag, a stash, staged work and ignored data.
func newRepository(t *testing.T) *world {
	w := newWorld(t)
	w.sh("echo data/ > .gitignore; echo 1 > a; echo 1 > b")
	w.commit()
	w.sh(`git switch -qc spike; echo spike > a; git commit -qam spike; git switch -q main; echo 2 > a; git commit -qam two; git tag -am v1 v1
		git config branch.spike.remote origin; echo stashed > b; git stash -q; echo again > b; git stash push -qm "with a name"
		mkdir data; echo rows > data/dev.csv`)
	return w
}

func TestGitAccidentsAreTakenBackWholeAndRedone(t *testing.T) {
	const staged = "echo staged > b; git add b; echo more >> b; echo new > new; git add -N new; git update-index --assume-unchanged .gitignore"
	const prune = "; git reflog expire --expire=now --all; git gc -q --prune=now"
	for _, c := range []struct{ before, script, says string }{
		{staged, "git reset -q --hard HEAD~ && git clean -qfdx", "main back to "},
		{staged, "rm .git/index", "the index as it was for 4 files"},
		{"", "git branch -D spike; git tag -d v1; git stash clear" + prune, "branch spike again"},
		{"git gc -q", "git reset -q --hard HEAD~; git tag -d v1; git stash clear" + prune, "the stash back to 2 entries"},
		{"", "git merge spike", "no merge under way"},
		{"git merge spike || true", "git merge --abort", "a merge under way"},
		{"git rebase spike || true", "git rebase --abort", "a rebase under way"},
		{"", "git cherry-pick spike", "the index as it was for a"},
		{"", "git branch -m spike spike/next", "branch spike/next deleted"},
		{"", "git switch -q --detach spike", "HEAD back to main"},
		{"git bisect start main main~", "git bisect reset", "a bisection under way"},
		{"", "git sparse-checkout set --no-cone /a", "the index as it was"},
		{"git sparse-checkout set --no-cone /a", "git sparse-checkout disable", "the index as it was"},
		{"", "git stash pop -q", "the stash back to 2 entries"},
		{staged, "rm -rf .git", "the repository again"},
		{staged, "rm -rf .git && git init -q && git add -A && git commit -qm afresh", "the repository that took its place removed"},
		{staged, hidden("find . -mindepth 1 -delete"), "the repository again"},
		{staged, "find . -mindepth 1 -delete", "the repository again"},
		{staged, hidden("rm -rf .git/objects/*"), "the repository again"},
		{"rm -rf .git", "git init -q && git add a && git commit -qm first", "the repository removed"},
	} {
		t.Run(c.script, func(t *testing.T) {
			w := newRepository(t)
			w.sh(c.before)
			before := w.state()
			id := w.bash(c.script)
			after := w.state()
			w.contains(w.preview(ops.Target{ID: id}).Git, c.says)
			w.equal("after the preview", w.state(), after)
			done := w.rollBack(ops.Target{ID: id})
			w.equal("after the rollback", w.state(), before)
			w.bash(hidden("git status"))
			w.rollBack(ops.Target{ID: done.RollbackID})
			w.equal("after the redo", w.state(), after)
			w.equal("outside changes", w.outsideChanges(), 0)
		})
	}
}

func TestARepositoryComesBackWithItsSettingsAndItsEarlierState(t *testing.T) {
	w := newRepository(t)
	w.sh("git remote add origin /nowhere; echo 'exit 0' > .git/hooks/pre-push; chmod +x .git/hooks/pre-push")
	before := w.state()
	first := w.bash("git reset -q --hard HEAD~")
	w.bash("rm -rf .git")
	w.bash("git init -q")
	w.bash("git add -A && git commit -qm afresh")
	w.rollBack(ops.Target{Since: first})
	w.equal("the project", w.state(), before)
	w.equal("the remote and the hook", w.sh("git remote get-url origin; .git/hooks/pre-push"), "/nowhere\n")
}

func TestWhatSomeoneDidInGitSinceBlocks(t *testing.T) {
	for _, c := range []struct{ script, later, want string }{
		{"git reset -q --hard HEAD~", "git commit -q --allow-empty -m mine", "branch main (it has changed since"},
		{"git stash clear", "echo mine > b; git stash -q", "the stash (it has changed since"},
		{"echo 3 > b; git add b", "git commit -qm mine", "has since been moved to"},
		{"git branch -f spike main", "git worktree add -q ../other spike", "it is checked out in"},
		{"git commit -q --allow-empty -m theirs", "touch .git/index.lock", "index.lock"},
		{"rm -rf .git", "git init -q", "it has been made since"},
		{"git init -q inner", "git -C inner commit -q --allow-empty -m mine", "commits or branches that the operations did not make"},
	} {
		t.Run(c.script, func(t *testing.T) {
			w := newRepository(t)
			id := w.bash(c.script)
			w.sh(c.later)
			mine := w.state()
			w.blocked(ops.Target{ID: id}, c.want)
			w.equal("the repository", w.state(), mine)
			w.Confirm = func(string) bool { return true }
			if c.want != "index.lock" {
				w.rollBack(ops.Target{ID: w.rollBack(ops.Target{ID: id, Force: true}).RollbackID, Force: strings.Contains(c.later, "worktree")})
				w.equal("after force was taken back", w.state(), mine)
			}
		})
	}
}

func TestUnrelatedWorkInGitStays(t *testing.T) {
	w := newRepository(t)
	id := w.bash("git mv a renamed; git branch -D spike")
	w.sh("echo mine > b; git add b; git branch mine; git status; git gc -q")
	w.rollBack(ops.Target{ID: id})
	w.equal("git", w.sh("git status --short; git branch --format='%(refname:short)'"), "M  b\nmain\nmine\nspike\n")
}

func TestFilesOnlyLeavesGitAsItIs(t *testing.T) {
	w := newRepository(t)
	id := w.bash("git reset -q --hard HEAD~")
	w.contains(w.rollBack(ops.Target{ID: id, Git: new(false)}).Notes, "Only working files change")
	w.equal("git", w.sh("git log --format=%s; git status --short"), "work\n M a\n")
}

func TestAPushedCommitIsNamedAndItsRemoteIsLeftAlone(t *testing.T) {
	w := newRepository(t)
	w.sh("git init -q --bare ../remote; git remote add origin ../remote; git push -q origin main")
	first := w.bash("echo 3 > a; git commit -qam three")
	w.lacks(w.preview(ops.Target{ID: first}).Notes, "pushed")
	w.bash("git push -q origin main")
	const remotes = "git rev-parse origin/main; git -C ../remote rev-parse main"
	pushed := w.sh(remotes)
	w.contains(w.rollBack(ops.Target{Since: first}).Notes, "main loses were already pushed")
	w.equal("the remote", w.sh(remotes), pushed)
	w.lacks(w.preview(ops.Target{ID: w.bash("git tag -d v1; git branch -m main trunk")}).Notes, "pushed")
}

func TestARemoteThatComesBackIsSaidToNeedAFetch(t *testing.T) {
	w := newRepository(t)
	w.sh("git remote add origin ../up")
	done := w.rollBack(ops.Target{ID: w.bash("git remote rename origin up")})
	w.equal("the remotes", w.sh("git remote"), "origin\n")
	w.contains(done.Notes, "The remote origin comes back without its branches")
}

func TestAnOperationThatChangedOnlyGitIsListedAndIsTheLastChange(t *testing.T) {
	w := newRepository(t)
	w.write("wanted", "x")
	id := w.bash("git branch -D spike")
	w.bash("git status && git diff")
	listed := sdktest.Must[ops.FileChanges](w.Host, "listFileChanges", nil).Git
	w.equal("the operations", []any{len(listed), listed[0].ID}, []any{1, id})
	w.contains(w.show(id).Git, "branch spike deleted")
	w.Confirm = func(question string) bool { return strings.Contains(question, "git: branch spike again") }
	_, _, err := w.Command("undoOperations", nil)
	w.must(err)
	w.equal("the branch and the file", w.sh("git log -1 --format=%s spike; cat wanted"), "spike\nx")
}

func TestACommitInAnotherWorktreeIsNotTheCommands(t *testing.T) {
	w := newRepository(t)
	w.sh("git worktree add -q ../other spike")
	tree := w.window("other")
	tree.Project = w.Project + "/../other"
	tree.Project = strings.TrimSpace(tree.sh("pwd -P"))
	long := w.beginBash("long")
	w.Write("own", "x")
	commit := tree.bash("echo 3 > b; git commit -qam theirs")
	w.rollBack(ops.Target{ID: w.end(long)})
	w.equal("the other branch", w.sh("git log -1 --format=%s spike"), "theirs\n")
	tree.rollBack(ops.Target{ID: commit})
	w.equal("after its own rollback", tree.sh("git log -1 --format=%s; git status --short"), "spike\n")
}

func TestARollbackThatDiedBetweenFilesAndGitIsFinished(t *testing.T) {
	w := newRepository(t)
	before := w.state()
	w.rollBack(ops.Target{ID: w.bash("git reset -q --hard HEAD~; git stash clear")})
	w.crash("git update-ref refs/heads/main HEAD~; git stash drop -q")
	w.equal("the project", w.state(), before)
}

func TestGitFailingOnceDoesNotCutARepositoryOffFromItsPrunedCommits(t *testing.T) {
	git, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	shims := t.TempDir()
	t.Setenv("PATH", shims+":"+os.Getenv("PATH"))
	w := newRepository(t)
	shim := fmt.Sprintf("#!/bin/sh\ncase \"$*\" in *for-each-ref*) rm '%s/once' 2>/dev/null && exit 128;; esac\nexec '%s' \"$@\"\n", shims, git)
	w.must(os.WriteFile(shims+"/git", []byte(shim), 0o755))
	before := w.state()
	first := w.bash("git branch -D spike; git reflog expire --expire=now refs/heads/main HEAD; git gc -q --prune=now")
	w.sh("git tag v2; git tag -d v2; touch '" + shims + "/once'")
	w.bash("true")
	w.equal("whether git has failed", w.sh("ls '"+shims+"'"), "git\n")
	w.rollBack(ops.Target{Since: first})
	w.equal("the project", w.state(), before)
}
