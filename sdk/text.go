package sdk

import (
	"fmt"

	"plugdeck/internal/columns"
	"plugdeck/proto"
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
	style := Dim
	if len(header) == 0 {
		style = Plain
	}
	for _, line := range columns.Align(append([][]string{header}, rows...)) {
		t.Styled(style, "%s\n", line)
		style = Plain
	}
}
