package manifest

import (
	"path"
	"strings"

	"go.yaml.in/yaml/v3"

	"plugdeck/plugins/sidecar/internal/lazy"
)

var (
	makeRule    = lazy.Regexp(`^([^\s:=#][^:=#]*?)\s*::?(?:[^=:]|$)`)
	makeInclude = lazy.Regexp(`^\s*-?s?include\s|\$\(eval\s`)
	justRecipe  = lazy.Regexp(`^(?:alias\s+([\w-]+)\s*:=|mod\??\s+([\w-]+)|@?([A-Za-z_][\w-]*)(?:\s[^:]*(?:["'].*["'][^:]*)?)?:(?:[^=]|$))`)
)

func (m *Manifest) makefile(text string) {
	for line := range strings.SplitSeq(text, "\n") {
		m.Open = m.Open || makeInclude().MatchString(line)
		if rule := makeRule().FindStringSubmatch(line); rule != nil {
			for target := range strings.FieldsSeq(rule[1]) {
				if strings.ContainsAny(target, "%$") || target == ".DEFAULT" {
					m.Open = true
				} else if target[0] != '.' {
					m.Targets = append(m.Targets, target)
				}
			}
		}
	}
}

func (m *Manifest) justfile(text string) {
	for line := range strings.SplitSeq(text, "\n") {
		m.Open = m.Open || strings.HasPrefix(line, "import") || strings.HasPrefix(line, "set fallback")
		if recipe := justRecipe().FindStringSubmatch(line); recipe != nil {
			m.Targets = append(m.Targets, recipe[1]+recipe[2]+recipe[3])
		}
	}
}

func (m *Manifest) taskfile(text string) error {
	var file struct{ Includes, Tasks map[string]yaml.Node }
	err := yaml.Unmarshal([]byte(text), &file)
	m.Open = len(file.Includes) > 0
	for name, node := range file.Tasks {
		var task struct{ Aliases []string }
		_ = node.Decode(&task) // a task may be just a command, without aliases
		m.Open = m.Open || strings.Contains(name, "*")
		m.Targets = append(append(m.Targets, name), task.Aliases...)
	}
	return err
}

// Entry is what one line of a manifest declares.
type Entry struct {
	Kind Kind
	// Target says that Name is a target. Otherwise it is a dependency, or the kind's runtime.
	Target        bool
	Name, Version string
}

var (
	jsonPair    = lazy.Regexp(`"([^"]+)"\s*:\s*"((?:[^"\\]|\\.)*)"`)
	nodeVersion = lazy.Regexp(`^(?:[\^~<>=v ]*\d|\*$|latest$|next$|(?:workspace|catalog|npm|file|link|github|git\+\w+):)`)
	goRequire   = lazy.Regexp(`^\s*(?:require\s+)?(\S+)\s+(v?\d\S*)\s*$`)
	tomlPair    = lazy.Regexp(`^([\w-]+)\s*=\s*(?:\{.*?version\s*=\s*)?"([\^~<>= ]*\d[^"]*)"`)
	quoted      = lazy.Regexp(`^\s*"([^"]+)",?\s*(?:#.*)?$`)
	yamlTask    = lazy.Regexp(`^  "?([\w:-]+)"?:\s*$`)
)

// ParseLine reads a line by itself, as a diff shows it. Out of its table a
// setting can pass for a dependency, so an entry is evidence about a name that
// is known from elsewhere, and no more.
func ParseLine(file, line string) (entries []Entry) {
	kind := KindOf(file)
	add := func(name, version string) {
		if name == "requires-python" || name == "rust-version" {
			name = string(kind)
		}
		entries = append(entries, Entry{kind, false, name, version})
	}
	part := &Manifest{Dependencies: map[string]string{}}
	switch kind {
	case Node:
		for _, pair := range jsonPair().FindAllStringSubmatch(line, -1) {
			if nodeVersion().MatchString(pair[2]) {
				add(pair[1], pair[2])
			} else {
				part.Targets = append(part.Targets, pair[1])
			}
		}
	case Go:
		if match := goRequire().FindStringSubmatch(line); match != nil {
			add(match[1], match[2])
		}
	case Python, Rust:
		if match := tomlPair().FindStringSubmatch(line); match != nil {
			add(match[1], match[2])
		} else if match := quoted().FindStringSubmatch(line); match != nil && kind == Python && strings.ContainsAny(line, "<>=") {
			part.require(match[1])
		} else if path.Ext(file) == ".txt" {
			part.require(line)
		}
	case Make:
		part.makefile(line)
	case Just:
		part.justfile(line)
	case Task:
		if match := yamlTask().FindStringSubmatch(line); match != nil {
			part.Targets = match[1:]
		}
	}
	for name, version := range part.Dependencies {
		add(name, version)
	}
	for _, target := range part.Targets {
		entries = append(entries, Entry{Kind: kind, Target: true, Name: target})
	}
	return entries
}
