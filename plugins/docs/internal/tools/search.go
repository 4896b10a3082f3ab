package tools

import (
	"cmp"
	"context"
	"errors"
	"math"
	"strings"

	"plugdeck/plugins/docs"
	"plugdeck/plugins/docs/internal/library"
	"plugdeck/plugins/docs/internal/markdown"
	"plugdeck/plugins/internal/query"
	"plugdeck/sdk"
	"plugdeck/sdk/fit"
)

// maxLabel is the most characters that a result gives to a heading or a description.
const maxLabel = 200

// defaultLimit is how many documents a search gives.
const defaultLimit = 10

var errSourceAndPackage = errors.New("source and package each choose where to look: give only one of them")

// Search ranks what answers a query: in one package, in one source, or in all sources and the packages that the query implies.
func (t *Tools) Search(ctx context.Context, call *sdk.Call, in docs.SearchInput) (result docs.SearchResult, err error) {
	in.Package = strings.TrimSpace(in.Package)
	switch {
	case in.Package != "" && in.Source != "":
		return result, errSourceAndPackage
	case in.Package != "":
		result, err = t.searchPackage(ctx, call, in)
	default:
		result, err = t.searchSources(ctx, call, in)
	}
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return docs.SearchResult{}, err
	}
	for i, hit := range result.Results {
		result.Results[i].Score = math.Ceil(hit.Score*1000) / 1000
	}
	fitting := fit.Rows(result.Results, fit.Page-fit.Size(result.Problems))
	if len(fitting) < len(result.Results) && call.Door != sdk.DoorDashboard {
		result.Results = fitting
		result.Note = strings.TrimSpace(result.Note + " Further results were left out for length.")
	}
	return result, nil
}

func (t *Tools) searchSources(ctx context.Context, call *sdk.Call, in docs.SearchInput) (result docs.SearchResult, err error) {
	sources, err := ChooseSources(call, in.Source)
	if err != nil {
		return result, err
	}
	q, limit := query.Parse(in.Query), cmp.Or(in.Limit, defaultLimit)
	if q.Match == nil {
		return docs.SearchResult{Note: "The query has no word to search for."}, nil
	}
	answer := t.Library.Search(ctx, call, sources, q, limit)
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
		return result, errors.Join(failures...)
	}
	for _, hit := range answer.Hits {
		hit.Path, hit.Heading = hit.Source+"/"+hit.Path, markdown.Shorten(hit.Heading, maxLabel)
		result.Results = append(result.Results, hit.Hit)
	}
	if in.Source == "" {
		t.addImplied(ctx, call, in.Query, limit, &result)
	}
	if len(result.Results) == 0 {
		result.Note = strings.TrimSpace(nothingMatches(sourceNames(searched)) + " " + result.Note)
	}
	return result, nil
}

func nothingMatches(where string) string {
	return "Nothing matches in " + where + ". Try other words, or a prefix such as migrat*."
}
