package docs

import (
	"context"
	"time"

	"github.com/dustin/go-humanize/english"

	"plugdeck/plugins/docs/internal/markdown"
	"plugdeck/sdk"
	"plugdeck/sdk/fit"
)

// ListInput is the input of docs_list.
type ListInput struct {
	Source string `json:"source,omitempty" jsonschema:"Only this source"`
	Cursor string `json:"cursor,omitempty" jsonschema:"The last result's next"`
}

// ListResult is the result of docs_list. Every page has every source, with
// those of its files that fall on the page.
type ListResult struct {
	Sources []Listing `json:"sources"`
	Next    string    `json:"next,omitempty"`
}

// Listing is a source and its files.
type Listing struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Location is the folder or the database. The manual has none.
	Location string `json:"location,omitempty"`
	// Error is why the source cannot be read. The rest is then as it was last indexed.
	Error        string    `json:"error,omitempty"`
	LastIndexed  time.Time `json:"last_indexed,omitzero"`
	FileCount    int       `json:"file_count"`
	SkippedCount int       `json:"skipped_count"`
	Skipped      []File    `json:"skipped"`
	Files        []File    `json:"files"`
}

// File is a document, which has a title, or a skipped file, which has a reason.
type File struct {
	Path   string `json:"path"`
	Title  string `json:"title,omitempty"`
	Reason string `json:"reason,omitempty"`

	// source is the place of its Listing.
	source int
}

func (s *service) list(ctx context.Context, call *sdk.Call, in ListInput) (ListResult, error) {
	listings, files, err := s.survey(ctx, call, in.Source)
	if err != nil {
		return ListResult{}, err
	}
	if !call.Paged(in.Cursor) {
		distribute(listings, files)
		return ListResult{Sources: listings}, nil
	}
	page, _, err := sdk.Paginate(files, in.Cursor, 0)
	if err != nil {
		return ListResult{}, err
	}
	page, next, err := sdk.Paginate(files, in.Cursor, len(fit.Rows(page, fit.Page-fit.Size(listings))))
	distribute(listings, page)
	return ListResult{Sources: listings, Next: next}, err
}

// survey returns the chosen sources without their files, and all the files in order.
func (s *service) survey(ctx context.Context, call *sdk.Call, name string) (listings []Listing, files []File, err error) {
	sources, err := chooseSources(call, name)
	if err != nil {
		return nil, nil, err
	}
	for i, from := range sources {
		status, entries, err := s.library.Contents(ctx, call, from)
		listing := Listing{
			Name: from.Name, Description: markdown.Shorten(from.Description, maxLabel), Location: from.Path,
			LastIndexed: status.Indexed, FileCount: status.Documents, SkippedCount: status.SkippedCount,
		}
		if err != nil && name != "" {
			return nil, nil, sourceError(from, err)
		} else if err != nil {
			listing.Error = err.Error()
		}
		listings = append(listings, listing)
		for _, entry := range entries {
			files = append(files, File{Path: from.Name + "/" + entry.Path, Title: entry.Title, Reason: entry.Skipped, source: i})
		}
	}
	return listings, files, ctx.Err()
}

func distribute(listings []Listing, files []File) {
	for _, file := range files {
		if l := &listings[file.source]; file.Reason != "" {
			l.Skipped = append(l.Skipped, file)
		} else {
			l.Files = append(l.Files, file)
		}
	}
}

// Print shows each source with its files.
func (r ListResult) Print(t *sdk.Text) {
	for _, l := range r.Sources {
		l.printSummary(t)
	}
	t.Printf("\n")
	for _, l := range r.Sources {
		printSkipped(t, l.Skipped)
		for _, file := range l.Files {
			t.Printf("%s", file.Path)
			t.Styled(sdk.Dim, "  %s\n", file.Title)
		}
	}
	printNext(t, r.Next)
}

func (l Listing) printSummary(t *sdk.Text) {
	t.Styled(sdk.Bold, "%s", l.Name)
	t.Printf(": %s", english.Plural(l.FileCount, "document", ""))
	if l.SkippedCount > 0 {
		t.Printf(", %d skipped", l.SkippedCount)
	}
	if !l.LastIndexed.IsZero() {
		t.Printf(", indexed %s", l.LastIndexed.Local().Format("2006-01-02 15:04"))
	}
	t.Styled(sdk.Dim, "  %s\n", l.Description)
	if l.Error != "" {
		t.Styled(sdk.Red, "  %s\n", l.Error)
	}
}

func printSkipped(t *sdk.Text, files []File) {
	for _, file := range files {
		t.Styled(sdk.Yellow, "%s  skipped: %s\n", file.Path, file.Reason)
	}
}
