package plugin_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/sdk/sdktest"
)

var seeds = flag.Int("seeds", 6, "how many runs of random work to make")

// worker edits and runs commands at random in a project.
type worker struct {
	*world
	*rand.Rand
	// spare is a shell function that may stop a command from removing or copying a path.
	spare string
}

func eachSeed(t *testing.T, run func(w *worker)) {
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			w := &worker{world: newWorld(t), Rand: rand.New(rand.NewPCG(seed, 1)), spare: "spare() { :; }; "}
			w.Options = `{"max_ignored_kb":1}`
			w.Write(".gitignore", "cache/\n*.log\n/d/out/\n")
			w.sh("mkdir -p d/e; echo a > a; echo f > d/e/f")
			if seed%3 != 0 {
				w.sh("mkdir d/.git d/out d/e/cache b b/cache; for f in d/.git/HEAD d/out/o d/e/cache/c b/cache/c; do echo only $f > $f; done; (echo only; seq 999) > d/big.log")
			}
			run(w)
		})
	}
}

func (w *worker) pick(from ...string) string {
	return from[w.IntN(len(from))]
}

func (w *worker) name() string {
	return w.pick("a", "b", "d", "d/a", "d/e", "d/e/f", "x y", "é")
}

func (w *worker) script() string {
	script := w.pick(
		"spare %[1]q; rm -rf %[1]q", "spare %[1]q; cp -R %[1]q %[2]q", "spare %[2]q; rm -rf %[2]q; ln -s %[1]q %[2]q",
		"mkdir -p %[1]q", "echo more >> %[1]q", "chmod 750 %[1]q", ": > %[1]q; exit 1",
		"mv %q %q", "mv %q %q", "mv %[1]q t && mv %[2]q %[1]q; mv t %[2]q",
		"test ! -e %[2]q/cache && mv %[1]q/cache %[2]q/cache", "test -d %[2]q && mv %[1]q/* %[2]q/")
	return w.spare + fmt.Sprintf(script, w.name(), w.name())
}

func (w *worker) work() (id string) {
	if w.IntN(4) == 0 {
		return w.write(w.name(), w.pick("", "one\n", "one\r\ntwo\r\n", "\ufefftab\t", "\x00\xff"))
	}
	return w.bash(w.script())
}

func (w *worker) try(target ops.Target) (ops.Rollback, error) {
	return sdktest.Call[ops.Rollback](w.Host, "rollbackOperations", ops.RollbackInput{Target: target, Apply: true})
}

func TestRandomWorkRollsBackToAnyPoint(t *testing.T) {
	eachSeed(t, func(w *worker) {
		// What is not captured can be moved back but not made again.
		w.spare = `spare() { grep -rqs only "$1" && exit 1; }; `
		var ids []string
		var trees []map[string]string
		for range 40 {
			before := w.tree()
			var id string
			if len(ids) == 0 || w.IntN(5) > 0 {
				id = w.work()
			} else {
				point := w.IntN(len(ids))
				done, err := w.try(ops.Target{Since: ids[point]})
				if err != nil && !strings.Contains(err.Error(), "no edit or command since") {
					w.contains(err, "nothing that can be taken back")
				}
				w.equal("the files since "+ids[point], w.tree(), trees[point])
				id = done.RollbackID
			}
			if id != "" {
				ids, trees = append(ids, id), append(trees, before)
			}
		}
		w.rollBack(ops.Target{Since: ids[0]})
		w.equal("the files at the start", w.tree(), trees[0])
	})
}

// The user works too, operations are taken back out of order, and force is used.
func TestAnyRollbackIsRefusedUntouchedOrCanBeTakenBack(t *testing.T) {
	eachSeed(t, func(w *worker) {
		w.Confirm = func(string) bool { return true }
		ids := []string{w.work()}
		for range 30 {
			switch w.IntN(6) {
			case 0:
				_, _ = w.run(w.script())
			case 1, 2:
				target, before := ops.Target{Since: w.pick(ids...), Force: w.IntN(2) == 0}, w.tree()
				if w.IntN(2) == 0 {
					target.ID, target.Since = target.Since, ""
				}
				done, err := w.try(target)
				if err != nil {
					w.lacks(err, "nothing was changed: ") // the plan should have known
				} else if done.Applied {
					ids = append(ids, done.RollbackID, w.rollBack(ops.Target{ID: done.RollbackID}).RollbackID)
				}
				w.equal(fmt.Sprintf("the files after %+v", target), w.tree(), before)
				if done.Applied && w.IntN(2) == 0 {
					ids = append(ids, w.rollBack(ops.Target{ID: ids[len(ids)-1]}).RollbackID)
				}
			default:
				ids = append(ids, w.work())
			}
		}
	})
}

// gitScript is a command that works on git's state, an ignored folder, or the repository itself.
func (w *worker) gitScript() string {
	script := w.pick(
		"echo %[3]d >> %[1]s; git add -A; git commit -qm c%[3]d", "echo %[3]d > %[1]s; git commit -qam c%[3]d", "echo %[3]d >> %[1]s; git add %[1]s",
		"echo %[3]d > new%[3]d; git add -N new%[3]d", "git rm -qf %[1]s", "git commit -q --amend -m c%[3]d", "git reset -q --hard HEAD~",
		"git reset -q HEAD~", "git switch -qc %[2]s", "git switch -q %[2]s", "git switch -q --detach", "git branch -D %[2]s", "git tag -f v%[2]s",
		"git merge -q %[2]s", "git rebase -q %[2]s", "git cherry-pick %[2]s", "git merge --abort || git rebase --abort || git cherry-pick --abort",
		"echo %[3]d >> %[1]s; git stash -qu", "git stash pop -q", "git stash clear", "git clean -qfdx", "git status; git log -1",
		"git reflog expire --expire=now --all; git gc -q --prune=now", "rm -rf .git", "test -d .git || git init -q -b main",
		"mkdir -p data/raw; echo %[3]d >> data/raw/%[1]s", hidden("rm -r data/raw"),
	)
	if !strings.Contains(script, "%") {
		return script
	}
	return fmt.Sprintf(script, w.pick("a", "b", "c"), w.pick("main", "one", "two"), w.IntN(1000))
}

func TestRandomGitWorkRollsBackToAnyPointAndIsRedone(t *testing.T) {
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			w := &worker{world: newWorld(t), Rand: rand.New(rand.NewPCG(seed, 2))}
			w.sh("echo data/ > .gitignore; echo a > a; echo b > b; mkdir -p data/raw; echo rows > data/raw/first")
			w.commit()
			w.sh("git switch -qc one; echo one > a; git commit -qam one; git switch -q main; echo main > a; git commit -qam main")
			var ids, scripts []string
			var states []map[string]string
			for range 14 {
				script := w.gitScript()
				states, scripts = append(states, w.state()), append(scripts, script)
				if w.IntN(5) == 0 {
					ids = append(ids, w.interrupted(script))
				} else {
					ids = append(ids, w.bash(script))
				}
			}
			last := w.state()
			for _, point := range []int{w.IntN(len(ids)), 0} {
				what := fmt.Sprintf("since %q of %q", scripts[point], scripts)
				done, err := w.try(ops.Target{Since: ids[point]})
				if err != nil {
					w.contains(fmt.Sprint(what, err), "nothing that can be taken back")
				}
				w.equal(what, w.state(), states[point])
				if done.Applied {
					w.rollBack(ops.Target{ID: done.RollbackID})
					w.equal("after the redo "+what, w.state(), last)
				}
			}
		})
	}
}

// treeScript is a command that also links files, remakes folders and changes what git ignores.
func (w *worker) treeScript() string {
	// What a folder's copy into itself holds depends on the order of its entries.
	if script := w.script(); w.IntN(3) > 0 && !strings.Contains(script, "cp -R") {
		return script
	}
	script := w.pick("echo %s > .gitignore; : %q", "ln %q %q", "mkdir -p %q/n/m && echo new > %[1]q/n/m/%q",
		"rm -rf %q; mkdir %[1]q; echo again > %[1]q/%q", `find %q %q -type f -exec sh -c 'echo more >> "$0"' {} \;`)
	return fmt.Sprintf(script, w.name(), w.name())
}

// A process that stays running goes by events, and a new one looks at everything. The same
// work is done in two projects, and each command must be seen to change the same in both.
func TestWatchingFindsWhatAFullScanFinds(t *testing.T) {
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			var seen [2][]string
			for i, watching := range []bool{true, false} {
				w := &worker{world: newWorld(t), Rand: rand.New(rand.NewPCG(seed, 3)), spare: "spare() { :; }; "}
				w.sh("git init -q; mkdir -p d/e b; echo a > a; echo f > d/e/f")
				for range 30 {
					script := w.treeScript()
					agent := w.world
					if !watching {
						agent = w.window(w.session)
					}
					if w.IntN(5) == 0 {
						_, _ = w.run(script)
					} else {
						agent.bash(hidden(script))
					}
				}
				seen[i] = w.changes(`{"limit":1000}`)
			}
			if len(seen[1]) == 0 {
				t.Fatal("the work changed nothing")
			}
			if diff := cmp.Diff(seen[1], seen[0]); diff != "" {
				t.Errorf("the changes (-scanned +watched):\n%s", diff)
			}
		})
	}
}
