package shell

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"plugdeck/internal/gitcmd"
	"plugdeck/sdk/project"
)

// gitReaders change nothing that is captured, unless they are told to write their output to a file.
var gitReaders = strings.Fields(`blame cat-file check-ignore count-objects describe diff diff-files diff-index diff-tree for-each-ref grep
	help log ls-files ls-remote ls-tree merge-base name-rev rev-list rev-parse shortlog show show-ref status version`)

// gitRewriters replace or remove the files that git tracks.
var gitRewriters = strings.Fields(`am apply bisect checkout cherry-pick filter-branch filter-repo lfs merge pull read-tree rebase reset
	restore revert rm sparse-checkout stash switch`)

func gitOnlyReads(subcommand string, given arguments) bool {
	verb := ""
	if len(given.operands) > 0 {
		verb = given.operands[0]
	}
	switch subcommand {
	case "branch", "tag":
		changes := given.has("-d", "-D", "-m", "-M", "--delete", "-u", "--set-upstream-to", "--unset-upstream")
		return !changes && (verb == "" || given.has("-l", "--list", "--contains", "--merged", "--no-merged"))
	case "stash", "worktree":
		return verb == "list" || verb == "show"
	case "reflog", "remote", "submodule":
		return verb == "" || verb == "show" || verb == "status" || verb == "get-url"
	case "config":
		return given.has("--get", "--get-all", "--get-regexp", "--list", "-l")
	case "clean":
		return given.has("-n", "--dry-run")
	default:
		return slices.Contains(gitReaders, subcommand) && !given.has("--output")
	}
}

func (w *walker) git(list []string) {
	w = w.subshell()
	for len(list) > 0 && strings.HasPrefix(list[0], "-") {
		if option := list[0]; (option == "-C" || option == "-c") && len(list) > 1 {
			list = list[1:]
			if option == "-C" {
				w.enter(w.absolute(cmp.Or(list[0], ".")))
				w.run([]string{"true"}) // This notes the folder.
			}
		}
		list = list[1:]
	}
	if len(list) == 0 {
		return
	}
	subcommand, given := list[0], split(list[1:], "-e --exclude -s --source")
	if gitOnlyReads(subcommand, given) {
		return
	}
	w.command.RunsGit = true
	w.giveUp()
	if slices.Contains(gitRewriters, subcommand) {
		w.reach(TrackedFiles)
	}
	if subcommand == "clean" || subcommand == "submodule" {
		w.reach(AllFiles) // An earlier part of the command may change what they remove.
	}
	if w.seesDisk() {
		w.gitTargets(subcommand, given)
	}
}

// gitTargets notes what a git command removes or overwrites that git itself does not keep.
func (w *walker) gitTargets(subcommand string, given arguments) {
	switch subcommand {
	case "clean":
		w.remove(w.replace, w.cleaned(given)...)
	case "rm":
		if !given.has("--cached") {
			w.remove(w.replace, w.existing(given.operands)...)
		}
	case "reset", "switch":
		if given.has("--hard", "-f", "--force", "--discard-changes") {
			w.replace(Destroyed, w.modified(nil)...)
		}
	case "checkout", "restore":
		if given.has("-f", "--force") {
			w.replace(Destroyed, w.modified(nil)...)
		} else if paths := w.existing(given.operands); len(paths) > 0 {
			w.replace(Destroyed, w.modified(paths)...)
		}
	case "stash":
		w.replace(Displaced, w.modified(nil)...)
		if given.has("-a", "--all") {
			w.replace(Displaced, w.cleaned(arguments{options: map[string]string{"-d": "", "-x": ""}})...)
		} else if given.has("-u", "--include-untracked") {
			w.replace(Displaced, w.cleaned(arguments{options: map[string]string{"-d": ""}})...)
		}
	case "worktree":
		if len(given.operands) > 1 && given.operands[0] == "remove" {
			w.replace(Destroyed, given.operands[1:]...)
		}
	case "gc", "prune", "repack":
		if _, common := project.GitDirs(project.Root(w.dir)); common != "" {
			w.replace(Destroyed, filepath.Join(common, "objects"))
		}
	}
}

// askGit reports false if the answer is not known.
func (w *walker) askGit(list ...string) (string, bool) {
	if !w.seesDisk() || !allKnown(list) {
		return "", false
	}
	ctx, cancel := context.WithTimeout(w.ctx, queryTime)
	defer cancel()
	output, _ := gitcmd.Runner{Dir: w.dir}.Output(ctx, list...) // If git fails here, the command will too.
	return string(output), ctx.Err() == nil
}

// gitPaths asks git for paths, each of which it ends with a NUL.
func (w *walker) gitPaths(list ...string) []string {
	output, known := w.askGit(list...)
	if !known {
		return []string{unknown}
	}
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 })
}

// cleaned asks git what `git clean` would remove. Only the options that choose files are passed on.
func (w *walker) cleaned(given arguments) []string {
	list := []string{"clean", "--dry-run", "--force", "--force"}
	for _, option := range []string{"-d", "-x", "-X"} {
		if given.has(option) {
			list = append(list, option)
		}
	}
	for _, pattern := range given.values("-e", "--exclude") {
		list = append(list, "--exclude="+pattern)
	}
	output, known := w.askGit(slices.Concat(list, []string{"--"}, given.operands)...)
	if !known {
		return []string{unknown}
	}
	var paths []string
	for line := range strings.Lines(output) {
		path, removed := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "Would remove ")
		if unquoted, err := strconv.Unquote(path); err == nil && path[0] == '"' {
			path = unquoted
		}
		if removed {
			paths = append(paths, path)
		}
	}
	return paths
}

// modified asks git which tracked files may differ from the index, at some paths or in the whole worktree.
func (w *walker) modified(pathspecs []string) []string {
	paths := w.gitPaths(append([]string{"diff-files", "--name-only", "--ignore-submodules", "-z", "--"}, pathspecs...)...)
	root := project.Root(w.dir)
	for i, name := range paths {
		paths[i] = filepath.Join(root, name)
	}
	return paths
}
