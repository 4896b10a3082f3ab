package shell

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"plugdeck/sdk/project"
)

// output gives the paths that a program may print, for when another takes them as arguments. It may give
// too many, and paths with [unknown] parts. It is a function since most outputs are never needed, and is nil if nothing is known.
type output func() []string

func (o output) lines() []string {
	if o == nil {
		return []string{unknown}
	}
	return o()
}

func printing(lines ...string) output {
	return func() []string { return lines }
}

// few returns paths if there are few enough to follow a command for each, and otherwise one that stands for them all.
func few(paths []string) []string {
	if len(paths) > maxRounds {
		return []string{unknown}
	}
	return paths
}

// substitution follows the commands of a $(…) or a <(…), and remembers what they print.
func (w *walker) substitution(substitution syntax.Node, statements []*syntax.Stmt) {
	inner := w.feeder()
	inner.statements(statements)
	// Only the last statement's output is known, and a cd before it prints nothing.
	printsToo := func(statement *syntax.Stmt) bool { return !isChangeOfFolder(statement) }
	if len(statements) == 0 || slices.ContainsFunc(statements[:len(statements)-1], printsToo) {
		return
	}
	w.command.outputs[substitution] = inner.output
}

// outputOf returns what a program prints, if its job is to list paths or to pick among them.
func (w *walker) outputOf(program string, list []string) output {
	switch program {
	case "pwd":
		return printing(w.dir)
	case "dirname", "realpath", "readlink":
		return w.pathOutput(program, split(list, ""))
	case "mktemp":
		if given := split(list, "-p"); len(given.operands) == 0 && !given.has("-p", "--tmpdir") || given.has("-t") {
			return printing(filepath.Join(os.TempDir(), "tmp."+unknown))
		}
	case "echo":
		if len(list) == 0 || !strings.HasPrefix(list[0], "-") {
			return printingLines(strings.Join(list, " "))
		}
	case "printf":
		if len(list) > 0 && slices.Contains([]string{"%s", `%s\n`, `%s\0`}, list[0]) {
			return printingLines(list[1:]...)
		}
	case "ls":
		if operands := split(list, "").operands; len(operands) > 0 && !slices.ContainsFunc(operands, w.holdsOtherNames) {
			return printing(operands...)
		}
	case "find":
		at := w.subshell() // It stays in this folder.
		return sync.OnceValue(func() []string { return at.foundOrAny(parseFind(list)) })
	case "git":
		return w.subshell().gitOutput(list)
	}
	return w.filterOutput(program, list)
}

// filterOutput returns what a program prints, if its job is to pass on lines or to pick among them.
func (w *walker) filterOutput(program string, list []string) output {
	switch program {
	case "tee":
		return w.input
	case "cat", "tac", "uniq":
		return w.inputOr(split(list, "").operands)
	case "sort", "head", "tail":
		return w.inputOr(split(list, "-n -k -t").operands)
	case "awk", "cut", "sed", "tr":
		// Mostly they pass on the paths that they are given, which may lie where no guess would look.
		if input := w.input; input != nil {
			return func() []string { return append(slices.Clip(input()), unknown) }
		}
	case "grep", "egrep", "fgrep", "rg":
		return w.matches(split(list, "-e -f -g -t -m --include --exclude --exclude-dir"))
	}
	return nil
}

// pathOutput returns what a program prints that makes one path of another.
func (w *walker) pathOutput(program string, given arguments) output {
	if len(given.operands) != 1 || !isKnown(given.operands[0]) {
		return nil
	}
	switch path := given.operands[0]; {
	case program == "dirname":
		return printing(filepath.Dir(path))
	case isKnown(w.dir) && (program == "realpath" && len(given.options) == 0 || given.has("-f")):
		return printing(project.Resolve(w.absolute(path)))
	default:
		return nil
	}
}

func (w *walker) gitOutput(list []string) output {
	switch {
	case slices.Equal(list, []string{"rev-parse", "--show-toplevel"}) && isKnown(w.dir):
		return printing(project.Root(w.dir))
	case len(list) > 1 && list[0] == "worktree" && list[1] == "list" && isKnown(w.dir):
		w.command.worktrees = project.Worktrees(project.Root(w.dir))
		return nil
	case len(list) > 0 && list[0] == "ls-files":
		return sync.OnceValue(func() []string { return w.gitPaths(slices.Concat([]string{"ls-files", "-z"}, list[1:])...) })
	case isNameDiff(list) && w.command.ReadOnly: // Otherwise the command may have changed what it lists.
		return sync.OnceValue(func() []string { return w.gitPaths(slices.Concat([]string{"diff", "-z"}, list[1:])...) })
	default:
		return nil
	}
}

func isNameDiff(list []string) bool {
	given := split(list, "")
	return len(list) > 0 && list[0] == "diff" && given.has("--name-only") && gitOnlyReads("diff", given)
}

// holdsOtherNames reports whether ls may print other names than the argument itself.
func (w *walker) holdsOtherNames(argument string) bool {
	return !w.onDisk || isFolder(w.absolute(argument))
}

// matches returns what grep prints: some lines of its input, or the names of some of its files.
func (w *walker) matches(given arguments) output {
	files := given.operands
	if !given.has("-e", "-f") && len(files) > 0 {
		files = files[1:]
	}
	switch {
	case given.has("-l", "-L", "--files-with-matches", "--files-without-match"):
		if len(files) == 0 {
			return nil
		}
		files = slices.Clone(files)
		for i, file := range files {
			if w.holdsOtherNames(file) {
				files[i] = file + "/" + unknown
			}
		}
		return printing(files...)
	case len(files) <= 1 && !given.has("-o", "-r", "-R", "-n", "-c"):
		return w.inputOr(files)
	default:
		return nil
	}
}

// xargs follows a command that gets its arguments from a pipe.
func (w *walker) xargs(list []string) {
	command := unwrap("xargs", list, "-n -P -L -d -I -a")
	options, input := split(list[:len(list)-len(command)], "-n -P -L -d -I -a"), w.input
	if files := options.values("-a", "--arg-file"); files != nil {
		input = w.inputOr(files)
	}
	if !options.has("-0", "--null", "-d", "--delimiter", "-I", "-i", "--replace") {
		input = input.atBlanks()
	}
	w.runOn(input, command, cmp.Or(cmp.Or(options.values("-I")...), "{}"))
}

// runOn follows a command that gets paths in the place of a placeholder, or after its own arguments.
func (w *walker) runOn(paths output, command []string, placeholder string) {
	if len(command) == 0 {
		return
	}
	inner := w.subshell()
	if slices.Contains(readers, command[0]) {
		// The paths are worked out only if what it prints of them is needed.
		w.output = func() []string { return inner.outputOf(command[0], slices.Concat(command[1:], paths.lines())).lines() }
		return
	}
	w.command.ReadOnly, inner.repeats = false, true
	hasIt := func(argument string) bool { return strings.Contains(argument, placeholder) }
	switch at := slices.IndexFunc(command, hasIt); {
	case at < 0:
		inner.run(slices.Concat(command, paths.lines()))
	case command[at] == placeholder && !slices.ContainsFunc(command[at+1:], hasIt):
		inner.run(slices.Concat(command[:at], paths.lines(), command[at+1:]))
	default:
		for _, path := range few(paths.lines()) {
			filled := make([]string, len(command))
			for i, argument := range command {
				filled[i] = strings.ReplaceAll(argument, placeholder, path)
			}
			inner.run(filled)
		}
	}
}
