package drift

import (
	"slices"

	"plugdeck/plugins/sidecar/internal/manifest"
	"plugdeck/plugins/sidecar/internal/repo"
)

// Binding is a reference that holds, with its target. It is enough to notice that the reference breaks, without history or a search.
type Binding struct {
	// Document and Line are where the reference stands.
	Document  string `json:"document"`
	Line      int    `json:"line"`
	Reference string `json:"reference"`
	Target    Target `json:"target"`
}

// TargetKind says what a target is.
type TargetKind string

// The kinds of target. Each but a path is something in a file.
const (
	Path           TargetKind = "path"
	InTargets      TargetKind = "target"
	InDependencies TargetKind = "dependency"
	InPins         TargetKind = "version"
	InCode         TargetKind = "code"
)

// Target is what a reference points at.
type Target struct {
	Kind TargetKind `json:"kind"`
	// File is the file or folder itself, or the file that has the target.
	File string `json:"file"`
	// Name is the script, library or symbol, or the key of a version.
	Name    string `json:"name,omitempty"`
	Version string `json:"version,omitempty"`
	// Argument is the subcommand or flag that Name spells in the code, if it is one.
	Argument string `json:"argument,omitempty"`
}

// HeldBy reports whether the target's file, with this content, still has it. A manifest that does not parse may have anything.
func (t Target) HeldBy(content string) bool {
	if t.Kind == InCode {
		return repo.HoldsInCode(content, t.Name)
	}
	m := manifest.Parse(t.File, content)
	switch {
	case t.Kind == Path, m.Broken && content != "":
		return true
	case t.Kind == InTargets:
		return slices.Contains(m.Targets, t.Name)
	case t.Kind == InDependencies:
		return m.Installs(t.Name)
	}
	holds := func(p manifest.Pin) bool { return p.Key == t.Name && agrees(t.Version, p.Version) }
	return slices.ContainsFunc(manifest.Pins(t.File, content), holds)
}

// VersionIn returns the version that a file's content has under the target's key, or nothing.
func (t Target) VersionIn(content string) string {
	for _, p := range manifest.Pins(t.File, content) {
		if p.Key == t.Name {
			return p.Version
		}
	}
	return ""
}
