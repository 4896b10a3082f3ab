// Package columns lays out tables for a terminal.
package columns

import (
	"strings"
	"unicode/utf8"

	"plugdeck/sdk/mask"
)

// Align returns one line for each row that has cells. It masks each cell first, so that the widths are those shown.
func Align(rows [][]string) []string {
	var widths []int
	cells := make([][]string, len(rows))
	for r, row := range rows {
		for c, cell := range row {
			if c == len(widths) {
				widths = append(widths, 0)
			}
			cell = strings.Join(strings.Fields(mask.Text(cell)), " ")
			cells[r] = append(cells[r], cell)
			widths[c] = max(widths[c], utf8.RuneCountInString(cell))
		}
	}
	var lines []string
	for _, row := range cells {
		var line strings.Builder
		for c, cell := range row {
			line.WriteString(cell + strings.Repeat(" ", widths[c]-utf8.RuneCountInString(cell)+2))
		}
		if len(row) > 0 {
			lines = append(lines, strings.TrimRight(line.String(), " "))
		}
	}
	return lines
}
