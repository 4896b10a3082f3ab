package sdk

import (
	"html/template"
	"strings"

	"plugdeck/sdk/mask"
)

// diffLine is a line of a unified diff. class is file, hunk, add, del or empty.
type diffLine struct{ class, text string }

// diffLines masks first, since the host cannot see a secret that styles or markup split.
func diffLines(unified string) []diffLine {
	var lines []diffLine
	all := strings.FieldsFunc(mask.Text(unified), func(r rune) bool { return r == '\n' })
	inHunk := false
	for i, text := range all {
		line := diffLine{text: strings.TrimSuffix(text, "\r")}
		// A removed line that starts with "-- " looks like a header, but no hunk follows it.
		hunkFollows := i+2 < len(all) && strings.HasPrefix(all[i+1], "+++ ") && strings.HasPrefix(all[i+2], "@@")
		header := strings.HasPrefix(text, "--- ") && hunkFollows
		switch {
		case strings.HasPrefix(text, "@@"):
			line.class, inHunk = "hunk", true
		case header || !inHunk || !strings.ContainsAny(text[:1], `+- \`):
			line.class, inHunk = "file", false
		case text[0] == '+':
			line.class = "add"
		case text[0] == '-':
			line.class = "del"
		}
		lines = append(lines, line)
	}
	return lines
}

// Diff adds a unified diff, in colour.
func (t *Text) Diff(unified string) {
	styles := map[string]Style{"file": Bold, "hunk": Cyan, "add": Green, "del": Red}
	for _, line := range diffLines(unified) {
		t.Styled(styles[line.class], "%s\n", line.text)
	}
}

// DiffHTML returns a unified diff for a page, or nothing if it is empty.
func DiffHTML(unified string) template.HTML {
	if unified == "" {
		return ""
	}
	var html strings.Builder
	for _, line := range diffLines(unified) {
		html.WriteString(`<span class="` + line.class + `">` + template.HTMLEscapeString(line.text) + "</span>")
	}
	return template.HTML(`<pre class="diff scroll" tabindex="0">` + html.String() + "</pre>")
}
