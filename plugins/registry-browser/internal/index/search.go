package index

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"plugdeck/plugins/internal/rows"
	"plugdeck/plugins/registry-browser/internal/record"
)

const (
	// perProbe is how many candidates one probe of the index adds. It is what
	// keeps a search's time from growing with the index.
	perProbe = 150
	// maxFolded is how many duplicates a hit names.
	maxFolded = 5
)

// Query is a search.
type Query struct {
	Text string
	// Source, if set, is the only registry searched.
	Source record.Source
	Limit  int
	// Live are records from outside the index, ranked along with it.
	Live []record.Record
}

// Hit is a server that answers a query.
type Hit struct {
	record.Record
	// Also names other records of the same server.
	Also []string
}

// Search returns the best servers for a query, with duplicates folded.
func (x *Index) Search(ctx context.Context, q Query) ([]Hit, error) {
	keywords, err := x.weigh(ctx, Keywords(q.Text))
	if err != nil || len(keywords) == 0 {
		return nil, err
	}
	cards, err := x.candidates(ctx, q, keywords)
	if err != nil {
		return nil, err
	}
	for i, r := range q.Live {
		c := cardOf(r)
		c.id = int64(-1 - i)
		cards = slices.DeleteFunc(cards, func(old card) bool { return old.name == c.name && old.source == c.source })
		if r.Status.Listed() {
			cards = append(cards, c)
		}
	}
	scores := make(map[int64]float64, len(cards))
	for _, c := range cards {
		scores[c.id] = c.score(q.Text, keywords)
	}
	cards = slices.DeleteFunc(cards, func(c card) bool { return scores[c.id] == 0 })
	slices.SortFunc(cards, func(a, b card) int {
		return cmp.Or(cmp.Compare(scores[b.id], scores[a.id]), cmp.Compare(a.name, b.name), cmp.Compare(a.source, b.source))
	})

	folded := hitList{at: map[string]int{}}
	offering, err := x.offeringNamed(ctx, q)
	if err != nil {
		return nil, err
	}
	for _, r := range offering {
		folded.add(r, q.Text)
	}
	// Reading on past the limit finds the duplicates of the last hits.
	for i, c := range cards {
		if len(folded.hits) >= q.Limit && i >= 2*q.Limit+10 {
			break
		}
		if c.id < 0 {
			folded.add(q.Live[-1-c.id], q.Text)
			continue
		}
		found, err := records(ctx, x.db, "SELECT record FROM records WHERE server = ?", c.id)
		if err != nil {
			return nil, err
		}
		for _, r := range found {
			folded.add(r, q.Text)
		}
	}
	return folded.hits[:min(len(folded.hits), q.Limit)], nil
}

// offeringNamed returns the servers that run from a scoped package, an image or
// an address that the query spells out. Anyone can hold a package of a bare name.
func (x *Index) offeringNamed(ctx context.Context, q Query) (offering []record.Record, err error) {
	for word := range strings.FieldsSeq(q.Text) {
		if !strings.Contains(word, "/") {
			continue
		}
		for _, kind := range []string{"npm", "oci", "remote"} {
			found, err := x.Offering(ctx, record.ParseTarget(kind, word))
			if err != nil {
				return nil, err
			}
			offering = append(offering, found...)
		}
	}
	return slices.DeleteFunc(offering, func(r record.Record) bool { return !r.Status.Listed() || q.Source != "" && r.Source != q.Source }), nil
}

// candidates probes for the servers that could rank first: those with every
// word, those with the two rarest, and those with each one.
func (x *Index) candidates(ctx context.Context, q Query, keywords []keyword) ([]card, error) {
	rarest := slices.SortedStableFunc(slices.Values(keywords), func(a, b keyword) int { return cmp.Compare(b.weight, a.weight) })
	var matches, probes []string
	for _, k := range rarest {
		matches = append(matches, k.match)
		probes = append(probes, `owner:"`+k.word+`"`, `heading:"`+k.stem+`"`, "{heading body}:"+k.match)
	}
	for n := 2; n <= len(matches); n++ {
		probes = append(probes, "{heading body}:("+strings.Join(matches[:n], " AND ")+")")
	}
	probes = append(probes, "heading:("+strings.Join(matches, " AND ")+")")

	ids := map[int64]bool{}
	for _, probe := range probes {
		if q.Source != "" {
			probe = fmt.Sprintf("%s AND source:%q", probe, q.Source)
		}
		const matching = "SELECT rowid FROM search WHERE search MATCH ? ORDER BY rowid LIMIT ?"
		found, err := rows.All(ctx, x.db, rows.Value[int64], matching, probe, perProbe)
		if err != nil {
			return nil, err
		}
		for _, row := range found {
			ids[row&(1<<idBits-1)] = true
		}
	}
	return rows.All(ctx, x.db, func(c *card) []any {
		return []any{&c.id, &c.source, &c.name, &c.owner, &c.subject, &c.verified, &c.prior, &c.heading, &c.body}
	}, `SELECT id, source, name, owner, subject, verified, prior, heading, body FROM servers
		WHERE id IN (SELECT value FROM json_each(?1) UNION SELECT id FROM servers WHERE name = ?2 AND listed AND ?3 IN ('', source))`,
		rows.List(slices.Sorted(maps.Keys(ids))), strings.TrimSpace(q.Text), q.Source)
}

// hitList gathers hits, best first.
type hitList struct {
	hits []Hit
	// at finds a hit by any identity of its records.
	at map[string]int
}

// add makes r a new hit, or folds it into an earlier one. Anyone can list
// another's address under a better-matching name, so a verified record takes
// the place of an unverified one, unless the query is that one's whole name.
func (f *hitList) add(r record.Record, query string) {
	marks, i := r.Identities(), len(f.hits)
	for _, mark := range marks {
		if earlier, ok := f.at[mark]; ok {
			i = min(i, earlier)
		}
	}
	for _, mark := range marks {
		f.at[mark] = i
	}
	if i == len(f.hits) {
		f.hits = append(f.hits, Hit{Record: r})
		return
	}
	hit := &f.hits[i]
	isMoreTrusted := r.Publisher().Verified && !hit.Publisher().Verified && r.Status == record.Active
	if isMoreTrusted && !isWholeName(query, hit.Name) {
		hit.Record, r = r, hit.Record
	}
	if len(hit.Also) < maxFolded && r.Name != hit.Name && !slices.Contains(hit.Also, r.Name) {
		hit.Also = append(hit.Also, r.Name)
	}
}
