// Package manifest reads what a project declares about itself: its packages,
// dependencies, executables and the targets of its task runners.
package manifest

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/mod/modfile"

	"plugdeck/internal/bom"
	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/markdown"
	"plugdeck/plugins/sidecar/internal/repo"
)

// Kind is the tool that a manifest is for.
type Kind string

// The kinds of manifest.
const (
	Node   Kind = "node"
	Go     Kind = "go"
	Python Kind = "python"
	Rust   Kind = "rust"
	Make   Kind = "make"
	Just   Kind = "just"
	Task   Kind = "task"
)

// Manifest is one file's declarations.
type Manifest struct {
	File              string
	Kind              Kind
	Name, Description string
	// Runtime is the version of the language that it asks for, as written.
	Runtime string
	// Dependencies maps a name to its version, as written.
	Dependencies map[string]string
	// Targets are its scripts, targets, recipes or tasks.
	Targets []string
	// Scripts maps each script of a package.json to its command.
	Scripts map[string]string
	// Open says that it may have more targets, by a pattern or from another file.
	Open bool
	// Scanned says that it was read by the look of its lines, and not parsed.
	Scanned bool
	// Broken says that it could not be read or does not parse, so it may declare anything.
	Broken bool
	// Executables are the commands that it installs.
	Executables []string
}

// Dir returns the manifest's folder.
func (m *Manifest) Dir() string { return path.Dir(m.File) }

// Installs reports whether the manifest has a dependency or an executable of that name.
func (m *Manifest) Installs(name string) bool {
	_, isDependency := m.Dependencies[name]
	return isDependency || slices.Contains(m.Executables, name)
}

// KindOf returns the kind of manifest that a file is, or nothing.
func KindOf(file string) Kind {
	name := path.Base(file)
	switch ext := path.Ext(name); {
	case name == "package.json":
		return Node
	case name == "go.mod":
		return Go
	case name == "Cargo.toml":
		return Rust
	case name == "pyproject.toml", ext == ".txt" && strings.Contains(file, "requirements"):
		return Python
	case name == "Makefile", name == "makefile", name == "GNUmakefile", ext == ".mk":
		return Make
	case strings.EqualFold(name, "justfile"), name == ".justfile", ext == ".just":
		return Just
	case (ext == ".yml" || ext == ".yaml") && (strings.HasPrefix(name, "Taskfile.") || strings.HasPrefix(name, "taskfile.")):
		return Task
	}
	return formatOf(file).kind
}

// Load reads the manifests outside vendored folders, the shallowest first.
func Load(tree *repo.Tree) (all []*Manifest) {
	for _, file := range tree.Files {
		if Wanted(file) {
			text, err := tree.Read(file)
			m := Parse(file, text)
			m.Broken = m.Broken || err != nil
			all = append(all, m)
		}
	}
	return shallowFirst(all)
}

// Wanted reports whether a file is one of the project's own manifests.
func Wanted(file string) bool { return KindOf(file) != "" && !repo.Within(file, repo.Vendored) }

func shallowFirst(all []*Manifest) []*Manifest {
	slices.SortStableFunc(all, func(a, b *Manifest) int { return strings.Count(a.File, "/") - strings.Count(b.File, "/") })
	return all
}

// Parse reads one manifest. One that does not parse is Broken.
func Parse(file, text string) *Manifest {
	m := &Manifest{File: file, Kind: KindOf(file), Dependencies: map[string]string{}}
	text = markdown.NormalizeNewlines(bom.Decode(text))
	var err error
	switch m.Kind {
	case Node:
		err = m.node(text)
	case Go:
		err = m.goModule(text)
	case Rust:
		err = m.cargo(text)
	case Python:
		err = m.python(text)
	case Make:
		m.makefile(text)
	case Just:
		m.justfile(text)
	case Task:
		err = m.taskfile(text)
	default:
		m.scan(formatOf(file), text)
	}
	m.Broken = m.Broken || err != nil
	slices.Sort(m.Targets)
	m.Targets = slices.Compact(m.Targets)
	return m
}

func (m *Manifest) node(text string) error {
	var p struct {
		Name, Description                                                     string
		Scripts, Engines                                                      map[string]string
		Dependencies, DevDependencies, PeerDependencies, OptionalDependencies map[string]string
		Bin                                                                   json.RawMessage
	}
	err := json.Unmarshal([]byte(text), &p)
	m.Name = p.Name
	m.Description = p.Description
	m.Runtime = p.Engines["node"]
	m.Targets = slices.Collect(maps.Keys(p.Scripts))
	m.Scripts = p.Scripts
	for _, group := range []map[string]string{p.PeerDependencies, p.OptionalDependencies, p.DevDependencies, p.Dependencies} {
		maps.Copy(m.Dependencies, group)
	}
	var named map[string]string
	if json.Unmarshal(p.Bin, &named) == nil {
		m.Executables = slices.Sorted(maps.Keys(named))
	} else if p.Bin != nil {
		m.Executables = []string{path.Base(p.Name)}
	}
	return err
}

func (m *Manifest) goModule(text string) error {
	file, err := modfile.ParseLax(m.File, []byte(text), nil)
	if err != nil {
		return err
	}
	if file.Module != nil {
		m.Name = file.Module.Mod.Path
	}
	if file.Go != nil {
		m.Runtime = file.Go.Version
	}
	for _, required := range file.Require {
		m.Dependencies[required.Mod.Path] = required.Mod.Version
	}
	return nil
}

// versions is a TOML table of dependencies, each a version or a table that has one.
type versions map[string]any

func (m *Manifest) add(groups ...versions) {
	for _, group := range groups {
		for name, value := range group {
			if table, ok := value.(map[string]any); ok {
				value = table["version"]
			}
			m.Dependencies[name] = cmp.Or(plain(value), m.Dependencies[name])
		}
	}
}

// plain returns a TOML value that is a string, and nothing for one that is inherited or a table.
func plain(value any) string {
	text, _ := value.(string)
	return text
}

type crates struct {
	Package struct {
		Name        string
		Description any
		RustVersion any `toml:"rust-version"`
	}
	Dependencies versions
	Dev          versions `toml:"dev-dependencies"`
	Build        versions `toml:"build-dependencies"`
}

func (m *Manifest) cargo(text string) error {
	var c struct {
		crates
		Workspace crates
		Target    map[string]crates
		Bin       []struct{ Name string }
	}
	err := toml.Unmarshal([]byte(text), &c)
	m.Name, m.Description = c.Package.Name, plain(c.Package.Description)
	m.Runtime = cmp.Or(plain(c.Package.RustVersion), plain(c.Workspace.Package.RustVersion))
	for _, part := range append(slices.Collect(maps.Values(c.Target)), c.Workspace, c.crates) {
		m.add(part.Build, part.Dev, part.Dependencies)
	}
	for _, bin := range c.Bin {
		m.Executables = append(m.Executables, bin.Name)
	}
	if len(c.Bin) == 0 && m.Name != "" {
		m.Executables = []string{m.Name}
	}
	return err
}

var requirement = lazy.Regexp(`^\s*([A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?\s*\(?([<>=~!][^;#)]*)?\)?\s*(?:[;#@].*)?$`)

func (m *Manifest) require(lines ...string) {
	for _, line := range lines {
		if match := requirement().FindStringSubmatch(line); match != nil {
			m.Dependencies[match[1]] = cmp.Or(m.Dependencies[match[1]], strings.TrimSpace(match[2]))
		}
	}
}

func (m *Manifest) python(text string) error {
	if path.Ext(m.File) == ".txt" {
		m.require(strings.Split(text, "\n")...)
		return nil
	}
	var p struct {
		Project struct {
			Name, Description string
			RequiresPython    string `toml:"requires-python"`
			Dependencies      []string
			Optional          map[string][]string `toml:"optional-dependencies"`
			Scripts           map[string]string
		}
		Build  struct{ Requires []string } `toml:"build-system"`
		Groups map[string][]any            `toml:"dependency-groups"`
		Tool   struct {
			UV struct {
				Dev []string `toml:"dev-dependencies"`
			}
			Poetry struct {
				Name, Description string
				Dependencies      versions
				Dev               versions `toml:"dev-dependencies"`
				Group             map[string]struct{ Dependencies versions }
			}
		}
	}
	err := toml.Unmarshal([]byte(text), &p)
	poetry := p.Tool.Poetry
	m.Name = cmp.Or(p.Project.Name, poetry.Name)
	m.Description = cmp.Or(p.Project.Description, poetry.Description)
	m.Runtime = cmp.Or(p.Project.RequiresPython, plain(poetry.Dependencies["python"]))
	m.Executables = slices.Sorted(maps.Keys(p.Project.Scripts))
	m.require(slices.Concat(p.Project.Dependencies, p.Tool.UV.Dev, p.Build.Requires)...)
	for _, name := range slices.Sorted(maps.Keys(p.Project.Optional)) {
		m.require(p.Project.Optional[name]...)
	}
	for _, name := range slices.Sorted(maps.Keys(p.Groups)) {
		for _, entry := range p.Groups[name] {
			m.require(plain(entry))
		}
	}
	for _, group := range poetry.Group {
		m.add(group.Dependencies)
	}
	m.add(poetry.Dev, poetry.Dependencies)
	delete(m.Dependencies, "python")
	return err
}
