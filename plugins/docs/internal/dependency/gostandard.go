package dependency

import (
	"go/version"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/mod/module"

	"plugdeck/sdk/project"
)

// standardLibrary is the name of Go's own packages as a whole.
const standardLibrary = "std"

// goRoot returns the Go that builds the module: the installed one, or a later one that it has fetched for go.mod.
func (m goManifest) goRoot() (dir, release string) {
	executable, _ := exec.LookPath("go") // A missing one leaves the other places.
	for _, candidate := range []string{goSetting("GOROOT"), filepath.Dir(filepath.Dir(project.Resolve(executable))), "/usr/local/go"} {
		first, _, _ := strings.Cut(string(readRegular(filepath.Join(candidate, "VERSION"))), "\n")
		if filepath.IsAbs(candidate) && version.IsValid(first) {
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
	platform := runtime.GOOS + "-" + runtime.GOARCH
	fetched := inModuleCache(module.Version{Path: "golang.org/toolchain", Version: "v0.0.1-" + wanted + "." + platform})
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
	p.marker = filepath.Join(root, "VERSION")
	if name != standardLibrary {
		p.Dir, p.flat = filepath.Join(p.Dir, name), true
	}
	return p
}

// standardPackages lists the import paths of a Go release, the shallower ones first. With no root, no Go is installed.
func (f *Finder) standardPackages(root, release string) []string {
	if root == "" {
		return nil
	}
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
	for _, name := range m.finder.standardPackages(m.goRoot()) {
		if path.Base(name) == short {
			return name
		}
	}
	return ""
}

// Searchable returns the installed direct dependencies, with Go's standard library as its packages, which come last.
func (s Set) Searchable() []Package {
	all := slices.DeleteFunc(s.Direct(), func(p Package) bool { return p.Dir == "" || p.Ecosystem == Go && p.Name == standardLibrary })
	for _, m := range s.manifests {
		if module, isGo := m.(goManifest); isGo {
			root, release := module.goRoot()
			for _, name := range module.finder.standardPackages(root, release) {
				all = append(all, standardPackage(root, release, name))
			}
			break
		}
	}
	return all
}
