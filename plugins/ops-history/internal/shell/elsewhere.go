package shell

import (
	"path/filepath"
	"slices"
	"strings"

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

// isInRepository reports whether a folder is someone's work in git. Some package managers
// keep themselves in a repository, and what they install in its ignored folders.
func (w *walker) isInRepository(dir string) bool {
	own, _ := project.GitDirs(project.Root(dir))
	return own != "" && isFolder(dir) && !w.judge.Ignored(filepath.Join(dir, "any"))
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

// watchInRepositories notes the files in other repositories that a program which is not known here is given. Anywhere
// else, such a file is more likely a key or a library that it reads. In a whole folder, a change is as likely the user's.
func (w *walker) watchInRepositories(arguments []string) {
	if !w.onDisk {
		return
	}
	for _, argument := range arguments {
		path := w.absolute(argument[strings.IndexByte(argument, '=')+1:])
		if path == "" || !isKnown(path) || project.Contains(w.judge.Root, path) || isFolder(path) || w.ctx.Err() != nil {
			continue
		}
		if dir := filepath.Dir(project.Resolve(path)); w.isElsewhere(dir) && w.isInRepository(dir) {
			w.write(Touched, path)
		}
	}
}
