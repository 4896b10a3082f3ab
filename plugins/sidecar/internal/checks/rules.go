package checks

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/instructions"
	"plugdeck/plugins/sidecar/internal/lazy"
)

var (
	// scopeKey matches paths, and the keys that other tools, or a slip, put in its place.
	scopeKey = lazy.Regexp(`(?im)^(paths?|globs?|applyTo):`)
	// alwaysApply is how a rule that is shared with Cursor says that it is meant for every session.
	alwaysApply = lazy.Regexp(`(?m)^alwaysApply:\s*true`)
)

// rule reports a rule whose scope Claude Code does not honour, and each glob that can never load it.
func (c *checker) rule(file *instructions.File) {
	if globs := file.Header.Paths; globs.Scoped() {
		for i := range globs {
			c.glob(file, globs, i)
		}
		return
	}
	key := scopeKey().FindString(file.Front)
	if key == "" || alwaysApply().MatchString(file.Front) {
		return
	}
	severity := sidecar.Low
	evidence := "its paths are empty or only **, which scopes nothing: give narrower ones, or take the key out"
	switch {
	case file.HeaderErr != nil:
		severity = sidecar.Medium
		evidence = "Claude Code ignores front matter that does not parse, as with a glob that needs quotes: " + file.HeaderErr.Error()
	case key != "paths:":
		severity, evidence = sidecar.Medium, "Claude Code scopes a rule by paths: alone"
	}
	c.misloads(file, severity, "header", key, file.Path+" is not scoped to any files, so it loads for all", evidence)
}

// glob checks the i-th of a rule's globs.
func (c *checker) glob(file *instructions.File, globs instructions.Globs, i int) {
	glob, message := globs[i], "the rule never loads for "+globs[i]
	isException := func(glob string) bool { return strings.HasPrefix(glob, "!") }
	pattern := strings.Trim(glob, "/")
	switch {
	case isException(glob) && i == 0 && !slices.ContainsFunc(globs, func(other string) bool { return !isException(other) }):
		c.misloads(file, sidecar.Medium, "glob", glob, "the rule never loads", "a glob that starts with ! only leaves files out")
		return
	case pattern == "" || isException(glob):
		return
	case strings.HasPrefix(glob, "./"):
		c.misloads(file, sidecar.Medium, "glob", glob, message, "Claude Code matches nothing to a glob that starts with ./")
		return
	case !doublestar.ValidatePattern(pattern):
		c.misloads(file, sidecar.Medium, "glob", glob, message, "that is not a valid glob")
		return
	}
	exceptions := slices.DeleteFunc(slices.Clone(globs[i+1:]), func(other string) bool { return !isException(other) })
	matcher := append(instructions.Globs{glob}, exceptions...).Matcher()
	matches := func(name string) bool { return matcher(strings.TrimPrefix(name, file.Base+"/")) }
	fixed, _ := doublestar.SplitPattern(pattern)
	fixed = path.Join(file.Base, fixed)
	mayMatchIgnored := fixed != "." && c.Tree.Ignored(fixed) || c.Tree.Ignored(path.Join(file.Base, glob))
	if mayMatchIgnored || slices.ContainsFunc(c.Tree.Under(file.Base), matches) {
		return
	}
	c.misloads(file, sidecar.Medium, "glob", glob, message, c.whyMissing(fixed, "no file in the project matches it"))
}
