package manifest

import (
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
