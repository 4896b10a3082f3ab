package library

import (
	"cmp"
	"context"
	"slices"

	"plugdeck/plugins/docs/internal/index"
	"plugdeck/plugins/docs/internal/markdown"
	"plugdeck/plugins/internal/query"
	"plugdeck/plugins/internal/rank"
	"plugdeck/sdk"
)

// candidates is how many documents of each source are scored in full. It does
// not depend on the limit, so a longer list starts with the shorter one.
const candidates = 100

// Hit is a document that answers a query.
type Hit struct {
	Source, Path, Title, Heading, Snippet string
	Score                                 float64
	section                               int
}

// Answer is the outcome of a search.
type Answer struct {
	Hits []Hit
	// Failures has the error of each source that could not be searched, by its place in the list.
	Failures []error
	// Scorer can mark the query's words in the hits.
	Scorer *rank.Scorer
}

// Search ranks the documents of several sources as one collection. q must have a word.
func (l *Library) Search(ctx context.Context, call *sdk.Call, sources []Source, q query.Query, limit int) Answer {
	answer := Answer{Failures: make([]error, len(sources))}
	each := func(v visit, do func(Source, *index.Index) error) {
		for i, s := range sources {
			if answer.Failures[i] == nil {
				answer.Failures[i] = l.use(ctx, call, s, &v, func(x *index.Index) error { return do(s, x) })
			}
		}
	}

	pooled, promising := rank.NewStatistics(q), map[string]bool{}
	each(visit{}, func(s Source, x *index.Index) error {
		stats, err := x.Statistics(ctx, q)
		if err == nil {
			pooled.Add(stats)
			promising[s.Name] = slices.Max(stats.Frequency) > 0
		}
		return err
	})
	answer.Scorer = rank.NewScorer(q, pooled)

	var ranked []Hit
	each(visit{again: true}, func(s Source, x *index.Index) error {
		if !promising[s.Name] {
			return nil
		}
		var hits []Hit
		err := x.Candidates(ctx, q, candidates, func(path string, stream rank.Stream) {
			score, section := answer.Scorer.Score(stream)
			hits = append(hits, Hit{Source: s.Name, Path: path, Score: score, section: section})
		})
		if err == nil {
			ranked = append(ranked, hits...)
		}
		return err
	})
	slices.SortFunc(ranked, func(a, b Hit) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Source, b.Source))
	})
	ranked = ranked[:min(limit, len(ranked))]

	each(visit{again: true}, func(s Source, x *index.Index) error {
		for i := range ranked {
			if ranked[i].Source == s.Name {
				if err := describe(ctx, x, answer.Scorer, &ranked[i]); err != nil {
					return err
				}
			}
		}
		return nil
	})
	// A hit has no title if another window removed its document meanwhile.
	answer.Hits = slices.DeleteFunc(ranked, func(hit Hit) bool { return hit.Title == "" })
	return answer
}

func describe(ctx context.Context, x *index.Index, scorer *rank.Scorer, hit *Hit) error {
	document, found, err := x.Document(ctx, hit.Path)
	if !found || err != nil {
		return err
	}
	sections := markdown.Sections(document.Content)
	best := min(hit.section, len(sections)-1)
	hit.Title, hit.Heading = document.Title, sections[best].Heading
	// A heading with no text of its own is shown by what follows it.
	for i := best; i < len(sections) && hit.Snippet == ""; i++ {
		hit.Snippet = scorer.Snippet(index.SectionText(document, i, sections[i]))
	}
	return nil
}
