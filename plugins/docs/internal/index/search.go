package index

import (
	"cmp"
	"context"
	"database/sql"
	"slices"

	"plugdeck/plugins/internal/query"
	"plugdeck/plugins/internal/rank"
	"plugdeck/plugins/internal/rows"
)

// afterAll sorts after any character, so prefix+afterAll ends a prefix's range.
const afterAll = "\U0010ffff"

// Statistics returns what the index knows of a query's phrases.
func (x *Index) Statistics(ctx context.Context, q query.Query) (rank.Statistics, error) {
	stats := rank.NewStatistics(q)
	state, err := x.State(ctx)
	if err != nil {
		return stats, err
	}
	stats.Totals = state.Totals
	for i, phrase := range q.Phrases {
		match, err := x.phrase(ctx, phrase)
		if err != nil {
			return stats, err
		}
		if err := x.db.QueryRowContext(ctx, "SELECT count(*) FROM terms(?)", match).Scan(&stats.Frequency[i]); err != nil {
			return stats, err
		}
		if phrase.Prefix {
			if stats.Completions[i], err = x.complete(ctx, phrase.Terms[len(phrase.Terms)-1],
				"SELECT term FROM vocabulary WHERE term >= ?1 AND term < ?2 UNION "+formsQuery); err != nil {
				return stats, err
			}
		}
	}
	return stats, nil
}

// formsQuery finds the stems that have lost part of a prefix, as migrat has of migrati*.
const formsQuery = "SELECT DISTINCT term FROM forms WHERE word >= ?1 AND word < ?2 AND NOT (term >= ?1 AND term < ?2)"

func (x *Index) complete(ctx context.Context, prefix, statement string) ([]string, error) {
	return rows.All(ctx, x.db, rows.Value[string], statement, prefix, prefix+afterAll)
}

// Candidates visits the limit documents that FTS5 likes best among those that
// match. The stream is valid only during the visit.
func (x *Index) Candidates(ctx context.Context, q query.Query, limit int, visit func(path string, stream rank.Stream)) error {
	var failure error
	match := q.Match.FTS(func(p query.Phrase) string {
		match, err := x.phrase(ctx, p)
		failure = cmp.Or(failure, err)
		return match
	})
	if failure != nil {
		return failure
	}
	type candidate struct {
		path   string
		stream sql.RawBytes
	}
	return rows.Each(ctx, x.db, func(c *candidate) []any { return []any{&c.path, &c.stream} },
		func(c candidate) error { visit(c.path, rank.Stream(c.stream)); return nil },
		`SELECT files.path, stream
		FROM (SELECT rowid AS id FROM terms(?) ORDER BY bm25(terms, 2, 3, 2, 1, 0.1) LIMIT ?)
		CROSS JOIN files USING (id) CROSS JOIN bodies USING (id)`, match, limit)
}

// phrase writes a phrase for FTS5, with the stems that its prefix would miss.
func (x *Index) phrase(ctx context.Context, p query.Phrase) (string, error) {
	match := p.FTS()
	if p.Prefix {
		last := len(p.Terms) - 1
		stems, err := x.complete(ctx, p.Terms[last], formsQuery)
		if err != nil {
			return "", err
		}
		for _, stem := range stems {
			match += " OR " + query.Phrase{Terms: append(slices.Clip(p.Terms[:last]), stem)}.FTS()
		}
	}
	if len(p.Terms) > 1 {
		return "-parts : (" + match + ")", nil
	}
	return "(" + match + ")", nil
}
