package registrybrowser

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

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

// SearchInput is the input of registry_search.
type SearchInput struct {
	Query  string `json:"query" max:"500" jsonschema:"What the server is for, or its name"`
	Source string `json:"source,omitempty" enum:"all,official,smithery" default:"all"`
	Limit  int    `json:"limit,omitempty" default:"10" min:"1" max:"50"`
}

// SearchResult is the result of registry_search.
type SearchResult struct {
	Servers []Server     `json:"servers"`
	Index   []IndexState `json:"index"`
	Note    string       `json:"note"`
}

// Server is a server in a registry.
type Server struct {
	Name   string `json:"name"`
	Source string `json:"source"`
	// Version is empty for Smithery, which has none.
	Version     string `json:"version"`
	Title       string `json:"title,omitempty"`
	Description string `json:"description"`
	// Runs lists its package types, and "remote".
	Runs []string `json:"runs"`
	// Verified says that its namespace is a domain of its own, or that Smithery vouches for it.
	Verified bool `json:"verified,omitempty"`
	// Status is set unless it is active.
	Status string `json:"status,omitempty"`
	// Also names the duplicates that were folded into it.
	Also []string `json:"also,omitempty"`
}

func serverOf(r record.Record) Server {
	server := Server{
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

func search(ctx context.Context, call *sdk.Call, in SearchInput) (SearchResult, error) {
	if len(index.Keywords(in.Query)) == 0 {
		return SearchResult{}, errors.New("the query has no word to search for: say what the server is for")
	}
	return withMirror(ctx, call, func(m *mirror.Mirror) (SearchResult, error) {
		hits, states, err := m.Find(ctx, index.Query{Text: in.Query, Source: sourceOf(in.Source), Limit: in.Limit})
		if err != nil {
			return SearchResult{}, err
		}
		result := SearchResult{Index: states, Note: untrusted}
		for _, hit := range hits {
			server := serverOf(hit.Record)
			server.Also = hit.Also
			result.Servers = append(result.Servers, server)
		}
		if len(hits) > 0 {
			result.Servers = fit.Rows(result.Servers, fit.Page)
			return result, nil
		}
		if err := allFailed(states); err != nil && !slices.ContainsFunc(states, func(s IndexState) bool { return s.Servers > 0 || s.Live }) {
			return result, fmt.Errorf("the index is empty and %w: mend that, then search again", err)
		}
		result.Note = "Nothing matches. Try other words."
		if slices.ContainsFunc(states, func(s IndexState) bool { return s.Syncing && !s.Complete }) {
			result.Note = "Nothing matches yet. Descriptions are searched as the index fills, so try again in a few minutes."
		}
		return result, nil
	})
}

// facts is a server's second line.
func (s Server) facts() string {
	facts := []string{s.Version, s.Source, strings.Join(s.Runs, ", ")}
	if s.Verified {
		facts = append(facts, "verified")
	}
	return strings.Join(slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }), " · ")
}

func (s Server) print(t *sdk.Text) {
	t.Styled(sdk.Cyan, "%s", s.Name)
	t.Styled(sdk.Dim, "  %s", s.facts())
	if s.Status != "" {
		t.Styled(sdk.Yellow, "  %s", s.Status)
	}
	t.Printf("\n  %s\n", s.Description)
	if len(s.Also) > 0 {
		t.Styled(sdk.Dim, "  also listed as %s\n", strings.Join(s.Also, ", "))
	}
}

// Print shows the servers, and the state of the index.
func (r SearchResult) Print(t *sdk.Text) {
	for _, server := range r.Servers {
		server.print(t)
	}
	if len(r.Servers) == 0 {
		t.Printf("%s\n", r.Note)
	}
	t.Printf("\n")
	printStates(t, r.Index)
}
