package repo

import (
	"context"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Holder is a line of code that holds a phrase.
type Holder struct{ File, Line string }

// Holders returns, for each revision and phrase, the lines of code that held the phrase then.
// The phrases are ones that the working tree lacks, so only files that have changed since are
// read, and a version that several revisions share is read once.
func (g *Git) Holders(ctx context.Context, revisions, phrases []string) map[string]map[string][]Holder {
	changed, seen := map[string][]object{}, map[string]bool{}
	var ids []string
	for _, revision := range revisions {
		changed[revision] = g.changedSince(ctx, revision)
		for _, o := range changed[revision] {
			if !seen[o.id] {
				seen[o.id], ids = true, append(ids, o.id)
			}
		}
	}
	type hit struct{ phrase, line string }
	s, hits := newSearcher(phrases), map[string][]hit{}
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(4)
	for batch := range slices.Chunk(ids, 500) {
		group.Go(func() error {
			for i, content := range g.blobs(ctx, batch) {
				if !isText(content) {
					continue
				}
				for n, from := range s.scan(content) {
					if line := lineAt(content, from); !IsComment(line) {
						mu.Lock()
						hits[batch[i]] = append(hits[batch[i]], hit{string(n.text), line})
						mu.Unlock()
					}
				}
			}
			return nil
		})
	}
	_ = group.Wait() // none fails
	holders := map[string]map[string][]Holder{}
	for revision, objects := range changed {
		holders[revision] = map[string][]Holder{}
		for _, o := range objects {
			for _, h := range hits[o.id] {
				holders[revision][h.phrase] = append(holders[revision][h.phrase], Holder{o.name, h.line})
			}
		}
	}
	return holders
}

// changedSince returns the code of a revision that the working tree has changed or lost.
func (g *Git) changedSince(ctx context.Context, revision string) (objects []object) {
	output, err := g.pipe(ctx, "", "diff-index", "--raw", "-z", "--no-renames", "--no-abbrev", "--diff-filter=MDT", revision, "--")
	g.note(ctx, err)
	for fields := strings.Split(string(output), "\x00"); len(fields) > 2; fields = fields[2:] {
		if details, name := strings.Fields(fields[0]), fields[1]; len(details) > 2 && strings.HasPrefix(details[0], ":100") && Searched(name) && !IsRecord(name) {
			objects = append(objects, object{name, details[2]})
		}
	}
	return objects
}
