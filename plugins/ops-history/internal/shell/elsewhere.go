package shell

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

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

// watchFolder notes a folder outside the project in which a program changes files that it does not name.
func (w *walker) watchFolder(dir string) {
	if w.isInRepository(dir) {
		w.worksIn(dir)
	} else {
		w.write(Touched, dir)
	}
}

// watchAround notes the folders outside the project in which a program rewrites files whose names are not known.
func (w *walker) watchAround(arguments []string) {
	for _, argument := range arguments {
		if path := w.absolute(argument); !isKnown(path) && w.onDisk && w.guesses && w.isElsewhere(knownFolder(path)) {
			w.watchFolder(knownFolder(path))
		}
	}
}

// watchGiven notes the paths outside the project that a program which is not known here is given.
// A file counts only in a repository: anywhere else, it is more likely a key or a library that the program
// reads. A folder counts only if the program shows a sign of writing: otherwise a change there is as likely the user's.
func (w *walker) watchGiven(arguments []string, writes bool) {
	for _, argument := range arguments {
		path := w.absolute(argument[strings.IndexByte(argument, '=')+1:])
		if path == "" || !isKnown(path) || project.Contains(w.judge.Root, path) || w.ctx.Err() != nil {
			continue
		}
		switch path = project.Resolve(folderMeant(path)); {
		case !isFolder(path):
			if dir := filepath.Dir(path); w.isElsewhere(dir) && w.isInRepository(dir) {
				w.write(Touched, path)
			}
		case !w.isElsewhere(path) || w.judge.InFolder(path):
		case writes:
			w.watchFolder(path)
		case !slices.Contains(w.command.Given, path):
			w.command.Given = append(w.command.Given, path)
		}
	}
}

// folderMeant returns the folder that a program takes a path to stand for, as it does the
// manifest of a project, or a pattern that the shell has left to it. Any other path stands for itself.
func folderMeant(path string) string {
	if doublestar.MatchUnvalidated("{Cargo.toml,pom.xml,*.csproj,*.fsproj,*.sln}", filepath.Base(path)) {
		return filepath.Dir(path)
	}
	if _, err := os.Lstat(path); err != nil && strings.ContainsAny(path, "*?[{") {
		path, _ = doublestar.SplitPattern(path)
	}
	return path
}
