package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"

	registrybrowser "plugdeck/plugins/registry-browser"
	"plugdeck/plugins/registry-browser/internal/index"
	"plugdeck/plugins/registry-browser/internal/mirror"
	"plugdeck/plugins/registry-browser/internal/record"
	"plugdeck/sdk"
	"plugdeck/sdk/fit"
)

const (
	// shortDescription is the most characters of a description in a list.
	shortDescription = 160
	// untrusted labels what a model reads of a record.
	untrusted = "Names and descriptions are the publishers' own unchecked text."
)

func serverOf(r record.Record) registrybrowser.Server {
	server := registrybrowser.Server{
		Name: r.Name, Source: string(r.Source), Version: r.Version, Title: r.Title,
		Description: fit.Line(r.Description, shortDescription), Runs: r.Runs(), Verified: r.Publisher().Verified,
	}
	if r.Status != record.Active {
		server.Status = fit.Line(string(r.Status), 20)
	}
	return server
}

func sourceOf(name string) record.Source {
	if name == "all" {
		return ""
	}
	return record.Source(name)
}

// Search finds servers in the index, and in a registry whose index is not complete.
func (t *Tools) Search(ctx context.Context, call *sdk.Call, in registrybrowser.SearchInput) (registrybrowser.SearchResult, error) {
	if len(index.Keywords(in.Query)) == 0 {
		return registrybrowser.SearchResult{}, errors.New("the query has no word to search for: say what the server is for")
	}
	return withMirror(ctx, call, func(m *mirror.Mirror) (registrybrowser.SearchResult, error) {
		hits, states, err := m.Find(ctx, index.Query{Text: in.Query, Source: sourceOf(in.Source), Limit: in.Limit})
		if err != nil {
			return registrybrowser.SearchResult{}, err
		}
		result := registrybrowser.SearchResult{Index: states, Note: untrusted}
		for _, hit := range hits {
			server := serverOf(hit.Record)
			server.Also = hit.Also
			result.Servers = append(result.Servers, server)
		}
		if len(hits) > 0 {
			result.Servers = fit.Rows(result.Servers, fit.Page)
			return result, nil
		}
		hasAnyData := slices.ContainsFunc(states, func(s registrybrowser.IndexState) bool { return s.Servers > 0 || s.Live })
		if err := allFailed(states); err != nil && !hasAnyData {
			return result, fmt.Errorf("the index is empty and %w: mend that, then search again", err)
		}
		result.Note = "Nothing matches. Try other words."
		if slices.ContainsFunc(states, func(s registrybrowser.IndexState) bool { return s.Syncing && !s.Complete }) {
			result.Note = "Nothing matches yet. Descriptions are searched as the index fills, so try again in a few minutes."
		}
		return result, nil
	})
}
