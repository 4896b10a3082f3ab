package docs

import (
	"context"
	"errors"
	"math"

	"plugdeck/plugins/docs/internal/library"
	"plugdeck/plugins/docs/internal/markdown"
	"plugdeck/plugins/internal/query"
	"plugdeck/plugins/internal/rank"
	"plugdeck/sdk"
	"plugdeck/sdk/fit"
)

// maxLabel is the most characters that a result gives to a heading or a description.
const maxLabel = 200

// SearchInput is the input of docs_search.
type SearchInput struct {
	Query  string `json:"query" max:"10000" jsonschema:"A question or keywords. Also: \"a phrase\", prefix*, AND, OR, NOT"`
	Source string `json:"source,omitempty" jsonschema:"Only this source, such as project"`
	Limit  int    `json:"limit,omitempty" default:"10" min:"1" max:"50" jsonschema:"Most results"`
}

// SearchResult is the result of docs_search.
type SearchResult struct {
	Results []Hit `json:"results"`
	// Problems names the sources that could not be searched.
	Problems []Problem `json:"problems,omitempty"`
	// Note says why there are no results, or fewer than were found.
	Note string `json:"note,omitempty"`

	scorer *rank.Scorer
}

// Hit is a document that answers a query.
type Hit struct {
	Path  string `json:"path"`
	Title string `json:"title"`
	// Heading is that of the best section, or empty for the text before the first.
	Heading string `json:"heading"`
	Snippet string `json:"snippet"`
	// Score can be compared within one result.
	Score float64 `json:"score"`
}

func (s *service) search(ctx context.Context, call *sdk.Call, in SearchInput) (SearchResult, error) {
	sources, err := chooseSources(call, in.Source)
	if err != nil {
		return SearchResult{}, err
	}
	q := query.Parse(in.Query)
	if q.Match == nil {
		return SearchResult{Note: "The query has no word to search for."}, nil
	}
	answer := s.library.Search(ctx, call, sources, q, in.Limit)
	if err := ctx.Err(); err != nil {
		return SearchResult{}, err
	}
	result := SearchResult{scorer: answer.Scorer}
	var searched []library.Source
	var failures []error
	for i, err := range answer.Failures {
		if err == nil {
			searched = append(searched, sources[i])
			continue
		}
		failures = append(failures, sourceError(sources[i], err))
		result.Problems = append(result.Problems, Problem{Source: sources[i].Name, Error: err.Error()})
	}
	if len(searched) == 0 {
		return SearchResult{}, errors.Join(failures...)
	}
	for _, hit := range answer.Hits {
		result.Results = append(result.Results, Hit{
			Path: hit.Source + "/" + hit.Path, Title: hit.Title, Heading: markdown.Shorten(hit.Heading, maxLabel),
			Snippet: hit.Snippet, Score: math.Ceil(hit.Score*1000) / 1000,
		})
	}
	if len(result.Results) == 0 {
		result.Note = "Nothing matches in " + sourceNames(searched) + ". Try other words, or a prefix such as migrat*."
	} else if n := len(fit.Rows(result.Results, fit.Page-fit.Size(result.Problems))); n < len(result.Results) {
		result.Results, result.Note = result.Results[:n], "Further results were left out for length."
	}
	return result, nil
}

// piece is a stretch of a snippet.
type piece struct {
	Text  string
	Match bool
}

// pieces splits text at the query's matches.
func (r SearchResult) pieces(text string) []piece {
	var pieces []piece
	at := 0
	if r.scorer != nil {
		for _, span := range r.scorer.Highlights(text) {
			pieces = append(pieces, piece{Text: text[at:span.Start]}, piece{Text: text[span.Start:span.End], Match: true})
			at = span.End
		}
	}
	return append(pieces, piece{Text: text[at:]})
}

// Print shows the hits, with the query's words in bold.
func (r SearchResult) Print(t *sdk.Text) {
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
		for _, p := range r.pieces(hit.Snippet) {
			style := sdk.Plain
			if p.Match {
				style = sdk.Bold
			}
			t.Styled(style, "%s", p.Text)
		}
		t.Printf("\n")
	}
	if r.Note != "" {
		t.Printf("%s\n", r.Note)
	}
	for _, problem := range r.Problems {
		t.Styled(sdk.Yellow, "\nNot searched: %s: %s\n", problem.Source, problem.Error)
	}
}
