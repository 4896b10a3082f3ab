package capture

import (
	"context"
	"os/exec"
	"path"
	"slices"
	"strings"
	"sync"

	"plugdeck/sdk/project"
)

// ignore is what git ignores in one folder: what its patterns match, less what
// it tracks in spite of them, since `git checkout` wipes work there too.
type ignore struct {
	patterns *project.Ignore
	// all says that the folder itself matches, and is entered for its tracked files.
	all bool
	// tracked lists the files of the nearest repository in order, each after base.
	tracked func() []string
	base    string
}

// enter returns the rules in dir, given those of its parent.
func (g ignore) enter(ctx context.Context, root, dir string, entries []entry) ignore {
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e entry) bool { return e.name == name })
	}
	if dir != "." {
		if g.all = g.all || g.patterns.Match(dir, true); has(".gitignore") {
			g.patterns = g.patterns.Enter(dir)
		}
	}
	if has(".git") {
		g.base, g.tracked = dir+"/", sync.OnceValue(func() []string {
			git := exec.CommandContext(ctx, "git", "-c", "core.fsmonitor=false", "--git-dir", ".git", "ls-files", "-z")
			git.Dir = path.Join(root, dir)
			out, _ := git.Output() // without git the patterns decide
			return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 })
		})
	}
	return g
}

// match reports whether name, an entry of the folder, is ignored.
func (g ignore) match(name string, isDir bool) bool {
	if ignored := g.all || g.patterns.Match(name, isDir); !ignored || g.tracked == nil {
		return ignored
	}
	files, name := g.tracked(), strings.TrimPrefix(name, g.base)
	_, found := slices.BinarySearch(files, name)
	i, _ := slices.BinarySearch(files, name+"/")
	return !found && (i == len(files) || !strings.HasPrefix(files[i], name+"/"))
}
