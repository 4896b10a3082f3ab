package attach

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"plugdeck/internal/gitcmd"
	"plugdeck/sdk/project"
)

// gitAt returns the runner for the repository at dir. Naming its git folder keeps
// git working where another user owns the files, as in a container.
func gitAt(dir string) gitcmd.Runner {
	own, _ := project.GitDirs(dir)
	return gitcmd.Runner{Dir: dir, GitDir: own}
}

// ignored returns which of names match an ignore pattern, tracked or not. Git decides
// in each file's own repository. Our matcher adds the folders that are in none.
func (s *Set) ignored(ctx context.Context, names []string) (map[string]bool, error) {
	ignored, byRepository := map[string]bool{}, map[string][]string{}
	for _, name := range names {
		ignored[name] = s.ignore.Excluded(name, false)
		dir := filepath.Join(s.root, filepath.Dir(name))
		if project.Resolve(dir) != dir { // Git refuses a path behind a link. A diff has one when a link replaced a folder.
			continue
		}
		if repository := project.Root(dir); gitAt(repository).GitDir != "" {
			byRepository[repository] = append(byRepository[repository], filepath.Join(s.root, name))
		}
	}
	for repository, paths := range byRepository {
		input := strings.NewReader(strings.Join(paths, "\x00"))
		output, err := gitAt(repository).Pipe(ctx, input, "check-ignore", "--no-index", "-z", "--stdin")
		const noneIgnored = 1
		if err != nil && gitcmd.Status(err) != noneIgnored && !errors.Is(err, gitcmd.ErrNoGit) {
			return nil, fmt.Errorf("nothing is sent, since git cannot say what it ignores: %w", err)
		}
		for _, path := range gitcmd.Entries(output) {
			ignored[strings.TrimPrefix(path, s.root+"/")] = true
		}
	}
	return ignored, nil
}
