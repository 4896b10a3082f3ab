package dependency

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"
)

// pip's requirements are in files of this pattern, and in the text files of this folder.
const requirementsFiles, requirementsFolder = "*requirements*.txt", "requirements"

var (
	requirementName = regexp.MustCompile(`^\s*([A-Za-z0-9][\w.-]*)\s*($|[\[<>=!~;@(#\\])`)
	setupName       = regexp.MustCompile(`(?i)\bname\s*=\s*["']?([\w.-]+)`)
	nameSeparators  = regexp.MustCompile(`[-_.]+`)
)

// normalise gives the one spelling of a distribution's name.
func normalise(name string) string {
	return nameSeparators.ReplaceAllString(strings.ToLower(name), "-")
}

// nameList is the names that a Python manifest declares.
type nameList []string

// add takes requirements such as "httpx[http2]>=0.27", and passes over all else.
func (l *nameList) add(requirements ...any) {
	for _, requirement := range requirements {
		text, _ := requirement.(string)
		if match := requirementName.FindStringSubmatch(text); match != nil && match[1] != "python" {
			*l = append(*l, normalise(match[1]))
		}
	}
}

func decodeRequirements(content []byte, into *nameList) error {
	for line := range strings.Lines(strings.ReplaceAll(string(content), "\r", "\n")) {
		into.add(line)
	}
	return nil
}

// decodePyproject reads a Pipfile too. A requirement's value is a string or a table, and only its key is used.
func decodePyproject(content []byte, into *nameList) error {
	type table = map[string]any
	var file struct {
		Project struct {
			Dependencies []any
			Optional     map[string][]any `toml:"optional-dependencies"`
		}
		Groups map[string][]any `toml:"dependency-groups"`
		Tool   struct {
			Poetry struct {
				Dependencies table
				Group        map[string]struct{ Dependencies table }
			}
		}
		Packages    table
		DevPackages table `toml:"dev-packages"`
	}
	if err := toml.Unmarshal(content, &file); err != nil {
		return err
	}
	into.add(file.Project.Dependencies...)
	for _, groups := range []map[string][]any{file.Project.Optional, file.Groups} {
		for _, group := range groups {
			into.add(group...)
		}
	}
	tables := []table{file.Tool.Poetry.Dependencies, file.Packages, file.DevPackages}
	for _, group := range file.Tool.Poetry.Group {
		tables = append(tables, group.Dependencies)
	}
	for _, name := range sortedNames(tables...) {
		into.add(name)
	}
	return nil
}

// condaEnvironment is an environment.yml. A dependency is a string, or the list that pip installs.
type condaEnvironment struct {
	Name         string
	Dependencies []yaml.Node
}

func decodeConda(content []byte, into *condaEnvironment) error { return yaml.Unmarshal(content, into) }

func (e *condaEnvironment) names() (names nameList) {
	for _, node := range e.Dependencies {
		var nested struct{ Pip []any }
		if node.Decode(&nested) == nil {
			names.add(nested.Pip...)
		} else if fields := strings.Fields(node.Value[strings.LastIndexByte(node.Value, ':')+1:]); len(fields) > 0 {
			names.add(fields[0])
		}
	}
	return names
}

// parsesAsPython reports whether a manifest is sound. Of a requirements file, the lines that are not understood are passed over.
func (f *Finder) parsesAsPython(file string) bool {
	switch filepath.Base(file) {
	case "pyproject.toml", "Pipfile":
		return parse(f, file, decodePyproject) != nil
	case "environment.yml", "environment.yaml":
		return parse(f, file, decodeConda) != nil
	}
	return true
}
