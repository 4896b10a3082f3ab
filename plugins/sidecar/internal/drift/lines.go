package drift

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"plugdeck/plugins/sidecar/internal/instructions"
	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/markdown"
	"plugdeck/plugins/sidecar/internal/mention"
)

// lines answers for a file that exists. If r cites lines in it, those are bound to the text that they had.
func (c *checker) lines(r reference, file string) answer {
	exists := holds(Target{Kind: Path, File: file})
	if r.FirstLine == 0 || r.file.Kind == instructions.Plan {
		return exists
	}
	source, err := c.tree.Read(file)
	if err != nil {
		return exists
	}
	now, written := trimmedLines(source), c.origin(r).first
	content, _ := c.tree.Git.Blob(c.ctx, c.history().Content(written, file)) // A file that was not there had no lines.
	// A skill, a command or an agent cites lines to show the form of its report.
	a := answer{state: neverSeen, check: "lines", asserted: r.Kind == mention.Link, doubtful: !r.file.DescribesProject()}
	if then := trimmedLines(content); r.LastLine <= len(then) {
		// To reword the line around a citation is not to tell of its moving, so the change counts as the latest.
		a.state = gone
		a.commit = c.history().Uncommitted
		a.asserted = a.asserted || !a.doubtful
		if first := movedTo(then[r.FirstLine-1:r.LastLine], now, r.FirstLine); first > 0 {
			a.message = fmt.Sprintf("the text cited as %s now starts at line %d", r.Text, first)
			a.replacement = shift(r, first-r.FirstLine)
			a.evidence = fmt.Sprintf("it started at line %d when cited in %s", r.FirstLine, written)
			return a
		}
	}
	if r.LastLine <= len(now) {
		return exists
	}
	a.message = r.Text + " is past the end of the file"
	a.evidence = fmt.Sprintf("%s has %d lines", file, len(now))
	return a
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

func shift(r reference, by int) string {
	match := lineNumbers().FindStringSubmatch(r.Text)
	text := strings.TrimSuffix(r.Text, match[0]) + strconv.Itoa(r.FirstLine+by) + match[4]
	if match[3] != "" {
		text += match[2] + strconv.Itoa(r.LastLine+by)
	}
	return text
}
