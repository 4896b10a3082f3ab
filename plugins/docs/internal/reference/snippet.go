package reference

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"plugdeck/plugins/docs"
	"plugdeck/plugins/docs/internal/dependency"
	"plugdeck/plugins/docs/internal/markdown"
	"plugdeck/plugins/internal/token"
)

// pack makes hits of the best candidates. Each has a shorter snippet than the one before, down to a signature and a line.
// With no limit it fills [answerSize], whose end goes to further candidates, each as one line under a hit from its file.
func pack(q question, candidates []candidate, limit int) (hits []docs.Hit, exact int) {
	var analyzer token.Analyzer
	size, room := firstSize, answerSize
	if limit > 0 {
		candidates, room = candidates[:min(limit, len(candidates))], math.MaxInt
	}
	for i, c := range candidates {
		hit := docs.Hit{
			Path: c.from.ID() + "/" + c.file, Title: dependency.Title(c.from.Name), Heading: markdown.Shorten(c.heading, 200),
			Anchor: c.anchor, Score: c.score,
		}
		sameFile := -1
		switch {
		case room < briefRoom:
			hit.Snippet, sameFile = brief(q, &analyzer, c), lastFrom(hits, hit.Path)
		case c.exactness > 0 && i == 0:
			hit.Snippet = snippet(q, &analyzer, c, answerSize/3)
		default:
			hit.Snippet = snippet(q, &analyzer, c, max(int(size), leastSize))
		}
		added := hit.Path + " " + hit.Heading + "\n" + hit.Snippet + "\n"
		if sameFile >= 0 {
			added = "\nSee also " + withHeading(c, hit.Snippet)
		} else if limit == 0 && len(hits) == answerHits {
			continue
		}
		room -= utf8.RuneCountInString(added)
		if room < 0 && i > 0 {
			break
		}
		if sameFile >= 0 {
			hits[sameFile].Snippet += added
		} else {
			hits = append(hits, hit)
			size *= taper
			exact += min(c.exactness, 1)
		}
	}
	for i := len(hits) - 1; i >= 0; i-- {
		// An exact hit comes first whatever its score, and the scores must agree with the order.
		hits[i].Score = max(hits[i].Score, hits[min(i+1, len(hits)-1)].Score)
		hits[i].Marked = q.mark(&analyzer, hits[i].Snippet)
	}
	return hits, exact
}

// lastFrom returns the index of the last hit from a file, or -1.
func lastFrom(hits []docs.Hit, path string) int {
	for i, hit := range slices.Backward(hits) {
		if hit.Path == path {
			return i
		}
	}
	return -1
}

// brief returns one short line: a declaration's signature, or the line of a section that matters most.
func brief(q question, analyzer *token.Analyzer, c candidate) string {
	if c.kind == section || c.head == "" {
		text, _, _ := strings.Cut(choose(q, analyzer, linesOf(c), briefSize), "\n")
		return text
	}
	signature, _, _ := strings.Cut(c.head, "\n")
	return strings.TrimSpace(shortSignature(q, analyzer, signature, briefSize*3/2) + " " + markdown.Shorten(c.deprecation, 2*briefSize))
}

// withHeading adds the heading that docs_get takes to a candidate's line, unless its signature has all of that.
func withHeading(c candidate, snippet string) string {
	if rest, startsWithName := strings.CutPrefix(snippet, c.name); startsWithName && c.kind != section {
		return c.heading + rest
	}
	for part := range strings.SplitSeq(c.heading, ".") {
		if c.kind == section || !strings.Contains(snippet, part) {
			return strings.TrimSuffix(markdown.Shorten(c.heading, 80)+": "+snippet, ": ")
		}
	}
	return snippet
}

// snippet returns a declaration's signature and deprecation, and then the lines of the entry that matter, in about size bytes.
func snippet(q question, analyzer *token.Analyzer, c candidate, size int) string {
	var parts []string
	if c.kind != section {
		signatures := strings.Split(c.head, "\n")
		used := 0
		for i, signature := range signatures {
			// A Python class has the parameters of its call in its second line.
			if isNeeded := i == 0 || strings.Contains(signature, "__init__("); isNeeded || used+len(signature) < size/2 {
				signature = shortSignature(q, analyzer, signature, size*3/2)
				parts, used = append(parts, signature), used+len(signature)
			}
		}
		parts = append(parts, c.deprecation)
		size = max(size-used-len(c.deprecation), size/2)
	}
	all := linesOf(c)
	if strings.TrimSpace(c.members) != "" {
		all = append(all, line{text: memberList(q, analyzer, c.members, size*2/3), isCode: true})
	}
	parts = append(parts, choose(q, analyzer, all, size))
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

// shortSignature leaves out the last parameters of a long signature, except those that the question is about.
func shortSignature(q question, analyzer *token.Analyzer, signature string, size int) string {
	if len(signature) <= size {
		return signature
	}
	var kept []string
	length := 0
	for piece := range strings.SplitSeq(signature, ", ") {
		piece = markdown.Shorten(piece, size)
		fits := length+len(piece) < size*2/3 || length == 0
		if fits || length < size && q.worth(analyzer, piece) > 0 {
			kept, length = append(kept, piece), length+len(piece)+2
		} else if kept[len(kept)-1] != "…" {
			kept = append(kept, "…")
		}
	}
	return strings.Join(kept, ", ")
}

// memberList names a type's members, those that the question is about first.
func memberList(q question, analyzer *token.Analyzer, members string, size int) string {
	names := strings.Fields(members)
	names = names[:min(len(names), 300)]
	worth := map[string]float64{}
	for _, name := range names {
		worth[name] = q.worth(analyzer, name)
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(worth[b], worth[a]) })
	text := "Members: " + names[0]
	for _, name := range names[1:] {
		if len(text)+len(name) > size {
			return text + ", …"
		}
		text += ", " + name
	}
	return text
}

// worth returns the weight of the question's concepts that text has.
func (q question) worth(analyzer *token.Analyzer, text string) (sum float64) {
	best := make([]float64, len(q.concepts))
	for start, end := token.Next(text, 0); start < end; start, end = token.Next(text, end) {
		word := analyzer.Word(text[start:end])
		for i, c := range q.concepts {
			best[i] = max(best[i], c.terms[word.Text])
			for _, part := range word.Parts {
				best[i] = max(best[i], c.terms[part.Text])
			}
		}
	}
	for _, value := range best {
		sum += value
	}
	return sum
}

// mark puts a NUL on each side of the words that stand for the question's.
func (q question) mark(analyzer *token.Analyzer, text string) string {
	var marked strings.Builder
	at := 0
	for start, end := token.Next(text, 0); start < end; start, end = token.Next(text, end) {
		stem := analyzer.Word(text[start:end]).Text
		if slices.ContainsFunc(q.concepts, func(c concept) bool { return c.share == 1 && c.terms[stem] > c.weight*2/3 }) {
			marked.WriteString(text[at:start] + "\x00" + text[start:end] + "\x00")
			at = end
		}
	}
	return marked.String() + text[at:]
}
