package shell

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"plugdeck/sdk/project"
)

func TestMain(m *testing.M) {
	queryTime = time.Minute // A busy machine must not change what a command names.
	os.Exit(m.Run())
}

// newFolder returns a repository with a few files, inside the home folder.
func newFolder(t *testing.T) string {
	home := project.Resolve(t.TempDir())
	t.Setenv("HOME", home)
	sh(t, home, `mkdir -p p/src/deep p/data other; cd p; git init -q; echo data > .gitignore
		touch a.txt 'b c.txt' .hidden src/x.go src/deep/y.tmp data/rows '[id].tsx'; ln -s ../other link; git add a.txt src/x.go .gitignore link
		echo changed > a.txt; echo 'rm -r data' > tidy.sh
		mkdir ../app; cd ../app; printf '#!/bin/sh\ncd "$(dirname "$0")"; rm -r a' > setup
		echo 'case $1 in clean) rm -r a;; esac' > tasks.sh
		echo '{"scripts": {"prebuild": "rm -r b", "build": "npm run build:c", "build:c": "rm -r c"}}' > package.json
		printf '\357\273\277all:\r\n\trm -r d\r\nfresh other: \\\r\n all\r\n\t@rm -r e\r\n' > Makefile`)
	return home + "/p"
}

func sh(t *testing.T, dir, script string) {
	t.Helper()
	command := exec.Command("sh", "-ec", script)
	command.Dir = dir
	command.Env = []string{
		"HOME=" + os.Getenv("HOME"), "PATH=" + os.Getenv("PATH"),
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.invalid", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.invalid",
	}
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
}

// named returns a command's targets. Each is marked ! if it is destroyed, ~ if it is displaced, and + if it is only touched.
func named(t *testing.T, dir, script string) string {
	var names []string
	for _, target := range Resolve(t.Context(), script, dir, nil).Targets {
		name := strings.Replace(strings.TrimPrefix(target.Path, dir+"/"), os.Getenv("HOME"), "HOME", 1)
		names = append(names, fmt.Sprintf("%c%s", " +~!"[target.Effect], name))
	}
	return strings.Join(names, " ")
}

func TestWhatACommandNames(t *testing.T) {
	dir := newFolder(t)
	for script, want := range map[string]string{
		`rm -rf -- a.txt "b c.txt" -x`:                                   "!-x !a.txt !b c.txt",
		`rm *.txt '[id].tsx'`:                                            "![id].tsx !a.txt !b c.txt",
		`cd src && rm -r deep; (cd ..; rm a.txt); rm x.go`:               "!a.txt !src/deep !src/x.go",
		`cd biuld; rm -r src`:                                            "!src",
		`cd biuld && rm -r src`:                                          "!biuld/src",
		`cd src; cd -; rm a.txt`:                                         "!a.txt",
		`rm -rf ~/"$UNSET/"* ~/notes $HOME/{x,y}`:                        "!HOME/notes !HOME/x !HOME/y",
		`D=src; export E=$D/deep; rm -r "$E"`:                            "!src/deep",
		`for f in src/*.go; do mv "$f" "${f%.go}.c"; done`:               "!src/x.c +src/x.go",
		`if true; then sudo -u me timeout 5 rm a.txt; fi`:                "!a.txt",
		`echo $(rm a.txt) | bash -lc 'rm -r data'`:                       "!a.txt !data",
		`make > out 2>&1 >> log 2>/dev/null`:                             "+log !out",
		`rm link; rm -r link/; echo > link/f`:                            "!HOME/other !HOME/other/f !link",
		`mv a.txt src; mv data ~/kept; cp -r src/. data`:                 "!HOME/kept +a.txt ~data !src/a.txt",
		`D=(src 'b c.txt'); D+=(*.tsx); rm -r "${D[@]}"`:                 "![id].tsx !b c.txt !src",
		`D=x; for i in {1..50}; do D=$D$D; done; rm ~/$D`:                "",
		`D=sr; D+=c; rm -r $D`:                                           "!src",
		`rm -r "$(cd src && pwd -P)/deep" $(cd data; pwd)`:               "!data !src/deep",
		`rm "$(dirname -- "$(readlink -f link)")/notes"`:                 "!HOME/notes",
		`git clean -fdx -e data -e src -e '*.tsx' -e '*.txt' -e .hidden`: "!tidy.sh",
		`rsync -a --delete src/ data`:                                    "!data",
		`sed -i.bak s/a/b/ a.txt; perl -pi -e s/a/b/ .hidden`:            "!.hidden !a.txt",
		`echo | tee a.txt; dd if=x of=y; truncate -s 0 z`:                "!a.txt !y !z",
		`find . -name '*.tmp' -delete`:                                   "!src/deep/y.tmp",
		`find src -name deep -exec rm -r {} +`:                           "!src/deep",
		`find data -type f -print0 | xargs -0 rm`:                        "!data/rows",
		`rm $(find src -name '*.go')`:                                    "!src/x.go",
		`tar xf t.tar -C link; tar xf t.tar -C src`:                      "+HOME/other",
		`tar cf t.tar -C link .; unzip -d ../app z`:                      "+HOME/app",
		`sed -i --follow-symlinks s/a/b/ link`:                           "!HOME/other",
		`git clean -fdX`:                                                 "!data",
		`git -C src clean -fd`:                                           "!src/deep",
		`git reset --hard; git gc --prune=now`:                           "!.git/objects !a.txt",
		`git checkout -- src`:                                            "",
		`sh tidy.sh`:                                                     "!data",
		"rm a.txt\nif (":                                                 "!a.txt",

		// A part that is not known stands for whatever fits, unless the program that prints it tells more.
		`cd "$ELSEWHERE"; rm a.txt`:                                  "!a.txt",
		`cd src; rm -r !(x.go)`:                                      "!src/deep !src/x.go",
		`rm -r src/$NAME`:                                            "!src/deep !src/x.go",
		`for f in $(cat list); do rm "$f.tmp"; done`:                 "!src/deep/y.tmp",
		`cd src; while read f; do rm "$f"; done < ../list`:           "!src/deep !src/x.go",
		`cd src; { ls x.go; cat list; } | xargs rm`:                  "!src/deep !src/x.go",
		`git ls-files -o data | xargs rm`:                            "!data/rows",
		`rm $(grep -rl x src/deep a.txt)`:                            "!a.txt !src/deep/y.tmp",
		`ls -t *.tsx src/*.go | grep -v id | tail -n +2 | xargs rm`:  "![id].tsx !src/x.go",
		`find src -name '*.go' | xargs grep -l x | xargs -I% rm %.o`: "!src/x.go.o",
		`find data -type f | while read -r f; do rm "$f"; done`:      "!data/rows",
		`find data -type f -exec sh -c 'rm "$1"' _ {} \;`:            "!data/rows",
		`t=$(mktemp -d); cd "$t" && rm -rf * "$t" /tmp/out.$$`:       "",
		`rm -rf "${OUT:-dist}"`:                                      "!dist",
		`git stash -a`:                                               "~.hidden ~[id].tsx ~a.txt ~b c.txt ~data ~src/deep ~tidy.sh",
		`mv data old && rm old/rows`:                                 "+data !data/rows !old !old/rows",

		// Commands that something else holds.
		`../app/setup`:                         "!HOME/app/a",
		`cd ../app; npm run build; make fresh`: "!HOME/app/b !HOME/app/c !HOME/app/d !HOME/app/e",
		`tidy() { rm -r "$1"; }; unused() { rm -r src; }; tidy a.txt`: "!a.txt",
		`tidy() { rm -r src; }; trap tidy EXIT`:                       "!src",
		`tidy() { rm -r "$@"; }; run() { "$@"; }; run tidy a.txt src`: "!a.txt !src",
		`cd ../app; make -j 2 V=1`:                                    "!HOME/app/d",
		`cd ../app; sh tasks.sh test`:                                 "~HOME/app/a",
		`trap 'rm a.txt' EXIT; echo rm -r src | sh`:                   "!a.txt !src",
		"bash <<EOF\nrm -r data\nEOF":                                 "!data",
		`rm **/*.tmp; shopt -s dotglob; rm *den`:                      "!.hidden !src/deep/y.tmp",
	} {
		if got := named(t, dir, script); got != want {
			t.Errorf("%s names %q, and not %q", script, got, want)
		}
	}
	if _, err := os.Stat(dir + "/src/deep/y.tmp"); err != nil {
		t.Errorf("reading the commands removed a file: %v", err)
	}
}

func TestASearchThatTakesTooLongMayFindAnything(t *testing.T) {
	dir := newFolder(t)
	late, cancel := context.WithCancel(t.Context())
	cancel()
	for script, want := range map[string][]Target{
		"find data -name '*.csv' -delete":                        {{dir + "/data", Destroyed}},
		"find data -name node_modules -prune -o -type f -delete": {{dir + "/data", Destroyed}},
		"git clean -fdx": {{dir, Destroyed}},
		"find . -name '*.pyc' -delete -o -name __pycache__ -exec rm -r {} +": nil,
	} {
		if got := Resolve(late, script, dir, nil).Targets; !slices.Equal(got, want) {
			t.Errorf("%s names %v, and not %v", script, got, want)
		}
	}
}

func TestWhatACommandMayDestroyWithoutNamingIt(t *testing.T) {
	dir := newFolder(t)
	script, large := []byte("shutil.rmtree(DATA)"), make([]byte, 2<<20)
	if err := errors.Join(os.WriteFile(dir+"/tidy.py", script, 0o600), os.WriteFile(dir+"/large", large, 0o600)); err != nil {
		t.Fatal(err)
	}
	for script, want := range map[string]Reach{
		`echo x > "out-$(date +%s).txt"`: 0, `echo x > "a$(cat n).txt"`: SomeFiles,
		"make clean": AllFiles, "npm run db:reset": AllFiles, "python3 tidy.py": AllFiles, "tar xf old.tar": AllFiles,
		"python3 - <<EOF\nos.remove(f)\nEOF": AllFiles, "grep -rl a . | xargs sed -i s/a/b/": SomeFiles, "chmod -R 777 .": AllFiles,
		"convert --out=large": SomeFiles, `python3 -c "open('large', 'w')"`: SomeFiles, "convert a.txt": 0,
		"git pull": SomeFiles, "git switch main": TrackedFiles,
		"make": 0, "go test ./...": 0, "git commit -m 'clean up'": 0, "echo x > file": 0, "make > $(mktemp)": 0, "grep -r unlink .": 0,
	} {
		if got := Resolve(t.Context(), script, dir, nil).Reach; got != want {
			t.Errorf("the reach of %s is %d, and not %d", script, got, want)
		}
	}
}

func TestWhichCommandsOnlyRead(t *testing.T) {
	for script, want := range map[string]bool{
		"ls -la | grep go && cat a 2>/dev/null": true, "cd src; git status; git log -3; git branch -a": true, "sleep 5; echo $(date)": true,
		"sed -n 1,5p a": true, "find . -name x -exec grep y {} +": true, "find . | xargs wc -l": true, "awk '{print $1}' a": true,
		"git stash list": true, "git clean -nd": true, "for f in *; do head $f; done": true, "diff <(sort a) <(sort b)": true,
		"ls > list": false, "sed -i s/a/b/ a": false, "sed -ni p a": false, "sort -o a a": false, "uniq a b": false, "find . -delete": false,
		"awk '{print > $1}' a": false, "git stash": false, "git branch new": false, "git diff --output=x": false, "git fetch": false,
		"echo $(make)": false, "$EDITOR a": false, "cat a | xargs rm": false, "npm test": false, "cat <<EOF > a\nx\nEOF": false, "if (": false,
		"ls > $OUT": false, "find . -fprint x": false, "script/test": false, "/bin/ls": true,
	} {
		if got := Parse(script, "/work").ReadOnly; got != want {
			t.Errorf("ReadOnly is %t for %s", got, script)
		}
	}
}

func TestWhichFilesACommandMentions(t *testing.T) {
	command := Parse("cd app && prettier --write . src/*.ts docs --config=rc.json", "/work")
	for path, want := range map[string]bool{
		"/work/app/src/a.ts": true, "/work/app/docs/deep/a.md": true, "/work/app/rc.json": true, "/work/app/src/a.go": false, "/work/other": false,
	} {
		if command.Names(path) != want {
			t.Errorf("Names(%s) is not %t", path, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, script := range []string{
		"cd a; rm -r b/*", "for x in {1..3}; do git -C $x gc; done", "find -exec", "sudo -u", "mv -t", "x=$((1/0)) >&y",
		`x=(a *); f=${x[i]}; for k in "${!x[@]}"; do rm "${x[@]:1}" ${x[$k]}; done`, `echo "$l" | tee f >> g; xargs -a <(cat f) rm $(<g) <<< a`,
	} {
		f.Add(script)
	}
	f.Fuzz(func(t *testing.T, script string) {
		command := Parse(script, "/work/project")
		if command.ReadOnly && len(command.Targets) > 0 {
			t.Errorf("it only reads, and changes %v", command.Targets)
		}
		for _, target := range command.Targets {
			if !strings.HasPrefix(target.Path, "/") || strings.Contains(target.Path, unknown) {
				t.Errorf("the target %q is no absolute path", target.Path)
			}
		}
	})
}
