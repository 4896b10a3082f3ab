package mirror

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	registrybrowser "plugdeck/plugins/registry-browser"
	"plugdeck/plugins/registry-browser/internal/index"
	"plugdeck/plugins/registry-browser/internal/record"
	"plugdeck/plugins/registry-browser/internal/registry"
)

const (
	// liveTimeout is the longest that a search or a look-up waits for a registry.
	liveTimeout = 5 * time.Second
	// liveWords is how many words of a query go to the official registry, which takes one at a time.
	liveWords = 3
)

// Find searches the index, and each registry of which the index is not
// complete. It starts a sync if one is due, and does not wait for it.
func (m *Mirror) Find(ctx context.Context, q index.Query) ([]index.Hit, []registrybrowser.IndexState, error) {
	states, err := m.SyncIfDue(ctx, q.Source)
	if err != nil {
		return nil, nil, err
	}
	live := make([][]record.Record, len(states))
	var group sync.WaitGroup
	for i := range states {
		state := &states[i]
		if needsKey := state.Problem == wantsKey; !state.Complete && !needsKey {
			group.Go(func() {
				var err error
				if live[i], err = m.searchLive(ctx, record.Source(state.Source), q.Text); err != nil {
					state.Problem = m.explain(record.Source(state.Source), err)
				}
				state.Live = err == nil
			})
		}
	}
	group.Wait()
	q.Live = slices.Concat(live...)
	if len(states) == 1 {
		q.Source = record.Source(states[0].Source)
	}
	hits, err := m.Search(ctx, q)
	return hits, states, err
}

func (m *Mirror) searchLive(ctx context.Context, source record.Source, text string) ([]record.Record, error) {
	ctx, cancel := context.WithTimeout(ctx, liveTimeout)
	defer cancel()
	if source == record.Smithery {
		return registry.Smithery{Client: m.clients[source]}.Search(ctx, text)
	}
	parts := index.Keywords(text)
	slices.SortStableFunc(parts, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	if text = strings.TrimSpace(text); strings.Contains(text, "/") && !strings.Contains(text, " ") {
		parts = []string{text}
	}
	parts = slices.DeleteFunc(parts, func(part string) bool { return utf8.RuneCountInString(part) < 3 })
	found := make([][]record.Record, min(len(parts), liveWords))
	var group errgroup.Group
	for i := range found {
		group.Go(func() (err error) {
			part := parts[i]
			if part == "git" || part == "github" { // it would match most names by their prefix
				part = "/" + part
			}
			found[i], err = registry.Official{Client: m.clients[source]}.Search(ctx, part)
			return err
		})
	}
	err := group.Wait()
	return slices.Concat(found...), err
}

// Found is a server's record.
type Found struct {
	record.Record
	// Stale, if set, is why the registry could not confirm the record.
	Stale string
}

// Lookup returns a server by name: from the index, or else from the
// registries. With fresh, its registry is asked even if the index has it.
func (m *Mirror) Lookup(ctx context.Context, name string, only record.Source, fresh bool) (Found, error) {
	states, err := m.SyncIfDue(ctx, only)
	if err != nil {
		return Found{}, err
	}
	for _, state := range states {
		stored, err := m.indexed(ctx, name, record.Source(state.Source))
		switch {
		case err != nil:
			return Found{}, err
		case stored.Name == "":
		case fresh || stored.Source == record.Smithery:
			return m.refetch(ctx, stored)
		default:
			return Found{Record: stored}, nil
		}
	}
	var problems string
	for _, state := range states {
		source := record.Source(state.Source)
		r, err := m.get(ctx, source, name)
		if err == nil {
			return Found{Record: r}, nil
		}
		if registry.Status(err) != http.StatusNotFound {
			problems += fmt.Sprintf(" (%s could not be asked: %s)", source, m.explain(source, err))
		}
	}
	return Found{}, fmt.Errorf("no server is known as %q%s: search for it, and give its whole name", name, problems)
}

// indexed returns a registry's server of a name, or the zero record.
func (m *Mirror) indexed(ctx context.Context, name string, source record.Source) (record.Record, error) {
	named, err := m.Named(ctx, name)
	if i := slices.IndexFunc(named, func(r record.Record) bool { return r.Source == source }); i >= 0 {
		return named[i], err
	}
	return record.Record{}, err
}

// refetch asks a registry for the present form of a record in the index.
func (m *Mirror) refetch(ctx context.Context, stored record.Record) (Found, error) {
	r, err := m.get(ctx, stored.Source, stored.Name)
	switch {
	case registry.Status(err) == http.StatusNotFound:
		stored.Status = record.Deleted
		return Found{Record: stored}, nil
	case err == nil && r.Source == record.Smithery:
		r.Vetted = stored.Vetted
		r.Uses = stored.Uses
		r.Website = stored.Website
		if !stored.Status.Listed() {
			r.Status = stored.Status
		}
		return Found{Record: r}, m.PutDetails(ctx, r)
	case err == nil:
		return Found{Record: r}, nil
	}
	problem := m.explain(stored.Source, err)
	if stored.Source == record.Official {
		return Found{stored, problem}, ctx.Err()
	}
	details, err := m.Details(ctx, stored.Name)
	if err != nil || len(details) == 0 {
		return Found{}, cmp.Or(err, fmt.Errorf("only smithery knows how to install %s, and %s", stored.Name, problem))
	}
	details[0].Status = stored.Status
	return Found{details[0], problem}, nil
}

func (m *Mirror) get(ctx context.Context, source record.Source, name string) (record.Record, error) {
	ctx, cancel := context.WithTimeout(ctx, liveTimeout)
	defer cancel()
	if source == record.Smithery {
		return registry.Smithery{Client: m.clients[source]}.Get(ctx, name)
	}
	return registry.Official{Client: m.clients[source]}.Get(ctx, name)
}
