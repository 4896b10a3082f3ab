package tools

import (
	"context"
	"errors"
	"math"
	"strings"

	"plugdeck/plugins/docs"
	"plugdeck/plugins/docs/internal/library"
	"plugdeck/plugins/docs/internal/markdown"
	"plugdeck/plugins/internal/query"
	"plugdeck/plugins/internal/rank"
	"plugdeck/sdk"
	"plugdeck/sdk/fit"
)

// maxLabel is the most characters that a result gives to a heading or a description.
const maxLabel = 200

// Search ranks the documents that answer a query.
func (t *Tools) Search(ctx context.Context, call *sdk.Call, in docs.SearchInput) (docs.SearchResult, error) {
	sources, err := ChooseSources(call, in.Source)
	if err != nil {
		return docs.SearchResult{}, err
	}
	q := query.Parse(in.Query)
	if q.Match == nil {
		return docs.SearchResult{Note: "The query has no word to search for."}, nil
	}
	answer := t.Library.Search(ctx, call, sources, q, in.Limit)
	if err := ctx.Err(); err != nil {
		return docs.SearchResult{}, err
	}
	var result docs.SearchResult
	var searched []library.Source
	var failures []error
	for i, err := range answer.Failures {
		if err == nil {
			searched = append(searched, sources[i])
			continue
		}
		failures = append(failures, sourceError(sources[i], err))
		result.Problems = append(result.Problems, docs.Problem{Source: sources[i].Name, Error: err.Error()})
	}
	if len(searched) == 0 {
		return docs.SearchResult{}, errors.Join(failures...)
	}
	for _, hit := range answer.Hits {
		result.Results = append(result.Results, docs.Hit{
			Path: hit.Source + "/" + hit.Path, Title: hit.Title, Heading: markdown.Shorten(hit.Heading, maxLabel),
			Snippet: hit.Snippet, Score: math.Ceil(hit.Score*1000) / 1000, Marked: mark(answer.Scorer, hit.Snippet),
		})
	}
	if len(result.Results) == 0 {
		result.Note = "Nothing matches in " + sourceNames(searched) + ". Try other words, or a prefix such as migrat*."
	} else if n := len(fit.Rows(result.Results, fit.Page-fit.Size(result.Problems))); n < len(result.Results) {
		result.Results, result.Note = result.Results[:n], "Further results were left out for length."
	}
	return result, nil
}

// mark gives [docs.Hit.Marked].
func mark(scorer *rank.Scorer, snippet string) string {
	var marked strings.Builder
	at := 0
	for _, span := range scorer.Highlights(snippet) {
		marked.WriteString(snippet[at:span.Start] + "\x00" + snippet[span.Start:span.End] + "\x00")
		at = span.End
	}
	return marked.String() + snippet[at:]
}
