// Package guide finds a project's instruction files, and works out when Claude
// Code loads each one and what that costs.
package guide

import (
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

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
	// Imports are the files that it imports. Hops is how many imports lead to it.
	Imports []*File
	Hops    int
}

// Header is the front matter that bears on loading.
type Header struct {
	Name, Description, Status string
	WhenToUse                 string `yaml:"when_to_use"`
	Paths                     Globs
	// Manual is "true" for a skill that only the user can start.
	Manual string `yaml:"disable-model-invocation"`
}

// ByHand reports whether the model is told nothing of a skill until the user starts it.
func (h Header) ByHand() bool { return strings.EqualFold(h.Manual, "true") }

var headerLine = lazy.Regexp(`(?m)^([\w-]+):[ \t]+([^\s"'].*?)[ \t\r]*$`)

// ReadHeader parses front matter as the client does, which forgives a value
// that should have been quoted, such as a description with a colon.
func ReadHeader(front string) (header Header, err error) {
	if yaml.Unmarshal([]byte(front), &header) == nil {
		return header, nil
	}
	front = headerLine().ReplaceAllStringFunc(front, func(line string) string {
		if yaml.Unmarshal([]byte(line), new(Header)) == nil {
			return line
		}
		parts := headerLine().FindStringSubmatch(line)
		return parts[1] + ": " + strconv.Quote(parts[2])
	})
	err = yaml.Unmarshal([]byte(front), &header)
	return header, err
}

// Globs is a list, or one string with commas.
type Globs []string

var glob = lazy.Regexp(`(?:\{[^}]*\}|[^,])+`)

// UnmarshalYAML takes either form.
func (g *Globs) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.ScalarNode {
		return node.Decode((*[]string)(g))
	}
	for _, pattern := range glob().FindAllString(node.Value, -1) {
		*g = append(*g, strings.TrimSpace(pattern))
	}
	return nil
}

// Standing reports whether the file describes the project as it is, rather than some piece of work.
func (f *File) Standing() bool { return f.Kind == Memory || f.Kind == Imported || f.Kind == Rule }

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
	return f
}

// specimen folders hold instructions that are about some other project or time.
var specimen = lazy.Set("testdata fixtures __fixtures__ test-fixtures templates template worktrees skills archive archived")

type finder struct {
	tree   *repo.Tree
	layout Layout
	files  []*File
	byPath map[string]*File
}

// Find returns the instruction files, ignored ones included, with the root's first.
func Find(tree *repo.Tree, layout Layout) []*File {
	f := &finder{tree: tree, layout: layout, byPath: map[string]*File{}}
	var names []string
	for _, name := range memoryNames() {
		for _, dir := range []string{".", layout.ClaudeDir} {
			entries, _ := fs.ReadDir(tree.FS(), dir) // .claude may not be there
			for _, entry := range entries {
				if strings.EqualFold(entry.Name(), name) {
					f.add(path.Join(dir, entry.Name()), Memory, ".")
				}
			}
		}
		if names = append(names, tree.Ending(name)...); tree.Ignored("folder/" + name) {
			for _, dir := range tree.Dirs {
				names = append(names, path.Join(dir, name))
			}
		}
	}
	f.folder(layout.ClaudeDir, ".")
	slices.Sort(names)
	for _, name := range names {
		base := path.Dir(name)
		if path.Base(base) == ".claude" {
			base = path.Dir(base)
		}
		if !foreign(name) && !repo.Below(name, layout.ClaudeDir) {
			f.add(name, Memory, base)
		}
	}
	for _, dir := range tree.Ending(".claude") {
		if !foreign(dir) {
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

func memoryNames() []string { return []string{"CLAUDE.md", "AGENTS.md", "CLAUDE.local.md"} }

// Miscased returns the name that f should have, if all its own differ from that in case.
func (f *File) Miscased() string {
	for _, name := range memoryNames() {
		if f.Kind == Memory && f.Named(name) != "" && !slices.ContainsFunc(f.Names, func(own string) bool { return path.Base(own) == name }) {
			return name
		}
	}
	return ""
}

func foreign(name string) bool {
	return repo.Within(name, specimen) || repo.Within(name, repo.Vendored)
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
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		if strings.EqualFold(path.Ext(name), ".md") {
			if kind != Skill || entry.Name() == "SKILL.md" {
				f.add(name, kind, base)
			}
		} else if !entry.Type().IsRegular() && depth < 5 && !repo.Vendored(entry.Name()) {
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
	if !inside || !repo.IsProse(place) || repo.Sensitive(place) || f.layout.Excludes(name) || f.layout.Excludes(place) {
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
	f.byPath[place], f.files = file, append(f.files, file)
	return file
}

func (f *finder) follow(file *File) {
	for _, m := range file.Mentions {
		if m.Kind != mention.Import || !file.Standing() || file.Hops >= MaxHops || !repo.IsProse(m.Name) {
			continue
		}
		if target, inside := file.ImportTarget(f.tree, m); inside {
			known := len(f.files)
			if imported := f.add(target, Imported, file.Base); imported != nil {
				if file.Imports = append(file.Imports, imported); len(f.files) > known {
					imported.Hops = file.Hops + 1
				}
			}
		}
	}
}

// ImportTarget returns the file that an import names, and whether that is in the project.
func (f *File) ImportTarget(tree *repo.Tree, m mention.Mention) (string, bool) {
	switch {
	case strings.HasPrefix(m.Name, "~"):
		return m.Name, false
	case path.IsAbs(m.Name):
		return tree.Real(m.Name)
	}
	target := path.Join(path.Dir(f.Path), m.Name)
	_, inside := tree.Real(target)
	return target, inside
}
