// Package mention finds what a document seems to name: paths, links, imports,
// commands and symbols. It goes by form alone; package drift asks the project.
package mention

import (
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"plugdeck/internal/bom"
	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/markdown"
)

// Kind is what a mention names.
type Kind int

// The kinds of mention.
const (
	Path Kind = iota
	Link
	Import
	Target // a script, a make target, a recipe, a task or a crate
	Symbol
	Argument // the subcommand or a flag of some program
	Dependency
	Version
)

// Setting is where a mention stands.
type Setting int

// The settings.
const (
	InProse Setting = iota
	InCode          // between backticks
	InCommand
	InDiagram
	InSample // in a block of source code or of anything else
)

// Mention is one occurrence of a name.
type Mention struct {
	Kind    Kind
	Setting Setting
	// Text is as written, and stands at Start.
	Text  string
	Start int
	Block *markdown.Block
	// Name is the path, target or symbol in Text.
	Name string
	// Dir is the folder that a diagram, a cd or a flag puts it in.
	Dir string

	// Leads says that it is what an entry is about: it stands in a heading, or opens a list's item, a table's cell or a diagram's line.
	Leads bool
	// Label is the words before a version.
	Label string

	// FirstLine and LastLine are the lines that a path cites.
	FirstLine, LastLine int
	// Anchor is what follows a link's #.
	Anchor string

	// Program runs a target or takes an argument.
	Program string
	// Parent is the subcommand before a subcommand.
	Parent string
	// Package is the workspace member or the folder that a target is run in.
	Package string
	// Loose says that the word may be no target, but a command of the program's own or an installed executable.
	Loose bool
}

// Find returns the mentions of a document, in order.
func Find(doc *markdown.Document) []Mention {
	f := &finder{source: doc.Source}
	for _, f.block = range doc.Blocks {
		f.dir = ""
		isDiagram := f.block.Fenced && f.diagram()
		for _, span := range f.block.Spans {
			switch whole := (word{span.Text, span.Start}); {
			case span.Kind == markdown.Link:
				f.link(whole)
				continue
			case span.Kind == markdown.Code:
				f.code(whole)
			case span.Kind == markdown.Prose:
				f.prose(whole)
			case !isDiagram:
				f.codeLine(whole)
			}
			f.versions(word{span.Text, span.Start})
		}
	}
	return f.found
}

type finder struct {
	source string
	block  *markdown.Block
	// lastVersion is where the last version ended.
	lastVersion int
	// dir is where the commands so far have gone with cd.
	dir   string
	found []Mention
}

// word is text with its offset in the source.
type word struct {
	text  string
	start int
}

func (w word) slice(from, to int) word { return word{w.text[from:to], w.start + from} }

func (w word) trim(left, right string) word {
	rest := strings.TrimLeft(w.text, left)
	return word{strings.TrimRight(rest, right), w.start + len(w.text) - len(rest)}
}

// all returns the parts of w that match a pattern.
func (w word) all(pattern *regexp.Regexp) (words []word) {
	for _, m := range pattern.FindAllStringIndex(w.text, -1) {
		words = append(words, w.slice(m[0], m[1]))
	}
	return words
}

var (
	field       = lazy.Regexp(`[^\s|"“”—→、，。：；（）「」]+`)
	sampleField = lazy.Regexp("[^\\s|\"'`,;=()>]+")
	// opening is what may stand before a mention that leads.
	opening = lazy.Regexp("^#+ .*`$|(?:^\\s*(?:[-*+]|\\d+\\.)\\s|\\|)[\\s*`\\[]*$")
)

func (f *finder) add(w word, m Mention) {
	m.Text, m.Start, m.Block = w.text, w.start, f.block
	m.Leads = m.Setting == InDiagram || f.leads(w)
	f.found = append(f.found, m)
}

func (f *finder) leads(w word) bool {
	return !f.block.Fenced && opening().MatchString(f.lineBefore(w.start))
}

// lineBefore returns the text from the start of a line up to an offset in it, or as much of that as matters.
func (f *finder) lineBefore(offset int) string {
	before := f.source[max(0, offset-300):offset]
	_, before = bom.Cut(before[strings.LastIndexAny(before, "\r\n")+1:])
	return before
}

// lineAfter is lineBefore for the text from an offset on.
func (f *finder) lineAfter(offset int) string {
	after := f.source[offset:min(len(f.source), offset+300)] + "\n"
	return after[:strings.IndexAny(after, "\r\n")]
}

// codeLine reads a line of a block that is no diagram.
func (f *finder) codeLine(line word) {
	mayBeCommand := shellLanguage(f.block.Language) || plainLanguage(f.block.Language) && startsCommand(line.text)
	if !mayBeCommand || !f.command(line) {
		f.sample(line)
	}
}

// code reads what stands between backticks.
func (f *finder) code(w word) {
	w = w.trim(" ", " ")
	isDotFile := strings.HasPrefix(w.text, ".") && HasExtension(w.text)
	isSymbol := !isDotFile && f.symbol(w, InCode)
	if strings.ContainsAny(w.text, " \n") && (isSymbol || f.command(w)) {
		return
	}
	f.path(w.trim(`"'`, `"'`), InCode, "")
	f.library(w, InCode)
	if subcommandName().MatchString(w.text) && f.leads(w) {
		f.add(w, Mention{Kind: Argument, Setting: InCode, Name: w.text})
	}
	if strings.ContainsAny(w.text, " \n") {
		f.sample(w)
	} else if !isSymbol && !isDotFile {
		f.usedSymbols(w, InSample)
	}
}

var importable = lazy.Regexp(`^@((?:~|\.{1,2})?/\S+|\S+\.(?i:md|mdc|mdx|markdown|txt|json|ya?ml|toml)(?:#\S*)?|README|` +
	`[\w./-]+\.(?:go|py|rs|tsx?))$`)

// amongIdeographs matches a path in a sentence of a language that puts no spaces around it.
var amongIdeographs = lazy.Regexp(`^(?:.*[\p{Han}\p{Hiragana}\p{Katakana}])?(\w[\w.-]*(?:/[\w.-]+)+\.\w+)` +
	`(?:[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}].*)?$`)

func (f *finder) prose(span word) {
	for _, w := range span.all(field()) {
		w = w.trim(`*('[`, `*)'].,;:!?(`)
		if len(w.text) > 2 && w.text[0] == '_' && w.text[1] != '_' && strings.HasSuffix(w.text, "_") {
			w = w.slice(1, len(w.text)-1)
		}
		if at := amongIdeographs().FindStringSubmatchIndex(w.text); at != nil {
			w = w.slice(at[2], at[3])
		}
		if match := importable().FindStringSubmatch(w.text); match != nil {
			name, _, _ := strings.Cut(match[1], "#")
			f.add(w, Mention{Kind: Import, Name: name})
			continue
		}
		f.path(w, InProse, "")
		f.library(w, InProse)
		isCall := strings.HasPrefix(span.text[w.start-span.start+len(w.text):], "()")
		if isCall || IsIdentifier(w.text) {
			f.symbol(w, InProse)
		}
	}
}

// sample takes paths and used symbols from a line of source code.
func (f *finder) sample(line word) {
	for _, w := range line.all(sampleField()) {
		if w = w.trim("[", ".:]"); strings.Contains(w.text, "/") || plainLanguage(f.block.Language) {
			f.path(w, InSample, "")
		}
	}
	f.usedSymbols(line, InSample)
}

func (f *finder) link(w word) {
	target, err := url.Parse(w.text)
	if err == nil && target.Scheme == "" && target.Host == "" && !strings.ContainsAny(target.Path, "{}<>$*~") {
		m := Mention{Kind: Link, Name: target.Path, Anchor: target.Fragment}
		if match := citation().FindStringSubmatch(w.text); match != nil {
			m.Anchor = ""
			m.FirstLine, m.LastLine = lines(match)
		}
		f.add(w, m)
	}
}

var (
	citation  = lazy.Regexp(`(?::L?|#L)(\d{1,7})(?:[-–]L?(\d{1,7})|:\d+)?$`)
	member    = lazy.Regexp(`^(.+\.[a-z]{1,5})(?:::?|#)([A-Za-z_][\w:.-]*)(?:\(\))?$`)
	pathChars = lazy.Regexp(`^[\pL\pM\pN_./@+\[\]() -]+$`)
	wildcard  = lazy.Regexp(`[*?{<$]|\.\.\.|…`)
	extension = lazy.Regexp(`[^/.]\.[A-Za-z][A-Za-z0-9]{0,9}$`)
)

// HasExtension reports whether name ends like a file's.
func HasExtension(name string) bool { return extension().MatchString(name) }

func lines(match []string) (first, last int) {
	first, _ = strconv.Atoi(match[1]) // at most seven digits
	last, _ = strconv.Atoi(match[2])  // 0 if absent
	return first, max(first, last)
}

// path adds w if it has the form of a path in the project.
func (f *finder) path(w word, setting Setting, dir string) {
	if len(w.text) > 300 || strings.Contains(w.text, "://") {
		return
	}
	m := Mention{Kind: Path, Setting: setting, Name: w.text, Dir: dir}
	if match := citation().FindStringSubmatch(w.text); match != nil {
		m.Name = strings.TrimSuffix(w.text, match[0])
		m.FirstLine, m.LastLine = lines(match)
	} else if match := member().FindStringSubmatch(w.text); match != nil {
		m.Name = match[1]
		if last := strings.LastIndexAny(w.text, ":#.") + 1; IsIdentifier(w.text[last:]) {
			defer f.add(w.slice(last, len(w.text)), Mention{Kind: Symbol, Setting: setting, Name: w.text[last:]})
		}
		w = w.slice(0, len(m.Name))
	}
	if at := wildcard().FindStringIndex(m.Name); at != nil {
		m.Name = m.Name[:strings.LastIndexByte(m.Name[:at[0]], '/')+1]
	}
	hasPathForm := strings.Contains(m.Name, "/") || HasExtension(m.Name)
	// Tools look for files such as .nvmrc and Makefile.
	isToolFile := strings.HasPrefix(m.Name, ".") || strings.HasSuffix(m.Name, "file") && m.Name != strings.ToLower(m.Name)
	isMarked := setting == InDiagram || setting == InCode && isToolFile
	isWellFormed := pathChars().MatchString(m.Name) && strings.Trim(m.Name, "./") != "" && !strings.Contains(m.Name, "//")
	if (hasPathForm || isMarked) && isWellFormed {
		f.add(w, m)
	}
}
