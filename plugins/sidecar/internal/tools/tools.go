// Package tools has the handlers of sidecar's tools, and prints their results for people.
package tools

import (
	"time"

	"github.com/dustin/go-humanize/english"

	"plugdeck/plugins/sidecar"
	"plugdeck/sdk"
)

// Tools has a method for each tool. All state is in the project and the bucket.
type Tools struct{}

// page is sdk.Paginate, except that a person at a terminal gets everything.
func page[T any](call *sdk.Call, rows []T, cursor string) ([]T, string, error) {
	if !call.Paged(cursor) {
		return rows, "", nil
	}
	return sdk.Paginate(rows, cursor, 0)
}

func printNotes(t *sdk.Text, notes []string) {
	for _, note := range notes {
		t.Styled(sdk.Yellow, "%s\n", note)
	}
}

func printSpent(t *sdk.Text, spent sidecar.Spent) {
	if spent.Calls > 0 {
		t.Styled(sdk.Dim, "%s used %s.\n", spent.Model, spent)
	}
}

func count(n int, noun string) string { return english.Plural(n, noun, "") }

func when(t time.Time) string { return t.Local().Format("2006-01-02 15:04") }
