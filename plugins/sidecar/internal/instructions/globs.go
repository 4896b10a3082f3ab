package instructions

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"plugdeck/plugins/sidecar/internal/lazy"
)

// Globs is the paths of a rule or a skill, as they are written. The client expands
// their braces, drops a final /**, and reads them as the lines of a .gitignore in any letter case.
type Globs []string

// maxPatterns is how many patterns the client lets braces expand to.
const maxPatterns = 1000

var (
	betweenCommas = lazy.Regexp(`(?:\{[^}]*\}|[^,])+`)
	braces        = lazy.Regexp(`\{([^{}]*)\}`)
)

// readGlobs takes a string or a list of them, each with any number of globs between commas.
func readGlobs(node *yaml.Node) (globs Globs) {
	items := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		items = node.Content
	}
	for _, item := range items {
		if item.Kind != yaml.ScalarNode || item.ShortTag() != "!!str" {
			continue
		}
		for _, glob := range betweenCommas().FindAllString(item.Value, -1) {
			globs = append(globs, strings.TrimSpace(glob))
		}
	}
	return globs
}

// Scoped reports whether the globs keep their file from loading at a session's start.
func (g Globs) Scoped() bool {
	return slices.ContainsFunc(g.patterns(), func(pattern string) bool { return pattern != "**" })
}

func (g Globs) patterns() (patterns []string) {
	for queue, expanded := slices.Clone(g), 0; len(queue) > 0; {
		glob := queue[0]
		queue = queue[1:]
		if at := braces().FindStringSubmatchIndex(glob); at != nil && expanded < maxPatterns {
			var choices Globs
			for choice := range strings.SplitSeq(glob[at[2]:at[3]], ",") {
				choices = append(choices, glob[:at[0]]+strings.TrimSpace(choice)+glob[at[1]:])
			}
			queue, expanded = append(choices, queue...), expanded+len(choices)
		} else if glob = strings.TrimSuffix(glob, "/**"); glob != "" {
			patterns = append(patterns, glob)
		}
	}
	return patterns
}

// pattern is one line of a .gitignore, for package doublestar.
type pattern struct {
	glob                          string
	negated, folderOnly, anchored bool
}

func parsePattern(line string) (p pattern) {
	line, p.negated = strings.CutPrefix(strings.ToLower(line), "!")
	line, p.folderOnly = strings.CutSuffix(line, "/")
	p.anchored = strings.Contains(line, "/")
	// Unlike git, the client takes the ! of [!a] as one of the characters. Braces that are left are plain text.
	p.glob = strings.NewReplacer("[!", `[\!`, "{", `\{`, "}", `\}`).Replace(strings.TrimPrefix(line, "/"))
	return p
}

func (p pattern) matches(name string, isFolder bool) bool {
	if !p.anchored {
		name = path.Base(name)
	}
	matches, _ := doublestar.Match(p.glob, name) // an invalid glob matches nothing
	return matches && (isFolder || !p.folderOnly)
}

// Matcher returns a test of whether reading a file loads the rule. Names are from the folder that the rule is for.
func (g Globs) Matcher() func(name string) bool {
	var patterns []pattern
	for _, line := range g.patterns() {
		if !strings.HasPrefix(line, "#") {
			patterns = append(patterns, parsePattern(line))
		}
	}
	decide := func(name string, isFolder bool) bool {
		for _, p := range slices.Backward(patterns) {
			if p.matches(name, isFolder) {
				return !p.negated
			}
		}
		return false
	}
	folderMatches := lazy.Memo(func(name string) bool { return decide(name, true) })
	return func(name string) bool {
		name = strings.ToLower(name)
		for i := range len(name) {
			if name[i] == '/' && folderMatches(name[:i]) {
				return true
			}
		}
		return decide(name, false)
	}
}
