package capture

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"sync"

	"plugdeck/sdk/edit"
	"plugdeck/sdk/project"
)

// ignore is what git ignores in one folder: what its patterns match, less what
// it tracks in spite of them, since `git checkout` wipes work there too.
type ignore struct {
	patterns *project.Ignore
	// all says that the folder itself matches, and is entered for its tracked files.
	all bool
	// tracks is that of the nearest repository, which is at base.
	tracks func(name string) bool
	base   string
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
		g.base, g.tracks = dir+"/", tracker(ctx, path.Join(root, dir))
	}
	return g
}

// match reports whether name, an entry of the folder, is ignored.
func (g ignore) match(name string, isDir bool) bool {
	return (g.all || g.patterns.Match(name, isDir)) && (g.tracks == nil || !g.tracks(strings.TrimPrefix(name, g.base)))
}

// tracker returns whether the repository at dir tracks a file, or any in a folder.
// Starting git would add a tenth to every hook, so it is asked only about a name
// that its index may hold.
func tracker(ctx context.Context, dir string) func(name string) bool {
	index := sync.OnceValues(func() (content []byte, spelt bool) {
		own, _ := project.GitDirs(dir)
		content, _ = edit.Read(path.Join(own, "index")) // a new repository has none
		split, _ := fs.Glob(os.DirFS(own), "sharedindex.*")
		return content, len(split) == 0 && (len(content) < 8 || content[7] < 4) // version 4 abbreviates paths
	})
	list := sync.OnceValue(func() []string {
		git := exec.CommandContext(ctx, "git", "-c", "core.fsmonitor=false", "--git-dir", ".git", "ls-files", "-z")
		git.Dir = dir
		out, _ := git.Output() // without git the patterns decide
		return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 })
	})
	return func(name string) bool {
		if content, spelt := index(); spelt && !bytes.Contains(content, []byte(name+"/")) && !bytes.Contains(content, []byte(name+"\x00")) {
			return false
		}
		files := list()
		_, found := slices.BinarySearch(files, name)
		i, _ := slices.BinarySearch(files, name+"/")
		return found || i < len(files) && strings.HasPrefix(files[i], name+"/")
	}
}
