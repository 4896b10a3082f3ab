package tools

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/sdk"
	"plugdeck/sdk/fit"
	"plugdeck/sdk/mask"
)

func badCursor(cursor string) error {
	return fmt.Errorf("the cursor %q does not belong to this result: pass the last result's `next`, or leave it out to start again",
		fit.Text(cursor, 100))
}

// A list's cursor is its last row's key, so new operations do not shift the pages.
func encodeKey(key history.Key) string {
	return base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, "%d\n%s\n%s", key.Time, key.ID, key.Path))
}

func decodeKey(cursor string) (history.Key, error) {
	if cursor == "" {
		return history.Key{}, nil
	}
	text, err := base64.RawURLEncoding.DecodeString(cursor)
	parts := strings.SplitN(string(text), "\n", 3)
	time, timeErr := strconv.ParseInt(parts[0], 10, 64)
	if err != nil || timeErr != nil || len(parts) != 3 {
		return history.Key{}, badCursor(cursor)
	}
	return history.Key{Time: time, ID: parts[1], Path: parts[2]}, nil
}

func decodeOffset(cursor string) (int, error) {
	offset, err := strconv.Atoi(cmp.Or(cursor, "0"))
	if err != nil || offset < 0 {
		return 0, badCursor(cursor)
	}
	return offset, nil
}

// bounded reports whether the result has to fit in a model's context.
func (v *view) bounded() bool {
	return v.call.Door == sdk.DoorMCP
}

// fill turns what a query found, which asked for one more than the limit, into a
// page of rows. cursor returns the cursor that follows found[i].
func fill[In, Row any](v *view, listing *ops.Listing, found []In, room int, row func(*In) Row, cursor func(i int) string) []Row {
	var rows []Row
	for i := range min(len(found), listing.Limit) {
		next := row(&found[i])
		if v.bounded() {
			room -= fit.Size(next) + 1
			if room < 0 && i > 0 {
				break
			}
		}
		rows = append(rows, next)
	}
	if listing.HasMore = len(rows) < len(found); listing.HasMore {
		listing.Next = cursor(len(rows) - 1)
	}
	listing.Warning = v.warning()
	return rows
}

// pageTexts cuts several texts to the part that cursor names, so that together
// they fill at most room. Short ones are given whole, and long ones share the rest.
func (v *view) pageTexts(cursor string, room int, texts ...*string) (next string, err error) {
	if !v.bounded() && cursor == "" {
		return "", nil
	}
	offsets := slices.Repeat([]string{"0"}, len(texts))
	if cursor != "" {
		offsets = strings.Split(cursor, ".")
	}
	if len(offsets) != len(texts) {
		return "", badCursor(cursor)
	}
	starts, order := make([]int, len(texts)), make([]int, len(texts))
	for i, text := range texts {
		masked := mask.Text(*text) // first, so that no secret is split over two pages
		if starts[i], err = decodeOffset(offsets[i]); err != nil || starts[i] > len(masked) {
			return "", badCursor(cursor)
		}
		*text, order[i] = masked[starts[i]:], i
	}
	slices.SortStableFunc(order, func(a, b int) int { return len(*texts[a]) - len(*texts[b]) })
	more := false
	for n, i := range order {
		part := head(*texts[i], max(room/(len(texts)-n), 100))
		more = more || len(part) < len(*texts[i])
		*texts[i] = part
		offsets[i] = strconv.Itoa(starts[i] + len(part))
		room -= fit.Size(part)
	}
	if more {
		next = strings.Join(offsets, ".")
	}
	return next, nil
}

// head returns the start of text that takes at most size characters of a result.
func head(text string, size int) string {
	for n := min(len(text), size); ; n = n * 9 / 10 {
		if n < len(text) {
			if end := strings.LastIndexByte(text[:n], '\n') + 1; end > n*3/4 {
				n = end
			}
			for back := 1; back < utf8.UTFMax && n > 0 && !utf8.RuneStart(text[n]); back++ {
				n--
			}
		}
		if n == 0 || fit.Size(text[:n]) <= size {
			return text[:n]
		}
	}
}

// someNotes keeps as many notes as fit beside a page.
func someNotes(notes []string) []string {
	for i := range notes {
		notes[i] = fit.Text(notes[i], 600)
	}
	if n := len(fit.Rows(notes, 3000)); n < len(notes) {
		return append(notes[:n], fmt.Sprintf("%d more notes: showOperationDiff gives each operation's.", len(notes)-n))
	}
	return notes
}
