package library

import (
	"cmp"
	"context"
	"slices"

	"plugdeck/plugins/docs"
	"plugdeck/plugins/docs/internal/index"
	"plugdeck/plugins/docs/internal/markdown"
	"plugdeck/plugins/internal/query"
	"plugdeck/plugins/internal/rank"
	"plugdeck/sdk"
)

// candidates is how many documents of each source are scored in full. It is
// above the tools' largest limit, so a longer list starts with the shorter one.
const candidates = 100

// Hit is a document that answers a query. Its path is relative to its source.
type Hit struct {
	docs.Hit
	Source  string
	section int
}

// Answer is the outcome of a search.
type Answer struct {
	Hits []Hit
	// Failures has the error of each source that could not be searched, by its place in the list.
	Failures []error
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

	pooled, hasMatch := rank.NewStatistics(q), map[string]bool{}
	each(visit{}, func(s Source, x *index.Index) error {
		stats, err := x.Statistics(ctx, q)
		if err == nil {
			pooled.Add(stats)
			hasMatch[s.Name] = slices.Max(stats.Frequency) > 0
		}
		return err
	})
	scorer := rank.NewScorer(q, pooled)

	var ranked []Hit
	each(visit{again: true}, func(s Source, x *index.Index) error {
		if !hasMatch[s.Name] {
			return nil
		}
		var hits []Hit
		err := x.Candidates(ctx, q, max(candidates, limit), func(path string, stream rank.Stream) {
			score, section := scorer.Score(stream)
			hits = append(hits, Hit{docs.Hit{Path: path, Score: score}, s.Name, section})
		})
		if err == nil {
			ranked = append(ranked, hits...)
		}
		return err
	})
	slices.SortFunc(ranked, func(a, b Hit) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Source, b.Source))
	})
	ranked = demoteManual(ranked, sources, q)
	ranked = ranked[:min(limit, len(ranked))]

	each(visit{again: true}, func(s Source, x *index.Index) error {
		for i := range ranked {
			if ranked[i].Source == s.Name {
				if err := describe(ctx, x, scorer, &ranked[i]); err != nil {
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

// manualLead is how many times better than the user's best page one of the manual must score, to stand among theirs.
const manualLead = 3

// demoteManual moves the manual's hits after the others, unless the query is about plugdeck.
func demoteManual(ranked []Hit, sources []Source, q query.Query) []Hit {
	i := slices.IndexFunc(sources, func(s Source) bool { return s.Kind == Manual })
	if i < 0 || slices.ContainsFunc(q.Phrases, func(p query.Phrase) bool { return slices.Contains(p.Terms, sources[i].Name) }) {
		return ranked
	}
	best := slices.IndexFunc(ranked, func(hit Hit) bool { return hit.Source != sources[i].Name })
	var kept, demoted []Hit
	for _, hit := range ranked {
		if best >= 0 && hit.Source == sources[i].Name && hit.Score < manualLead*ranked[best].Score {
			demoted = append(demoted, hit)
		} else {
			kept = append(kept, hit)
		}
	}
	for j := range demoted { // The scores must agree with the order.
		demoted[j].Score = min(demoted[j].Score, kept[len(kept)-1].Score)
	}
	return append(kept, demoted...)
}

func describe(ctx context.Context, x *index.Index, scorer *rank.Scorer, hit *Hit) error {
	document, err := x.Document(ctx, hit.Path)
	if document == nil {
		return err
	}
	sections := markdown.Sections(document.Content)
	best := min(hit.section, len(sections)-1)
	hit.Title, hit.Heading = document.Title, sections[best].Heading
	anchors := markdown.Anchors{}
	for _, section := range sections[1 : best+1] {
		hit.Anchor = anchors.Next(section.Heading)
	}
	// A heading with no text of its own is shown by what follows it.
	for i := best; i < len(sections) && hit.Snippet == ""; i++ {
		hit.Snippet = scorer.Snippet(index.SectionText(*document, i, sections[i]))
	}
	hit.Marked = scorer.Mark(hit.Snippet)
	return nil
}
