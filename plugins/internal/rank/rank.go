// Package rank scores documents for a query, and picks their snippets.
//
// A score is BM25F over the page, blended with that of its best section and
// with how close the query's words stand there. FTS5's own BM25 only nominates
// candidates: it ignores a word found in half the pages, knows nothing of
// sections, and gives scores that cannot be compared between indexes.
package rank

import (
	"encoding/binary"
	"math"
	"slices"

	"plugdeck/plugins/internal/query"
	"plugdeck/plugins/internal/token"
)

const (
	k1 = 2.0
	b  = 0.75

	pageShare     = 0.5
	sectionShare  = 0.5
	adjacentShare = 0.1
	nearShare     = 0.1
	// near is how many words apart two may stand and count as close.
	near = 8

	// partWorth is what any number of matches inside identifiers is worth at
	// most, in whole words.
	partWorth = 0.4
	// liftWorth is the weight of a phrase that the query only implies, as node.js does.
	liftWorth = 0.5
)

func fieldWeights() [Fields]float64 { return [Fields]float64{Path: 2, Title: 3, Heading: 2, Body: 1} }

// Totals are the sizes of a collection.
type Totals struct {
	Documents, Sections int
	// Words counts the words in each field.
	Words [Fields]int
}

// Statistics are what a collection knows of a query. Those of several sources
// add up to one collection's, which is what makes their scores comparable.
type Statistics struct {
	Totals
	// Frequency[i] is how many documents hold the query's i-th phrase.
	Frequency []int
	// Completions[i] are the terms that the i-th phrase's prefix stands for.
	Completions [][]string
}

// NewStatistics returns those of an empty collection.
func NewStatistics(q query.Query) Statistics {
	return Statistics{Frequency: make([]int, len(q.Phrases)), Completions: make([][]string, len(q.Phrases))}
}

// Add pools another collection's statistics for the same query.
func (s *Statistics) Add(other Statistics) {
	s.Documents += max(0, other.Documents) // a shipped index can claim anything
	s.Sections += other.Sections
	for field := range s.Words {
		s.Words[field] += other.Words[field]
	}
	for i := range s.Frequency {
		s.Frequency[i] += other.Frequency[i]
		s.Completions[i] = append(s.Completions[i], other.Completions[i]...)
	}
}

// Scorer ranks documents for one query. It is not safe for concurrent use.
type Scorer struct {
	phrases []phrase
	// starts gives the phrases that start with a key. mayStart is a filter in front of it, which rules out most keys faster.
	starts   map[uint32][]int
	mayStart [4096]bool
	// initials are the first bytes of the phrases.
	initials [256]bool
	// page and section are the mean lengths of each field.
	page, section [Fields]float64
	analyzer      token.Analyzer
}

type phrase struct {
	// keys[i] are the sorted keys that may stand in the i-th place.
	keys   [][]uint32
	weight float64
	// follows is the phrase before this one in the query, or -1.
	follows int
}

// NewScorer prepares to rank the documents of a collection.
func NewScorer(q query.Query, stats Statistics) *Scorer {
	s := &Scorer{starts: map[uint32][]int{}}
	for field, words := range stats.Words {
		s.page[field] = max(1, float64(words)/float64(max(1, stats.Documents)))
		s.section[field] = s.page[field]
		if Field(field) >= Heading {
			s.section[field] = max(1, float64(words)/float64(max(1, stats.Sections)))
		}
	}
	last := -1
	for i, asked := range q.Phrases {
		found := float64(min(stats.Frequency[i], stats.Documents))
		p := phrase{weight: math.Log(1 + (float64(stats.Documents)-found+0.5)/(found+0.5)), follows: -1}
		p.weight *= saturate(float64(1 + asked.Repeats))
		if asked.Lift {
			p.weight *= liftWorth
		} else {
			p.follows, last = last, i
		}
		for place, term := range asked.Terms {
			keys := []uint32{key(token.Hash(term))}
			if place == len(asked.Terms)-1 {
				for _, completion := range stats.Completions[i] {
					keys = append(keys, key(token.Hash(completion)))
				}
			}
			slices.Sort(keys)
			p.keys = append(p.keys, slices.Compact(keys))
		}
		s.initials[asked.Terms[0][0]] = true
		for _, k := range p.keys[0] {
			s.starts[k], s.mayStart[int(k)%len(s.mayStart)] = append(s.starts[k], i), true
		}
		s.phrases = append(s.phrases, p)
	}
	return s
}

// count is how often a phrase stands in a stretch of text.
type count struct {
	whole [Fields]float64
	// part counts matches inside identifiers. adjacent and close count matches
	// beside the phrase that it follows in the query.
	part, adjacent, close float64
}

// tally is the counts of a page, or of a section with the page's path and title.
type tally struct {
	counts  []count
	lengths [Fields]int
}

// Score returns a document's score, and the number of the section to show for it.
func (s *Scorer) Score(stream Stream) (score float64, best int) {
	n := len(s.phrases)
	page := tally{counts: make([]count, n)}
	section := tally{counts: make([]count, n)}
	head := make([]count, n)
	seen := make([]int, n) // the position of each phrase's last match, or 0
	number, position, matched := -1, 0, false
	var top, shown float64
	endSection := func() {
		if number < 0 {
			copy(head, section.counts)
		} else if matched || top == 0 && section.lengths[Body] > 0 {
			value := sectionShare*s.bm25(section, s.section) + s.proximity(section)
			top = max(top, value)
			value += s.coverage(section)
			if value > shown {
				shown, best = value, number
			}
		}
		for field := Heading; field <= Body; field++ {
			page.lengths[field] += section.lengths[field]
			section.lengths[field] = 0
		}
		copy(section.counts, head)
		number, position, matched = number+1, position+near+1, false
	}
	for ; len(stream) >= 4; stream = stream[4:] {
		entry := binary.LittleEndian.Uint32(stream)
		if entry == sectionStart {
			endSection()
			continue
		}
		field := entry & fieldBits
		k := entry >> hashShift
		isPart := entry&partBit != 0
		if !isPart {
			section.lengths[field]++
			position++
		}
		if !s.mayStart[int(k)%len(s.mayStart)] {
			continue
		}
		for _, i := range s.starts[k] {
			switch p := &s.phrases[i]; {
			case isPart && len(p.keys) == 1:
				page.counts[i].part++
				section.counts[i].part++
				matched = true
			case !isPart && p.continues(stream[4:], field):
				page.counts[i].whole[field]++
				section.counts[i].whole[field]++
				s.pair(section.counts, seen, i, position)
				seen[i], matched = position, true
			}
		}
	}
	endSection()
	page.lengths[Path], page.lengths[Title] = section.lengths[Path], section.lengths[Title]
	return pageShare*s.bm25(page, s.page) + top, best
}

// continues reports whether the stream goes on with the rest of the phrase.
func (p *phrase) continues(stream Stream, field uint32) bool {
	wanted := p.keys[1:]
	for ; len(wanted) > 0 && len(stream) >= 4; stream = stream[4:] {
		entry := binary.LittleEndian.Uint32(stream)
		if entry&partBit != 0 {
			continue
		}
		if _, found := slices.BinarySearch(wanted[0], entry>>hashShift); !found || entry&fieldBits != field {
			return false
		}
		wanted = wanted[1:]
	}
	return len(wanted) == 0
}

// pair counts a match of phrase i against the last matches of its neighbours in the query.
func (s *Scorer) pair(counts []count, seen []int, i, position int) {
	isNear := func(other int) bool { return seen[other] > 0 && seen[other] < position && position-seen[other] <= near }
	if before := s.phrases[i].follows; before >= 0 && isNear(before) {
		counts[i].close++
		if position-seen[before] == 1 {
			counts[i].adjacent++
		}
	}
	for after := i + 1; after < min(i+3, len(s.phrases)); after++ {
		if s.phrases[after].follows == i && isNear(after) {
			counts[after].close++
		}
	}
}

func saturate(frequency float64) float64 { return frequency * (k1 + 1) / (frequency + k1) }

func lengthFactor(length int, mean float64) float64 { return 1 - b + b*float64(length)/mean }

func (s *Scorer) bm25(t tally, means [Fields]float64) (score float64) {
	weights := fieldWeights()
	for field := range weights {
		weights[field] /= lengthFactor(t.lengths[field], means[field])
	}
	for i, c := range t.counts {
		frequency := partWorth * c.part / (c.part + 1) * min(1, weights[Body])
		for field, whole := range c.whole {
			frequency += whole * weights[field]
		}
		score += s.phrases[i].weight * saturate(frequency)
	}
	return score
}

func (s *Scorer) proximity(t tally) (score float64) {
	length := lengthFactor(t.lengths[Body], s.section[Body])
	for i, c := range t.counts {
		if c.close > 0 {
			weight := s.phrases[i].weight + s.phrases[s.phrases[i].follows].weight
			score += weight * (adjacentShare*saturate(c.adjacent/length) + nearShare*saturate(c.close/length))
		}
	}
	return score
}

// coverage is the weight of the phrases that a section has. It keeps a short
// section with one of the query's words from being shown before one with all.
func (s *Scorer) coverage(t tally) (weight float64) {
	for i, c := range t.counts {
		if c.whole[Heading]+c.whole[Body] > 0 {
			weight += s.phrases[i].weight
		}
	}
	return weight
}
