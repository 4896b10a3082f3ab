package sdk

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"plugdeck/proto"
	"plugdeck/sdk/mask"
)

const (
	// MaxResult is the most characters that a result's JSON may have over MCP.
	// The host turns a longer one into an error.
	MaxResult = proto.MaxResult
	// PageSize is the part of a result that [Paginate] and [PaginateText] fill.
	// The rest is for the other fields.
	PageSize = 34_000
)

// Size returns how many characters value takes in a result, once masked.
func Size(value any) int {
	encoded, _ := encode(value) // what cannot be encoded fails when the result is sent
	return proto.Characters(mask.JSON(encoded))
}

// Fit returns how many of the first rows fit in size characters. That is at
// least one if there is one, so that paging always moves on: shorten long
// fields with [Cut] first.
func Fit[T any](rows []T, size int) int {
	for i, row := range rows {
		if size -= Size(row) + 1; size < 0 {
			return max(i, 1)
		}
	}
	return len(rows)
}

// Paginate returns the rows from cursor on that fit in a result, at most limit
// of them unless that is 0. next is the cursor of the following page, or empty.
func Paginate[T any](rows []T, cursor string, limit int) (page []T, next string, err error) {
	start, err := offset(cursor, len(rows))
	if err != nil {
		return nil, "", err
	}
	page = rows[start:]
	if limit > 0 && limit < len(page) {
		page = page[:limit]
	}
	page = page[:Fit(page, PageSize)]
	return page, nextCursor(start+len(page), len(rows)), nil
}

// PaginateText is [Paginate] for one long text. It masks the text first, so
// that no secret is split over two pages.
func PaginateText(text, cursor string) (page, next string, err error) {
	text = mask.Text(text)
	start, err := offset(cursor, len(text))
	if err != nil {
		return "", "", err
	}
	page = head(text[start:], PageSize)
	return page, nextCursor(start+len(page), len(text)), nil
}

// Cut masks text and splits it where the first part fills size characters of a
// result, at a line end if one is near.
func Cut(text string, size int) (first, rest string) {
	text = mask.Text(text)
	first = head(text, size)
	return first, text[len(first):]
}

// Clip is the first part that [Cut] gives, with an ellipsis if there is more.
func Clip(text string, size int) string {
	first, rest := Cut(text, size)
	if rest == "" {
		return first
	}
	return first + "…"
}

// OneLine puts text on one line of at most limit characters, without those that do not print.
func OneLine(text string, limit int) string {
	visible := strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.IsPrint(r) || unicode.Is(unicode.Join_Control, r) { // emoji and Persian need the joiners
			return r
		}
		return -1
	}, text)
	line := []rune(strings.Join(strings.Fields(visible), " "))
	if len(line) > limit {
		return strings.TrimSpace(string(line[:limit-1])) + "…"
	}
	return string(line)
}

// Paged reports whether the caller wants a page: a model always does, and
// anyone else gets everything unless they pass a cursor.
func (c *Call) Paged(cursor string) bool { return c.Door == DoorMCP || cursor != "" }

func head(text string, size int) string {
	for i, r := range text {
		if size -= encodedSize(r); size < 0 {
			if end := strings.LastIndexByte(text[:i], '\n') + 1; end > i*3/4 {
				return text[:end]
			}
			return text[:i]
		}
	}
	return text
}

// encodedSize is the most UTF-16 units that r takes in a JSON string.
func encodedSize(r rune) int {
	switch {
	case r == '"', r == '\\', r == '\n', r == '\r', r == '\t', r > 0xffff:
		return 2
	case r < ' ', r == '\u2028', r == '\u2029', r == utf8.RuneError:
		return 6
	default:
		return 1
	}
}

func offset(cursor string, length int) (int, error) {
	if cursor == "" {
		return 0, nil
	}
	n, err := strconv.Atoi(cursor)
	if err != nil || n < 0 || n > length {
		return 0, fmt.Errorf("the cursor %q does not belong to this result: pass the last result's `next`, or leave it out to start again", cursor)
	}
	return n, nil
}

func nextCursor(end, length int) string {
	if end >= length {
		return ""
	}
	return strconv.Itoa(end)
}
