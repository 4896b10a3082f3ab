package project

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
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
}

// patterns is one ignore file, and those that it overrides.
type patterns struct {
	parent *patterns
	// base is the folder that the rules are relative to, with a final slash unless it is the root.
	base  string
	rules []rule
}

type rule struct {
	pattern                    string
	negated, dirOnly, anchored bool
	literal                    bool
}

// NewIgnore returns the rules at the root: the user's global ones,
// .git/info/exclude and the root's .gitignore.
func NewIgnore(root string) Ignore {
	g := Ignore{root: root}
	g.patterns = g.patterns.with("", Resolve(globalExcludes()))
	if _, common := GitDirs(root); common != "" {
		g.patterns, g.tracks = g.patterns.with("", filepath.Join(common, "info", "exclude")), tracker(root)
	}
	g.patterns = g.patterns.with("", filepath.Join(root, ".gitignore"))
	return g
}

// Enter returns the rules in dir, a folder directly below the receiver's. has
// says whether dir has an entry of that name, which a walker knows already.
func (g Ignore) Enter(dir string, has func(name string) bool) Ignore {
	if g.all = g.excludes(dir, true); has(".gitignore") {
		g.patterns = g.patterns.with(dir+"/", filepath.Join(g.root, dir, ".gitignore"))
	}
	if has(".git") {
		g.tracks, g.prefix = tracker(filepath.Join(g.root, dir)), dir+"/"
	}
	return g
}

func (p *patterns) with(base, file string) *patterns {
	content, err := readRegular(file)
	if err != nil {
		return p
	}
	inner := &patterns{parent: p, base: base}
	for line := range strings.Lines(string(content)) {
		if r, ok := parseRule(line); ok {
			inner.rules = append(inner.rules, r)
		}
	}
	return inner
}

func parseRule(line string) (rule, bool) {
	line = strings.TrimRight(line, "\r\n")
	pattern := strings.TrimRight(line, " ")
	if strings.HasSuffix(pattern, `\`) && pattern != line {
		pattern += " "
	}
	if pattern == "" || pattern[0] == '#' {
		return rule{}, false
	}
	var r rule
	pattern, r.negated = strings.CutPrefix(pattern, "!")
	pattern, r.dirOnly = strings.CutSuffix(pattern, "/")
	r.anchored = strings.Contains(pattern, "/")
	pattern = strings.TrimPrefix(pattern, "/")
	if r.literal = !strings.ContainsAny(pattern, `*?[\`); !r.literal {
		// Git has no braces, and its a/** does not match a itself.
		pattern = strings.NewReplacer(`\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`).Replace(pattern)
		if strings.HasSuffix(pattern, "/**") {
			pattern += "/*"
		}
	}
	r.pattern = pattern
	return r, pattern != "" && (r.literal || doublestar.ValidatePattern(pattern))
}

// Match reports whether name, an entry of the receiver's folder, is ignored.
func (g Ignore) Match(name string, isDir bool) bool {
	return g.excludes(name, isDir) && !g.tracked(name)
}

func (g Ignore) tracked(name string) bool {
	return g.tracks != nil && path.Base(name) != ".git" && g.tracks(strings.TrimPrefix(name, g.prefix))
}

func (g Ignore) excludes(name string, isDir bool) bool {
	base := path.Base(name)
	if g.all || base == ".git" {
		return true
	}
	for p := g.patterns; p != nil; p = p.parent {
		for i := len(p.rules) - 1; i >= 0; i-- {
			r, subject := &p.rules[i], base
			if r.anchored {
				subject = strings.TrimPrefix(name, p.base)
			}
			if (isDir || !r.dirOnly) && r.matches(subject) {
				return !r.negated
			}
		}
	}
	return false
}

func (r *rule) matches(subject string) bool {
	if r.literal {
		return subject == r.pattern
	}
	if suffix := r.pattern[1:]; !r.anchored && r.pattern[0] == '*' && !strings.ContainsAny(suffix, `*?[\`) {
		return strings.HasSuffix(subject, suffix)
	}
	return doublestar.MatchUnvalidated(r.pattern, subject)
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

// globalExcludes returns the file that core.excludesFile names, or git's default.
func globalExcludes() string {
	home, _ := os.UserHomeDir() // without a home there is no such file
	folder := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git")
	file := filepath.Join(folder, "ignore")
	for _, config := range []string{filepath.Join(folder, "config"), filepath.Join(home, ".gitconfig")} {
		text, _ := os.ReadFile(config)
		for line := range strings.Lines(string(text)) {
			if key, value, _ := strings.Cut(line, "="); strings.EqualFold(strings.TrimSpace(key), "excludesfile") {
				file = strings.Trim(value, "\" \t\r\n")
			}
		}
	}
	if rest, ok := strings.CutPrefix(file, "~/"); ok {
		return filepath.Join(home, rest)
	}
	return file
}
