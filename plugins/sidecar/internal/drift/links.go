package drift

import (
	"fmt"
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
	if i := slices.IndexFunc(places, c.tree.Exists); i >= 0 && r.Anchor != "" {
		return c.anchor(r, places[i])
	} else if i >= 0 {
		return c.lines(r, places[i])
	}
	var a answer
	switch i := slices.IndexFunc(places, c.history().Knows); {
	case slices.ContainsFunc(places, c.tree.Ignored):
	case i >= 0:
		a = c.pathGone(r, places[i], c.history().Head)
	case mention.HasExtension(r.Name) && !path.IsAbs(r.Name):
		a = answer{state: neverSeen, message: "the link to " + r.Text + " is broken", evidence: "there is no " + beside}
	}
	a.certain = true
	return a
}

var linkAddress = lazy.Regexp(`\]\([^)]*\)|</?[a-z]+(\s[^>]*)?>`)

func (c *checker) anchor(r reference, file string) answer {
	if r.Anchor == "" || !repo.IsProse(file) || r.Anchor == "top" || r.Anchor == "readme" {
		return exists(file)
	}
	if known := c.anchors(file); known == nil || known[letters(r.Anchor)] {
		return exists(file)
	}
	return answer{
		state: neverSeen, certain: true, check: "anchor",
		message: "the link to " + r.Text + " leads to no heading", evidence: fmt.Sprintf("%s has no heading for #%s", file, r.Anchor),
	}
}

func exists(name string) answer { return answer{target: Target{Kind: Path, File: name}} }

var namedAnchor = lazy.Regexp(`(?:id|name)=["']([^"']+)|\{#([^}]+)`)

// readAnchors returns the letters of a document's headings and ids, or nil if it cannot be read.
func (c *checker) readAnchors(file string) map[string]bool {
	source, err := c.tree.Read(file)
	if err != nil {
		return nil
	}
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
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

// asMeant makes a path of an import in a file whose imports Claude Code does not follow.
func asMeant(r reference) reference {
	if r.Kind == mention.Import && !r.file.DescribesProject() && !strings.HasPrefix(r.Name, "~") {
		r.Kind, r.Text, r.Start = mention.Path, r.Text[1:], r.Start+1
	}
	return r
}

// imported binds an @ import to its file.
func (c *checker) imported(r reference) answer {
	target, inside := r.file.ImportTarget(c.tree, r.Name)
	if !inside || c.tree.Ignored(target) {
		return answer{}
	} else if c.tree.Exists(target) {
		return exists(target)
	}
	a := answer{state: neverSeen, evidence: "there is no " + target}
	switch fromRoot := path.Clean(r.Name); {
	case c.history().Knows(target):
		a = c.removal(r, target)
	case c.tree.Listed(fromRoot):
		a.evidence += ": an import is relative to its own file"
		a.replacement = "@" + Relative(path.Dir(r.file.Path), fromRoot)
	case !repo.IsProse(target) && !c.isFindable(r, ending(r)):
		return answer{} // It may be a package, such as @scope/name.ts.
	}
	a.message, a.certain = "the import "+r.Text+" loads nothing", true
	return a
}
