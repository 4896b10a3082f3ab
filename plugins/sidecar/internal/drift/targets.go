package drift

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar/internal/manifest"
	"plugdeck/plugins/sidecar/internal/repo"
	"plugdeck/sdk/fit"
)

// runners returns the manifests in which r's program may find its target: the
// one that r names, or else all, since a reader would look in the packages too.
func (c *checker) runners(r ref, kind manifest.Kind) (all []*manifest.Manifest) {
	var named []*manifest.Manifest
	for _, m := range c.Manifests {
		if m.Kind == kind {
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

func (c *checker) target(r ref) {
	kind, noun := manifest.Node, "script"
	if r.Program == "make" || r.Program == "just" || r.Program == "task" {
		kind, noun = manifest.Kind(r.Program), "target"
	}
	runners, open := c.runners(r, kind), false
	for _, m := range runners {
		_, installed := m.Dependencies[r.Name]
		if slices.Contains(m.Targets, r.Name) || r.Loose && (installed || slices.Contains(m.Executables, r.Name)) {
			return
		}
		open = open || m.Open || m.Broken
	}
	if r.Dir != "" && !slices.ContainsFunc(ref{pathMention(r.Dir), r.file}.places(), c.Tree.Listed) {
		return // it runs in some other project
	}
	message := fmt.Sprintf("%s names no %s", r.Text, noun)
	then, since := c.declaredThen(r, func(m *manifest.Manifest) bool {
		meant := len(runners) != 1 || r.Package == "" || m.File == runners[0].File
		return meant && m.Kind == kind && slices.Contains(m.Targets, r.Name)
	})
	var last repo.Commit
	if then != nil {
		if slices.ContainsFunc(runners, func(m *manifest.Manifest) bool { return m.File == then.File && m.Broken }) {
			return // a manifest in mid-edit may still have it
		}
		last = c.Tree.Git.Dropper(c.ctx, since, r.Name, then.File)
	}
	switch sure := !open && len(runners) > 0 && (!r.Loose || strings.Contains(r.Name, ":")); {
	case then != nil && c.overtaken(r, last):
		c.stale(r, "target", message, r.Name+" was "+in("removed from "+then.File, last), "")
	case sure && r.file.DescribesProject() && !placeholder(r.Name) && !r.disowned():
		c.stale(r, "target", message, fmt.Sprintf("%s has %s", runners[0].File, cmp.Or(fit.Line(strings.Join(runners[0].Targets, ", "), 300), "none")), "")
	}
}

func (c *checker) crate(r ref) {
	crates := c.runners(r, manifest.Rust)
	known := slices.ContainsFunc(crates, func(m *manifest.Manifest) bool {
		_, used := m.Dependencies[r.Name]
		return m.Name == r.Name || used || m.Broken
	})
	if len(crates) > 0 && !known && r.file.DescribesProject() && !placeholder(r.Name) && r.Name != strings.ToUpper(r.Name) && !strings.Contains(r.Name, "crate") && !r.disowned() {
		c.stale(r, "target", "there is no crate "+r.Name, "no Cargo.toml names it", "")
	}
}
