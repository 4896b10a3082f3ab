package drift

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/manifest"
	"plugdeck/plugins/sidecar/internal/mention"
	"plugdeck/plugins/sidecar/internal/repo"
	"plugdeck/sdk/fit"
)

// findPinFiles returns the manifests and the other files with versions that the project has or had, the shallowest first.
func (c *checker) findPinFiles() []string {
	files := filter(slices.Concat(c.tree.Files, c.history().Files(".")), manifest.HasPins)
	slices.SortFunc(files, func(a, b string) int { return cmp.Or(strings.Count(a, "/")-strings.Count(b, "/"), cmp.Compare(a, b)) })
	return slices.Compact(files)
}

// readManifests returns the manifests of a commit, or those of the working tree for nil.
func (c *checker) readManifests(at *repo.Commit) (all []*manifest.Manifest) {
	if at == nil {
		return c.manifests
	}
	for _, file := range c.pinFiles() {
		if id := c.history().Content(at, file); id != "" && manifest.Wanted(file) {
			all = append(all, c.manifest(version{file, id}))
		}
	}
	return all
}

// hasTarget reports whether a runner would find a name in a manifest. Some put a namespace or a project before a colon.
func hasTarget(m *manifest.Manifest, name string) bool {
	if m.Kind == manifest.Rust {
		return m.Name == name || m.Installs(name)
	}
	return slices.Contains(m.Targets, name) || m.Scanned && slices.Contains(m.Targets, name[strings.LastIndexByte(name, ':')+1:])
}

// runners returns the manifests of a commit in which r's program may find its target: the
// one that r names, or else all, since a reader would look in the packages too.
func (c *checker) runners(r reference, at *repo.Commit) []*manifest.Manifest {
	all := filter(c.manifestsAt(at), func(m *manifest.Manifest) bool { return m.Kind == manifest.KindRunBy(r.Program) })
	named := filter(all, func(m *manifest.Manifest) bool {
		return r.Package != "" && (m.Name == r.Package || m.Dir() == path.Clean(r.Package))
	})
	if len(named) > 0 {
		return named
	}
	return all
}

// target binds a script, a make target, a recipe, a task or a crate to the manifest that declares it.
func (c *checker) target(r reference) answer {
	find := func(at *repo.Commit) (targets []Target) {
		for _, m := range c.runners(r, at) {
			if hasTarget(m, r.Name) {
				targets = append(targets, Target{Kind: InTargets, File: m.File, Name: r.Name})
			}
		}
		return targets
	}
	now := c.runners(r, nil)
	mayRun := func(m *manifest.Manifest) bool {
		// A manifest that is a program may declare a target in another form, or as a file.
		return hasTarget(m, r.Name) || r.Loose && m.Installs(r.Name) ||
			m.Scanned && (c.namesFile(strings.ReplaceAll(r.Name, ":", "/")) || repo.HoldsInCode(c.read(version{file: m.File}), r.Name))
	}
	isElsewhere := r.Dir != "" && Resolve(c.tree, r.file, mention.Mention{Name: r.Dir}) == ""
	if found := find(nil); len(found) == 1 {
		return holds(found...)
	} else if isElsewhere || slices.ContainsFunc(now, mayRun) {
		return answer{}
	}
	message := r.Text + " names no target"
	if manifest.KindRunBy(r.Program) == manifest.Node {
		message = r.Text + " names no script"
	}
	// A word with a colon is no program, and no command of a runner's own.
	isCertain := len(now) > 0 && (!r.Loose || strings.Contains(r.Name, ":")) &&
		!slices.ContainsFunc(now, func(m *manifest.Manifest) bool { return m.Open || m.Broken })
	if then, at := bind(c, r, find); at != nil {
		a := c.loss(then[0], at, message)
		a.asserted = isCertain && !r.isFarIn()
		return c.withNewName(r, a, then[0], at)
	} else if !isCertain {
		return answer{}
	}
	evidence := now[0].File + " has " + cmp.Or(fit.Line(strings.Join(now[0].Targets, ", "), 300), "none")
	return answer{state: neverSeen, asserted: !r.isFarIn(), message: message, evidence: evidence}
}

// withNewName adds to an answer the new target that now runs what r's ran at a commit, if there is one.
func (c *checker) withNewName(r reference, a answer, t Target, at *repo.Commit) answer {
	then := version{t.File, c.history().Content(at, t.File)}
	recipe := manifest.Recipes(t.File, c.read(then))[t.Name]
	renamed := manifest.TargetWith(manifest.Recipes(t.File, c.read(version{file: t.File})), recipe)
	if command, endsWithName := strings.CutSuffix(r.Text, r.Name); endsWithName && renamed != "" && !hasTarget(c.manifest(then), renamed) {
		a.replacement = command + renamed
		a.message = r.Text + " is now " + a.replacement
	}
	return a
}

// unspoken is the end of a library's name that people leave out: its major version, or its language.
var unspoken = lazy.Regexp(`(?:[-.](?:go|js|rs|py))?(?:/v\d+)?$`)

// canonical is the form in which package managers and people agree on a name.
func canonical(name string) string {
	return strings.ReplaceAll(strings.ToLower(unspoken().ReplaceAllString(name, "")), "_", "-")
}

// readLibraries maps what people call each dependency of a commit to its entry: its name in full, and without its first elements.
func (c *checker) readLibraries(at *repo.Commit) map[string]Target {
	libraries := map[string]Target{}
	for _, m := range slices.Backward(c.manifestsAt(at)) {
		for dependency := range m.Dependencies {
			for name := canonical(dependency); name != ""; _, name, _ = strings.Cut(name, "/") {
				if known := libraries[name]; known.File != m.File || dependency < known.Name {
					libraries[name] = Target{Kind: InDependencies, File: m.File, Name: dependency}
				}
			}
		}
	}
	return libraries
}

// droppedLibrary returns the library that r named when it was written, if the manifests have it no more.
func (c *checker) droppedLibrary(r reference) ([]Target, *repo.Commit) {
	name := canonical(r.Name)
	// A skill lists the libraries that any project might have.
	if c.librariesAt(nil)[name].File != "" || c.namesFile(r.Name) || !r.file.DescribesProject() {
		return nil, nil
	}
	return bind(c, r, func(at *repo.Commit) []Target {
		// A word of prose does not stand for a part of a name: Core is not @scope/core, nor Kafka kafka-go.
		return filter([]Target{c.librariesAt(at)[name]}, func(t Target) bool {
			isPart := strings.HasPrefix(t.Name, "@") && canonical(t.Name) != name || strings.Contains(t.Name, name+"-go")
			return t.File != "" && (r.Setting == mention.InCode || !isPart)
		})
	})
}

// importNames returns the names by which code may import a library.
func importNames(library string) []string {
	return []string{library, strings.ReplaceAll(library, "-", "_")}
}

func (c *checker) libraryPhrases(r reference) []string {
	if then, at := c.droppedLibrary(r); at != nil {
		return append(importNames(then[0].Name), r.Name, canonical(r.Name))
	}
	return nil
}

// dependency binds a name to the manifest that had a library of that name.
func (c *checker) dependency(r reference) answer {
	if now := c.librariesAt(nil)[canonical(r.Name)]; now.File != "" && (r.Setting == mention.InCode || r.Leads) {
		return holds(now)
	}
	// A name that the code still has may be a tool that is installed another way, a family of packages, or a word with another sense.
	then, at := c.droppedLibrary(r)
	if at == nil || slices.ContainsFunc(c.libraryPhrases(r), c.isUsed) {
		return answer{}
	}
	return c.loss(then[0], at, r.Text+" is no longer a dependency")
}
