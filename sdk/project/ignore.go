package project

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Ignore is the ignore rules in force in one folder of a project. It never
// changes, so it is safe for concurrent use. Paths are relative to the
// project's root, with slashes; the root itself is ".".
//
// As in git, a tracked file is not ignored, whatever pattern it matches.
type Ignore struct {
	root     string
	patterns *patterns
	// all says that the folder itself matches, so only its tracked files count.
	all bool
	// tracks is that of the nearest repository, whose names begin with prefix.
	tracks func(name string) bool
	prefix string
	// ignoreCase is core.ignorecase in the nearest repository.
	ignoreCase bool
	// err is why git could not give the configuration of a repository on the way here.
	err error
}

// patterns is one ignore file, and those that it overrides.
type patterns struct {
	parent *patterns
	// base is the folder that the rules are relative to, with a final slash unless it is the root.
	base  string
	rules []rule
	// ignoreCase says that the rules are in lower case, and that names are lowered to match them.
	ignoreCase bool
}

// NewIgnore returns the rules at the root: those of core.excludesFile,
// .git/info/exclude and the root's .gitignore.
func NewIgnore(root string) Ignore {
	return Ignore{root: root}.inRepository("").with("", filepath.Join(root, ".gitignore"))
}

// Enter returns the rules in dir, a folder directly below the receiver's. has
// says whether dir has an entry of that name, which a walker knows already.
func (g Ignore) Enter(dir string, has func(name string) bool) Ignore {
	g.all = g.excludes(dir, true)
	if has(".git") {
		g = g.inRepository(dir + "/")
	}
	if has(".gitignore") {
		g = g.with(dir+"/", filepath.Join(g.root, dir, ".gitignore"))
	}
	return g
}

// inRepository adds what git's configuration and git's folder say about the repository at base.
func (g Ignore) inRepository(base string) Ignore {
	dir := filepath.Join(g.root, base)
	settings, err := readSettings(dir)
	g.ignoreCase, g.err = settings.ignoreCase, cmp.Or(g.err, err)
	g = g.with(base, Resolve(settings.excludesFile))
	if _, common := GitDirs(dir); common != "" {
		g = g.with(base, Resolve(filepath.Join(common, "info", "exclude")))
		g.tracks, g.prefix = tracker(dir), base
	}
	return g
}

// with adds the rules of an ignore file, if there is one.
func (g Ignore) with(base, file string) Ignore {
	content, err := readRegular(file)
	if err != nil {
		return g
	}
	text := string(content)
	if g.ignoreCase {
		text = strings.ReplaceAll(lowerASCII(text), "[:upper:]", "[:lower:]")
	}
	g.patterns = &patterns{parent: g.patterns, base: base, ignoreCase: g.ignoreCase}
	for line := range strings.Lines(text) {
		if r, ok := parseRule(line); ok {
			g.patterns.rules = append(g.patterns.rules, r)
		}
	}
	return g
}

// Match reports whether name, an entry of the receiver's folder, is ignored.
func (g Ignore) Match(name string, isDir bool) bool {
	return g.excludes(name, isDir) && !g.tracked(name)
}

func (g Ignore) tracked(name string) bool {
	return g.tracks != nil && path.Base(name) != ".git" && g.tracks(strings.TrimPrefix(name, g.prefix))
}

func (g Ignore) excludes(name string, isDir bool) bool {
	if g.all || strings.EqualFold(path.Base(name), ".git") {
		return true
	}
	for p := g.patterns; p != nil; p = p.parent {
		relative := strings.TrimPrefix(name, p.base)
		if p.ignoreCase {
			relative = lowerASCII(relative)
		}
		base := path.Base(relative)
		for i := len(p.rules) - 1; i >= 0; i-- {
			r, subject := &p.rules[i], base
			if r.anchored {
				subject = relative
			}
			if (isDir || !r.dirOnly) && r.matches(subject) {
				return !r.negated
			}
		}
	}
	return false
}

// Ignored reports whether name, at any depth below the root, is ignored itself
// or lies in an ignored folder or in .git. The receiver is the root's rules.
// name need not exist.
func (g Ignore) Ignored(name string, isDir bool) bool {
	return g.around(name).Match(name, isDir)
}

// Excluded is [Ignore.Ignored] by the patterns alone. Use it on what must stay
// private even if it was committed by mistake.
func (g Ignore) Excluded(name string, isDir bool) bool {
	return g.around(name).excludes(name, isDir)
}

// around returns the rules in the folder that holds name.
func (g Ignore) around(name string) Ignore {
	for i, c := range name {
		if c == '/' {
			g = g.Enter(name[:i], func(entry string) bool {
				_, err := os.Lstat(filepath.Join(g.root, name[:i], entry))
				return err == nil
			})
		}
	}
	return g
}
