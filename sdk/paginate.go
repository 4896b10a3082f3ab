package sdk

import (
	"fmt"
	"strconv"

	"plugdeck/sdk/fit"
	"plugdeck/sdk/internal/encode"
	"plugdeck/sdk/mask"
)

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
	page = fit.Rows(page, fit.Page)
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
	page = text[start : start+encode.Prefix(text[start:], fit.Page)]
	return page, nextCursor(start+len(page), len(text)), nil
}

// Paged reports whether the caller wants a page: a model always does, and
// anyone else gets everything unless they pass a cursor.
func (c *Call) Paged(cursor string) bool { return c.Door == DoorMCP || cursor != "" }

func offset(cursor string, length int) (int, error) {
	if cursor == "" {
		return 0, nil
	}
	n, err := strconv.Atoi(cursor)
	if err != nil || n < 0 || n > length {
		return 0, fmt.Errorf("the cursor %q does not belong to this result: pass the last result's `next`, or leave it out to start again",
			cursor)
	}
	return n, nil
}

func nextCursor(end, length int) string {
	if end >= length {
		return ""
	}
	return strconv.Itoa(end)
}
