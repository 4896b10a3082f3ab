package plugin_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/sdk"
	"plugdeck/sdk/sdktest"
)

// asked returns the reason of the question that a command's first hook asks, or "".
func (w *world) asked(script string) string {
	w.t.Helper()
	event := sdk.Event{Name: "PreToolUse", SessionID: w.session, ToolName: "Bash", ToolUseID: w.id(), ToolInput: []byte(`{"command":` + quote(script) + `}`)}
	result, err := w.Hook(event)
	w.must(err)
	w.equal("whether it asks", result.Decision == sdk.Ask, result.Reason != "")
	return result.Reason
}

func TestALargeFileThatACommandNamesIsKeptFirst(t *testing.T) {
	for _, script := range []string{
		"rm data/model.bin", "cd data && rm *.bin", "rm -r data", "find . -name '*.bin' -delete", "find data -type f | xargs rm",
		"git clean -qfdx", ": > data/model.bin", "mv a data/model.bin", "gzip data/model.bin", `d=data; for f in "$d"/*; do rm "$f"; done`,
		"sh tidy.sh", "mv data/model.bin ~",
		"git ls-files -o | xargs rm", "rm $(grep -rl weights data)", `for f in $(cat list); do rm "$f"; done`, "git stash -qa && git stash drop",
		"mv data old && rm -r old", "cp -R older/. data", "tar xf older.tar", "sh -c \"$(cat tidy.sh)\" cleanup", "chmod -R 777 data",
		"touch data/model.bin; rm a", "chmod 600 data/model.bin", "mv data/model.bin m && touch m",
	} {
		t.Run(script, func(t *testing.T) {
			w := newWorld(t)
			w.Options, w.Confirm = `{"max_file_mb":1}`, func(string) bool { return true }
			w.sh("echo data/ > .gitignore; echo a > a; echo 'rm data/model.bin' > tidy.sh; echo data/model.bin > list")
			w.sh("mkdir data older; echo old | tee older/model.bin > data/model.bin; tar cf older.tar data")
			w.commit()
			w.Write("data/model.bin", strings.Repeat("weights\n", 200_000))
			before := w.sh("cksum a data/*")
			w.rollBack(ops.Target{ID: w.bash(script)})
			w.equal("the files", w.sh("cksum a data/*"), before)
		})
	}
}

func TestALargeFileThatGitTracksIsKeptBeforeGitRewritesIt(t *testing.T) {
	w := newRepository(t)
	w.Options = `{"max_file_mb":1}`
	w.sh("head -c 2000000 /dev/zero | tee weights > data/ignored; echo other >> data/ignored; git add weights; git commit -qm weights")
	before := w.state()
	for range 3 { // From now on, scans go by events.
		aged()
		w.bash("true")
	}
	w.rollBack(ops.Target{ID: w.bash("git switch -q spike")})
	w.equal("the project", w.state(), before)
	w.blocked(ops.Target{ID: w.bash(hidden("rm data/ignored"))}, "was not captured")
}

func TestAFileTooLargeForTheDatabaseIsKeptAndChecked(t *testing.T) {
	w := newWorld(t)
	w.sh("head -c 22000000 /dev/zero > big")
	before := w.sh("cksum big")
	id := w.bash("rm big")
	done := w.rollBack(ops.Target{ID: id})
	w.equal("the file", w.sh("cksum big"), before)
	w.rollBack(ops.Target{ID: done.RollbackID})
	w.sh("echo damage | tee -a '" + w.DataDir + "'/versions/*")
	w.blocked(ops.Target{ID: id}, "is damaged")
}

func TestAnIgnoredFolderOverTheBudgetIsKeptBeforeACommandThatCleans(t *testing.T) {
	w := newWorld(t)
	w.sh("echo photos > .gitignore; mkdir photos; cd photos; echo first > 0; seq 10000 | xargs touch")
	w.contains(w.show(w.bash("touch other")).Notes, "holding too many files: photos")
	preview := w.preview(ops.Target{ID: w.bash("" + hidden("rm -r photos") + "; make clean")})
	w.equal("whether it is blocked, and the files", []any{preview.Blocked, preview.FileCount}, []any{false, 10_001})
}

func TestWritingOutsideTheProjectNeedsAPerson(t *testing.T) {
	w := newWorld(t)
	w.sh("mkdir -p ../thesis/figures; echo the only copy > '../thesis/chapter 1.md'; git init -q ../thesis")
	const files = "cd ../thesis; find . | sort; cat chapter*"
	before := w.sh(files)
	id := w.bash("cd .. && rm -rf thesis")
	preview := w.preview(ops.Target{ID: id})
	w.contains(preview.Outside, "thesis")
	w.lacks(quote([]any{preview, w.show(id)}), "only copy")
	w.fails("showFileVersion", ops.Moment{ID: id}, "outside the project")
	w.blocked(ops.Target{ID: id}, "nobody")
	w.Confirm = func(question string) bool { return strings.Contains(question, "writes outside the project") }
	done := w.rollBack(ops.Target{ID: id})
	w.equal("the folder", w.sh(files), before)
	w.rollBack(ops.Target{ID: done.RollbackID})
	w.lacks(w.sh("ls .."), "thesis")
}

func TestAScratchFileBlocksNothingElse(t *testing.T) {
	w := newWorld(t)
	scratch := filepath.Join(w.Home, "tmp")
	t.Setenv("TMPDIR", scratch)
	w.Home += "/../elsewhere"
	w.sh("mkdir -p ../elsewhere '" + scratch + "'; echo work > work")
	t.Setenv("HOME", w.Home)
	first := w.bash("rm work; echo notes > ~/notes.txt")
	w.bash("echo output > '" + scratch + "/out.txt'")
	w.sh("echo later >> '" + scratch + "/out.txt'")
	w.contains(w.preview(ops.Target{Since: first}).Files, "scratch file")
	w.rollBack(ops.Target{Since: first})
	w.equal("the files", w.sh("cat work ~/notes.txt"), "work\nnotes\n")
}

func TestEveryRepositoryThatASessionWorksInIsCaptured(t *testing.T) {
	w := newWorld(t)
	w.Confirm = func(string) bool { return true }
	w.sh("echo a > a; git init -q ../backend; cd ../backend; echo x > x; git add x; git commit -qm x")
	root := w.Project
	first := w.bash("echo 1 >> a")
	w.bash("git -C ../backend commit -q --allow-empty -m second")
	w.Project = filepath.Join(root, "../backend")
	w.bash(hidden("echo 2 >> x; rm ../project/a"))
	w.Project = root
	w.rollBack(ops.Target{Since: first})
	w.equal("both", w.sh("cat a; cd ../backend; cat x; git log --format=%s"), "a\nx\nx\n")
}

func TestTheUserIsAskedBeforeWhatCannotBeKept(t *testing.T) {
	w := newWorld(t)
	w.Options = `{"max_store_mb":2}`
	w.Write(".gitignore", "data/\nbuild/\n")
	for _, name := range []string{"data/huge", "build/huge", "node_modules/huge", "../outside/huge", "../tmp/x/huge"} {
		w.Write(name, strings.Repeat("x", 2<<20))
	}
	w.Write("Makefile", "tidy:\n\trm $(wildcard data/*)\n")
	t.Setenv("TMPDIR", w.path("../tmp"))
	for script, want := range map[string]string{
		"rm -r data": "data/huge (it is larger than half of max_store_mb, at 2 MB)", "cd data; : > huge": "data/huge", "rm -r ../outside": "outside/huge",
		"cd biuld; rm -rf *": "data/huge", "rm -r ../data": "where plugdeck keeps",
		"rm -r build node_modules": "", "rm -r ../tmp/x": "", "echo more >> data/huge": "", "mv data/huge data/other": "", "cat data/huge": "",
		"cd biuld && rm -rf *": "",
		"make tidy":            "data/huge",
		"cat list | xargs rm":  "if it destroyed data/huge", `rm -r "$DIR"/*`: "data/huge", "rm $(grep -rl x data)": "data/huge",
		`rm "$(cat name).bak"`: "", "rm -r build/$TARGET": "", "grep -rl a . | xargs sed -i s/a/b/": "", `t=$(mktemp); rm "$t"`: "", "make clean": "",
	} {
		if got := w.asked(script); want == "" && got != "" || !strings.Contains(got, want) {
			t.Errorf("before %q the hook asks %q, and not about %q", script, got, want)
		}
	}
	w.Options = `{"max_store_mb":2,"guard":false}`
	w.equal("the question without the guard", w.asked("rm -r data"), "")
}

func TestWithoutAStoreOnlyWhatDestroysIsAskedAbout(t *testing.T) {
	w := newWorld(t)
	w.Write("notes", "x")
	w.must(os.MkdirAll(filepath.Dir(w.DataDir), 0o700))
	w.must(os.WriteFile(w.DataDir, nil, 0o600))
	w.contains(w.asked("rm notes"), "notes (it could not be kept")
	w.equal("the other questions", w.asked("echo new > new; rm -f missing; make"), "")
}

func TestTooManyFilesIsToldOnceInEachSessionAndCaptureResumes(t *testing.T) {
	w := newWorld(t)
	w.Options, w.heard = `{"max_files":5}`, new([]sdk.HookResult)
	other := w.window("other")
	w.sh("echo work > work; mkdir many; cd many; touch 1 2 3 4 5")
	for range 2 {
		w.bash(hidden("true"))
		other.bash(hidden("true"))
	}
	w.equal("the notices", len(*w.heard), 2)
	w.contains(*w.heard, "more than 5 files")
	w.contains(sdktest.Must[ops.FileChanges](w.Host, "listFileChanges", nil).Warning, "plugdeck doctor")

	w.rollBack(ops.Target{ID: w.bash("rm work")})
	w.blocked(ops.Target{ID: w.bash("rm work; " + hidden("true"))}, "more than 5 files")
	w.sh("rm -r many; echo work > work")
	w.rollBack(ops.Target{ID: w.bash(hidden("rm work"))})
	w.equal("the file", w.read("work"), "work\n")
}

func TestASessionInTheHomeFolderKeepsOnlyWhatItNames(t *testing.T) {
	w := newWorld(t)
	w.Project = w.Home
	w.heard = new([]sdk.HookResult)
	w.Confirm = func(string) bool { return true }
	w.sh("echo a > a; echo zebra > other")
	w.rollBack(ops.Target{ID: w.bash("rm a")})
	w.equal("the file", w.read("a"), "a\n")
	w.bash(hidden("true"))
	w.contains(*w.heard, "home folder")
	w.lacks(w.sh("cat '"+w.DataDir+"'/*.db*"), "zebra")
}

// newNeighbours has a repository and a plain folder beside the project, and programs that add a line to the file x in their last argument.
func newNeighbours(t *testing.T) *world {
	w := newWorld(t)
	w.Confirm = func(string) bool { return true }
	w.sh("git init -q ../lib; mkdir -p ../lib/src ../notes bin; echo 1 | tee a ../lib/src/x > ../notes/x")
	for _, name := range []string{"prettier", "black", "ruff", "prune-old", "pytest"} {
		w.Write("bin/"+name, "#!/bin/sh\nfor last; do :; done; export last\n"+hidden(`echo 2 >> "$last/x"`)+"\n")
	}
	w.sh("chmod +x bin/*")
	return w
}

func TestAFolderThatAFormatterIsGivenIsCapturedOutsideTheProject(t *testing.T) {
	for _, script := range []string{
		"bin/prettier --write ../lib/src", "bin/black ../lib/src", "bin/ruff check --fix ../lib/src", "bin/ruff format ../notes", "bin/prune-old ../notes",
	} {
		t.Run(script, func(t *testing.T) {
			w := newNeighbours(t)
			const files = "cat ../lib/src/x ../notes/x"
			id := w.bash(script)
			w.contains(w.sh(files), "2")
			w.lacks(w.rollBack(ops.Target{ID: id}).Notes, "Not covered")
			w.equal("the files", w.sh(files), "1\n1\n")
		})
	}
}

func TestAFolderThatAProgramOnlySeemsToReadIsNamedAsNotCovered(t *testing.T) {
	for _, script := range []string{"bin/pytest ../lib/src", "bin/black --check ../lib/src", "bin/pytest --format json ../lib/src"} {
		t.Run(script, func(t *testing.T) {
			w := newNeighbours(t)
			done := w.rollBack(ops.Target{ID: w.bash("echo 2 >> a; " + script)})
			w.contains(done.Notes, "Not covered: anything that a program changed in "+filepath.Join(w.Project, "../lib/src"))
			w.equal("the files", w.sh("cat a ../lib/src/x"), "1\n1\n2\n")
		})
	}
}
