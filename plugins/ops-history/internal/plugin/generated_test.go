package plugin_test

import (
	"strings"
	"testing"

	ops "plugdeck/plugins/ops-history"
)

func TestAnIgnoredFolderIsCapturedUnlessAToolMakesItAgain(t *testing.T) {
	w := newWorld(t)
	w.Options = `{"generated":["scratchpad","!build"]}`
	w.Write(".gitignore", "*/\n")
	w.Write("pyproject.toml", "")
	for _, name := range []string{"uploads/a", "build/a", "out/a", "dist/a", "scratchpad/a", "env/pyvenv.cfg", "uploads/node_modules/a"} {
		w.Write(name, "x")
	}
	w.rollBack(ops.Target{ID: w.bash(hidden("rm -r */"))})
	w.equal("what is back", w.sh("find * -type f"), "build/a\nout/a\npyproject.toml\nuploads/a\n")
}

func TestOnlyItsOwnRepositorySaysThatAToolMakesAFolderAgain(t *testing.T) {
	nested := func() *world {
		w := newWorld(t)
		w.Write(".gitignore", "build/\ndist/\n*.jar\n")
		w.Write("inner/.gitignore", "dist/\n")
		w.Write("inner/build/release.sh", "work")
		w.Write("inner/driver.jar", strings.Repeat("x", 2<<20))
		w.Write("inner/dist/app.js", "made")
		w.Write("build/app.js", "made")
		w.sh("git init -q . && git init -q inner")
		return w
	}
	const files = "find * -name .git -prune -o -type f -print | sort"
	w := nested()
	w.rollBack(ops.Target{ID: w.bash(hidden("rm -r build inner/*"))})
	w.equal("what is back", w.sh(files), "inner/.gitignore\ninner/build/release.sh\ninner/driver.jar\n")

	w = nested()
	w.Write("inner/notes.txt", "notes")
	before := w.sh(files)
	first := w.bash("mv inner/notes.txt inner/build/")
	w.bash(hidden("rm -r inner/build"))
	w.rollBack(ops.Target{Since: first})
	w.equal("what is back after a move into it", w.sh(files), before)
}

func TestSomeonesWorkIsNotTakenForWhatAToolMakesAgain(t *testing.T) {
	const files = "find . ../old ../env -name .git -prune -o -type f -print | sort"
	work := []string{
		"data/target/de.txt", "data/coverage/2025.csv", "runs/build/notes", "data/tool/package.json", "data/tool/lib/a.js",
		"data/Makefile", "ml/pyproject.toml", "ml/target/labels.csv", "Cargo.toml",
		"../old/CMakeCache.txt", "../old/wip.c", "../env/pyvenv.cfg", "../env/main.py",
	}
	w := newWorld(t)
	w.Confirm = func(string) bool { return true }
	w.Write(".gitignore", "data/\nruns/*\ntarget/\n")
	for _, name := range work {
		w.Write(name, "work")
	}
	w.sh("git init -q .; git init -q ../old")
	want := w.sh(files)
	for _, name := range []string{"target/app", "data/cache/a", "data/tool/dist/a", "../env/lib/site-packages/a"} {
		w.Write(name, "made")
	}
	w.rollBack(ops.Target{ID: w.bash("rm -rf data runs ml target ../old ../env")})
	w.equal("what is back", w.sh(files), want)
}

func TestBuildOutputBlocksNothingHoweverItIsIgnored(t *testing.T) {
	for file, pattern := range map[string]string{".gitignore": "app/build/*", "app/.gitignore": "**/build/**", "app/build/.gitignore": "*"} {
		t.Run(pattern, func(t *testing.T) {
			w := newWorld(t)
			w.Options = `{"max_file_mb":1,"max_store_mb":2}`
			w.Write(file, pattern+"\n")
			w.Write("app/main.kt", "work")
			w.sh("git init -q .; mkdir -p app/build/apk; head -c 2000000 /dev/zero | tee app/build/app.map > app/build/apk/app.apk")
			w.equal("the question", w.asked("rm -r app/build"), "")
			w.rollBack(ops.Target{ID: w.bash(hidden("echo edited > app/main.kt; echo more | tee -a app/build/app.map app/build/apk/*"))})
			w.equal("the source", w.read("app/main.kt"), "work")
		})
	}
}

func TestARemovedWorktreeComesBackWithoutItsBuildOutput(t *testing.T) {
	w := newRepository(t)
	w.sh("git worktree add -q ../x; cd ../x; echo build/ >> .gitignore; mkdir build; echo made > build/out; echo work > new")
	w.rollBack(ops.Target{ID: w.bash("git worktree remove --force x")})
	w.equal("its files", w.sh("ls ../x"), "a\nb\nnew\n")
}

// newVendor has two packages in an ignored vendor folder, both cloned, and runs a script in the one called mended.
func newVendor(t *testing.T, work string) *world {
	w := newWorld(t)
	w.Confirm = func(string) bool { return true }
	w.sh("echo vendor/ > .gitignore; echo {} > composer.json; git init -q ../upstream; cd ../upstream; echo 1 > lib.php; git add -A; git commit -qm 1")
	w.commit()
	w.sh("git clone -q ../upstream vendor/acme/plain; git clone -q ../upstream vendor/acme/mended; echo made > vendor/autoload.php")
	w.sh("ln -s ../../../upstream vendor/acme/linked; cd vendor/acme/mended; " + work)
	return w
}

func TestACheckoutAmongDependenciesComesBackIfSomeoneWorkedInIt(t *testing.T) {
	const commit = "echo 2 > lib.php; git commit -qam mend"
	for _, c := range []struct{ work, script string }{
		{commit, "rm -rf vendor"},
		{"git switch -qc mend; " + commit + "; git switch -q -", "rm -rf vendor/*"},
		{"echo 2 > lib.php", "rm -rf vendor/acme"},
		{"echo 2 > lib.php; git stash -q", "git clean -qffdx"},
		{"echo new > new.php", "cd vendor/acme/mended && echo more >> new.php && cd - && rm -rf vendor"},
		{commit, "echo 3 > vendor/acme/mended/lib.php; rm -rf vendor"},
		{commit, "rm -rf vendor && git clone -q ../upstream vendor/acme/mended"},
	} {
		t.Run(c.script, func(t *testing.T) {
			w := newVendor(t, c.work)
			const mended = "cd vendor/acme/mended && cat *.php && git status --short && git for-each-ref && git fsck --no-dangling"
			before := w.sh(mended)
			id := w.bash(c.script)
			after, _ := w.run(mended)
			done := w.rollBack(ops.Target{ID: id})
			w.equal("the checkout", w.sh(mended), before)
			w.equal("the packages that are back", w.sh("ls vendor/acme"), "mended\n")
			w.rollBack(ops.Target{ID: done.RollbackID})
			again, _ := w.run(mended)
			w.equal("after the redo", again, after)
		})
	}
}

func TestACheckoutAmongAnotherProjectsDependenciesComesBackWithIt(t *testing.T) {
	w := newVendor(t, "echo 2 > lib.php")
	w.sh("cp -a . ../old")
	w.rollBack(ops.Target{ID: w.bash("rm -rf ../old")})
	w.equal("what is back", w.sh("cd ../old; ls . vendor/acme; cat vendor/acme/mended/lib.php"), ".:\ncomposer.json\nvendor\n\nvendor/acme:\nmended\n2\n")
}

func TestOnlyWorkAmongDependenciesIsAskedAbout(t *testing.T) {
	w := newVendor(t, "head -c 2000000 /dev/zero > huge")
	w.Options = `{"max_store_mb":2}`
	w.sh("echo build/ >> .gitignore; mkdir -p build/_deps; cp -a vendor/acme/mended build/_deps/patched")
	w.contains(w.asked("rm -rf vendor"), "vendor/acme/mended/huge")
	w.equal("the question about build output", w.asked("rm -rf build"), "")
	w.sh("mv vendor/acme/mended ..; ln -s ../../../mended vendor/acme/mended")
	w.equal("the question about a link", w.asked("rm -rf vendor"), "")
}

func TestBuildOutputBlocksNothingOnceTheRulesThatIgnoredItAreGoneToo(t *testing.T) {
	for _, c := range []struct{ rules, pattern, script string }{
		{"app/build/.gitignore", "*", "rm -r app/build; rm app/main.c"},
		{"app/.gitignore", "*.so", "rm -r app"},
		{".gitignore", "*.so", "find . -mindepth 1 -delete"},
		{".gitignore", "*.so", hidden("rm -r .gitignore app")},
	} {
		t.Run(c.script, func(t *testing.T) {
			w := newWorld(t)
			w.Write(c.rules, c.pattern+"\n")
			w.Write("app/main.c", "work")
			w.Write("app/build/libapp.so", strings.Repeat("x", 2<<20))
			w.commit()
			build := w.bash(hidden("echo more >> app/build/libapp.so; echo edited > app/main.c"))
			w.equal("the library", w.actions(w.preview(ops.Target{ID: w.bash(c.script)}))["app/build/libapp.so"], "skip")
			w.rollBack(ops.Target{Since: build})
			w.equal("the source", w.read("app/main.c"), "work")
		})
	}
}

func TestBuildOutputGoesBackWithAMovedFolder(t *testing.T) {
	w := newWorld(t)
	w.Write("app/.gitignore", "*.so\n")
	w.Write("app/libapp.so", strings.Repeat("x", 2<<20))
	w.commit()
	before := w.sh("cksum */*")
	w.rollBack(ops.Target{ID: w.bash("mv app core")})
	w.equal("the files", w.sh("cksum */*"), before)
}

func TestBuildOutputThatWasMovedAndThenRemovedBlocksNothing(t *testing.T) {
	w := newWorld(t)
	w.Write("app/.gitignore", "*.so\n")
	w.Write("app/main.c", "work")
	w.Write("app/libapp.so", strings.Repeat("x", 2<<20))
	w.commit()
	first := w.bash("mv app core")
	w.bash("rm core/libapp.so")
	w.rollBack(ops.Target{Since: first})
	w.equal("the files", w.sh("ls *"), "main.c\n")
}
