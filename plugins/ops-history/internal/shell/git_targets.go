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

// gitTargets notes what a git command removes or overwrites that git itself does not keep.
func (w *walker) gitTargets(subcommand string, given arguments) {
	switch subcommand {
	case "clean":
		w.remove(w.replace, w.cleaned(given)...)
		w.mayRemove(w.cleanedAfterMoves(given))
	case "mv":
		if !given.has("-n", "--dry-run") {
			w.copy("mv", arguments{operands: given.operands})
		}
	case "sparse-checkout":
		w.mayRemove(w.ignoredInFolders(given))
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
			w.replace(Displaced, w.cleaned(split([]string{"-dx"}, ""))...)
		} else if given.has("-u", "--include-untracked") {
			w.replace(Displaced, w.cleaned(split([]string{"-d"}, ""))...)
		}
	case "worktree":
		if len(given.operands) > 1 && given.operands[0] == "remove" {
			w.removeWorktree(given.operands[1])
		}
	case "gc", "prune", "repack":
		if _, common := project.GitDirs(project.Root(w.dir)); common != "" {
			w.replace(Destroyed, filepath.Join(common, "objects"))
		}
	}
}

// ignoredInFolders returns what a sparse checkout may remove: with a tracked folder that it leaves out go the ignored files in it.
func (w *walker) ignoredInFolders(given arguments) []string {
	if !slices.Contains([]string{"init", "set", "reapply"}, cmp.Or(given.operands...)) {
		return nil
	}
	isAtTheRoot := func(path string) bool { return filepath.Dir(w.absolute(path)) == project.Root(w.dir) }
	return slices.DeleteFunc(w.cleaned(split([]string{"-dX"}, "")), isAtTheRoot)
}

// removeWorktree notes the worktree that an argument stands for, which git also knows by the last parts of its path.
func (w *walker) removeWorktree(name string) {
	w.replace(Destroyed, name)
	for _, tree := range project.Worktrees(project.Root(w.dir)) {
		switch own, common := project.GitDirs(tree); {
		case own == common:
		case strings.HasSuffix(tree, "/"+filepath.Clean(name)):
			w.replace(Destroyed, tree)
		case !isKnown(name) && w.guesses:
			w.mayRemove([]string{tree})
		}
	}
}

// inTheWay returns the files that git does not track now, and does in a commit that it is about to
// check out. If they are ignored, it overwrites them without a word.
func (w *walker) inTheWay(subcommand string, given arguments) (paths []string) {
	var commits []string
	switch {
	case subcommand == "pull" && len(given.operands) == 2:
		commits = []string{given.operands[0] + "/" + given.operands[1]}
	case subcommand == "pull":
		commits = []string{"@{upstream}"}
	case (subcommand == "checkout" || subcommand == "switch") && len(given.operands) == 1:
		commits = []string{given.operands[0], "origin/" + given.operands[0]} // git makes a branch that only the remote has.
	case slices.Contains([]string{"checkout", "switch", "merge", "rebase", "cherry-pick"}, subcommand), given.has("--hard"):
		commits = given.operands[:min(len(given.operands), 2)]
	}
	for _, commit := range commits {
		if commit == "-" {
			commit = "@{-1}"
		}
		if !strings.HasPrefix(commit, "-") && isKnown(commit) {
			paths = append(paths, w.differing("diff-index", "--cached", "--no-renames", "--diff-filter=D", commit, "--")...)
		}
	}
	return w.existing(paths)
}

// askGit reports false if the answer is not known.
func (w *walker) askGit(list ...string) (string, bool) {
	if !w.seesDisk() || !allKnown(list) {
		return "", false
	}
	ctx, cancel := context.WithTimeout(w.ctx, queryTime)
	defer cancel()
	git := gitcmd.Runner{Dir: w.dir, GitDir: w.gitDir}
	if w.workTree != "" {
		git.Env = []string{"GIT_WORK_TREE=" + w.workTree}
	}
	output, _ := git.Output(ctx, list...) // If git fails here, the command will too.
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

// cleanedAfterMoves returns what the command has moved to where `git clean` may remove it.
func (w *walker) cleanedAfterMoves(given arguments) []string {
	return slices.DeleteFunc(w.landings(w.dir), func(landing string) bool {
		if isFolder(w.present(landing)) {
			landing = filepath.Join(landing, "any")
		}
		return !given.has("-x", "-X") && w.judge.Ignored(landing)
	})
}

// modified asks git which tracked files may differ from the index, at some paths or in the whole worktree.
func (w *walker) modified(pathspecs []string) []string {
	return w.differing("diff-files", append([]string{"--"}, pathspecs...)...)
}

// differing returns the absolute paths that one of git's comparisons lists.
func (w *walker) differing(comparison string, list ...string) []string {
	paths := w.gitPaths(append([]string{comparison, "--name-only", "--ignore-submodules", "-z"}, list...)...)
	root := cmp.Or(w.workTree, project.Root(w.dir))
	for i, name := range paths {
		paths[i] = filepath.Join(root, name)
	}
	return paths
}
