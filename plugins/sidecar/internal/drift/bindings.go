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
	InHeadings     TargetKind = "heading"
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
	// Name is the anchor, script, library or symbol, or the key of a version.
	Name    string `json:"name,omitempty"`
	Version string `json:"version,omitempty"`
	// Argument says that Name is a subcommand or a flag.
	Argument bool `json:"is_argument,omitempty"`
	// Owner is the type or the command that Name belongs to, if the reference gives one.
	Owner string `json:"owner,omitempty"`
	// Member says that the file declares Name in the type Owner.
	Member bool `json:"is_member,omitempty"`
}

// HeldBy reports whether the target's file, with this content, still has it. A manifest that does not parse may have anything.
func (t Target) HeldBy(content string) bool {
	switch t.Kind {
	case Path:
		return true
	case InHeadings:
		return anchorsIn(content)[letters(t.Name)]
	case InCode:
		n := name{t.Name, t.Owner, t.Argument}
		if t.Member {
			return declaredIn(t.File, content)[n.asMember()] != ""
		}
		return slices.ContainsFunc(n.spellings(), func(spelling string) bool { return n.isIn(repo.HitIn(t.File, content, spelling), spelling) })
	}
	switch m := manifest.Parse(t.File, content); {
	case m.Broken && content != "":
		return true
	case t.Kind == InTargets:
		return hasTarget(m, t.Name)
	case t.Kind == InDependencies:
		return m.Installs(t.Name)
	}
	return slices.ContainsFunc(manifest.Pins(t.File, content), func(p manifest.Pin) bool {
		return p.Key == t.Name && agrees(t.Version, p.Version)
	})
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

// isReadable reports whether the target's file can say that it lacks the target. A manifest in mid-edit cannot.
func (t Target) isReadable(tree *repo.Tree) bool {
	content, err := tree.Read(t.File)
	return err == nil && (t.Kind == InCode || !manifest.Parse(t.File, content).Broken)
}
