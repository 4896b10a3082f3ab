package shell

import (
	"os"
	"slices"
	"testing"
)

func expectNamed(t *testing.T, dir string, cases map[string]string) {
	t.Helper()
	for script, want := range cases {
		if got := named(t, dir, script); got != want {
			t.Errorf("%s names %q, and not %q", script, got, want)
		}
	}
}

func TestWhatACommandMovesIsFoundAtItsNewPlace(t *testing.T) {
	expectNamed(t, newFolder(t), map[string]string{
		`mv data/rows all && sed -i 1d all`:               "!all !data/rows",
		`mv data/rows all && sqlite3 all 'delete from t'`: "!all ~data/rows",
		`mv data/rows old.csv && rm *.csv`:                "!data/rows !old.csv",
		`mv data old && rm old/r*`:                        "+data !data/rows !old !old/rows",
		`mv data old && rm *.tsx`:                         "![id].tsx +data !old",
		`mkdir t && mv data t && rm t/*/rows`:             "+data !data/rows +t !t/data !t/data/rows",
		`mv data old && mv old older && rm older/rows`:    "+data !data/rows !old !old/rows !older !older/rows",
		`git mv src lib && rm lib/x.go`:                   "!lib !lib/x.go +src !src/x.go",
		`mv src lib && find lib -name '*.tmp' -delete`:    "!lib !lib/deep/y.tmp +src !src/deep/y.tmp",
		`mv data src && find src -name rows -delete`:      "+data !data/rows !src/data !src/data/rows",
		`mv data/rows src/r && find src -name r -delete`:  "!data/rows !src/r",
		`mv data old && cd old && find . -type f -delete`: "+data !data/rows !old !old/rows",
		`mv data src/old && git -C src clean -fd`:         "!data !src/deep !src/old",
		`mv data/rows data/old && git clean -f data`:      "!data/old +data/rows",
		`mv a.txt old && head old > a.txt`:                "~a.txt !old",
		`mv a.txt t && mv t a.txt && rm a.txt`:            "!a.txt !t",
		`mv gone a.txt; sed -i 1d a.txt`:                  "!a.txt !gone",
		`mv a.txt src && find . -name '*.pyc' -delete`:    "+a.txt !src/a.txt",
	})
}

func TestWhatATransferNames(t *testing.T) {
	dir := newFolder(t)
	sh(t, dir, `cp -Rp src backup; echo newer > src/x.go; touch backup/gone; printf '# data\r\n/deep/*\r\n' > spare`)
	expectNamed(t, dir, map[string]string{
		`rsync -a src/ backup`:                                         "+backup !backup/x.go",
		`rsync -ac src/ backup`:                                        "+backup !backup/deep/y.tmp !backup/x.go",
		`rsync -a --delete src/ backup`:                                "+backup !backup/gone !backup/x.go",
		`rsync -a --exclude '*.go' src/ backup`:                        "+backup",
		`rsync -a --ignore-existing src/ backup; cp -rn src/. backup`:  "+backup",
		`rsync -a src/deep/y.tmp backup/deep`:                          "+backup/deep/y.tmp",
		`rsync -a --delete --exclude-from spare data/ src`:             "+src !src/x.go",
		`rsync -an --delete src/ data`:                                 "",
		`rsync -rt --delete src/ data --exclude-from .gitignore`:       "!data",
		`rsync -a --delete --exclude '*.tmp' --exclude gone data/ src`: "+src !src/x.go",
		`rsync -a --delete --exclude /x.go data/ src`:                  "+src !src/deep",
		`rsync -a --delete --exclude x.go/ --exclude /y.tmp data/ src`: "!src",
		`rsync -a --delete --exclude x.go --delete-excluded data/ src`: "!src",
		`rsync -a --delete --include '*.go' --exclude 'x*' data/ src`:  "!src",
		`rsync -a --delete -e 'ssh -p 22' prod:/srv/data/ data/`:       "!data",
		`rsync -a prod:/srv/data .`:                                    "~data",
		`rsync -a --delete data/ prod:/srv`:                            "",
		`rsync --remove-source-files a.txt prod:`:                      "~a.txt",
		`scp -P 22 prod:rows data`:                                     "!data/rows",
		`scp 'prod:*.tsx' .`:                                           "~[id].tsx",
	})
}

func TestWhatGitRemovesByAnotherName(t *testing.T) {
	dir := newFolder(t)
	sh(t, dir, `git commit -qm first; git branch -M main; git worktree add -q ../trees/feat; git worktree add -q ../trees/fix
		git switch -qc other; git add -f data; git commit -qm data; git switch -q main; mkdir data src/data; touch data/rows src/data/db
		git config alias.nuke '!git reset --hard && rm -r'; git config alias.tidy 'clean -fd'; git config alias.loop loop
		git update-ref refs/remotes/origin/far other
		git init -q ../app; cd ../app; git add setup; echo changed >> setup`)
	expectNamed(t, dir, map[string]string{
		`git worktree remove --force feat`:         "!feat !HOME/trees/feat",
		`git worktree remove eat`:                  "!eat",
		`cat list | xargs -n1 git worktree remove`: "!HOME/trees/feat !HOME/trees/fix",
		`git switch other`:                         "!data/rows",
		`git switch far`:                           "!data/rows",
		`git merge -`:                              "!data/rows",
		`git reset other`:                          "",
		`git checkout -- --output=a.txt`:           "",
		`git sparse-checkout set docs`:             "!src/data",
		`cd src; git nuke data`:                    "!a.txt !data",
		`git -C src tidy`:                          "!src/deep",
		`git loop`:                                 "",
		`git --git-dir ../app/.git --work-tree=../app reset --hard`: "!HOME/app/setup",
	})
}

func TestWhichScriptsOfPackagesRun(t *testing.T) {
	dir := newFolder(t)
	sh(t, dir, `mkdir -p apps/web/src apps/api tools/cli; echo '{"workspaces": ["apps/*"], "scripts": {"reset": "rm -r data"}}' > package.json
		echo 'packages: [tools/**]' > pnpm-workspace.yaml
		for name in apps/web apps/api tools/cli; do
			echo '{"name": "@shop/'${name#*/}'", "scripts": {"reset": "rm -r db"}}' > $name/package.json
		done
		printf '#!/bin/bash\nROOT="$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)"\nrm -r "$ROOT/data"' > tools/reset`)
	expectNamed(t, dir, map[string]string{
		`npm run reset -w apps/web`:               "!apps/web/db",
		`npm --workspace=@shop/api run reset`:     "!apps/api/db",
		`yarn workspace @shop/web reset`:          "!apps/web/db",
		`pnpm --filter cli reset`:                 "!tools/cli/db",
		`pnpm -r run reset`:                       "!apps/api/db !apps/web/db !tools/cli/db",
		`npm run reset -ws`:                       "!apps/api/db !apps/web/db !tools/cli/db",
		`npm run reset -w apps`:                   "!apps/api/db !apps/web/db",
		`cd apps/api; npm run reset -w @shop/web`: "!apps/web/db",
		`pnpm -w reset`:                           "!data",
		`cd apps/web/src; npm run reset`:          "!apps/web/db",
		`npm --prefix ../app run build:c`:         "!HOME/app/c",
		`cd src; ../tools/reset`:                  "!data",
	})
}

func TestWhatIsWatchedOutsideTheProject(t *testing.T) {
	dir := newFolder(t)
	sh(t, dir, `touch ../other/key; cd ../app; git init -q; mkdir versions; touch versions/python; echo versions > .gitignore`)
	expectNamed(t, dir, map[string]string{
		`python3 format.py ../app/setup`:                "+HOME/app/setup",
		`pytest ../app`:                                 "",
		`generate --out=../app/new`:                     "+HOME/app/new",
		`ssh -i ../other/key prod`:                      "",
		`uv venv --python ../app/versions/python`:       "",
		`cat ../app/setup`:                              "",
		`grep -rl a src ../other | xargs sed -i s/a/b/`: "+HOME/other",
	})
	for _, script := range []string{
		`grep -rl a ../app | xargs sed -i s/a/b/`, `npx prettier --write '../app/**/*.{js,css}'`, `cargo fmt --manifest-path ../app/Cargo.toml`,
	} {
		if dirs := Resolve(t.Context(), script, dir, nil).Dirs; !slices.Contains(dirs, os.Getenv("HOME")+"/app") {
			t.Errorf("%s rewrites another repository, and works in %v", script, dirs)
		}
	}
}

func TestPathsThatPassThroughAnArrayOrAFilter(t *testing.T) {
	dir := newFolder(t)
	sh(t, dir, "touch ../other/x.md")
	const everything = "!.gitignore !.hidden ![id].tsx !a.txt !b c.txt !data !link !src !tidy.sh"
	expectNamed(t, dir, map[string]string{
		`mapfile -t old < <(find data -type f); rm "${old[@]}"`:                   "!data/rows",
		`readarray < <(ls *.tsx); for f in "${MAPFILE[@]}"; do rm "$f"; done`:     "![id].tsx",
		`while read -r f; do rm "$f"; done < <(find ../other -name '*.md')`:       "!HOME/other/x.md",
		`mapfile -t old < list; rm "${old[@]}"`:                                   everything,
		`rm "${FILES[@]}"`:                                                        everything,
		`declare -A old=([data/rows]=1); for k in "${!old[@]}"; do rm $k; done`:   everything,
		`old=(a.txt); for i in "${!old[@]}"; do rm "${old[$i]}"; done`:            "!a.txt",
		`find ../other -name '*.md' | awk 'NR > 0' | xargs rm`:                    "!HOME/other/x.md " + everything,
		`git diff --name-only | xargs -r rm`:                                      "!a.txt",
		`git add -A; git diff --cached --name-only --diff-filter=A | xargs -r rm`: everything,
		`zip -qrm old.zip data; zip -r src.zip src`:                               "~data",
	})
}

func TestPathsThatPassThroughAVariableOrAList(t *testing.T) {
	dir := newFolder(t)
	sh(t, dir, `touch ../other/x.md ../other/y.md; printf '../other/x.md\r\n../other/y.md\r\n' > ../list; echo '"a.txt"' > ../quoted`)
	const both, found = "!HOME/other/x.md !HOME/other/y.md", "l=$(find ../other -type f); "
	expectNamed(t, dir, map[string]string{
		found + `echo "$l" | xargs rm`:                                          both,
		found + `echo $l | xargs rm`:                                            both,
		found + `printf '%s\n' "$l" | while read f; do rm "$f"; done`:           both,
		found + `while IFS= read -r f; do rm "$f"; done <<< "$l"`:               both,
		`xargs -a <(find ../other -type f) rm`:                                  both,
		"xargs rm <<END\n../other/x.md\n../other/y.md\nEND":                     both,
		`xargs rm < ../list`:                                                    both,
		`rm $(<../list)`:                                                        both,
		`grep md ../list | sort | xargs rm`:                                     both,
		`find ../other -type f > ../new; rm $(cat ../new)`:                      "!HOME/new " + both,
		`ls ../other/x* > ../list; ls a.txt >> ../list; xargs rm < ../list`:     "!HOME/list !HOME/other/x.md !a.txt",
		`find ../other -type f | tee ../new | wc -l; cat ../new | xargs rm`:     "!HOME/new " + both,
		`cd src; sh ../../edit; xargs rm < ../../quoted`:                        "!src/deep !src/x.go",
		`cd src; echo a > l; for i in {1..80}; do cat l l >> l; done; rm $(<l)`: "!src/deep !src/l !src/x.go",
		`cd src; xargs rm < ../../quoted`:                                       "!src/deep !src/x.go",
		`cd src; while read size f; do rm "$f"; done < ../../list`:              "!src/deep !src/x.go",
		"echo 'rm a.txt\nrm data/rows' | sh":                                    "!a.txt !data/rows",
	})
}

func TestAPickFromAnArrayOfUnknownOrderStandsForAllOfIt(t *testing.T) {
	dir := newFolder(t)
	sh(t, dir, "touch ../other/x.md ../other/y.md")
	const both = "!HOME/other/x.md !HOME/other/y.md"
	for _, fill := range []string{"x=(../other/*)", "x=($(ls -t ../other/*))", "mapfile -t x < <(find ../other -type f)"} {
		for _, removal := range []string{
			`rm -- "${x[@]:1}"`, `rm "${x[0]}"`, `rm "${x[-1]}"`, `for f in "${x[@]:2}"; do rm "$f"; done`,
			`for ((i=1; i<${#x[@]}; i++)); do rm "${x[$i]}"; done`, `i=0; while ((i < 2)); do rm "${x[i]}"; i=$((i+1)); done`,
		} {
			script := fill + "; " + removal
			expectNamed(t, dir, map[string]string{script: both})
			if Parse(script, dir).ReadOnly {
				t.Errorf("%s is taken to only read", script)
			}
		}
	}
	expectNamed(t, dir, map[string]string{
		`x=(a.txt data); rm -r "${x[1]}"`:                                "!data",
		`x=(*.txt); for i in "${!x[@]}"; do mv "${x[$i]}" "$i.md"; done`: "!0.md !1.md +a.txt +b c.txt",
	})
}

func TestWhatOnlyChecksWrite(t *testing.T) {
	for script, want := range map[string]bool{
		"pytest": true, "pytest --junitxml=out": true, "timeout 9 npm test > out 2>&1": true, "pytest 2>&1 | tee out": true,
		"make -j 4": true, "make all": true, "python -m coverage run -m pytest && python -m coverage xml": true,
		"cp a out && pytest": false, "pytest; echo done > out": false, "pytest && sh report.sh": false, "make deploy": false,
		"install a out": false,
	} {
		if got := Parse(script, "/p").OnlyChecksWrite("/p/out"); got != want {
			t.Errorf("%s: %v, and not %v", script, got, want)
		}
	}
}

func TestWhatAProgramIsFor(t *testing.T) {
	type purpose struct{ checks, opaque, database bool }
	for script, want := range map[string]purpose{
		"npm test && git add a": {checks: true}, "uv run pytest tests/test_db.py": {checks: true}, "python3 -m pytest": {checks: true},
		"npm run lint:css": {checks: true}, "make build; rm a": {checks: true}, "git commit -m test": {},
		"gh pr checkout test": {opaque: true}, "go test && sh release.sh": {checks: true, opaque: true},
		"npm run db:reset": {opaque: true, database: true}, "python manage.py migrate": {opaque: true, database: true},
	} {
		command := Parse(script, "/work")
		if got := (purpose{command.Checks, command.Opaque, command.MindsDatabase}); got != want {
			t.Errorf("%s is taken for %+v, and not %+v", script, got, want)
		}
	}
}
