package drift

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/instructions"
	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/markdown"
	"plugdeck/plugins/sidecar/internal/mention"
	"plugdeck/plugins/sidecar/internal/repo"
)

func (c *checker) link(r ref) {
	if r.Name == "" {
		c.anchor(r, r.file.Path)
		return
	}
	beside := path.Join(path.Dir(r.file.Path), r.Name)
	if !fs.ValidPath(beside) {
		return // a page of the repository's host, such as ../../issues
	}
	places := append([]string{beside}, r.places()...)
	if i := slices.IndexFunc(places, c.Tree.Exists); i >= 0 {
		c.anchor(r, places[i])
		c.lines(r, places[i])
		return
	}
	switch i := slices.IndexFunc(places, c.removed); {
	case slices.ContainsFunc(places, c.Tree.Ignored), slices.ContainsFunc(places, c.unfetched):
	case i >= 0:
		c.gone(r, places[i])
	case mention.HasExtension(r.Name) && !path.IsAbs(r.Name) && !placeholder(r.Name) && r.file.Kind != instructions.Plan && (r.file.DescribesProject() || !r.supposed()):
		c.stale(r, "link", "the link to "+r.Text+" is broken", "there is no "+beside, "")
	}
}

var linkAddress = lazy.Regexp(`\]\([^)]*\)|</?[a-z]+(\s[^>]*)?>`)

func (c *checker) anchor(r ref, file string) {
	if r.Anchor == "" || !repo.IsProse(file) || r.file.Kind == instructions.Plan || r.Anchor == "top" || r.Anchor == "readme" {
		return
	}
	if known := c.anchors(file); known != nil && !known[letters(r.Anchor)] {
		c.stale(r, "anchor", "the link to "+r.Text+" leads to no heading", fmt.Sprintf("%s has no heading for #%s", file, r.Anchor), "")
	}
}

var namedAnchor = lazy.Regexp(`(?:id|name)=["']([^"']+)|\{#([^}]+)`)

// readAnchors returns the letters of a document's headings and ids, or nil if it cannot be read.
func (c *checker) readAnchors(file string) map[string]bool {
	source, err := c.Tree.Read(file)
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

// lines checks the lines that r cites in a file that exists.
func (c *checker) lines(r ref, file string) {
	if r.FirstLine == 0 || r.file.Kind == instructions.Plan || !r.file.DescribesProject() && (r.Block.Fenced || r.supposed()) {
		return
	}
	source, err := c.Tree.Read(file)
	if err != nil {
		return
	}
	now := trimmedLines(source)
	if commits := c.written(r); len(commits) > 0 {
		written := commits[0]
		then := trimmedLines(c.Tree.Git.Show(c.ctx, written.Hash, file))
		if r.LastLine <= len(then) {
			if first := movedTo(then[r.FirstLine-1:r.LastLine], now, r.FirstLine); first > 0 {
				c.stale(r, "lines", fmt.Sprintf("the text cited as %s now starts at line %d", r.Text, first),
					"it started at line "+strconv.Itoa(r.FirstLine)+" when "+in("cited", written), shift(r, first-r.FirstLine))
				return
			}
		}
	}
	if r.LastLine > len(now) && !r.supposed() {
		c.stale(r, "lines", r.Text+" is past the end of the file", fmt.Sprintf("%s has %d lines", file, len(now)), "")
	}
}

func trimmedLines(source string) (lines []string) {
	for line := range strings.Lines(markdown.ReplaceLoneCR(source)) {
		lines = append(lines, strings.TrimSpace(line))
	}
	return lines
}

// movedTo returns the one line where cited now starts, or 0 if that is still was, or is in doubt.
func movedTo(cited, now []string, was int) (first int) {
	if len(strings.Join(cited, "")) < 12 {
		return 0
	}
	for i := 0; i+len(cited) <= len(now); i++ {
		if slices.Equal(now[i:i+len(cited)], cited) {
			if first != 0 || i+1 == was {
				return 0
			}
			first = i + 1
		}
	}
	return first
}

var lineNumbers = lazy.Regexp(`(\d+)(?:([-–]L?)(\d+)|(:\d+))?$`)

func shift(r ref, by int) string {
	match := lineNumbers().FindStringSubmatch(r.Text)
	text := strings.TrimSuffix(r.Text, match[0]) + strconv.Itoa(r.FirstLine+by) + match[4]
	if match[3] != "" {
		text += match[2] + strconv.Itoa(r.LastLine+by)
	}
	return text
}

// imported checks an @ import. Outside standing instructions, that is only a way to write a path.
func (c *checker) imported(r ref) {
	if !r.file.DescribesProject() {
		if !strings.HasPrefix(r.Name, "~") {
			r.Kind, r.Text, r.Start = mention.Path, r.Text[1:], r.Start+1
			c.path(r)
		}
		return
	}
	f := sidecar.Finding{Category: sidecar.Configuration, Severity: sidecar.High, Check: "import"}
	switch target, inside := r.file.ImportTarget(c.Tree, r.Name); {
	case !inside && (r.file.Named("CLAUDE.local.md") != "" || path.IsAbs(r.Name) && !mention.HasExtension(r.Name)):
		return // the user's own file, or an alias such as @/components
	case !inside:
		f.Severity, f.Message = sidecar.Low, r.Text+" is outside the project, so it loads only for those who have it and approve it"
		f.Evidence = "Claude Code asks before it follows an import out of the working directory"
	case c.Tree.Exists(target) && r.file.Hops >= instructions.MaxHops && c.File(target) == nil:
		f.Message, f.Evidence = r.Text+" is never loaded", fmt.Sprintf("Claude Code follows %d imports in a row, and this is one more", instructions.MaxHops)
	case c.Tree.Exists(target), c.Tree.Ignored(target), !repo.IsProse(target) && !c.removed(target) && !c.somewhere(suffix(r)):
		return
	default:
		f.Message, f.Evidence = "the import "+r.Text+" loads nothing", "there is no "+target
		if c.removed(target) {
			f.Evidence = target + " was " + in("removed", c.removals().Last[target])
			if now, moved := c.Tree.Successor(c.ctx, c.removals(), target); moved {
				f.Replacement = respell(r, target, now)
			}
		} else if fromRoot := path.Clean(r.Name); c.Tree.Listed(fromRoot) {
			f.Evidence += ": an import is relative to its own file"
			f.Replacement = "@" + relative(path.Dir(r.file.Path), fromRoot)
		}
	}
	c.reportAt(r, f)
}
