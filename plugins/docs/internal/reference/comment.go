package reference

import (
	"strings"
	"unicode/utf8"

	"plugdeck/plugins/docs/internal/markdown"
)

// withoutHeadings makes a comment safe to stand under a heading: its own headings
// become bold text, and a block of code that it leaves open is closed.
func withoutHeadings(comment string) string {
	comment = strings.ReplaceAll(strings.ReplaceAll(strings.ToValidUTF8(comment, "\ufffd"), "\x00", ""), "<!--", "<\\!--")
	comment = markdownUnderlines(comment)
	var text strings.Builder
	for _, s := range markdown.Sections(comment) {
		if s.Level > 0 {
			text.WriteString("**" + s.Heading + "**\n")
		}
		text.WriteString(comment[s.Body:s.End])
	}
	if open := fenceAfter(markdown.Fence{}, comment); open.Marker != "" {
		text.WriteString("\n" + open.Marker)
	}
	return text.String()
}

// markdownUnderlines rewrites the tildes and carets with which reStructuredText underlines
// a heading. Markdown would take the tildes for the start of a block of code.
func markdownUnderlines(text string) string {
	if !strings.Contains(text, "~~~~") && !strings.Contains(text, "^^^^") {
		return text
	}
	lines := strings.Split(text, "\n")
	for i := 1; i < len(lines); i++ {
		title, line := strings.TrimSpace(lines[i-1]), strings.TrimSpace(lines[i])
		standsAlone := title != "" && (i == 1 || strings.TrimSpace(lines[i-2]) == "")
		if standsAlone && len(line) >= max(4, utf8.RuneCountInString(title)) && strings.Trim(lines[i], "~^\r") == "" {
			lines[i] = strings.Repeat("-", len(line))
		}
	}
	return strings.Join(lines, "\n")
}

// fenceAfter returns the block of code that is open at the end of text, given the one that was open before it.
func fenceAfter(fence markdown.Fence, text string) markdown.Fence {
	for line := range strings.Lines(text) {
		if fence.Marker == "" {
			fence, _ = markdown.OpenFence(line)
		} else if fence.ClosedBy(line) {
			fence = markdown.Fence{}
		}
	}
	return fence
}
