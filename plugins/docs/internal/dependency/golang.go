package dependency

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"plugdeck/internal/paths"
	"plugdeck/sdk/project"
)

type goManifest struct {
	place
	finder *Finder
	own    *modfile.File
	// workspace is the one that builds the module. Without a go.work it has only this module.
	workspace goWorkspace
}

func decodeGoMod(content []byte, into *modfile.File) error {
	file, err := modfile.Parse("go.mod", content, nil)
	if err != nil { // A later Go may have added a directive. The lax parser passes over it, and over replacements.
		file, err = modfile.ParseLax("go.mod", content, nil)
	}
	if err == nil {
		*into = *file
	}
	return err
}

func (f *Finder) goManifest(at place) manifest {
	own := parse(f, filepath.Join(at.dir, "go.mod"), decodeGoMod)
	if own == nil {
		return nil
	}
	return goManifest{at, f, own, f.goWorkspace(at, own)}
}

func (m goManifest) required(indirect bool) (names []string) {
	for _, r := range m.own.Require {
		if r.Indirect == indirect && validName.MatchString(r.Mod.Path) {
			names = append(names, r.Mod.Path)
		}
	}
	return names
}

func (m goManifest) declared() []string { return append(m.required(false), standardLibrary) }

func (m goManifest) fullName(short string) string {
	if slices.Contains([]string{"go", "golang", "stdlib"}, short) {
		return standardLibrary
	}
	all := append(m.required(false), m.required(true)...)
	// People leave out the major version, and the host.
	if i := slices.IndexFunc(all, func(name string) bool {
		return strings.HasSuffix("/"+strings.ToLower(majorSuffix.ReplaceAllString(name, "")), "/"+short) && strings.Contains(short, "/")
	}); i >= 0 {
		return all[i]
	}
	return cmp.Or(byShortName(m.required(false), short), m.standardByBase(short), byShortName(all, short))
}

// find takes a module's path, the path of a package in it, or a package of the standard library.
func (m goManifest) find(name string) (Package, bool) {
	var best module.Version
	for _, r := range m.own.Require {
		if strings.HasPrefix(name+"/", r.Mod.Path+"/") && len(r.Mod.Path) > len(best.Path) {
			best = r.Mod
		}
	}
	if best.Path == "" {
		return m.standard(name)
	}
	p := Package{Ecosystem: Go, Name: best.Path}
	target, base := m.workspace.resolve(best)
	vendored := filepath.Join(filepath.Dir(m.nearest("vendor")), "vendor")
	switch {
	case target.Version == "":
		if dir := project.Resolve(paths.From(base, target.Path)); m.holdsModule(dir, best.Path) {
			p.Dir, p.Version, p.Local = dir, "local", true
		} else {
			p.Problem = "the folder that replaces it has no go.mod with that module's name"
		}
	// The module cache comes first because it has the same code with its documents, which vendoring drops.
	case exists(inModuleCache(target)):
		p.Dir, p.Version = inModuleCache(target), versionOr(target.Version)
		p.marker = p.Dir
	case filepath.IsAbs(vendored) && exists(filepath.Join(vendored, best.Path)):
		if dir, err := project.Inside(m.root, filepath.Join(vendored, best.Path)); err == nil {
			p.Dir = dir
			p.Version = versionOr(target.Version)
			p.marker = filepath.Join(vendored, "modules.txt")
		}
	}
	if p.Dir == "" && p.Problem == "" {
		p.Install = m.command("go mod download " + best.Path)
	}
	return p, true
}

// holderOf returns the direct dependency that has a Go package of this name, the less deep the better.
func (m goManifest) holderOf(name string) (Package, bool) {
	if !validName.MatchString(name) || skipsFolder(Go, name) {
		return Package{}, false
	}
	for _, above := range []string{"", "*/", "*/*/"} {
		for _, required := range m.required(false) {
			p, _ := m.find(required)
			isPublic := func(file string) bool { return !strings.Contains(strings.TrimPrefix(file, p.Dir), "/internal/") }
			if isInstalled(p) && slices.ContainsFunc(glob(p.Dir, above+name+"/*.go"), isPublic) {
				return p, true
			}
		}
	}
	return Package{}, false
}

// FolderNamedBy returns the folder of a Go module that an import path or a package's name points to, or "" for the whole module.
func (p Package) FolderNamedBy(name string) string {
	if p.Ecosystem != Go || p.flat {
		return ""
	}
	if folder, isImportPath := strings.CutPrefix(name, p.Name+"/"); isImportPath {
		return folder
	}
	isModule := strings.ContainsAny(name, "/@") || p.Name == standardLibrary || slices.Contains(ShortNames(p.Name), strings.ToLower(name))
	if isModule {
		return ""
	}
	return name
}

// holdsModule reports whether a replacement's folder is the module that it replaces. A fork inside the project may have another name.
func (m goManifest) holdsModule(dir, name string) bool {
	own := parse(m.finder, filepath.Join(dir, "go.mod"), decodeGoMod)
	if own == nil || own.Module == nil || project.Scannable(dir) != nil {
		return false
	}
	return own.Module.Mod.Path == name || project.Contains(m.root, dir)
}

// goSetting returns a variable from the environment, or else as `go env -w` saved it.
func goSetting(name string) string {
	config, _ := os.UserConfigDir() // Without one there is no file to read.
	value := os.Getenv(name)
	for line := range strings.Lines(string(readRegular(project.Resolve(cmp.Or(os.Getenv("GOENV"), filepath.Join(config, "go/env")))))) {
		if saved, found := strings.CutPrefix(line, name+"="); found {
			value = cmp.Or(value, strings.TrimSpace(saved))
		}
	}
	return value
}

// inModuleCache returns the folder of a module, or "" for a path or a version that Go would refuse.
func inModuleCache(m module.Version) string {
	name, nameErr := module.EscapePath(m.Path)
	number, versionErr := module.EscapeVersion(m.Version)
	if nameErr != nil || versionErr != nil {
		return ""
	}
	cache := goSetting("GOMODCACHE")
	if cache == "" {
		first, _, _ := strings.Cut(goSetting("GOPATH"), ":")
		cache = filepath.Join(cmp.Or(first, filepath.Join(os.Getenv("HOME"), "go")), "pkg/mod")
	}
	return filepath.Join(cache, name+"@"+number)
}
