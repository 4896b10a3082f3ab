// Package instructions finds a project's instruction files, and works out when Claude
// Code loads each one and what that costs.
package instructions

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"plugdeck/internal/bom"
	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/markdown"
	"plugdeck/plugins/sidecar/internal/mention"
	"plugdeck/plugins/sidecar/internal/repo"
)

const (
	// MaxHops is how far Claude Code follows imports.
	MaxHops = 4
	// MaxFiles is the most instruction files that are read.
	MaxFiles = 2000
)

// Kind is what an instruction file is for.
type Kind string

// The kinds of file.
const (
	Memory   Kind = "memory" // CLAUDE.md, CLAUDE.local.md or AGENTS.md
	Imported Kind = "import"
	Rule     Kind = "rule"
	Skill    Kind = "skill"
	Command  Kind = "command"
	Agent    Kind = "agent"
	Plan     Kind = "plan"
)

// Layout says where instruction files are.
type Layout struct {
	// ClaudeDir is the project's .claude folder.
	ClaudeDir string
	// Extra has globs for files in other places, by kind.
	Extra map[Kind][]string
	// Exclude has globs for files that are not reviewed.
	Exclude []string
	// ClientExcludes has the globs of claudeMdExcludes, for files that the client does not load.
	ClientExcludes []string
}

// Excludes reports whether the user has asked that a file not be reviewed.
func (l Layout) Excludes(name string) bool { return matchesAny(l.Exclude, name) }

// File is an instruction file. One with several names, through links, is one File.
type File struct {
	*markdown.Document
	// Path is its real place, and Names are all that lead there.
	Path  string
	Names []string
	Kind  Kind
	// Base is the folder that it gives instructions for.
	Base     string
	Mentions []mention.Mention
	Header   Header
	// HeaderErr is why the front matter does not parse, and Err why the file cannot be read.
	HeaderErr, Err error
	// Excluded says that claudeMdExcludes keeps the client from loading it.
	Excluded bool
	// Private says that it is the user's own, and is shown to no provider: CLAUDE.local.md, or any file that git ignores.
	Private bool
	// Written are its imports as they stand in its text.
	Written []Import
	// Imports are the files that it imports. Hops is how many imports lead to it.
	Imports []*File
	Hops    int
}

// DescribesProject reports whether the file describes the project as it is, rather than some piece of work.
func (f *File) DescribesProject() bool {
	return f.Kind == Memory || f.Kind == Imported || f.Kind == Rule
}

// IgnoreMarker exempts a line from the checks, from a comment on it or on the line above.
const IgnoreMarker = "sidecar:ignore"

// Exempts reports whether the line that holds offset is marked to be left out of the checks.
func (f *File) Exempts(offset int) bool {
	line := f.LineAt(offset)
	above := strings.TrimSpace(f.Line(line - 1))
	return strings.Contains(f.Line(line), IgnoreMarker) || strings.HasPrefix(above, "<!--") && strings.Contains(above, IgnoreMarker)
}

// Named returns the name of f that has this last element, in any case, or nothing.
func (f *File) Named(base string) string {
	if i := slices.IndexFunc(f.Names, func(name string) bool { return strings.EqualFold(path.Base(name), base) }); i >= 0 {
		return f.Names[i]
	}
	return ""
}

// NewFile parses source as the file at name.
func NewFile(name string, kind Kind, base, source string) *File {
	f := &File{Document: markdown.Parse(source), Path: name, Names: []string{name}, Kind: kind, Base: base}
	f.Mentions = mention.Find(f.Document)
	f.Header, f.HeaderErr = ReadHeader(f.Front)
	if kind == Rule && f.Front != "" && !strings.HasPrefix(bom.Decode(source), "---") {
		f.Header, f.HeaderErr = Header{}, errors.New("it does not start on the first line")
	}
	if f.DescribesProject() {
		f.Written = findImports(f.Document)
	}
	for _, imp := range f.Written {
		if strings.Contains(imp.Name, " ") { // Package mention ends a word at an escaped space too.
			m := mention.Mention{Kind: mention.Import, Text: imp.Text, Start: imp.Start, Name: imp.Name, Block: &markdown.Block{}}
			f.Mentions = append(f.Mentions, m)
		}
	}
	return f
}

// sampleFolder folders hold instructions that are about some other project or time.
var sampleFolder = lazy.Set("testdata fixtures __fixtures__ test-fixtures templates template worktrees skills archive archived")

type finder struct {
	tree   *repo.Tree
	layout Layout
	files  []*File
	byPath map[string]*File
	// attached has the imported files that are no documents.
	attached map[string]*File
}

// Find returns the instruction files, ignored ones included, with the root's first.
func Find(tree *repo.Tree, layout Layout) []*File {
	f := &finder{tree: tree, layout: layout, byPath: map[string]*File{}, attached: map[string]*File{}}
	f.addRootFiles()
	f.folder(layout.ClaudeDir, ".")
	for _, name := range nestedNames(tree) {
		base := path.Dir(name)
		if path.Base(base) == ".claude" {
			base = path.Dir(base)
		}
		if !isOthers(name) && !repo.Below(name, layout.ClaudeDir) {
			f.add(name, Memory, base)
		}
	}
	for _, dir := range tree.Ending(".claude") {
		if !isOthers(dir) {
			f.folder(dir, path.Dir(dir))
		}
	}
	for _, kind := range []Kind{Memory, Rule, Skill, Command, Agent, Plan} {
		for _, name := range tree.Files {
			if matchesAny(layout.Extra[kind], name) && repo.IsProse(name) {
				f.add(name, kind, ".")
			}
		}
	}
	for next := 0; next != len(f.files); next++ { // the list grows
		f.follow(f.files[next])
	}
	return f.files
}

// addRootFiles adds the main files of the root and of its .claude, in any letter case.
func (f *finder) addRootFiles() {
	for _, name := range memoryNames() {
		for _, dir := range []string{".", f.layout.ClaudeDir} {
			entries, _ := fs.ReadDir(f.tree.FS(), dir) // .claude may not be there.
			for _, entry := range entries {
				if strings.EqualFold(entry.Name(), name) {
					f.add(path.Join(dir, entry.Name()), Memory, ".")
				}
			}
		}
	}
}

// nestedNames returns the places where a main file may be. The tree does not list one that git ignores, so every folder is tried for those.
func nestedNames(tree *repo.Tree) (names []string) {
	for _, name := range memoryNames() {
		names = append(names, tree.Ending(name)...)
		if tree.Ignored("folder/" + name) {
			for _, dir := range tree.Dirs {
				names = append(names, path.Join(dir, name))
			}
		}
	}
	slices.Sort(names)
	return names
}

func memoryNames() []string { return []string{"CLAUDE.md", "AGENTS.md", "CLAUDE.local.md"} }

// IsMainName reports whether a file is named like one that Claude Code loads by itself.
func IsMainName(file string) bool { return slices.Contains(memoryNames(), path.Base(file)) }

// Miscased returns the name that f should have, if all its own differ from that in case.
func (f *File) Miscased() string {
	for _, name := range memoryNames() {
		if f.Kind == Memory && f.Named(name) != "" && !slices.ContainsFunc(f.Names, func(own string) bool { return path.Base(own) == name }) {
			return name
		}
	}
	return ""
}

// isOthers reports whether a file is about some other project or time.
func isOthers(name string) bool {
	return repo.Within(name, sampleFolder) || repo.Within(name, repo.Vendored)
}

func matchesAny(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return doublestar.MatchUnvalidated(glob, name) })
}

func (f *finder) folder(claudeDir, base string) {
	for _, kind := range []Kind{Rule, Skill, Command, Agent, Plan} {
		f.walk(path.Join(claudeDir, string(kind)+"s"), kind, base, 0)
	}
}

// walk follows links, since skills and rules are often shared that way.
func (f *finder) walk(dir string, kind Kind, base string, depth int) {
	entries, _ := fs.ReadDir(f.tree.FS(), dir) // most of these folders do not exist
	// What lies in a skill's folder is that skill's material, and no further skill.
	inSkill := kind == Skill && depth > 0 && slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return entry.Name() == "SKILL.md" || entry.Name() == ".claude-plugin"
	})
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		if strings.EqualFold(path.Ext(name), ".md") || kind == Rule && path.Ext(name) == ".mdc" {
			if kind != Skill || entry.Name() == "SKILL.md" {
				f.add(name, kind, base)
			}
		} else if !entry.Type().IsRegular() && !inSkill && depth < 5 && !repo.Vendored(entry.Name()) {
			f.walk(name, kind, base, depth+1)
		}
	}
}

func (f *finder) add(name string, kind Kind, base string) *File {
	if !f.tree.Exists(name) {
		return nil
	}
	place, inside := f.tree.Real(name)
	// A link may lead to code or to credentials, which must be neither mended nor sent to a model.
	isDocument := inside && repo.IsProse(place) && !repo.Sensitive(place)
	if !isDocument || f.layout.Excludes(name) || f.layout.Excludes(place) {
		return nil
	}
	if known := f.byPath[place]; known != nil {
		if !slices.Contains(known.Names, name) {
			known.Names = append(known.Names, name)
		}
		return known
	}
	if info, err := f.tree.Stat(place); err != nil || info.IsDir() || len(f.files) >= MaxFiles {
		return nil
	}
	source, err := f.tree.Read(place)
	file := NewFile(place, kind, base, source)
	file.Names, file.Err = []string{name}, err
	file.Excluded = file.DescribesProject() && excludedBy(f.layout.ClientExcludes, f.tree.Root, name)
	file.Private = repo.IsPersonal(place) || !f.tree.Listed(place) || f.tree.Ignored(place)
	f.byPath[place], f.files = file, append(f.files, file)
	return file
}
