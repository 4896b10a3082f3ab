package version

import (
	"strings"

	"plugdeck/plugins/ops-history/internal/gitstate"
)

// gitScheme begins the path of a change to a repository.
const gitScheme = "git:"

// GitPath returns what stands for an item of a repository in a [Change], or for the
// repository itself if item is empty. A repository keeps its id wherever it is moved.
func GitPath(repository, item string) string {
	return gitScheme + repository + "/" + item
}

// SplitGitPath is the reverse of [GitPath]. It reports false for the path of a file.
func SplitGitPath(path string) (repository, item string, ok bool) {
	rest, ok := strings.CutPrefix(path, gitScheme)
	repository, item, _ = strings.Cut(rest, "/")
	return repository, item, ok
}

// IsGit reports whether the change is to a repository and not to a file.
func (c Change) IsGit() bool {
	return strings.HasPrefix(c.Path, gitScheme)
}

// GitChange returns the change of a repository's item.
func GitChange(repository string, c gitstate.Change) Change {
	return Change{Path: GitPath(repository, c.Item), Before: OfItem(c.Before), After: OfItem(c.After)}
}

// OfItem returns the state of an item with a value. An item without one is absent.
func OfItem(value string) State {
	if value == "" {
		return State{Kind: Absent}
	}
	return State{Kind: GitItem, Text: value}
}

func (s State) isGit() bool {
	return s.Kind == GitItem || s.Kind == Repository
}
