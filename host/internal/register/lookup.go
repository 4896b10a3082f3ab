package register

import (
	"os"
	"path/filepath"
	"slices"

	"plugdeck/internal/folderid"
	"plugdeck/sdk/project"
)

// Match is the registered project that a folder belongs to.
type Match struct {
	Project
	// RenamedTo is where the project's folder is now, if that is no longer Path.
	RenamedTo string
}

// Lookup returns the registered project that a session started in dir belongs
// to, or nil. It runs on every hook of every project, so it starts no program,
// and it needs no .git in the project, which a session may have removed.
func Lookup(dir string) (*Match, error) {
	list, err := readList()
	if err != nil || len(list.Projects) == 0 {
		return nil, err
	}
	folders := enclosing(project.Resolve(dir))
	for _, folder := range folders {
		if found := list.at(folder); found != nil {
			return &Match{Project: *found}, nil
		}
	}
	for _, folder := range folders {
		id := folderid.Of(folder)
		if i := slices.IndexFunc(list.Projects, func(p Project) bool { return p.hasID(id) }); i >= 0 {
			return &Match{Project: list.Projects[i], RenamedTo: folder}, nil
		}
	}
	// A linked worktree that has been emptied is known only to its repository.
	for _, registered := range list.Projects {
		if slices.ContainsFunc(project.Worktrees(registered.Path), func(tree string) bool { return slices.Contains(folders, tree) }) {
			return &Match{Project: registered}, nil
		}
	}
	return nil, nil
}

// enclosing returns the folders whose registration would cover dir: dir, those
// above it as far as the root of a repository, and the repository of any linked
// worktree on the way. The home folder covers only itself.
func enclosing(dir string) []string {
	var folders []string
	for at := dir; at == dir || project.Scannable(at) == nil; at = filepath.Dir(at) {
		folders = append(folders, at)
		info, err := os.Lstat(filepath.Join(at, ".git"))
		if err == nil && info.Mode().IsRegular() {
			folders = append(folders, repositoryOf(at)...)
		} else if err == nil || at == filepath.Dir(at) {
			break
		}
	}
	return folders
}

// repositoryOf returns the main worktree, or else the bare repository, of a
// linked worktree. It goes by the link's text, which outlasts the repository.
func repositoryOf(worktree string) []string {
	own, _ := project.GitDirs(worktree)
	common := filepath.Dir(filepath.Dir(own))
	switch {
	case filepath.Base(filepath.Dir(own)) != "worktrees": // It is a submodule.
		return nil
	case filepath.Base(common) == ".git":
		return []string{filepath.Dir(common)}
	}
	return []string{common}
}
