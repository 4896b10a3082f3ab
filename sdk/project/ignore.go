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
// It reads patterns only: a file that git tracks in spite of one counts as ignored.
type Ignore struct {
	root   string
	parent *Ignore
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
func NewIgnore(root string) *Ignore {
	ignore := (&Ignore{root: root}).with("", Resolve(globalExcludes()))
	if _, common := GitDirs(root); common != "" {
		ignore = ignore.with("", filepath.Join(common, "info", "exclude"))
	}
	return ignore.with("", filepath.Join(root, ".gitignore"))
}

// Enter returns the rules in dir, a folder directly below the receiver's. A
// walker that has seen no .gitignore there may skip the call.
func (g *Ignore) Enter(dir string) *Ignore {
	return g.with(dir+"/", filepath.Join(g.root, dir, ".gitignore"))
}

func (g *Ignore) with(base, file string) *Ignore {
	text, err := readRegular(file)
	if err != nil {
		return g
	}
	inner := &Ignore{root: g.root, parent: g, base: base}
	for line := range strings.Lines(text) {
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
func (g *Ignore) Match(name string, isDir bool) bool {
	base := path.Base(name)
	for ; g != nil; g = g.parent {
		for i := len(g.rules) - 1; i >= 0; i-- {
			r, subject := &g.rules[i], base
			if r.anchored {
				subject = strings.TrimPrefix(name, g.base)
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
func (g *Ignore) Ignored(name string, isDir bool) bool {
	for i, c := range name {
		if c == '/' {
			if path.Base(name[:i]) == ".git" || g.Match(name[:i], true) {
				return true
			}
			g = g.Enter(name[:i])
		}
	}
	return path.Base(name) == ".git" || g.Match(name, isDir)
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
