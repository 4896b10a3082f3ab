package drift

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar/internal/finding"
	"plugdeck/plugins/sidecar/internal/guide"
	"plugdeck/plugins/sidecar/internal/manifest"
	"plugdeck/plugins/sidecar/internal/repo"
)

// dropped is a line that a commit took from a manifest.
type dropped struct {
	manifest.Entry
	file   string
	commit repo.Commit
}

// readDropped returns them newest first.
func (c *checker) readDropped() (all []dropped) {
	for change := range c.Tree.Git.Changes(c.ctx, manifest.Pathspecs()...) {
		if !change.Added && !repo.Within(change.File, repo.Vendored) {
			for _, entry := range manifest.ParseLine(change.File, change.Line) {
				all = append(all, dropped{entry, change.File, change.Commit})
			}
		}
	}
	return all
}

func (c *checker) lastDropped(match func(dropped) bool) (dropped, bool) {
	if i := slices.IndexFunc(c.dropped(), match); i >= 0 {
		return c.dropped()[i], true
	}
	return dropped{}, false
}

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
		open = open || m.Open
	}
	if r.Dir != "" && !slices.ContainsFunc(ref{pathMention(r.Dir), r.file}.places(), c.Tree.Listed) {
		return // it runs in some other project
	}
	message := fmt.Sprintf("%s names no %s", r.Text, noun)
	last, was := c.lastDropped(func(d dropped) bool { return d.Target && d.Kind == kind && d.Name == r.Name })
	if was && open && slices.ContainsFunc(runners, func(m *manifest.Manifest) bool { return m.Open && m.Kind == manifest.Node }) {
		return // a manifest in mid-edit may still have it
	}
	switch sure := !open && len(runners) > 0 && (!r.Loose || strings.Contains(r.Name, ":")); {
	case was && (c.predates(r, last.commit) || r.file.Kind != guide.Plan && !r.disowned()):
		c.stale(r, "target", message, fmt.Sprintf("%s was %s", r.Name, in("removed from "+last.file, last.commit)), "")
	case sure && r.file.Standing() && !placeholder(r.Name) && !r.disowned():
		c.stale(r, "target", message, fmt.Sprintf("%s has %s", runners[0].File, finding.OneLine(strings.Join(append(runners[0].Targets, "and no other"), ", "), 300)), "")
	}
}

func (c *checker) crate(r ref) {
	crates := c.runners(r, manifest.Rust)
	known := slices.ContainsFunc(crates, func(m *manifest.Manifest) bool {
		_, used := m.Dependencies[r.Name]
		return m.Name == r.Name || used || m.Open
	})
	if len(crates) > 0 && !known && r.file.Standing() && !placeholder(r.Name) && !strings.Contains(r.Name, "crate") && !r.disowned() {
		c.stale(r, "target", "there is no crate "+r.Name, "no Cargo.toml names it", "")
	}
}
