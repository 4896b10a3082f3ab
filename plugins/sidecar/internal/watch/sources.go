package watch

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"plugdeck/plugins/sidecar/internal/checks"
	"plugdeck/plugins/sidecar/internal/markdown"
	"plugdeck/plugins/sidecar/internal/repo"
	"plugdeck/plugins/sidecar/internal/workspace"
)

// source is something that a list was made from: an instruction file, a place where
// one may appear, or git's record of what is checked out. A change to it outdates the list.
type source struct {
	Stamp string `json:"stamp"`
	// Digest is that of an instruction file's text.
	Digest string `json:"digest,omitempty"`
	// Main says that it is looked at after every command, and not only between turns.
	Main bool `json:"main,omitempty"`
}

// outdated is a stamp that no file has.
const outdated = "outdated"

// maxEarlier is how many lists are kept for other versions of the instructions.
const maxEarlier = 2

func sourcesOf(w *workspace.Workspace, p *checks.Project) map[string]source {
	sources := map[string]source{"CLAUDE.md": {Main: true}, "AGENTS.md": {Main: true}, "CLAUDE.local.md": {}}
	for _, name := range []string{"CLAUDE.md", "AGENTS.md", "rules", "skills", "commands", "agents"} {
		sources[path.Join(w.ClaudeDir, name)] = source{}
	}
	if log := checkoutLog(w.Root); log != "" {
		sources[log] = source{Main: true}
	}
	for _, document := range p.Files {
		isMain := sources[document.Path].Main || document.Named("CLAUDE.md") != "" && document.Base == "."
		sources[document.Path] = source{Digest: digestOf(document.Document), Main: isMain}
	}
	for name, s := range sources {
		s.Stamp = stampOf(w, name)
		info, err := os.Lstat(filepath.Join(w.Root, name))
		changedMeanwhile := err == nil && info.ModTime().After(w.Now) && info.ModTime().Before(time.Now())
		if wentMeanwhile := s.Digest != "" && s.Stamp == ""; changedMeanwhile || wentMeanwhile {
			s.Stamp = outdated
		}
		sources[name] = s
	}
	return sources
}

func digestOf(document *markdown.Document) string { return workspace.Digest(document.Source)[:16] }

// checkoutLog returns the way from root to the file that git writes on each checkout, pull, reset and commit, or nothing.
func checkoutLog(root string) string {
	gitDir := ""
	for dir := root; gitDir == ""; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			gitDir = filepath.Join(dir, ".git")
		} else if dir == filepath.Dir(dir) {
			return ""
		}
	}
	// In a linked worktree or a submodule, .git is a file that names the real folder.
	if pointer, err := os.ReadFile(gitDir); err == nil {
		named := strings.TrimSpace(strings.TrimPrefix(string(pointer), "gitdir:"))
		if !filepath.IsAbs(named) {
			named = filepath.Join(filepath.Dir(gitDir), named)
		}
		gitDir = named
	}
	log := filepath.Join(gitDir, "logs", "HEAD")
	if _, err := os.Stat(log); err != nil {
		log = filepath.Join(gitDir, "HEAD") // Without a reflog, only a change of branch shows.
	}
	way, _ := filepath.Rel(root, log) // Both are absolute.
	return way
}

// sourcesChanged reports whether anything that the list was made from has changed.
func (l *list) sourcesChanged(w *workspace.Workspace) bool {
	for name, s := range l.Sources {
		if stampOf(w, name) != s.Stamp {
			return true
		}
	}
	return false
}

// documents returns the digest of each instruction file.
func (l *list) documents() map[string]string {
	digests := map[string]string{}
	for name, s := range l.Sources {
		if s.Digest != "" {
			digests[name] = s.Digest
		}
	}
	return digests
}

// succeed makes l the successor of old. The lists of other versions of the instructions stay, since a checkout may bring those back.
func (l *list) succeed(old *list) {
	if old == nil {
		return
	}
	earlier := append([]*list{old}, old.Earlier...)
	old.Earlier = nil
	earlier = slices.DeleteFunc(earlier, func(other *list) bool {
		return len(other.Files) == 0 || maps.Equal(other.documents(), l.documents())
	})
	l.Earlier = earlier[:min(len(earlier), maxEarlier)]
}

// countUnchanged returns how many of a list's instruction files have the text that it was made from.
func (l *list) countUnchanged(w *workspace.Workspace) (count int) {
	for name, digest := range l.documents() {
		if stampOf(w, name) == l.Sources[name].Stamp {
			count++
		} else if text, err := repo.ReadFile(w.Root, name); err == nil && digestOf(markdown.Parse(text)) == digest {
			count++
		}
	}
	return count
}

// fitting returns the earlier list that fits the instructions as they are now better than l does, or nil.
func (l *list) fitting(w *workspace.Workspace) *list {
	if l == nil || len(l.Earlier) == 0 {
		return nil
	}
	var best *list
	most := l.countUnchanged(w)
	for _, earlier := range l.Earlier {
		if count := earlier.countUnchanged(w); count > most {
			best, most = earlier, count
		}
	}
	return best
}

// restore puts an earlier list back in use if its instructions have come back, so that the hooks need not wait for a review.
func restore(ctx context.Context, w *workspace.Workspace, l *list) (restored bool, err error) {
	if l.fitting(w) == nil {
		return false, nil
	}
	return true, update(ctx, w, func(l *list) *list {
		earlier := l.fitting(w)
		if earlier != nil {
			earlier.succeed(l)
		}
		return earlier
	})
}
