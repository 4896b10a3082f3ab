package reference

import (
	"cmp"
	"context"
	"encoding/binary"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"plugdeck/plugins/docs"
	"plugdeck/plugins/docs/internal/dependency"
	"plugdeck/plugins/internal/declarations"
	"plugdeck/plugins/internal/rows"
	"plugdeck/plugins/internal/token"
)

// Package is a package with its open index.
type Package struct {
	dependency.Package
	*Index
	// Folder is the part of a Go module that the caller asked about, or empty. Its declarations come before the module's others.
	Folder string
}

// candidate is an entry on its way to being a hit.
type candidate struct {
	entry
	from *searched
	best passage
	// exactness is 0 unless the query names the entry. It is higher the more of the name's owners it gives too.
	exactness int
	score     float64
}

// searched is a package with the postings of the question's terms.
type searched struct {
	Package
	postings map[string][]byte
}

// maxCandidates is how many entries of each package are read and compared with one another.
const maxCandidates = 80

// maxExact is how many entries of one name come first for being named.
const maxExact = 3

// Search answers a query from several packages as from one. With a limit of 0 it
// gives as much as fits in about 1,200 tokens. The query names the first exact of the hits.
func Search(ctx context.Context, packages []Package, text string, limit int) (hits []docs.Hit, exact int, _ error) {
	var names []string
	for _, p := range packages {
		names = append(names, dependency.ShortNames(p.Name)...)
	}
	q := newQuestion(text, names)
	all := make([]*searched, len(packages))
	for i, p := range packages {
		all[i] = &searched{Package: p}
		if err := all[i].readPostings(ctx, q); err != nil {
			return nil, 0, err
		}
	}
	weigh(q, all)
	var candidates []candidate
	for _, s := range all {
		found, err := s.candidates(ctx, q, max(limit, maxCandidates))
		if err != nil {
			return nil, 0, err
		}
		candidates = append(candidates, found...)
	}
	hits, exact = pack(q, diversify(candidates), limit)
	return hits, exact, nil
}

// maxCompletions is how many terms a prefix stands for.
const maxCompletions = 200

// readPostings also adds the completions of a prefix to its concept.
func (s *searched) readPostings(ctx context.Context, q question) error {
	s.postings = map[string][]byte{}
	var wanted []string
	for _, c := range q.concepts {
		if c.prefix {
			terms, err := rows.All(ctx, s.db, rows.Value[string],
				"SELECT term FROM postings WHERE term >= ?1 AND term < ?1 || char(1114111) ORDER BY length(term) LIMIT ?2", c.term, maxCompletions)
			if err != nil {
				return err
			}
			for _, term := range append(terms, token.Stem(c.term)) {
				c.terms[term] = 1
			}
		}
		wanted = slices.AppendSeq(wanted, maps.Keys(c.terms))
	}
	for _, symbol := range q.symbols {
		wanted = append(wanted, exactPrefix+strings.ToLower(symbol.Name()))
	}
	var term string
	return rows.Each(ctx, s.db, func(data *[]byte) []any { return []any{&term, data} },
		func(data []byte) error { s.postings[term] = data; return nil },
		"SELECT term, passages FROM postings WHERE term IN (SELECT value FROM json_each(?))", rows.List(append(wanted, termsOf(q.Match)...)))
}

// visit calls do for each passage that has a term, with how much the term counts there, from 0 to 1.
func (s *searched) visit(term string, do func(passage int, strength float64)) {
	for data, at := s.postings[term], uint64(0); len(data) > 1; {
		gap, size := binary.Uvarint(data)
		at += gap
		if size <= 0 || size >= len(data) || at >= uint64(len(s.passages)) {
			return // The file is damaged.
		}
		do(int(at), float64(data[size])/255)
		data = data[size+1:]
	}
}

// weigh multiplies the worth of each term by its rarity in all the packages.
// A synonym never counts as rarer than the word that it stands for.
func weigh(q question, all []*searched) {
	total := 0.0
	for _, s := range all {
		total += float64(len(s.passages))
	}
	rarity := func(term string) float64 {
		count := 0.0
		for _, s := range all {
			s.visit(term, func(int, float64) { count++ })
		}
		return math.Log(1 + (total-count+0.5)/(count+2))
	}
	for i := range q.concepts {
		c := &q.concepts[i]
		own := rarity(c.term)
		for term, worth := range c.terms {
			c.terms[term] = c.share * worth * min(rarity(term), own)
		}
		c.terms[c.term], c.weight = c.share*own, c.share*own
	}
}

// score gives each passage's score: for each concept its best term, and a little for the others.
func (s *searched) score(q question) []float64 {
	scores, best := make([]float64, len(s.passages)), make([]float64, len(s.passages))
	for _, c := range q.concepts {
		clear(best)
		for _, term := range slices.Sorted(maps.Keys(c.terms)) {
			s.visit(term, func(i int, strength float64) {
				value := c.terms[term] * strength
				scores[i] += furtherTermShare*value + (1-furtherTermShare)*max(0, value-best[i])
				best[i] = max(best[i], value)
			})
		}
	}
	for i := range scores {
		scores[i] *= float64(s.passages[i].Prior)
	}
	return scores
}

// candidates returns the entries with the best passages, and those that the query names.
func (s *searched) candidates(ctx context.Context, q question, limit int) ([]candidate, error) {
	scores := s.score(q)
	ranking := slices.Clone(scores)
	for _, symbol := range q.symbols { // What the query names must be among the candidates.
		s.visit(exactPrefix+strings.ToLower(symbol.Name()), func(i int, _ float64) { ranking[i] += 1000 })
	}
	var allowed map[uint32]bool
	if q.Match != nil && restricts(q.Match) {
		allowed = s.allowed(q, q.Match)
	}
	var order []int
	for i, score := range scores {
		if score > 0 && (allowed == nil || allowed[s.passages[i].Entry]) {
			order = append(order, i)
		}
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(ranking[b], ranking[a]), a-b) })
	var found []candidate
	var ids []uint32
	for _, i := range order {
		if best := s.passages[i]; len(ids) < limit && !slices.Contains(ids, best.Entry) {
			ids = append(ids, best.Entry)
			found = append(found, candidate{from: s, best: best, score: scores[i]})
		}
	}
	entries, err := s.entries(ctx, "id IN (SELECT value FROM json_each(?))", rows.List(ids))
	for _, e := range entries {
		i := slices.Index(ids, e.id)
		found[i].entry = e
		found[i].exactness = exactness(q, found[i])
		if isForOlderVersion(found[i].file, s.Version) {
			found[i].score *= olderFactor
			found[i].exactness = min(found[i].exactness, 1)
		}
		if s.isOutsideFolder(q, found[i].file) {
			found[i].score *= otherFolderFactor
			found[i].exactness = max(found[i].exactness-1, 0)
		}
	}
	deprecateStubs(found)
	if q.Match != nil && len(q.Match.Phrase.Terms) > 1 {
		found = slices.DeleteFunc(found, func(c candidate) bool { return !hasPhrase(c.entry, q.Match.Phrase) })
	}
	return found, err
}

// isOutsideFolder reports whether a file is not in the folder that the caller asked about.
// A qualified name in the query overrules that folder.
func (s *searched) isOutsideFolder(q question, file string) bool {
	isQualified := slices.ContainsFunc(q.symbols, func(symbol Symbol) bool { return len(symbol) > 1 })
	return s.Folder != "" && !isQualified && !strings.HasSuffix("/"+path.Dir(file), "/"+s.Folder)
}

// deprecateStubs gives a name in a Python package's __init__.pyi the deprecation that it has in a module of that package.
// A stub has no docstring, and would otherwise come first as if it were current.
func deprecateStubs(candidates []candidate) {
	for i, stub := range candidates {
		if path.Base(stub.file) != "__init__.pyi" || stub.text != "" {
			continue
		}
		for _, c := range candidates {
			if c.heading == stub.heading && path.Dir(c.file) == path.Dir(stub.file) {
				candidates[i].deprecation = cmp.Or(candidates[i].deprecation, c.deprecation)
			}
		}
	}
}

// isForOlderVersion reports whether a file is in a folder such as v1, in which a later major version keeps its old API.
func isForOlderVersion(file, version string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(folder string) bool {
		major, _, _ := strings.Cut(strings.TrimPrefix(version, "v"), ".")
		return semver.IsValid(folder) && semver.Compare(semver.Major(folder), "v"+major) < 0
	})
}

// exactness says how fully the query names a candidate. A declaration comes before a section about it.
func exactness(q question, c candidate) (best int) {
	for _, symbol := range q.symbols {
		if !strings.EqualFold(symbol.Name(), c.name) {
			continue
		}
		value, owners := 1, strings.Split(strings.ToLower(c.heading), ".")
		qualifier := ""
		if len(symbol) > 1 {
			qualifier = strings.ToLower(symbol[len(symbol)-2])
		}
		// The qualifier of a top-level name is its package or its module.
		modules := append(dependency.ShortNames(c.from.Name), "")
		if folder := path.Dir(c.file); folder != "." {
			modules = append(modules, strings.ToLower(path.Base(folder)), strings.ToLower(strings.TrimSuffix(path.Base(c.file), path.Ext(c.file))))
		}
		isOwner := len(owners) > 1 && owners[len(owners)-2] == qualifier
		isMember := c.kind == declarations.Method || c.kind == declarations.Field || c.kind == section && len(owners) > 1
		if isOwner || !isMember && slices.Contains(modules, qualifier) {
			value += 4
		}
		if c.kind != section {
			value += 2
		}
		if symbol.Name() == c.name {
			value++
		}
		best = max(best, value)
	}
	return best
}

func (c candidate) passageText() string {
	end := min(int(c.best.End), len(c.text))
	return c.text[min(int(c.best.Start), end):end]
}

// diversify orders the candidates. One that repeats the name of a better one sinks,
// so that twins such as a function and its method do not fill the answer.
func diversify(candidates []candidate) []candidate {
	byRank := func(a, b candidate) int { return cmp.Or(b.exactness-a.exactness, cmp.Compare(b.score, a.score)) }
	slices.SortStableFunc(candidates, byRank)
	repeats := map[string]int{}
	for i := range candidates {
		c := &candidates[i]
		name := strings.ToLower(cmp.Or(c.name, c.heading))
		if repeats[name] >= maxExact {
			c.exactness = 0
		}
		c.score *= math.Pow(repeatFactor, float64(repeats[name]))
		repeats[name]++
	}
	slices.SortStableFunc(candidates, byRank)
	return candidates
}
