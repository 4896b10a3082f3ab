package projectmap

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize/english"

	"plugdeck/internal/bom"
	"plugdeck/plugins/internal/declarations"
	"plugdeck/plugins/sidecar/internal/instructions"
	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/markdown"
	"plugdeck/plugins/sidecar/internal/mention"
	"plugdeck/plugins/sidecar/internal/repo"
	"plugdeck/sdk/fit"
)

// namesShown is how many declarations describe a folder.
const namesShown = 4

// describer describes folders by their content.
type describer struct {
	tree     *repo.Tree
	declared func(file string) parsed
	// users has the files that hold each candidate's name, and declarers how many files declare it.
	users     map[string][]repo.Hit
	declarers map[string]int
}

func newDescriber(tree *repo.Tree) *describer {
	d := &describer{tree: tree, declarers: map[string]int{}}
	d.declared = lazy.Memo(d.parse)
	return d
}

// minWords is the fewest words of a sentence that says enough by itself. “Web routes” only repeats a path.
const minWords = 5

// describeByContent adds what they hold to the folders that say little or nothing of themselves, and to the core.
// The root comes first in all. It returns the sentence of the code that lies in the root itself, if that is a tenth of the source.
func (d *describer) describeByContent(ctx context.Context, all []*node) (top string) {
	root := all[0]
	var everything []candidate
	for _, n := range all {
		everything = append(everything, d.candidates(n)...)
	}
	d.users = d.tree.Search(ctx, slices.Collect(maps.Keys(d.declarers)))
	for _, n := range all[1:] {
		saysLittle := len(strings.Fields(n.Annotation)) < minWords || n.IsCore
		if n.Annotation == "" {
			n.Annotation = d.describe(n, everything)
		} else if saysLittle && n.family == "" && n.isCode() {
			n.Annotation = joinSentences(n.Annotation, cmp.Or(describeParts(n), d.describeFurther(n)))
		}
	}
	if 10*root.own > root.weight && 10*root.ownCode > root.code {
		top = defines(d.mainDeclarations(root))
	}
	if root.Annotation == "" && (top == "" || root.hasManifest()) {
		root.Annotation = d.describe(root, everything)
	}
	return top
}

// describeFurther names a folder's main declarations, unless what it says of itself has them all.
func (d *describer) describeFurther(n *node) string {
	names := slices.DeleteFunc(d.mainDeclarations(n), isMinor)
	if !slices.ContainsFunc(names, func(c candidate) bool { return repo.IndexWord(n.Annotation, c.Name) < 0 }) {
		return ""
	}
	return defines(names)
}

func (d *describer) describe(n *node, everything []candidate) (sentence string) {
	if isTests(n) {
		sentence = d.describeTests(n, everything)
	} else if parts := describeParts(n); parts != "" && n.parent != nil && !n.isPackage() {
		sentence = parts
	} else if !scriptFolder(n.Path) {
		sentence = d.describeCode(n)
	}
	if sentence == "" || n.isMostlyProse() {
		return cmp.Or(d.describeDocuments(n), sentence)
	}
	return sentence
}

// joinSentences puts one sentence after another. Either may be empty.
func joinSentences(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	if last, _ := utf8.DecodeLastRuneInString(first); !strings.ContainsRune(".!?…。", last) {
		first += "."
	}
	return first + " " + second
}

func defines(names []candidate) string {
	if len(names) == 0 {
		return ""
	}
	return "Defines " + listOf(names) + "."
}

// scriptFolder holds programs that nothing else uses, so its files' names say more than their declarations.
var scriptFolder = lazy.Set("scripts script bin hack")

func isTests(n *node) bool { return isAside(n.Path) }

// isCode reports whether a folder is best described by what it declares.
func (n *node) isCode() bool { return !isTests(n) && !scriptFolder(n.Path) && !n.isMostlyProse() }

// heaviest returns at most limit of the files that stand for a folder and pass a test: its own if those are a good part of it.
func (n *node) heaviest(limit int, passes func(file string) bool) []source {
	// The folders in a module have rows of their own, while a package's row speaks for all of it.
	ownOnly := 4*n.own > n.weight
	if n.parent == nil {
		ownOnly = 10*n.own > n.weight
	} else if !n.isPackage() {
		ownOnly = 20*n.own > n.weight
	}
	ownOnly = ownOnly && slices.ContainsFunc(n.sources, func(s source) bool { return path.Dir(s.file) == n.Path && passes(s.file) })
	sources := slices.DeleteFunc(slices.Clone(n.sources), func(s source) bool {
		return !passes(s.file) || ownOnly && path.Dir(s.file) != n.Path
	})
	slices.SortStableFunc(sources, func(a, b source) int { return cmp.Compare(b.size, a.size) })
	return sources[:min(len(sources), limit)]
}

// describeCode names a folder's main declarations, with what one says of itself.
func (d *describer) describeCode(n *node) string {
	best := d.mainDeclarations(n)
	if len(best) == 0 {
		return ""
	}
	sentence := defines(best)
	if language := n.language(); n.parent != nil && n.hasManifest() && language != "" {
		sentence = "A package in " + language + " that defines " + listOf(best) + "."
	}
	// Only a type that has the folder's name can be trusted to speak for it.
	for _, c := range best {
		speaksForFolder := c.Kind == declarations.Type && strings.HasSuffix(plain(c.Name), plain(path.Base(n.Path)))
		about := Sentence(withoutDocTags(c.Comment))
		isProse := len(strings.Fields(about)) > 3 && unicode.IsLetter([]rune(about)[0]) && !legal().MatchString(about)
		if speaksForFolder && isProse {
			if !strings.Contains(about, c.Name) {
				about = c.Name + ": " + about
			}
			return sentence + " " + about
		}
	}
	return sentence
}

var (
	docReference = lazy.Regexp(`<(?:see|paramref|typeparamref) \w+="([^"]*)"\s*/>|\{@(?:link|code) ([^}]*)\}`)
	docTag       = lazy.Regexp(`</?(?:summary|remarks|para|inheritdoc|see|c|p|b|i|code)\b[^>]*>`)
)

// withoutDocTags returns the text of a comment in the markup of .NET or Javadoc.
func withoutDocTags(comment string) string {
	summary, _, _ := strings.Cut(comment, "</summary>")
	return docTag().ReplaceAllString(docReference().ReplaceAllString(summary, "$1$2"), "")
}

// describeTests names the project's declarations that a folder of tests or examples uses most.
func (d *describer) describeTests(n *node, all []candidate) string {
	isExamples := strings.Contains(strings.ToLower(n.Path), "example")
	if isExamples && len(n.Dirs) > namesShown {
		return shorten(fmt.Sprintf("%d examples, such as %s.", len(n.Dirs), english.WordSeries(n.Dirs[:namesShown], "and")), maxSentence)
	}
	score := func(c candidate) float64 {
		uses := d.uses(c, func(user string) float64 {
			if repo.Below(user, n.Path) {
				return 1
			}
			return 0
		})
		return uses * d.prominence(c, n.Path)
	}
	// A name that is one plain word may be there by chance, so those count only as types, several of them, where no other is used.
	best := leaders(slices.DeleteFunc(slices.Clone(all), func(c candidate) bool { return !mention.IsIdentifier(c.Name) }), score)
	if len(best) == 0 {
		types := leaders(slices.DeleteFunc(slices.Clone(all), func(c candidate) bool { return c.Kind != declarations.Type }), score)
		if len(types) == namesShown {
			best = types
		}
	}
	if len(best) == 0 {
		return ""
	} else if isExamples {
		return "Examples that use " + listOf(best) + "."
	}
	if strings.Contains(strings.ToLower(n.Path), "bench") {
		return "Benchmarks that use " + listOf(best) + "."
	}
	return "Tests that use " + listOf(best) + "."
}

// describeDocuments gives the titles of a folder's longest documents.
func (d *describer) describeDocuments(n *node) string {
	var titles []string
	for _, s := range n.heaviest(3, func(file string) bool { return repo.IsProse(file) && !instructions.IsMainName(file) }) {
		content, _ := d.tree.Read(s.file) // A document that cannot be read has no title.
		title := fit.Line(titleOf(content), 50)
		isTemplate := strings.ContainsAny(title, "{}<>")
		if title != "" && !isTemplate && !slices.Contains(titles, "“"+title+"”") {
			titles = append(titles, "“"+title+"”")
		}
	}
	if titles == nil {
		return ""
	}
	return "Documents such as " + english.OxfordWordSeries(titles, "and") + "."
}

var titleKey = lazy.Regexp(`(?m)^title:\s*["']?(.*?)["']?\s*$`)

func titleOf(content string) string {
	document := markdown.Parse(content[:min(len(content), 4000)])
	if match := titleKey().FindStringSubmatch(document.Front); match != nil {
		return match[1]
	}
	lines := "\n" + markdown.NormalizeNewlines(bom.Decode(content))
	if len(document.Headings) > 0 && strings.Contains(lines, "\n# "+document.Headings[0]) {
		return decoration().ReplaceAllString(strings.ReplaceAll(document.Headings[0], "`", ""), "")
	}
	return ""
}

func listOf(candidates []candidate) string {
	var names []string
	for _, c := range candidates {
		names = append(names, fit.Line(c.Name, 60))
	}
	return english.WordSeries(names, "and")
}
