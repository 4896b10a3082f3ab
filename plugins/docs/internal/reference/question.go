package reference

import (
	_ "embed"
	"maps"
	"slices"
	"strings"
	"sync"

	"plugdeck/plugins/internal/query"
	"plugdeck/plugins/internal/token"
)

//go:embed synonyms.txt
var synonymsText string

// relatedTerms gives, for a stem, the stems that may stand for it and what each is worth.
var relatedTerms = sync.OnceValue(func() map[string]map[string]float64 {
	related := map[string]map[string]float64{}
	for line := range strings.Lines(synonymsText) {
		words, worth := strings.Fields(line), synonymWorth
		if len(words) == 0 || words[0] == "#" {
			continue
		} else if words[0] == "=" {
			words, worth = words[1:], spellingWorth
		}
		for _, word := range words {
			stem := token.Stem(word)
			if related[stem] == nil {
				related[stem] = map[string]float64{}
			}
			for _, other := range words {
				related[stem][token.Stem(other)] = max(related[stem][token.Stem(other)], worth)
			}
		}
	}
	return related
})

// concept is one word of a question, with the terms that may stand for it.
type concept struct {
	// term is the word's own, and terms has what it and each alternative is worth.
	term   string
	terms  map[string]float64
	prefix bool
	// share is less than 1 for a word that says little. weight also has its rarity, once that is known.
	share, weight float64
}

// question is a query as this package ranks for it.
type question struct {
	query.Query
	concepts []concept
	// symbols are the names in it that are spelt as code.
	symbols []Symbol
}

// fillers are the stems of words that a question has whatever it is about.
const fillers = " use make get want need way just also onli even still someth thing code librari packag function method call " +
	"signatur constructor accept take paramet argument instead own certain specif whether let tell say give up out like someon work happen "

// maxConcepts bounds the work that a very long query makes.
const maxConcepts = 40

// newQuestion reads a query. ownNames are the package's, which say little about where in it to look.
func newQuestion(text string, ownNames []string) question {
	q := question{Query: query.Parse(text), symbols: Symbols(text)}
	for _, phrase := range q.Phrases {
		for i, term := range phrase.Terms {
			share := 1.0
			if strings.Contains(fillers, " "+term+" ") || slices.ContainsFunc(ownNames, func(name string) bool { return token.Stem(name) == term }) {
				share = fillerShare
			}
			if !phrase.Lift {
				q.add(term, share, phrase.Prefix && i == len(phrase.Terms)-1)
			}
		}
	}
	var words, significant []string
	for start, end := token.Next(text, 0); start < end && len(words) < maxConcepts; start, end = token.Next(text, end) {
		word := text[start:end]
		if c := q.concept(token.Stem(token.Fold(word))); c != nil && c.share == 1 {
			significant = append(significant, word)
		}
		for _, part := range token.Parts(word) {
			q.add(token.Stem(token.Fold(part)), queryPartShare, false)
		}
		words = append(words, token.Fold(word))
	}
	// The only word that says anything is a name, as in "What is the signature of sign?".
	if len(q.symbols) == 0 && (len(significant) == 1 || len(words) == 1) {
		q.symbols = []Symbol{{append(significant, words[0])[0]}}
	}
	q.addCompounds(words)
	return q
}

// addCompounds lets two words of the question stand for one in the package, as time zone does for timezone.
func (q *question) addCompounds(words []string) {
	for i := 1; i < len(words); i++ {
		joined := token.Stem(words[i-1] + words[i])
		for _, word := range words[i-1 : i+1] {
			if c := q.concept(token.Stem(word)); c != nil {
				for term, worth := range relatedTerms()[joined] {
					c.terms[term] = max(c.terms[term], worth)
				}
				c.terms[joined] = 1
			}
		}
	}
}

// concept returns the concept of a term, or nil.
func (q *question) concept(term string) *concept {
	if i := slices.IndexFunc(q.concepts, func(c concept) bool { return c.term == term }); i >= 0 {
		return &q.concepts[i]
	}
	return nil
}

func (q *question) add(term string, share float64, prefix bool) {
	if len(q.concepts) == maxConcepts || q.concept(term) != nil {
		return
	}
	c := concept{term: term, terms: map[string]float64{}, prefix: prefix, share: share}
	maps.Copy(c.terms, relatedTerms()[term])
	c.terms[term] = 1
	q.concepts = append(q.concepts, c)
}
