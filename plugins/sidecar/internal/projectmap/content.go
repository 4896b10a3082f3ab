package projectmap

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"strings"
	"unicode"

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

const (
	// maxParsed is how many of a folder's files are read for their declarations, the heaviest first.
	maxParsed = 30
	// namesShown is how many declarations describe a folder.
	namesShown = 4
)

// conventional are the names that every program has.
var conventional = lazy.Set("main Main init default setup Props Options Result Error Meta Command Migration")

// candidate is a declaration that may describe its folder.
type candidate struct {
	declarations.Declaration
	file  string
	score float64
}

// describer describes folders by their content.
type describer struct {
	tree     *repo.Tree
	declared func(file string) []candidate
	// users has the files that hold each candidate's name, and declarers how many files declare it.
	users     map[string][]repo.Hit
	declarers map[string]int
}

func newDescriber(tree *repo.Tree) *describer {
	d := &describer{tree: tree, declarers: map[string]int{}}
	d.declared = lazy.Memo(d.parse)
	return d
}

// describeByContent gives the folders that say nothing of themselves a sentence from what they hold. The root comes first in all.
func (d *describer) describeByContent(ctx context.Context, all []*node) {
	silent := slices.DeleteFunc(slices.Clone(all), func(n *node) bool { return n.Annotation != "" })
	// The top folder has no row, so where it holds much of the source, the project's own line names that.
	root := all[0]
	isCore := root.Annotation != "" && 10*root.own > root.weight && !root.isMostlyProse()
	// Tests are described by what they use, so the other folders' declarations are wanted too.
	wanted := silent
	if isCore || slices.ContainsFunc(silent, isTests) {
		wanted = all
	}
	var everything []candidate
	for _, n := range wanted {
		everything = append(everything, d.candidates(n)...)
	}
	d.users = d.tree.Search(ctx, slices.Collect(maps.Keys(d.declarers)))
	if isCore {
		if names, isDefined := strings.CutPrefix(d.describeCode(root), "Defines "); isDefined {
			root.Annotation = strings.TrimSuffix(root.Annotation, ".") + ". The top folder defines " + names
		}
	}
	for _, n := range silent {
		if isTests(n) {
			n.Annotation = d.describeTests(n, everything)
		} else if !scriptFolder(n.Path) {
			n.Annotation = d.describeCode(n)
		}
		if documents := d.describeDocuments(n); documents != "" && (n.Annotation == "" || n.isMostlyProse()) {
			n.Annotation = documents
		}
	}
}

// scriptFolder holds programs that nothing else uses, so its files' names say more than their declarations.
var scriptFolder = lazy.Set("scripts script bin hack")

func isTests(n *node) bool { return isAside(n.Path) }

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

// component is the extension of a file that is one component, named like the file.
var component = lazy.Set(".vue .svelte .astro")

// isWritten reports whether a file is the project's own source, in a language whose declarations can be read.
func isWritten(file string) bool {
	return (declarations.Supported(file) || component(path.Ext(file))) && !isAside(file) && !generatedName().MatchString(file)
}

func (d *describer) parse(file string) (found []candidate) {
	if name := repo.Stem(path.Base(file)); component(path.Ext(file)) {
		if !unicode.IsUpper([]rune(name + " ")[0]) {
			return nil // It is a page that is named for its route.
		}
		d.declarers[name]++
		return []candidate{{Declaration: declarations.Declaration{Name: name, Kind: declarations.Type, Public: true}, file: file}}
	}
	content, _ := d.tree.Read(file) // A file that cannot be read declares nothing.
	seen := map[string]bool{}
	for _, declaration := range declarations.Extract(file, []byte(content)) {
		isMain := declaration.Kind == declarations.Type || declaration.Kind == declarations.Function ||
			declaration.Kind == declarations.Module && path.Ext(file) == ".rb" // Ruby's mixins stand where other languages have types.
		isValue := declaration.Kind == declarations.Constant || declaration.Kind == declarations.Variable
		isExportedValue := isValue && declaration.Public && declaration.Owner == "" && declaration.Name != strings.ToLower(declaration.Name)
		// Every file of a Ruby folder opens the modules that its path spells.
		isNamespace := declaration.Kind == declarations.Module && strings.Contains(plain("/"+file), "/"+plain(declaration.Name)+"/")
		isTelling := len(declaration.Name) > 3 && !conventional(declaration.Name) && !isNamespace
		if (isMain || isExportedValue) && isTelling && !seen[declaration.Name] {
			found = append(found, candidate{Declaration: declaration, file: file})
			seen[declaration.Name] = true
			d.declarers[declaration.Name]++
		}
	}
	return found
}

func (d *describer) candidates(n *node) (found []candidate) {
	if isTests(n) {
		return nil
	}
	for _, s := range n.heaviest(maxParsed, isWritten) {
		found = append(found, d.declared(s.file)...)
	}
	return found
}

// prominence is how much a declaration's form says of a folder. A name that is one plain word is in many
// files by chance, unless it is the folder's own, and one that several files declare says little of any.
func (d *describer) prominence(c candidate, folder string) float64 {
	prominence := 1.0
	for _, factor := range []struct {
		applies bool
		by      float64
	}{
		{!mention.IsIdentifier(c.Name), 0.3}, {!c.Public, 0.3}, {c.Kind == declarations.Type, 1.3},
		{c.Kind == declarations.Constant || c.Kind == declarations.Variable, 0.5}, {isNamesake(c), 2}, {echoes(c, folder), 2.5},
	} {
		if factor.applies {
			prominence *= factor.by
		}
	}
	if c.Kind == declarations.Type && plain(c.Name) == plain(path.Base(folder)) {
		return prominence // It is what the folder is for, however many others have one.
	}
	return prominence / float64(d.declarers[c.Name])
}

// echoes reports whether a declaration's name has that of a folder in it.
func echoes(c candidate, folder string) bool {
	return strings.Contains(plain(c.Name), strings.TrimSuffix(plain(path.Base(folder)), "s"))
}

func plain(name string) string {
	return strings.ToLower(strings.NewReplacer("_", "", "-", "").Replace(name))
}

// best returns the candidates that other files use most. worth says how much one such file counts.
func (d *describer) best(n *node, all []candidate, worth func(user string) float64) (best []candidate) {
	for _, c := range all {
		uses := 0.0
		for _, hit := range d.users[c.Name] {
			if len(hit.Lines) > 0 && hit.File != c.file && sameLanguage(hit.File, c.file) {
				uses += worth(hit.File)
			}
		}
		// What a framework finds by itself, such as a page, has no users, and is named like its file.
		if isNamesake(c) && !isTests(n) {
			uses += 0.25
		}
		c.score = math.Sqrt(uses) * d.prominence(c, n.Path)
		if uses > 0 {
			best = append(best, c)
		}
	}
	// Functions with names such as find, values that stand for errors, and private helpers, speak for a folder only if nothing else does.
	best = preferWithout(best, func(c candidate) bool { return c.Kind == declarations.Function && !mention.IsIdentifier(c.Name) })
	best = preferWithout(best, func(c candidate) bool { return c.Kind == declarations.Variable && strings.HasPrefix(c.Name, "Err") })
	best = preferWithout(best, func(c candidate) bool { return !c.Public })
	slices.SortStableFunc(best, func(a, b candidate) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.Name, b.Name)) })
	// One declaration of each file goes first, so that a folder is not described by one file of helpers.
	names, files := map[string]bool{}, map[string]bool{}
	var first, rest []candidate
	for _, c := range best {
		if !names[c.Name] && !files[c.file] {
			first = append(first, c)
		} else if !names[c.Name] {
			rest = append(rest, c)
		}
		names[c.Name], files[c.file] = true, true
	}
	best = slices.Concat(first, rest)
	return best[:min(len(best), namesShown)]
}

// preferWithout returns the candidates that are not minor, or all if none would be left.
func preferWithout(all []candidate, isMinor func(candidate) bool) []candidate {
	if major := slices.DeleteFunc(slices.Clone(all), isMinor); len(major) > 0 {
		return major
	}
	return all
}

// isNamesake reports whether a declaration has the name of its file, which makes it what that file is for.
func isNamesake(c candidate) bool { return plain(c.Name) == plain(repo.Stem(path.Base(c.file))) }

func sameLanguage(a, b string) bool {
	family := func(file string) string {
		switch extension := path.Ext(file); extension {
		case ".tsx", ".js", ".jsx", ".mjs", ".vue", ".svelte":
			return ".ts"
		case ".h", ".hpp", ".cc", ".cpp":
			return ".c"
		case ".kt":
			return ".java"
		default:
			return extension
		}
	}
	return family(a) == family(b)
}

var languageNames = map[string]string{
	".go": "Go", ".ts": "TypeScript", ".tsx": "TypeScript", ".js": "JavaScript", ".jsx": "JavaScript", ".vue": "Vue", ".svelte": "Svelte",
	".astro": "Astro", ".py": "Python", ".rs": "Rust", ".rb": "Ruby", ".java": "Java", ".kt": "Kotlin", ".swift": "Swift", ".cs": "C#",
	".php": "PHP", ".ex": "Elixir", ".dart": "Dart",
}

// language returns the language of over half of a folder's source, or nothing.
func (n *node) language() string {
	weights := map[string]int64{}
	for _, s := range n.sources {
		name := languageNames[path.Ext(s.file)]
		weights[name] += s.size
		if 2*weights[name] > n.weight {
			return name
		}
	}
	return ""
}

// describeCode names the declarations that the rest of the code uses most, with what one says of itself.
func (d *describer) describeCode(n *node) string {
	best := d.best(n, d.candidates(n), func(user string) float64 {
		if isAside(user) || repo.Below(user, n.Path) {
			return 0.25
		}
		return 1
	})
	if len(best) == 0 {
		return ""
	}
	sentence := "Defines " + listOf(best) + "."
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
	isUsedHere := func(c candidate) bool {
		return mention.IsIdentifier(c.Name) && slices.ContainsFunc(d.users[c.Name], func(hit repo.Hit) bool {
			return repo.Below(hit.File, n.Path) && sameLanguage(hit.File, c.file)
		})
	}
	used := slices.DeleteFunc(slices.Clone(all), func(c candidate) bool { return !isUsedHere(c) })
	best := d.best(n, used, func(user string) float64 {
		if repo.Below(user, n.Path) {
			return 1
		}
		return 0
	})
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
