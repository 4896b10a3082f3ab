package capture

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"plugdeck/plugins/ops-history/internal/disposable"
	"plugdeck/plugins/ops-history/internal/shell"
	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/sdk/project"
)

const (
	// maxWatchedFolder is the most entries of a folder that is watched by name although nothing in it is at risk.
	maxWatchedFolder = 2000
	// maxGeneratedTargets is how many single files are kept by name in folders that a tool makes again.
	maxGeneratedTargets = 20
)

// Unkept is something that a command would destroy, and that could not be kept first.
type Unkept struct {
	Path, Reason string
	// Guessed says that the command works out its paths as it runs, and may spare this one.
	Guessed bool
}

// guard follows a command's targets through the scans before it, to find what none of them kept.
type guard struct {
	limits Limits
	judge  disposable.Judge
	// all are the command's targets, and left those that no scan has covered yet.
	all, left targets
	// guessed says that the command may spare some of the targets.
	guessed bool
	// leftOut are the folders that the scans passed over, since a tool makes them again.
	leftOut []string
	unkept  []Unkept
}

func newGuard(limits Limits, root string, parsed *shell.Command) *guard {
	g := &guard{limits: limits, judge: disposable.Judge{Table: limits.Generated, Root: root}, all: targets{}, guessed: parsed.Guessed}
	for _, target := range parsed.Targets {
		g.all[target.Path] = target.Effect
	}
	g.left = maps.Clone(g.all)
	return g
}

// AtRisk returns all that a command would destroy, for when nothing can be kept.
func AtRisk(limits Limits, root string, parsed *shell.Command, cause error) []Unkept {
	g := newGuard(limits, root, parsed)
	g.failed(g.all, cause)
	return g.unkept
}

// within returns the targets that concern the project at root.
func (g *guard) within(root string) targets {
	some := maps.Clone(g.all)
	maps.DeleteFunc(some, func(path string, _ shell.Effect) bool {
		return !project.Contains(root, path) && !project.Contains(path, root)
	})
	return some
}

// covered takes in a scan that succeeded.
func (g *guard) covered(sc *scan) {
	if len(g.all) == 0 {
		return
	}
	omitted := map[string]omission{}
	for name, why := range sc.omitted {
		omitted[sc.absolute(name)] = why
	}
	maps.DeleteFunc(g.left, func(path string, _ shell.Effect) bool {
		return project.Contains(sc.root, path) && version.Nearest(omitted, filepath.Dir(path)) == ""
	})
	for _, place := range slices.Sorted(maps.Keys(omitted)) {
		switch effect := g.all.effect(place); {
		case effect < shell.Displaced:
		case omitted[place] == generated:
			g.leftOut = append(g.leftOut, place)
		case omitted[place] == elsewhere && !sc.named():
			g.left[place] = effect
		case omitted[place] == overBudget:
			g.lose(place, fmt.Sprintf("it holds more than %d files (max_files)", g.limits.Files))
		case omitted[place] == unreadable:
			g.lose(place, "it cannot be read")
		}
	}
	for _, f := range sc.folders {
		for _, e := range f.current {
			if name := path.Join(f.path, e.name); e.Unread() && e.Size > 0 {
				g.loseFile(sc.absolute(name), e.State, sc.whyUnread(name, e.Size))
			}
		}
	}
	for _, r := range sc.repositories {
		if r.Gap != "" {
			g.lose(filepath.Join(r.Dir, "objects"), r.Gap)
		}
	}
}

func (sc *scan) whyUnread(name string, size int64) string {
	if size > sc.limits.Share() {
		return fmt.Sprintf("it is larger than half of max_store_mb, at %d MB", size>>20)
	}
	return cmp.Or(sc.unkept[name], "there was no time to keep it yet, so try again in a moment")
}

// rest returns the targets that no project's listing covers, and that are worth a listing of their own.
func (g *guard) rest(dataFolder string) targets {
	g.lose(dataFolder, "it is where plugdeck keeps what it could restore")
	rest, inGenerated := targets{}, targets{}
	for path, effect := range g.left {
		info, err := os.Lstat(path)
		isFolder := err == nil && info.IsDir()
		switch {
		case project.Contains(dataFolder, path), inGitFolder(path) && !isGitSetting(path):
			continue
		case g.judge.InFolder(path):
			if err == nil && !isFolder && effect == shell.Destroyed {
				inGenerated[path] = effect
			}
			continue
		case disposable.Scratch(path, g.judge.Root):
			effect = shell.Touched
		}
		if isFolder && !g.fits(path, effect) {
			continue
		}
		rest[path] = effect
		if err == nil && !isFolder && version.IsDatabase(path) {
			for _, file := range version.DatabaseFiles(path) {
				rest[file] = max(rest[file], effect)
			}
		}
	}
	if len(inGenerated) <= maxGeneratedTargets {
		maps.Copy(rest, inGenerated)
	}
	return rest
}

// fits reports whether a folder has few enough entries to be listed by name.
func (g *guard) fits(dir string, effect shell.Effect) bool {
	limit := g.limits.Files
	if effect < shell.Destroyed {
		limit = maxWatchedFolder
	}
	fits := countUpTo(dir, limit, g.judge.InFolder) <= limit
	if !fits {
		g.lose(dir, fmt.Sprintf("it holds more than %d files (max_files)", limit))
	}
	return fits
}

func inGitFolder(path string) bool {
	return strings.Contains(path, "/.git/")
}

// isGitSetting reports whether a path in a git folder is one that people write by hand.
func isGitSetting(path string) bool {
	_, name, _ := strings.Cut(path, "/.git/")
	return name == "config" || project.Contains("hooks", name) || project.Contains("info", name)
}

// failed notes that nothing of some targets was kept.
func (g *guard) failed(some targets, cause error) {
	reason := "it could not be kept: " + explain(cause, g.limits)
	if errors.Is(cause, errTooLarge) {
		reason = explain(cause, g.limits)
	}
	for _, path := range slices.Sorted(maps.Keys(some)) {
		switch state, _, _ := version.Observe(path, -1); {
		case state.Kind == version.Folder && countUpTo(path, 0, func(string) bool { return true }) > 0:
			g.lose(path, reason)
		case state.Kind == version.File && state.Size > 0:
			g.loseFile(path, state, reason)
		}
	}
}

func (g *guard) loseFile(path string, state version.State, reason string) {
	if g.all.effect(path) == shell.Destroyed && !g.judge.File(path, state.Mode, state.Size) {
		g.lose(path, reason)
	}
}

// lose notes a path that is not kept, if the command destroys it and anyone would miss it.
func (g *guard) lose(path, reason string) {
	if g.all.effect(path) == shell.Destroyed && !g.judge.InFolder(path) && !disposable.Scratch(path, g.judge.Root) {
		g.unkept = append(g.unkept, Unkept{Path: path, Reason: reason, Guessed: g.guessed})
	}
}
