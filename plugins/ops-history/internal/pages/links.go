package pages

import (
	"net/url"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/plugins/ops-history/internal/tools"
)

// page is a timeline with the links that its template needs.
type page struct {
	*tools.Timeline
	// Preview is set when the address asks to undo a prompt.
	Preview *tools.Preview
}

// Link returns the page's address with some parameters changed. An empty value removes one.
func (p *page) Link(pairs ...string) string {
	return p.address([]string{"tab", "sessions", "q", "day", "failed", "prompt", "cursor", "op"}, pairs)
}

// Within returns the address of a session, with some more parameters.
func (p *page) Within(session string, pairs ...string) string {
	return p.address([]string{"tab", "sessions"}, append(pairs, "session", session))
}

func (p *page) address(kept, pairs []string) string {
	query := url.Values{}
	for _, key := range kept {
		query.Set(key, p.Query.Get(key))
	}
	if p.Session != nil {
		query.Set("session", p.Session.ID)
	}
	for i := 0; i+1 < len(pairs); i += 2 {
		query.Set(pairs[i], pairs[i+1])
	}
	for key := range query {
		if query.Get(key) == "" {
			query.Del(key)
		}
	}
	return "?" + query.Encode()
}

// list is a page of operations, with the prompt that they belong to.
type list struct {
	Page    *page
	Entries []tools.Entry
	Listing ops.Listing
	prompt  string
}

// List returns what the template "entries" takes.
func (p *page) List(entries tools.Entries, prompt string) list {
	return list{Page: p, Entries: entries.Entries, Listing: entries.Listing, prompt: prompt}
}

// Link is the page's, with the list's prompt open.
func (l list) Link(pairs ...string) string {
	return l.Page.Link(append(pairs, "prompt", l.prompt)...)
}

// diffs is a page of a net change.
type diffs struct {
	*ops.Changes
	Page *page
	Root string
}

// Diffs returns what the template "change" takes.
func (p *page) Diffs(root string, changes *ops.Changes) diffs {
	return diffs{Changes: changes, Page: p, Root: root}
}
