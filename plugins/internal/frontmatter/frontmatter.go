// Package frontmatter finds the block of settings that may start a Markdown file.
package frontmatter

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"plugdeck/internal/bom"
)

// Block is where front matter stands in a text. The zero value means that there is none.
type Block struct {
	// Start and End enclose the lines between the two fences.
	Start, End int
	// Body is where the text goes on after the closing fence.
	Body int
}

// Find locates front matter as Claude Code does: whatever stands between two lines of
// three dashes, with only white space before them. Lines may end in LF, CRLF or CR. The
// offsets count a byte-order mark, so that a caller can edit the text in place.
func Find(text string) Block {
	return between(text, "---", "---")
}

// maxSettings is the most that [Cut] takes for front matter.
const maxSettings = 16 << 10

// firstKey is compiled on first use, since every hook would otherwise pay for it.
var firstKey = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\A(\s*#.*\n)*\s*["']?[\pL_][\pL\d_.-]*["']?\s*[:=](\s|$|")`)
})

// Cut splits off front matter as site generators do. It may be YAML or TOML. Prose
// between two horizontal rules stays in the content, and so does a block above 16 KB.
func Cut(text string) (front, content string) {
	block := between(text, "---", "---", "...")
	if block.Body == 0 {
		block = between(text, "+++", "+++", "...")
	}
	front = strings.TrimSpace(text[block.Start:block.End])
	isSettings := front == "" || firstKey().MatchString(front)
	if block.Body == 0 || block.End-block.Start > maxSettings || !isSettings {
		return "", text
	}
	return front, strings.TrimLeft(text[block.Body:], "\r\n")
}

// between finds the block that opens with one fence and closes with any of the others.
func between(text, opening string, closing ...string) Block {
	_, unmarked := bom.Cut(text)
	indent := len(text) - len(strings.TrimLeft(unmarked, " \t\r\n"))
	first, start := lineAt(text, indent)
	if first != opening {
		return Block{}
	}
	for at := start; at < len(text); {
		line, next := lineAt(text, at)
		if slices.Contains(closing, line) {
			return Block{Start: start, End: at, Body: next}
		}
		at = next
	}
	return Block{}
}

// lineAt returns the line that starts at an offset, without trailing blanks, and where the next one starts.
func lineAt(text string, start int) (line string, next int) {
	line, next = text[start:], len(text)
	if length := strings.IndexAny(line, "\r\n"); length >= 0 {
		line, next = line[:length], start+length+1
		if strings.HasPrefix(text[start+length:], "\r\n") {
			next++
		}
	}
	return strings.TrimRight(line, " \t"), next
}
