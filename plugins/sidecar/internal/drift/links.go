package drift

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"

	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/markdown"
	"plugdeck/plugins/sidecar/internal/mention"
	"plugdeck/plugins/sidecar/internal/repo"
)

// link binds a link to the file that it leads to, and to the heading or the lines there.
func (c *checker) link(r reference) answer {
	beside := path.Join(path.Dir(r.file.Path), r.Name)
	if r.Name == "" {
		return c.anchor(r, r.file.Path)
	} else if !fs.ValidPath(beside) {
		return answer{} // It is a page of the repository's host, such as ../../issues.
	}
	own, above := r.places()
	places := slices.Concat([]string{beside}, own, above)
	if i := slices.IndexFunc(places, c.tree.Exists); i >= 0 {
		return c.anchor(r, places[i])
	}
	var a answer
	switch i := slices.IndexFunc(places, c.history().Knows); {
	case slices.ContainsFunc(places, c.tree.Ignored):
	case i >= 0:
		a = c.pathGone(r, places[i], c.history().Head)
	case mention.HasExtension(r.Name) && !path.IsAbs(r.Name):
		a = answer{state: neverSeen, message: "the link to " + r.Text + " is broken", evidence: "there is no " + beside}
	}
	a.asserted = true
	return a
}

func (c *checker) anchor(r reference, file string) answer {
	meansWholeFile := r.Anchor == "" || r.Anchor == "top" || r.Anchor == "readme"
	if meansWholeFile || !repo.IsProse(file) || !c.tree.Listed(file) {
		return c.lines(r, file)
	} else if c.anchors(file)[letters(r.Anchor)] {
		return holds(Target{Kind: Path, File: file}, Target{Kind: InHeadings, File: file, Name: r.Anchor})
	}
	return answer{
		state: neverSeen, asserted: true, check: "anchor",
		message: "the link to " + r.Text + " leads to no heading", evidence: file + " has no heading for #" + r.Anchor,
	}
}

var (
	linkAddress = lazy.Regexp(`\]\([^)]*\)|</?[a-z]+(\s[^>]*)?>`)
	namedAnchor = lazy.Regexp(`(?:id|name)=["']([^"']+)|\{#([^}]+)`)
)

// anchorsIn returns the letters of a document's headings and ids.
func anchorsIn(source string) map[string]bool {
	known := map[string]bool{}
	for _, heading := range markdown.Parse(source).Headings {
		known[letters(linkAddress().ReplaceAllString(heading, ""))] = true
	}
	for _, match := range namedAnchor().FindAllStringSubmatch(source, -1) {
		known[letters(match[1]+match[2])] = true
	}
	return known
}

// letters is all that is compared, since every site makes its slugs differently.
func letters(text string) string {
	return strings.ToLower(string(filter([]rune(text), unicode.IsLetter)))
}

// imported binds an @ import to its file.
func (c *checker) imported(r reference) answer {
	target, inside := r.file.ImportTarget(c.tree, r.Name)
	if !inside || c.tree.Ignored(target) {
		return answer{}
	} else if c.tree.Exists(target) {
		return holds(Target{Kind: Path, File: target})
	}
	a := answer{state: neverSeen, evidence: "there is no " + target}
	switch fromRoot := path.Clean(r.Name); {
	case c.history().Knows(target):
		a = c.pathGone(r, target, c.history().Head)
	case c.tree.Listed(fromRoot):
		a.evidence += ": an import is relative to its own file"
		a.replacement = "@" + Relative(path.Dir(r.file.Path), fromRoot)
	case !repo.IsProse(target) && len(c.tree.Ending(r.ending())) == 0:
		return answer{} // It may be a package, such as @scope/name.ts.
	}
	a.message, a.asserted = "the import "+r.Text+" loads nothing", true
	return a
}
