package tools

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode"

	"plugdeck/plugins/docs"
	"plugdeck/plugins/docs/internal/dependency"
	"plugdeck/plugins/docs/internal/reference"
	"plugdeck/sdk"
)

const (
	// maxImplied is how many packages a query without `package` searches.
	maxImplied = 3
	// symbolWait is how long a query looks for its symbol in packages that have no list of names yet.
	symbolWait = 500 * time.Millisecond
)

// addImplied adds to the hits from documents those from the packages that the query
// names, or whose symbols it has. A package that cannot be searched is a problem, and no error.
func (t *Tools) addImplied(ctx context.Context, call *sdk.Call, text string, limit int, result *docs.SearchResult) {
	set, err := t.Dependencies(ctx, call)
	if err != nil {
		result.Problems = append(result.Problems, docs.Problem{Source: "dependencies", Error: err.Error()})
		return
	}
	implied := namedIn(set, text)
	if symbols := reference.Symbols(text); len(implied) == 0 && len(symbols) > 0 {
		implied = t.declaring(ctx, call, set, symbols, result)
	}
	implied = implied[:min(len(implied), maxImplied)]
	var packages []dependency.Package
	for _, p := range implied {
		if err := p.Missing(); err != nil {
			result.Problems = append(result.Problems, docs.Problem{Source: p.Name, Error: err.Error()})
			continue
		}
		for _, related := range set.WithRelated(p) {
			if !slices.Contains(packages, related) {
				packages = append(packages, related)
			}
		}
	}
	if len(packages) == 0 {
		return
	}
	if err := t.packages.Use(ctx, call, packages, func(open []reference.Package) error {
		hits, exact, err := reference.Search(ctx, open, text, limit)
		if len(hits) > 0 {
			result.Results = interleave(result.Results, hits, min(exact, 2), limit)
			result.Note = untrusted + otherVersions(set, implied...)
		}
		return err
	}); err != nil {
		result.Problems = append(result.Problems, docs.Problem{Source: packages[0].Name, Error: err.Error()})
	}
}

// namedIn returns the dependencies that a query names. A package of Go's standard
// library has a plain word for a name, so it counts only as in net/http or http.Server.
func namedIn(set dependency.Set, text string) []dependency.Package {
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("\"'`’,;:?!()", r) })
	var imports []string
	for i, word := range words {
		words[i] = strings.TrimRight(word, ".")
		if strings.Contains(word, "/") {
			imports = append(imports, words[i])
		}
	}
	for _, symbol := range reference.Symbols(text) {
		words = append(words, symbol[0])
		if isGoName := len(symbol) > 1 && unicode.IsLower(rune(symbol[0][0])) && unicode.IsUpper(rune(symbol[1][0])); isGoName {
			imports = append(imports, symbol[0])
		}
	}
	named := set.Named(words)
	for _, name := range imports[:min(len(imports), maxImplied)] {
		if p, err := set.Find(name); err == nil && !slices.Contains(named, p) {
			named = append(named, p)
		}
	}
	return named
}

// declaring returns the packages that declare one of the symbols. It does not wait
// for them when the user's own documents have the symbol, since it is then likely to be the project's.
func (t *Tools) declaring(
	ctx context.Context, call *sdk.Call, set dependency.Set, symbols []reference.Symbol, result *docs.SearchResult,
) []dependency.Package {
	maxWait := symbolWait
	for _, hit := range result.Results {
		isShown := func(s reference.Symbol) bool { return strings.Contains(hit.Heading+" "+hit.Snippet, s.Name()) }
		if slices.ContainsFunc(symbols, isShown) {
			maxWait /= 10
			break
		}
	}
	declarers := t.packages.Declaring(ctx, call, set.Searchable(), symbols, maxWait)
	if declarers.Unlisted {
		if err := call.StartJob(ctx, NamesJob); err != nil {
			call.Log.Warn("cannot list the dependencies' names", "error", err)
		}
	}
	if declarers.Unchecked {
		result.Note = "Some dependencies are still being read, and were not searched: ask again shortly, or name the package."
	}
	return declarers.Found
}

// interleave puts the first exact hits first, and then takes turns, since the scores of documents and of packages do
// not compare. The manual, which is about neither the project nor the package, gives way.
func interleave(documents, hits []docs.Hit, exact, limit int) []docs.Hit {
	documents = slices.DeleteFunc(documents, func(hit docs.Hit) bool { return strings.HasPrefix(hit.Path, manualSource+"/") })
	all, others := slices.Clone(hits[:exact]), hits[exact:]
	for i := range max(len(documents), len(others)) {
		all = append(all, documents[min(i, len(documents)):min(i+1, len(documents))]...)
		all = append(all, others[min(i, len(others)):min(i+1, len(others))]...)
	}
	for i := 1; i < len(all); i++ {
		all[i].Score = min(all[i].Score, all[i-1].Score)
	}
	return all[:min(len(all), limit)]
}
