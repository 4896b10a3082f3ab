package index

import (
	"context"
	"math"
	"slices"
	"strings"

	"plugdeck/plugins/internal/rows"
	"plugdeck/plugins/internal/token"
)

const (
	// commonWordCount is the count of servers above which all words weigh the same.
	commonWordCount = 2000
	// completions is how many longer terms a word also matches, as postgres does postgresql.
	completions = 6
	// nearMatch is what a term counts for that is not the word itself.
	nearMatch = 0.7
	// maxCompound is the most bytes in a word that may be two.
	maxCompound = 30
)

// keyword is one word of a query.
type keyword struct {
	word, stem string
	// joined are the terms that it makes with a neighbour, as file does with system.
	joined []string
	// halves are the pairs of terms that it is made of, as googlesheets is.
	halves [][2]string
	// corrections are the terms a letter away from a word that no server has.
	corrections []string
	// match is the FTS5 expression for all of those, the stem and its completions.
	match  string
	weight float64
}

// weigh finds the terms that each word stands for, and weighs it by how rare it is.
func (x *Index) weigh(ctx context.Context, words []string) ([]keyword, error) {
	keywords := make([]keyword, len(words))
	for i, word := range words {
		keywords[i] = keyword{word: word, stem: token.Stem(word)}
		if i > 0 {
			both := token.Stem(words[i-1] + word)
			keywords[i-1].joined = append(keywords[i-1].joined, both)
			keywords[i].joined = []string{both}
		}
	}
	for i := range keywords {
		k := &keywords[i]
		if err := x.expand(ctx, k); err != nil {
			return nil, err
		}
		var count float64
		err := x.db.QueryRowContext(ctx, "SELECT count(*) FROM (SELECT 1 FROM search WHERE search MATCH ? LIMIT ?)", "{heading body}:"+k.match,
			commonWordCount).Scan(&count)
		if err != nil {
			return nil, err
		}
		k.weight = math.Log(2 + 2*commonWordCount/(count+1))
	}
	return keywords, nil
}

func (x *Index) expand(ctx context.Context, k *keyword) (err error) {
	var starting []string
	if k.completes() {
		starting, err = rows.All(ctx, x.db, rows.Value[string],
			"SELECT term FROM vocabulary WHERE term >= ?1 AND term < ?1 || char(1114111) ORDER BY length(term) LIMIT ?2", k.stem, 1+completions)
	}
	if err == nil && len(starting) == 0 {
		k.corrections, err = rows.All(ctx, x.db, rows.Value[string], `SELECT term FROM vocabulary
			WHERE term > substr(?1, 1, 1) AND term < substr(?1, 1, 1) || char(1114111) AND abs(length(term) - length(?1)) <= 1`, k.stem)
		k.corrections = slices.DeleteFunc(k.corrections, func(term string) bool { return !oneApart(term, k.stem) })
	}
	k.match = `("` + strings.Join(slices.Concat([]string{k.stem}, starting, k.joined, k.corrections), `" OR "`) + `"`
	for at := range k.word {
		if at >= 3 && at <= len(k.word)-2 && len(k.word) <= maxCompound {
			pair := [2]string{token.Stem(k.word[:at]), token.Stem(k.word[at:])}
			k.halves = append(k.halves, pair)
			k.match = k.match + ` OR heading:("` + pair[0] + `" AND "` + pair[1] + `")`
		}
	}
	k.match += ")"
	return err
}

// completes reports whether the word is long enough to stand for longer ones.
func (k keyword) completes() bool { return len(k.stem) >= 3 }

// within is 1 if terms has the word, less if it has only a longer or a corrected one, or else 0.
func (k keyword) within(terms string) float64 {
	has := func(term string) bool { return hasTerm(terms, term) }
	switch {
	case has(k.stem) || slices.ContainsFunc(k.joined, has):
		return 1
	case k.completes() && strings.Contains(terms, " "+k.stem) || slices.ContainsFunc(k.corrections, has):
		return nearMatch
	}
	return 0
}

// inHeading also takes the word's halves. A description has too many words for those to mean it.
func (k keyword) inHeading(terms string) float64 {
	if slices.ContainsFunc(k.halves, func(pair [2]string) bool { return hasTerm(terms, pair[0]) && hasTerm(terms, pair[1]) }) {
		return max(nearMatch, k.within(terms))
	}
	return k.within(terms)
}

func hasTerm(terms, term string) bool { return strings.Contains(terms, " "+term+" ") }
