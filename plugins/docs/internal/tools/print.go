package tools

import (
	"cmp"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"plugdeck/plugins/docs"
	"plugdeck/sdk"
)

// Piece is a stretch of a snippet.
type Piece struct {
	Text  string
	Match bool
}

// Pieces splits a hit's snippet at the query's words.
func Pieces(hit docs.Hit) (pieces []Piece) {
	for i, text := range strings.Split(hit.Marked, "\x00") {
		pieces = append(pieces, Piece{Text: text, Match: i%2 == 1})
	}
	return pieces
}

// PrintSearchResult shows the hits, with the query's words in bold.
func PrintSearchResult(t *sdk.Text, _ *sdk.Call, r docs.SearchResult) {
	for i, hit := range r.Results {
		if i > 0 {
			t.Printf("\n")
		}
		t.Styled(sdk.Cyan, "%s", hit.Path)
		t.Styled(sdk.Dim, "  %.2f\n", hit.Score)
		t.Printf("  %s", hit.Title)
		if hit.Heading != "" && hit.Heading != hit.Title {
			t.Printf(" › %s", hit.Heading)
		}
		t.Printf("\n  ")
		for _, p := range Pieces(hit) {
			style := sdk.Plain
			if p.Match {
				style = sdk.Bold
			}
			t.Styled(style, "%s", strings.ReplaceAll(p.Text, "\n", "\n  "))
		}
		t.Printf("\n")
	}
	if note := strings.TrimSpace(strings.TrimPrefix(r.Note, untrusted)); note != "" {
		t.Printf("%s\n", note)
	}
	for _, problem := range r.Problems {
		t.Styled(sdk.Yellow, "\nNot searched: %s: %s\n", problem.Source, problem.Error)
	}
}

// PrintGetResult shows the Markdown.
func PrintGetResult(t *sdk.Text, _ *sdk.Call, r docs.GetResult) {
	if r.FrontMatter != "" {
		t.Styled(sdk.Dim, "---\n%s\n---\n\n", r.FrontMatter)
	}
	t.Printf("%s", r.Content)
	printNext(t, r.Next)
}

func printNext(t *sdk.Text, next string) {
	if next != "" {
		t.Styled(sdk.Dim, "\nMore follows: pass --cursor %s\n", next)
	}
}

// PrintListResult shows each source with its files.
func PrintListResult(t *sdk.Text, _ *sdk.Call, r docs.ListResult) {
	for _, l := range r.Sources {
		printSummary(t, l)
	}
	t.Printf("\n")
	printPackages(t, r)
	for _, l := range r.Sources {
		printSkipped(t, l.Skipped)
		for _, file := range l.Files {
			t.Printf("%s", file.Path)
			t.Styled(sdk.Dim, "  %s\n", file.Title)
		}
	}
	printNext(t, r.Next)
}

func printSummary(t *sdk.Text, l docs.Listing) {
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

func printSkipped(t *sdk.Text, files []docs.File) {
	for _, file := range files {
		t.Styled(sdk.Yellow, "%s  skipped: %s\n", file.Path, file.Reason)
	}
}

// PrintBuildResult says what was written.
func PrintBuildResult(t *sdk.Text, _ *sdk.Call, r docs.BuildResult) {
	printSkipped(t, r.Skipped)
	t.Printf("Wrote %s: %s, %s.\n", r.Output, english.Plural(r.FileCount, "document", ""), humanize.Bytes(uint64(r.Bytes)))
}

func printPackages(t *sdk.Text, r docs.ListResult) {
	var rows [][]string
	for _, p := range r.Packages {
		rows = append(rows, []string{p.Name, p.Ecosystem, cmp.Or(p.Version, "not installed: "+cmp.Or(p.Install, p.Problem))})
	}
	if len(rows) > 0 {
		t.Table([]string{"PACKAGE", "KIND", "VERSION"}, rows)
		t.Printf("\n")
	}
	for _, problem := range r.Problems {
		t.Styled(sdk.Yellow, "%s: %s\n", problem.Source, problem.Error)
	}
}
