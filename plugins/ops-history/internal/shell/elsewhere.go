package shell

import (
	"path/filepath"
	"slices"
	"strings"

	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/sdk/project"
)

// worksIn notes a folder whose repository is captured.
func (w *walker) worksIn(dir string) {
	if isKnown(dir) && !slices.Contains(w.command.Dirs, dir) {
		w.command.Dirs = append(w.command.Dirs, dir)
	}
}

// isElsewhere reports whether a path is worth watching by its name, since the project's own scan does not cover it.
func (w *walker) isElsewhere(path string) bool {
	return !project.Contains(w.judge.Root, path) && !w.isAway(path+"/"+unknown)
}

// isInRepository reports whether a path is someone's work in git. Some package managers
// keep themselves in a repository, and what they install in its ignored folders.
func (w *walker) isInRepository(path string) bool {
	if isFolder(path) {
		path = filepath.Join(path, "any")
	}
	own, _ := project.GitDirs(project.Root(filepath.Dir(path)))
	return own != "" && !w.judge.Ignored(path)
}

// watchAround notes the folders outside the project in which a program rewrites files whose names are not known.
func (w *walker) watchAround(arguments []string) {
	for _, argument := range arguments {
		path := w.absolute(argument)
		if isKnown(path) || !w.onDisk || !w.guesses {
			continue
		}
		switch dir := knownFolder(path); {
		case !w.isElsewhere(dir):
		case w.isInRepository(dir):
			w.worksIn(dir)
		default:
			w.write(Touched, dir)
		}
	}
}

// watchInRepositories notes what the arguments of a program that is not known here name in other repositories.
// Anywhere else, such a path is more likely a key, a setting or a library that it reads.
func (w *walker) watchInRepositories(arguments []string) {
	const mostArguments = 200
	if !w.onDisk {
		return
	}
	for _, argument := range arguments[:min(len(arguments), mostArguments)] {
		path := w.absolute(argument[strings.IndexByte(argument, '=')+1:])
		if path == "" || !isKnown(path) || project.Contains(w.judge.Root, path) || version.IsGone(path) {
			continue
		}
		if path = project.Resolve(path); w.isElsewhere(path) && !project.Contains(path, w.dir) && w.isInRepository(path) {
			w.write(Touched, path)
		}
	}
}
