package instructions

import (
	"path"
	"slices"
	"strings"

	"plugdeck/sdk/claude"
	"plugdeck/sdk/edit"
)

// ClientExcludes returns the claudeMdExcludes of the user's and the project's settings.
func ClientExcludes(root string) (globs []string) {
	for _, scope := range claude.Scopes() {
		// Settings that cannot be read exclude nothing, for the client too.
		document, _ := claude.Settings(scope, root).Read()
		var more []string
		if _, err := edit.GetJSON(document, &more, "claudeMdExcludes"); err == nil {
			globs = append(globs, more...)
		}
	}
	return globs
}

// excludedBy reports whether one of claudeMdExcludes matches a file's absolute path.
func excludedBy(globs []string, root, name string) bool {
	return matchesAny(globs, path.Join(root, name))
}

// Misplaced says why the client looks for none of f's names, or nothing.
func (f *File) Misplaced() string {
	if slices.ContainsFunc(f.Names, func(name string) bool { return misplaced(f.Kind, name) == "" }) {
		return ""
	}
	return misplaced(f.Kind, f.Names[0])
}

func misplaced(kind Kind, name string) string {
	at := strings.LastIndex("/"+name, "/.claude/")
	if at < 0 {
		return ""
	}
	name = name[at+len(".claude/"):]
	switch {
	case kind == Memory && name == "CLAUDE.local.md":
		return "Claude Code looks for CLAUDE.local.md beside .claude, and not in it"
	case kind == Skill && strings.HasPrefix(name, "skills/") && strings.Count(name, "/") != 2:
		return "Claude Code looks for a skill only at skills/NAME/SKILL.md"
	case kind == Rule && strings.HasPrefix(name, "rules/") && path.Ext(name) != ".md":
		return "Claude Code loads only the rules whose names end in .md"
	}
	return ""
}

// HiddenBy returns the CLAUDE.md that keeps f, an AGENTS.md, from loading, or nothing.
func (f *File) HiddenBy(files []*File) *File {
	if f.Kind != Memory || f.Named("AGENTS.md") == "" || f.isClaude() {
		return nil
	}
	var hider *File
	for _, other := range files {
		if other.Excluded || other.Misplaced() != "" {
			continue
		}
		if other != f && slices.Contains(other.Imports, f) {
			return nil
		}
		above := other.Base == "." || other.Base == f.Base || strings.HasPrefix(f.Base, other.Base+"/")
		isNearer := hider == nil || other.Base == f.Base && hider.Base != f.Base
		if other.isClaude() && above && isNearer {
			hider = other
		}
	}
	return hider
}

func (f *File) isClaude() bool { return f.Named("CLAUDE.md") != "" || f.Named("CLAUDE.local.md") != "" }
