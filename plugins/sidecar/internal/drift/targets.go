package drift

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar/internal/manifest"
	"plugdeck/plugins/sidecar/internal/mention"
	"plugdeck/plugins/sidecar/internal/repo"
	"plugdeck/sdk/fit"
)

// readManifests returns the manifests of a commit.
func (c *checker) readManifests(at *repo.Commit) (all []*manifest.Manifest) {
	for _, file := range c.pinFiles() {
		if id := c.history().Content(at, file); id != "" && manifest.Wanted(file) {
			all = append(all, c.oldManifest(version{file, id}))
		}
	}
	return all
}

// manifestLoss looks for a manifest that passed a test when r was written. If there is one, the answer says when it stopped.
func (c *checker) manifestLoss(r reference, name string, declares func(*manifest.Manifest) bool) (answer, bool) {
	for _, at := range c.origin(r).moments {
		then := c.manifestsAt(at)
		i := slices.IndexFunc(then, declares)
		if i < 0 {
			continue
		}
		file := then[i].File
		if slices.ContainsFunc(c.manifests, func(m *manifest.Manifest) bool { return m.File == file && m.Broken }) {
			return answer{state: unknown}, true // A manifest in mid-edit may still have it.
		}
		commit := c.history().Loss(c.ctx, at, file, func(content string) bool { return declares(manifest.Parse(file, content)) })
		return answer{state: removed, commit: commit, evidence: name + " was " + in("removed from "+file, commit)}, true
	}
	return answer{}, false
}

// runners returns the manifests in which r's program may find its target: the
// one that r names, or else all, since a reader would look in the packages too.
func runners(r reference, manifests []*manifest.Manifest) (all []*manifest.Manifest) {
	var named []*manifest.Manifest
	for _, m := range manifests {
		if m.Kind == manifest.KindRunBy(r.Program) {
			if all = append(all, m); r.Package != "" && (m.Name == r.Package || m.Dir() == path.Clean(r.Package)) {
				named = append(named, m)
			}
		}
	}
	if named != nil {
		return named
	}
	return all
}

// target binds a script, a make target, a recipe or a task to the manifest that declares it.
func (c *checker) target(r reference) answer {
	now := runners(r, c.manifests)
	declares := func(m *manifest.Manifest) bool {
		isMeant := len(now) != 1 || r.Package == "" || m.File == now[0].File
		return isMeant && m.Kind == manifest.KindRunBy(r.Program) && slices.Contains(m.Targets, r.Name)
	}
	switch declaring := slices.DeleteFunc(slices.Clone(now), func(m *manifest.Manifest) bool { return !declares(m) }); {
	case len(declaring) == 1:
		return answer{target: Target{Kind: InTargets, File: declaring[0].File, Name: r.Name}}
	case len(declaring) > 1, r.Loose && slices.ContainsFunc(now, func(m *manifest.Manifest) bool { return m.Installs(r.Name) }):
		return answer{}
	case r.Dir != "" && Resolve(c.tree, r.file, mention.Mention{Name: r.Dir}) == "":
		return answer{} // It runs in some other project.
	}
	if c.mayDeclare(r, now) {
		return answer{}
	}
	a, bound := c.manifestLoss(r, r.Name, declares)
	mayHaveMore := len(now) == 0 || slices.ContainsFunc(now, func(m *manifest.Manifest) bool { return m.Open || m.Broken })
	mayBeProgram := r.Loose && !strings.Contains(r.Name, ":")
	if !bound && (mayHaveMore || mayBeProgram) {
		return answer{}
	} else if !bound {
		a = answer{state: neverSeen, evidence: now[0].File + " has " + cmp.Or(fit.Line(strings.Join(now[0].Targets, ", "), 300), "none")}
	}
	a.message, a.certain = r.Text+" names no target", !mayHaveMore && !mayBeProgram
	if manifest.KindRunBy(r.Program) == manifest.Node {
		a.message = r.Text + " names no script"
	}
	return a
}

// mayDeclare reports whether a runner whose manifests are programs may have r's target in another form, or as a file.
func (c *checker) mayDeclare(r reference, manifests []*manifest.Manifest) bool {
	return slices.ContainsFunc(manifests, func(m *manifest.Manifest) bool {
		return m.Scanned && (c.namesFile(strings.ReplaceAll(r.Name, ":", "/")) || repo.HoldsInCode(c.read(version{file: m.File}), r.Name))
	})
}

// crate binds the package that cargo is asked for.
func (c *checker) crate(r reference) answer {
	isRust := func(m *manifest.Manifest) bool { return m.Kind == manifest.Rust }
	declares := func(m *manifest.Manifest) bool {
		return isRust(m) && (m.Name == r.Name || m.Installs(r.Name) || m.Broken)
	}
	if !slices.ContainsFunc(c.manifests, isRust) || slices.ContainsFunc(c.manifests, declares) {
		return answer{}
	}
	a, bound := c.manifestLoss(r, r.Name, declares)
	if !bound {
		a = answer{state: neverSeen, evidence: "no Cargo.toml names it"}
	}
	a.message = "there is no crate " + r.Name
	return a
}
