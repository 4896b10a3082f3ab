package history

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"plugdeck/plugins/internal/query"
	"plugdeck/plugins/internal/rank"
	"plugdeck/plugins/internal/rows"
)

const (
	// candidates is how many sessions are scored in full, beyond those that are asked for.
	candidates = 100
	// maxCompletions is how many words a prefix stands for in the ranking.
	maxCompletions = 200
	// nearby is how far from a date in the question a session still gains by it.
	// People misremember dates, and speak of a thing for some days after it.
	nearby = 7 * 24 * time.Hour
)

// RecallQuery selects conversations.
type RecallQuery struct {
	Scope
	Words query.Query
	// About is a period that the question names. Sessions of that time rank higher.
	About Period
	// Except is the id of a prompt that is never found.
	Except string
	Limit  int
}

// Period is from one time up to another. The zero Period is none.
type Period struct {
	From, Until int64
}

// Recalled is a session's best exchange.
type Recalled struct {
	Prompt
	Score float64
}

// conversation is what the index knows of one session, within a scope.
type conversation struct {
	session          string
	first, last      int64
	exchanges, words int
	// promise is the weight of the query's phrases that it holds, and timely what its date adds.
	promise, timely float64
}

// Recall returns the best exchange of each of the best sessions, and the scorer that ranked them.
// A session is ranked as a page, and each of its exchanges as a section.
func (x *Index) Recall(ctx context.Context, q RecallQuery) ([]Recalled, *rank.Scorer, error) {
	if err := x.MakeRecallable(ctx, q.Projects); err != nil {
		return nil, nil, err
	}
	w := promptsIn(q.Scope).and("p.id != ?", q.Except)
	all, stats, err := x.conversations(ctx, w, q.Words)
	if err != nil {
		return nil, nil, err
	}
	favour(all, q.About)
	found, err := x.nominate(ctx, w, q.Words, all)
	if err != nil {
		return nil, nil, err
	}
	scorer := rank.NewScorer(q.Words, stats)
	var recalled []Recalled
	for _, c := range found[:min(len(found), q.Limit+candidates)] {
		best, err := x.score(ctx, w, c, scorer)
		if err != nil {
			return nil, nil, err
		}
		recalled = append(recalled, best...)
	}
	slices.SortFunc(recalled, func(a, b Recalled) int { return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(b.Time, a.Time)) })
	return recalled[:min(len(recalled), q.Limit)], scorer, nil
}

// conversations returns the sessions of a scope by id, with how much of the query each holds.
func (x *Index) conversations(ctx context.Context, w where, q query.Query) (map[string]*conversation, rank.Statistics, error) {
	all, stats := map[string]*conversation{}, rank.NewStatistics(q)
	fields := func(c *conversation) []any { return []any{&c.session, &c.first, &c.last, &c.exchanges, &c.words} }
	err := rows.Each(ctx, x.db, fields, func(c conversation) error {
		all[c.session] = &c
		stats.Documents = len(all)
		stats.Sections += c.exchanges
		stats.Words[rank.Body] += c.words
		return nil
	}, `SELECT p.session, min(p.time), max(p.time), count(*), sum(words)
		FROM `+promptTable.from+` JOIN exchanges USING (n) WHERE `+w.sql+` GROUP BY p.session`, w.args...)
	for i := 0; i < len(q.Phrases) && err == nil; i++ {
		phrase := q.Phrases[i]
		var holders []*conversation
		holders, err = x.matching(ctx, w, &query.Node{Phrase: phrase}, all)
		for _, c := range holders {
			c.promise += rarity(len(holders), len(all))
		}
		stats.Frequency[i] = len(holders)
		if phrase.Prefix && err == nil {
			start := phrase.Terms[len(phrase.Terms)-1]
			stats.Completions[i], err = rows.All(ctx, x.db, rows.Value[string],
				`SELECT term FROM recall_terms WHERE term >= ? AND term < ? LIMIT ?`, start, start+"\xff", maxCompletions)
		}
	}
	return all, stats, err
}

// matching returns the sessions with an exchange that meets a condition.
func (x *Index) matching(ctx context.Context, w where, condition *query.Node, all map[string]*conversation) ([]*conversation, error) {
	var found []*conversation
	err := rows.Each(ctx, x.db, rows.Value[string], func(session string) error {
		if c := all[session]; c != nil { // Another process may be indexing.
			found = append(found, c)
		}
		return nil
	}, `SELECT DISTINCT p.session FROM recall CROSS JOIN prompts p ON p.n = recall.rowid JOIN sessions s ON s.id = p.session
		WHERE `+w.sql+` AND recall MATCH ?`, append(w.args, condition.FTS(query.Phrase.FTS))...)
	return found, err
}

// rarity is the weight that BM25 gives to what some of all documents have.
func rarity(some, all int) float64 {
	return math.Log(1 + (float64(all-some)+0.5)/(float64(some)+0.5))
}

// favour counts a period as two more words of the query: one for the sessions in it, and one for those near it too.
func favour(all map[string]*conversation, period Period) {
	if period == (Period{}) {
		return
	}
	for _, margin := range []int64{0, nearby.Microseconds()} {
		var within []*conversation
		for _, c := range all {
			if c.last >= period.From-margin && c.first < period.Until+margin {
				within = append(within, c)
			}
		}
		for _, c := range within {
			c.timely += rarity(len(within), len(all))
		}
	}
}

// nominate returns the sessions that answer the query, the most promising first. A query of nothing but a date is answered by its time.
func (x *Index) nominate(ctx context.Context, w where, q query.Query, all map[string]*conversation) (found []*conversation, err error) {
	if q.Match != nil {
		found, err = x.matching(ctx, w, q.Match, all)
	}
	if len(found) == 0 {
		found = slices.DeleteFunc(slices.Collect(maps.Values(all)), func(c *conversation) bool { return c.timely == 0 })
	}
	slices.SortFunc(found, func(a, b *conversation) int {
		return cmp.Or(cmp.Compare(b.promise+b.timely, a.promise+a.timely), cmp.Compare(b.last, a.last))
	})
	return found, err
}

// score returns a session's best exchange, or none if it has just been purged.
func (x *Index) score(ctx context.Context, w where, c *conversation, scorer *rank.Scorer) ([]Recalled, error) {
	type section struct {
		n      int64
		stream []byte
	}
	var stream rank.Stream
	var numbers []int64
	own := w.and("p.session = ?", c.session)
	err := rows.Each(ctx, x.db, func(s *section) []any { return []any{&s.n, &s.stream} }, func(s section) error {
		stream, numbers = append(stream, s.stream...), append(numbers, s.n)
		return nil
	}, `SELECT n, stream FROM `+promptTable.from+` JOIN exchanges USING (n) WHERE `+own.sql+` ORDER BY p.time`, own.args...)
	if len(numbers) == 0 || err != nil {
		return nil, err
	}
	score, best := scorer.Score(stream)
	prompt, err := promptTable.first(ctx, x.db, where{sql: "p.n = ?", args: []any{numbers[best]}}, "")
	if prompt == nil {
		return nil, err
	}
	return []Recalled{{Prompt: *prompt, Score: score + c.timely}}, nil
}
