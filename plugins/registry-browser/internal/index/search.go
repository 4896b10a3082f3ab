package index

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"plugdeck/plugins/registry-browser/internal/record"
)

const (
	// perProbe is how many candidates one probe of the index adds. It is what
	// keeps a search's time from growing with the index.
	perProbe = 150
	// commonAt is the count of servers above which all words weigh the same.
	commonAt = 2000
	// completions is how many longer terms a word also matches, as postgres does postgresql.
	completions = 6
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

// keyword is one word of a query.
type keyword struct {
	word, stem string
	// match is the FTS5 expression for the stem and its completions.
	match  string
	weight float64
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

	var folded folder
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

// weigh finds each word's completions, and weighs it by how rare it is.
func (x *Index) weigh(ctx context.Context, words []string) ([]keyword, error) {
	keywords := make([]keyword, len(words))
	for i, word := range words {
		k := keyword{word: word, stem: stem(word)}
		forms := []string{k.stem}
		if k.completes() {
			longer, err := column[string](ctx, x.db, "SELECT term FROM vocabulary WHERE term > ?1 AND term < ?1 || char(1114111) ORDER BY length(term) LIMIT ?2", k.stem, completions)
			if err != nil {
				return nil, err
			}
			forms = append(forms, longer...)
		}
		k.match = `("` + strings.Join(forms, `" OR "`) + `")`
		var count float64
		err := x.db.QueryRowContext(ctx, "SELECT count(*) FROM (SELECT 1 FROM search WHERE search MATCH ? LIMIT ?)", "{heading body}:"+k.match, commonAt).Scan(&count)
		if err != nil {
			return nil, err
		}
		k.weight = math.Log(2 + 2*commonAt/(count+1))
		keywords[i] = k
	}
	return keywords, nil
}

// completes reports whether the word is long enough to stand for longer ones.
func (k keyword) completes() bool { return len(k.stem) >= 3 }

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
		rows, err := column[int64](ctx, x.db, "SELECT rowid FROM search WHERE search MATCH ? ORDER BY rowid LIMIT ?", probe, perProbe)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			ids[row&(1<<idBits-1)] = true
		}
	}
	list, _ := json.Marshal(slices.Sorted(maps.Keys(ids))) // numbers always encode
	rows, err := x.db.QueryContext(ctx, `SELECT id, source, name, owner, subject, verified, prior, heading, body FROM servers
		WHERE id IN (SELECT value FROM json_each(?1) UNION SELECT id FROM servers WHERE name = ?2 AND listed AND ?3 IN ('', source))`,
		string(list), strings.TrimSpace(q.Text), q.Source)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var cards []card
	for rows.Next() {
		var c card
		if err := rows.Scan(&c.id, &c.source, &c.name, &c.owner, &c.subject, &c.verified, &c.prior, &c.heading, &c.body); err != nil {
			return nil, err
		}
		cards = append(cards, c)
	}
	return cards, rows.Err()
}

// folder gathers hits, best first.
type folder struct {
	hits []Hit
	// at finds a hit by any identity of its records.
	at map[string]int
}

// add makes r a new hit, or folds it into an earlier one. Anyone can list
// another's address under a better-matching name, so a verified record takes
// the place of an unverified one, unless the query is that one's whole name.
func (f *folder) add(r record.Record, query string) {
	marks, i := r.Identities(), len(f.hits)
	for _, mark := range marks {
		if earlier, ok := f.at[mark]; ok {
			i = min(i, earlier)
		}
	}
	if f.at == nil {
		f.at = map[string]int{}
	}
	for _, mark := range marks {
		f.at[mark] = i
	}
	if i == len(f.hits) {
		f.hits = append(f.hits, Hit{Record: r})
		return
	}
	hit := &f.hits[i]
	if r.Publisher().Verified && !hit.Publisher().Verified && r.Status == record.Active && !isWholeName(query, hit.Name) {
		hit.Record, r = r, hit.Record
	}
	if len(hit.Also) < maxFolded && r.Name != hit.Name {
		hit.Also = append(hit.Also, r.Name)
	}
}
