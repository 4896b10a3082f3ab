package markdown

import "strings"

// Fence is the opening line of a fenced code block. The zero value is no fence.
type Fence struct {
	// Marker is the run of backticks or tildes, and Info what follows it.
	Marker, Info string
	// column is where the marker starts, and quotes how many > stand before it.
	column, quotes int
}

// OpenFence returns the fence that line opens, at any depth of lists and quotes.
func OpenFence(line string) (Fence, bool) {
	rest := strings.TrimLeft(line, " \t>")
	for {
		marker := strings.TrimLeft(rest, "0123456789")
		bullets := "-+*"
		if len(marker) < len(rest) {
			bullets = ".)"
		}
		if len(marker) < 2 || marker[1] != ' ' || strings.IndexByte(bullets, marker[0]) < 0 {
			break
		}
		rest = strings.TrimLeft(marker[1:], " \t>")
	}
	if !strings.HasPrefix(rest, "```") && !strings.HasPrefix(rest, "~~~") {
		return Fence{}, false
	}
	info := strings.TrimLeft(rest, rest[:1])
	if rest[0] == '`' && strings.Contains(info, "`") {
		return Fence{}, false
	}
	column := len(line) - len(rest)
	quotes := strings.Count(line[:column], ">")
	return Fence{Marker: rest[:len(rest)-len(info)], Info: strings.TrimSpace(info), column: column, quotes: quotes}, true
}

// ClosedBy reports whether line ends the block.
func (f Fence) ClosedBy(line string) bool {
	rest := strings.TrimLeft(line, " \t>")
	column := len(line) - len(rest)
	quotes := strings.Count(line[:column], ">")
	if quotes < f.quotes {
		return true // the quote that held the block has ended
	}
	isMarkerAlone := strings.HasPrefix(rest, f.Marker) && strings.TrimSpace(strings.TrimLeft(rest, f.Marker[:1])) == ""
	return isMarkerAlone && quotes == f.quotes && column < f.column+4
}

// CodeSpan returns the length of the inline code that text starts with, and of
// its opening run of backticks. The first is 0 if the run has no partner before
// the paragraph ends.
func CodeSpan(text string) (length, ticks int) {
	ticks = len(text) - len(strings.TrimLeft(text, "`"))
	text = text[:min(len(text), maxInline)]
	for at := ticks; at < len(text); at++ {
		switch text[at] {
		case '\n':
			next, _, _ := strings.Cut(text[at+1:], "\n")
			if _, fenced := OpenFence(next); fenced || strings.TrimSpace(next) == "" {
				return 0, ticks
			}
		case '`':
			run := len(text) - at - len(strings.TrimLeft(text[at:], "`"))
			if run == ticks {
				return at + run, ticks
			}
			at += run - 1
		}
	}
	return 0, ticks
}
