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
	if r.FirstLine == 0 || r.file.Kind == instructions.Plan || !r.file.DescribesProject() && r.Block.Fenced {
		return exists(file)
	}
	source, err := c.tree.Read(file)
	if err != nil {
		return exists(file)
	}
	now, written := trimmedLines(source), c.origin(r).first
	content, _ := c.tree.Git.Blob(c.ctx, c.history().Content(written, file)) // A file that was not there had no lines.
	then := trimmedLines(content)
	a := answer{state: neverSeen, check: "lines", certain: r.Kind == mention.Link}
	if r.LastLine <= len(then) {
		cited := then[r.FirstLine-1 : r.LastLine]
		first := movedTo(cited, now, r.FirstLine)
		if first == 0 && r.LastLine <= len(now) {
			return exists(file)
		}
		// To reword the line around a citation is not to tell of its moving, so the change counts as the latest.
		a.state, a.commit, a.certain = changed, c.history().Uncommitted, true
		if first > 0 {
			a.message, a.replacement = fmt.Sprintf("the text cited as %s now starts at line %d", r.Text, first), shift(r, first-r.FirstLine)
			a.evidence = fmt.Sprintf("it started at line %d when %s", r.FirstLine, in("cited", written))
			return a
		}
	}
	if r.LastLine <= len(now) {
		return exists(file)
	}
	a.message, a.evidence = r.Text+" is past the end of the file", fmt.Sprintf("%s has %d lines", file, len(now))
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
