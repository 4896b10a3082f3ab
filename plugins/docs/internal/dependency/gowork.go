package dependency

import (
	"path/filepath"
	"slices"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"plugdeck/internal/paths"
)

// goWorkspace is the modules that Go builds together.
type goWorkspace struct {
	members []goMember
	// dir is the folder of go.work, and replacements are its own.
	dir          string
	replacements []*modfile.Replace
}

type goMember struct {
	dir  string
	file *modfile.File
}

func decodeGoWork(content []byte, into *modfile.WorkFile) error {
	file, err := modfile.ParseWork("go.work", content, nil)
	if err == nil {
		*into = *file
	}
	return err
}

// goWorkspace returns the workspace of the nearest go.work if that uses the module, and else one of the module alone.
func (f *Finder) goWorkspace(at place, own *modfile.File) goWorkspace {
	alone := goWorkspace{members: []goMember{{at.dir, own}}}
	path := at.nearest("go.work")
	work := parse(f, path, decodeGoWork)
	if work == nil {
		return alone
	}
	w := goWorkspace{dir: filepath.Dir(path), replacements: work.Replace}
	for _, use := range work.Use {
		dir := paths.From(w.dir, filepath.Clean(use.Path))
		if file := parse(f, filepath.Join(dir, "go.mod"), decodeGoMod); file != nil && file.Module != nil {
			w.members = append(w.members, goMember{dir, file})
		}
	}
	if !slices.ContainsFunc(w.members, func(member goMember) bool { return member.dir == at.dir }) {
		return alone
	}
	return w
}

// resolve returns what Go builds for a requirement: a member, or else the highest version that any
// member requires, after the replacements. A result with no version is a folder, relative to base.
func (w goWorkspace) resolve(required module.Version) (target module.Version, base string) {
	for _, member := range w.members {
		if member.file.Module != nil && member.file.Module.Mod.Path == required.Path {
			return module.Version{Path: "."}, member.dir
		}
		for _, r := range member.file.Require {
			if r.Mod.Path == required.Path && semver.Compare(r.Mod.Version, required.Version) > 0 {
				required = r.Mod
			}
		}
	}
	if target = replace(w.replacements, required); target != required {
		return target, w.dir
	}
	for _, member := range w.members {
		if target = replace(member.file.Replace, required); target != required {
			return target, member.dir
		}
	}
	return required, ""
}

// replace prefers a rule for the exact version to one for all versions.
func replace(rules []*modfile.Replace, required module.Version) module.Version {
	for _, old := range []module.Version{required, {Path: required.Path}} {
		if i := slices.IndexFunc(rules, func(rule *modfile.Replace) bool { return rule.Old == old }); i >= 0 {
			return rules[i].New
		}
	}
	return required
}
