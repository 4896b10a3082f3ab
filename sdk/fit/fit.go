// Package fit shortens rows and text to the room that a result has for them.
//
// Every function masks secrets before it measures or cuts, because the host
// cannot recognise half of a secret. Every size is allowed: at zero or below,
// no text fits.
package fit

import (
	"strings"
	"unicode"

	"plugdeck/proto"
	"plugdeck/sdk/internal/encode"
	"plugdeck/sdk/mask"
)

const (
	// Result is the most characters that a result's JSON may have over MCP.
	// The host turns a longer one into an error.
	Result = proto.MaxResult
	// Page is the part of a result that one page fills. The rest is for the other fields.
	Page = 34_000
)

// Size returns how many characters value takes in a result.
func Size(value any) int {
	encoded, _ := encode.JSON(value) // what cannot be encoded fails when the result is sent
	return proto.Characters(mask.JSON(encoded))
}

// Rows returns the first rows that fit in size characters. The first row is
// always kept, so that paging moves on: shorten long fields with [Text] first.
func Rows[T any](rows []T, size int) []T {
	for i, row := range rows {
		size -= Size(row) + 1
		if size < 0 {
			return rows[:max(i, 1)]
		}
	}
	return rows
}

// Split cuts text where the first part fills size characters, at a line end if one is near.
func Split(text string, size int) (first, rest string) {
	text = mask.Text(text)
	end := encode.Prefix(text, size)
	return text[:end], text[end:]
}

// Text is the first part that [Split] gives, with an ellipsis if there is more.
func Text(text string, size int) string {
	first, rest := Split(text, size)
	if rest == "" {
		return first
	}
	return first + "…"
}

// Line puts text on one line of at most size characters, without those that do not print.
func Line(text string, size int) string {
	if size <= 0 {
		return ""
	}
	// Masking comes before the lines are joined, because some secrets are recognised by their line ends.
	masked := mask.Text(strings.Map(dropInvisible, text))
	line := []rune(strings.Join(strings.Fields(masked), " "))
	if len(line) > size {
		return strings.TrimSpace(string(line[:size-1])) + "…"
	}
	return string(line)
}

// dropInvisible keeps the joiners, which emoji and Persian need.
func dropInvisible(r rune) rune {
	if unicode.IsSpace(r) || unicode.IsPrint(r) || unicode.Is(unicode.Join_Control, r) {
		return r
	}
	return -1
}
