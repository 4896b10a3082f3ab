package drift

import (
	"maps"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/manifest"
	"plugdeck/plugins/sidecar/internal/mention"
)

var majorSuffix = lazy.Regexp(`/v\d+$`)

// canonical is the form in which package managers and people agree on a name.
func canonical(name string) string {
	if strings.Contains(name, "/v") {
		name = majorSuffix().ReplaceAllString(name, "")
	}
	return strings.ReplaceAll(strings.ToLower(name), "_", "-")
}

// libraries maps what people call each dependency of a manifest to its name there: in full, and without its first elements.
func libraries(m *manifest.Manifest) map[string]string {
	names := map[string]string{}
	for dependency := range m.Dependencies {
		for name := canonical(dependency); name != ""; _, name, _ = strings.Cut(name, "/") {
			names[name] = max(names[name], dependency)
		}
	}
	return names
}

// findDeclared maps the names of the project's packages and libraries to the manifests that have them. A
// word of a longer name maps to none: the project still uses a library while it has name-core or @name/core.
func (c *checker) findDeclared() map[string][]*manifest.Manifest {
	declared := map[string][]*manifest.Manifest{}
	for _, m := range c.manifests {
		for name := range c.libraries(m) {
			declared[name] = append(declared[name], m)
		}
		for _, name := range append(slices.Collect(maps.Keys(c.libraries(m))), canonical(m.Name)) {
			words := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("@/-.", r) })
			for i, word := range words {
				for _, family := range []string{word, strings.Join(words[:i+1], "-")} {
					declared[family] = slices.Clip(declared[family])
				}
			}
		}
	}
	return declared
}

// droppedName returns the name, as its manifest had it, of a library that the project had when r was written and lacks now.
func (c *checker) droppedName(r reference) string {
	name := canonical(r.Name)
	// A skill lists the libraries that any project might have.
	if _, isDeclared := c.declared()[name]; isDeclared || c.namesFile(r.Name) || !r.file.DescribesProject() {
		return ""
	}
	for _, at := range c.origin(r).moments {
		for _, m := range c.manifestsAt(at) {
			if found := c.libraries(m)[name]; found != "" {
				return found
			}
		}
	}
	return ""
}

func dependencyPhrases(c *checker, r reference) []string {
	if name := c.droppedName(r); name != "" {
		return []string{name, strings.ReplaceAll(name, "-", "_"), r.Name}
	}
	return nil
}

// dependency binds a name to the manifest that had a library of that name.
func (c *checker) dependency(r reference) answer {
	name := c.droppedName(r)
	if name == "" {
		if having := c.declared()[canonical(r.Name)]; len(having) == 1 && r.Setting == mention.InCode {
			return answer{target: Target{Kind: InDependencies, File: having[0].File, Name: c.libraries(having[0])[canonical(r.Name)]}}
		}
		return answer{}
	}
	a, _ := c.manifestLoss(r, name, func(m *manifest.Manifest) bool { return m.Installs(name) })
	// A name that the code still uses may be a tool that is now installed another way, or a word with another sense.
	a.message, a.doubtful = r.Text+" is no longer a dependency", slices.ContainsFunc(dependencyPhrases(c, r), c.isUsed)
	if a.doubtful && r.Text != name {
		return answer{}
	}
	return a
}
