// Package markdown finds the parts of a Markdown document that search needs:
// front matter, sections and readable text. It scans lines and builds no tree,
// since a full parse would cost more than the indexing that it serves.
package markdown

import (
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Section is a heading with the text up to the next heading of any level.
type Section struct {
	// Level is 1 to 6, or 0 for the text before the first heading.
	Level int
	// Heading is plain text.
	Heading string
	// Start is the offset of the heading, Body of what follows it, and End of the next section.
	Start, Body, End int
}

// Sections splits content. The first section has no heading, and may be empty.
func Sections(content string) []Section {
	sections := []Section{{}}
	add := func(level int, heading string, start, body int) {
		sections[len(sections)-1].End = start
		sections = append(sections, Section{Level: level, Heading: HeadingText(heading), Start: start, Body: body})
	}
	var fence Fence
	var comment, inBlock bool
	paragraph, end := -1, 0 // paragraph is the start of the lines that an underline would make a heading
	for line := range strings.Lines(content) {
		start := end
		end += len(line)
		if fence.Marker != "" {
			if fence.ClosedBy(line) {
				fence = Fence{}
			}
			continue
		}
		text := strings.TrimSpace(line)
		if comment = comment || strings.HasPrefix(text, "<!--"); comment {
			comment, paragraph = !strings.Contains(text, "-->"), -1
			continue
		}
		indented := strings.HasPrefix(line, "    ") || line[0] == '\t'
		level, heading, underlined := headingOf(text)
		var opened bool
		fence, opened = OpenFence(line)
		switch {
		case opened || text == "":
		case !indented && level > 0 && !underlined:
			add(level, heading, start, end)
		case !indented && underlined && paragraph >= 0:
			add(level, content[paragraph:start], paragraph, end)
		case !indented && strings.Trim(text, "-*_ ") == "": // a rule
		default:
			if startsBlock(text) {
				paragraph = -1
			} else if !inBlock && !indented {
				paragraph = start
			}
			inBlock = true
			continue
		}
		paragraph, inBlock = -1, false
	}
	sections[len(sections)-1].End = len(content)
	return sections
}

// headingOf returns the level of the heading that a line is, or 0. An underline makes a heading of the paragraph above it.
func headingOf(line string) (level int, heading string, underlined bool) {
	rest := strings.TrimLeft(line, "#")
	switch hashes := len(line) - len(rest); {
	case line == "":
	case hashes >= 1 && hashes <= 6 && (rest == "" || rest[0] == ' ' || rest[0] == '\t'):
		return hashes, trimClosingHashes(rest), false
	case strings.Trim(line, "=") == "":
		return 1, "", true
	case strings.Trim(line, "-") == "":
		return 2, "", true
	case htmlHeading(line):
		return int(line[2] - '0'), line, false
	}
	return 0, "", false
}

// htmlHeading reports whether the line is one <h1> to <h6>, as many a README starts with.
func htmlHeading(text string) bool {
	opens := len(text) > 8 && text[:2] == "<h" && text[2]-'1' < 6
	return opens && strings.HasSuffix(text, "</"+text[1:3]+">")
}

// startsBlock reports whether a line starts a list item, a quote, a table row or HTML.
func startsBlock(text string) bool {
	if rest := strings.TrimLeft(text, "0123456789"); len(rest) < len(text) {
		return strings.HasPrefix(rest, ". ") || strings.HasPrefix(rest, ") ")
	}
	return strings.IndexByte(">|<", text[0]) >= 0 || len(text) > 1 && text[1] == ' ' && strings.IndexByte("-+*", text[0]) >= 0
}

func trimClosingHashes(text string) string {
	if open := strings.TrimRight(text, "#"); strings.HasSuffix(open, " ") {
		return open
	}
	return text
}

// HeadingText returns a heading as plain text on one line, without its id.
func HeadingText(source string) string {
	return strings.Join(strings.Fields(Plain(TrimID(strings.TrimSpace(source)))), " ")
}

// TrimID removes the {#id} that ends a heading.
func TrimID(heading string) string {
	at := strings.LastIndex(heading, "{#")
	if at < 0 || !strings.HasSuffix(heading, "}") || strings.ContainsAny(heading[at:], " `") {
		return heading
	}
	return strings.TrimRight(heading[:at], ` \`)
}

// Slug returns the anchor that GitHub gives a heading.
func Slug(heading string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '-'
		case r == '-' || r == '_' || unicode.In(r, unicode.L, unicode.N, unicode.M):
			return unicode.ToLower(r)
		}
		return -1
	}, heading)
}

// Anchors gives the headings of one document their anchors.
type Anchors map[string]int

// Next returns the anchor of the next heading. As on GitHub, the second of a name ends in -1.
func (a Anchors) Next(heading string) string {
	slug := Slug(heading)
	a[slug]++
	if a[slug] > 1 {
		return slug + "-" + strconv.Itoa(a[slug]-1)
	}
	return slug
}

// Extract returns every section that has this heading or anchor, each with its subsections.
func Extract(content, heading string) (text string, found bool) {
	heading = norm.NFC.String(heading)
	sections, wanted := Sections(content), HeadingText(heading)
	unmarked := strings.TrimLeft(wanted, "# ")
	// The exact heading comes first, since C, C# and C++ share an anchor.
	for _, matches := range []func(string) bool{
		func(h string) bool { return strings.EqualFold(h, heading) },
		func(h string) bool { return strings.EqualFold(h, unmarked) },
		func(h string) bool { return Slug(h) != "" && Slug(h) == Slug(unmarked) },
	} {
		var out strings.Builder
		level := 0 // of the section being copied
		for _, s := range sections[1:] {
			if s.Level <= level {
				level = 0
			}
			if level == 0 && matches(norm.NFC.String(s.Heading)) {
				level = s.Level
			}
			if level > 0 {
				out.WriteString(content[s.Start:s.End])
			}
		}
		if out.Len() > 0 {
			return out.String(), true
		}
	}
	return "", false
}
