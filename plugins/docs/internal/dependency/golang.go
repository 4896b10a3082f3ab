package dependency

import (
	"cmp"
	"go/version"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"plugdeck/internal/paths"
	"plugdeck/sdk/project"
)

// standardLibrary is the name of Go's own packages as a whole.
const standardLibrary = "std"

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
			p.Dir, p.Version, p.marker = dir, versionOr(target.Version), filepath.Join(vendored, "modules.txt")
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

// goRoot returns the Go that builds the module: the installed one, or a later one that it has fetched for go.mod.
func (m goManifest) goRoot() (dir, release string) {
	executable, _ := exec.LookPath("go") // A missing one leaves the other places.
	for _, candidate := range []string{goSetting("GOROOT"), filepath.Dir(filepath.Dir(project.Resolve(executable))), "/usr/local/go"} {
		if first, _, _ := strings.Cut(string(readRegular(filepath.Join(candidate, "VERSION"))), "\n"); filepath.IsAbs(candidate) &&
			version.IsValid(first) {
			dir, release = candidate, first
			break
		}
	}
	wanted := ""
	if m.own.Toolchain != nil {
		wanted = m.own.Toolchain.Name
	} else if m.own.Go != nil {
		wanted = "go" + m.own.Go.Version
	}
	fetched := inModuleCache(module.Version{Path: "golang.org/toolchain",
		Version: "v0.0.1-" + wanted + "." + runtime.GOOS + "-" + runtime.GOARCH})
	if version.Compare(wanted, release) > 0 && exists(fetched) {
		return fetched, wanted
	}
	return dir, release
}

// standard returns the whole standard library, or one of its packages. Each is indexed apart, since the whole is large.
func (m goManifest) standard(name string) (Package, bool) {
	if first, _, _ := strings.Cut(name, "/"); strings.ContainsAny(first, ".@") {
		return Package{}, false
	}
	root, release := m.goRoot()
	p := standardPackage(root, release, name)
	return p, root != "" && (name == standardLibrary || slices.Contains(m.finder.standardPackages(root, release), name))
}

func standardPackage(root, release, name string) Package {
	p := Package{Ecosystem: Go, Name: name, Version: versionOr(release), Dir: project.Resolve(filepath.Join(root, "src"))}
	if p.marker = filepath.Join(root, "VERSION"); name != standardLibrary {
		p.Dir, p.flat = filepath.Join(p.Dir, name), true
	}
	return p
}

// standardPackages lists the import paths of a Go release, the shallower ones first.
func (f *Finder) standardPackages(root, release string) []string {
	key := "standard " + root + " " + release
	if known, found := f.parsed.Load(key); found {
		return known.([]string)
	}
	var names []string
	// A folder that cannot be read has no packages to offer.
	_ = fs.WalkDir(os.DirFS(filepath.Join(root, "src")), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && name != "." && skipsFolder(Go, entry.Name()):
			return fs.SkipDir
		case strings.HasSuffix(name, ".go") && strings.Contains(name, "/") && !slices.Contains(names, path.Dir(name)):
			names = append(names, path.Dir(name))
		}
		return nil
	})
	slices.SortStableFunc(names, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	f.parsed.Store(key, names)
	return names
}

// standardByBase returns the import path of the standard package that code calls short, as it calls net/http http.
func (m goManifest) standardByBase(short string) string {
	if root, release := m.goRoot(); root != "" {
		for _, name := range m.finder.standardPackages(root, release) {
			if path.Base(name) == short {
				return name
			}
		}
	}
	return ""
}

// Searchable returns the installed direct dependencies, with Go's standard library as its packages, which come last.
func (s Set) Searchable() []Package {
	all := slices.DeleteFunc(s.Direct(), func(p Package) bool { return p.Dir == "" || p.Ecosystem == Go && p.Name == standardLibrary })
	for _, m := range s.manifests {
		if module, isGo := m.(goManifest); isGo {
			if root, release := module.goRoot(); root != "" {
				for _, name := range module.finder.standardPackages(root, release) {
					all = append(all, standardPackage(root, release, name))
				}
			}
			break
		}
	}
	return all
}
