package index

import (
	"context"
	"math"
	"slices"
	"strings"

	"plugdeck/plugins/internal/rows"
	"plugdeck/plugins/registry-browser/internal/record"
)

// prior weighs a server whatever the query. It stays below 2.
func prior(r record.Record) float64 {
	weight := 1 + min(math.Log10(1+float64(max(r.Uses, 0))), 6)/60
	if r.Publisher().Verified {
		weight *= 1.2
	}
	if len(r.Runs()) == 0 {
		weight *= 0.7
	}
	if r.Status == record.Deprecated {
		weight *= 0.5
	}
	return weight
}

// score is how well a server answers a query, or 0 if no word matches.
// Repeating a word gains a publisher nothing.
func (c card) score(query string, keywords []keyword) float64 {
	if isWholeName(query, c.name) {
		return math.Inf(1)
	}
	var sum, matched, all float64
	inSubject, owner := 0, c.joinedOwner()
	for _, k := range keywords {
		all += k.weight
		inHeading, inBody := k.inHeading(c.heading), k.within(c.body)
		strength := max(1.5*inHeading, inBody) + 0.2*min(inHeading, inBody)
		if k.word == owner { // only its holder can publish in a namespace, and anyone can use a word
			strength, inHeading = 2.8, 1
		}
		sum += k.weight * strength
		matched += k.weight * max(inHeading, inBody)
		if strings.Contains(c.subject, k.stem) {
			inSubject++
		}
	}
	focus := min(float64(inSubject)/float64(1+strings.Count(c.subject, "-")), 1)
	return sum * (matched / all) * (1 + 0.15*focus) * c.prior
}

func isWholeName(query, name string) bool {
	return strings.Contains(name, "/") && strings.EqualFold(strings.TrimSpace(query), name)
}

// Lookalikes names other publishers' servers that r could be taken for: one of
// the same name whose namespace is verified or is a letter away from r's, and
// a verified namespace that r's own, or its name, is at most a letter away from.
func (x *Index) Lookalikes(ctx context.Context, r record.Record) ([]string, error) {
	c := cardOf(r)
	others, err := records(ctx, x.db, selectRecords+"WHERE subject = ? AND listed ORDER BY place LIMIT 100", c.subject)
	if err != nil {
		return nil, err
	}
	others = slices.DeleteFunc(others, func(other record.Record) bool {
		p := other.Publisher()
		isMoreTrusted := p.Verified && (!c.verified || p.Owner == c.owner)
		return !isMoreTrusted && !oneApart(p.Owner, c.owner)
	})
	for _, word := range []string{c.owner, c.subject} {
		owners, err := rows.All(ctx, x.db, rows.Value[string],
			"SELECT DISTINCT owner FROM servers WHERE verified AND listed AND length(owner) BETWEEN ?1 - 1 AND ?1 + 1", len(word))
		if err != nil {
			return nil, err
		}
		for _, owner := range owners {
			if owner == c.owner || owner != word && !oneApart(owner, word) {
				continue
			}
			found, err := records(ctx, x.db,
				selectRecords+"WHERE verified AND listed AND length(owner) = length(?1) AND owner = ?1 ORDER BY place LIMIT 1", owner)
			if err != nil {
				return nil, err
			}
			others = append(others, found...)
		}
	}
	var names []string
	for _, other := range others {
		p := other.Publisher()
		inOtherRegistry := other.Source != r.Source && c.verified
		samePublisher := p.Owner == c.owner && (p.Domain == r.Publisher().Domain || inOtherRegistry)
		if !samePublisher && !slices.Contains(names, other.Name) && len(names) < 3 {
			names = append(names, other.Name)
		}
	}
	return names, nil
}

// oneApart reports whether one letter added, dropped, changed or swapped with
// the next turns a into b. Words under five letters are too often so by chance.
func oneApart(a, b string) bool {
	if a == b || min(len(a), len(b)) < 5 {
		return false
	}
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	isSwap := len(a) == 2 && b == a[1:]+a[:1]
	return isSwap || max(len(a), len(b)) <= 1
}
