package sdk

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"plugdeck/proto"
	"plugdeck/sdk/mask"
)

// Printer is a result that can show itself to a person. A command whose result
// is not one prints JSON.
type Printer interface {
	Print(*Text)
}

// Style is how text looks on a terminal.
type Style string

// The styles.
const (
	Plain  Style = ""
	Bold   Style = "bold"
	Dim    Style = "dim"
	Red    Style = "red"
	Green  Style = "green"
	Yellow Style = "yellow"
	Cyan   Style = "cyan"
)

// Text is a command's output. The host colours it only for a terminal, masks
// secrets, and makes control characters harmless, so anything may be printed.
type Text struct {
	spans []*proto.Span
}

// Printf adds plain text.
func (t *Text) Printf(format string, args ...any) {
	t.Styled(Plain, format, args...)
}

// Styled adds text in a style.
func (t *Text) Styled(style Style, format string, args ...any) {
	if n := len(t.spans); n == 0 || t.spans[n-1].GetStyle() != string(style) {
		t.spans = append(t.spans, &proto.Span{Style: string(style)})
	}
	last := t.spans[len(t.spans)-1]
	last.Text = fmt.Appendf(last.Text, format, args...)
}

// Table adds aligned columns under a header. Each cell is put on one line.
func (t *Text) Table(header []string, rows [][]string) {
	lines := make([][]string, 0, len(rows)+1)
	var widths []int
	for _, row := range append([][]string{header}, rows...) {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = strings.Join(strings.Fields(mask.Text(cell)), " ")
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], utf8.RuneCountInString(cells[i]))
		}
		lines = append(lines, cells)
	}
	style := Dim
	for _, cells := range lines {
		var line strings.Builder
		for i, cell := range cells {
			fmt.Fprintf(&line, "%-*s  ", widths[i], cell)
		}
		if len(cells) > 0 {
			t.Styled(style, "%s\n", strings.TrimRight(line.String(), " "))
		}
		style = Plain
	}
}
