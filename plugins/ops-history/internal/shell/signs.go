package shell

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// Signs that a program which is not known here destroys files.
var (
	// destroyingNames are in the names of programs, tasks and scripts, as in `make clean` or `rake db:reset`.
	destroyingNames = strings.Fields(`clean clobber purge prune wipe nuke reset remove delete`)
	// destroyingCalls are in a program's text.
	destroyingCalls = []string{
		"rmtree", "unlink", "os.remove", "rmsync", "rm_r", "rimraf", "drop table", "delete from",
		"shutil.move", "os.rename", "os.replace", "renamesync",
	}
	// overwriters write over whatever is in their way.
	overwriters      = strings.Fields(`tar bsdtar unzip 7z unrar cpio patch`)
	scriptExtensions = strings.Fields(`.py .js .mjs .cjs .ts .rb .pl .php`)
)

// Signs that such a program rewrites the files in a folder that it is given.
var (
	// rewritingNames are in the names of programs and of their subcommands, as in `ruff format` or `gofmt`.
	rewritingNames   = strings.Fields(`fmt format black isort codemod jscodeshift`)
	rewritingOptions = strings.Fields(`--write --fix --in-place --inplace --autocorrect --autofix`)
)

// Signs of what else it is for.
var (
	// routineNames are programs, subcommands and tasks that test, check, build or install.
	routineNames = strings.Fields(`test pytest unittest tox nox jest vitest mocha playwright rspec phpunit ctest coverage
		check lint typecheck vet clippy eslint tsc mypy pyright ruff golangci-lint rubocop build compile ninja install ci`)
	// runners come between a program and such a name, as in `npm run lint` or `python -m pytest`.
	runners = strings.Fields(`run exec -m manage.py artisan`)
	// databaseWords are in the names of programs and tasks that change a database, as in `npm run db:reset`.
	databaseWords = strings.Fields(`db database migrate migration migrations seed seeds prisma alembic knex sequelize drizzle loaddata flush`)
)

// isRoutine reports whether a command only tests, checks, builds or installs, by its own account.
func isRoutine(list []string) bool {
	switch filepath.Base(list[0]) {
	case "install":
		return false // The program of this name copies files.
	case "make", "gmake":
		if goals := split(list[1:], "-C -f -j").operands; len(goals) == 0 || goals[0] == "all" {
			return true
		}
	}
	for i, argument := range list {
		if name, _, _ := strings.Cut(filepath.Base(argument), ":"); slices.Contains(routineNames, name) {
			return true
		}
		if i > 0 && !slices.Contains(runners, argument) {
			return false
		}
	}
	return false
}

// startsWithCheck reports whether a statement is such a command, or a pipeline that begins with one.
func startsWithCheck(statement *syntax.Stmt) bool {
	switch command := statement.Cmd.(type) {
	case *syntax.BinaryCmd:
		return (command.Op == syntax.Pipe || command.Op == syntax.PipeAll) && startsWithCheck(command.X)
	case *syntax.CallExpr:
		var list []string
		for _, word := range command.Args {
			list = append(list, word.Lit())
		}
		for len(list) > 0 {
			valued, wraps := wrappers[list[0]]
			if !wraps {
				return isRoutine(list)
			}
			list = unwrap(list[0], list[1:], valued)
		}
	}
	return false
}

func namesDatabaseWork(list []string) bool {
	text := strings.ToLower(strings.Join(list[:min(len(list), namingArguments)], " "))
	words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(databaseWords, word) })
}

// namingArguments is how many words at the start of a command may say what it does.
const namingArguments = 4

// suspect goes by the signs that a program shows.
func (w *walker) suspect(list []string) {
	w.command.MindsDatabase = w.command.MindsDatabase || !w.routine && namesDatabaseWork(list)
	if !w.onDisk {
		return
	}
	destroys := w.seemsToDestroy(list)
	if destroys {
		w.reach(AllFiles)
	} else if slices.ContainsFunc(list[1:], w.namesLargeFile) || w.namesLargeFile(w.document) {
		w.reach(SomeFiles)
	}
	w.watchGiven(list[1:], destroys || seemsToRewrite(list))
}

func seemsToRewrite(list []string) bool {
	isNamed := func(argument string) bool {
		return !strings.HasPrefix(argument, "-") && holdsAny(filepath.Base(argument), rewritingNames)
	}
	given := split(list[1:], "")
	return given.has(rewritingOptions...) ||
		slices.ContainsFunc(list[:min(len(list), namingArguments)], isNamed) && !given.has("--check", "--diff", "--dry-run")
}

// seemsToDestroy looks for signs in a program's arguments, and in the script that it runs.
func (w *walker) seemsToDestroy(list []string) bool {
	found := slices.Contains(overwriters, filepath.Base(list[0]))
	found = found || slices.ContainsFunc(list, hasDestroyingCall) || hasDestroyingCall(w.document)
	for _, argument := range list[:min(len(list), namingArguments)] {
		found = found || holdsAny(filepath.Base(argument), destroyingNames)
		if slices.Contains(scriptExtensions, filepath.Ext(argument)) {
			found = found || hasDestroyingCall(w.readScript(argument))
		}
	}
	return found
}

// namesLargeFile reports whether an argument is or quotes the name of a large file, which the program may as well write as read.
func (w *walker) namesLargeFile(argument string) bool {
	const large, mostNames = 1 << 20, 200
	names := strings.FieldsFunc(argument, func(r rune) bool { return r == '\'' || r == '"' || r == '=' })
	return slices.ContainsFunc(names[:min(len(names), mostNames)], func(name string) bool {
		info, err := os.Stat(w.present(name))
		return err == nil && info.Mode().IsRegular() && info.Size() > large
	})
}

func hasDestroyingCall(text string) bool {
	return holdsAny(text, destroyingCalls)
}

func holdsAny(text string, words []string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}
