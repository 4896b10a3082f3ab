package dependency

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"plugdeck/internal/paths"
	"plugdeck/sdk/project"
)

// cargoTables are the tables that declare crates. A crate's value is a version, or a table.
type cargoTables struct {
	Dependencies      map[string]any
	DevDependencies   map[string]any `toml:"dev-dependencies"`
	BuildDependencies map[string]any `toml:"build-dependencies"`
}

// cargoFile is what is read of a Cargo.toml.
type cargoFile struct {
	name string
	// paths has every declared crate, with its folder if it is a local one.
	paths map[string]string
	// renamed has the name that code uses for a crate, if the manifest gives it another.
	renamed map[string]string
}

func decodeCargo(content []byte, into *cargoFile) error {
	var file struct {
		cargoTables
		Package   struct{ Name string }
		Workspace cargoTables
		Target    map[string]cargoTables
		Patch     map[string]map[string]any
	}
	if err := toml.Unmarshal(content, &file); err != nil {
		return err
	}
	into.name = file.Package.Name
	into.paths = map[string]string{}
	into.renamed = map[string]string{}
	all := []cargoTables{file.cargoTables, file.Workspace}
	for _, tables := range file.Target {
		all = append(all, tables)
	}
	for _, crates := range file.Patch {
		all = append(all, cargoTables{Dependencies: crates})
	}
	for _, tables := range all {
		for _, crates := range []map[string]any{tables.Dependencies, tables.DevDependencies, tables.BuildDependencies} {
			for key, value := range crates {
				details, _ := value.(map[string]any)
				renamed, _ := details["package"].(string)
				folder, _ := details["path"].(string)
				name := cmp.Or(renamed, key)
				into.paths[name] = cmp.Or(into.paths[name], folder)
				if renamed != "" {
					into.renamed[name] = key
				}
			}
		}
	}
	return nil
}

type lockedCrate struct {
	Name, Version, Source string
	// Dependencies are each a name, with the version if the lock has several.
	Dependencies []string
}

type cargoLock struct{ Package []lockedCrate }

type cargoManifest struct {
	place
	finder *Finder
	own    *cargoFile
}

func (f *Finder) cargoManifest(at place) manifest {
	own := parse(f, filepath.Join(at.dir, "Cargo.toml"), decodeCargo)
	if own == nil {
		return nil
	}
	return cargoManifest{at, f, own}
}

func (m cargoManifest) declared() []string { return sortedNames(m.own.paths) }

func (m cargoManifest) fullName(short string) string {
	first, _, _ := strings.Cut(short, "::")
	for _, name := range m.declared() {
		if slices.Contains(m.importNames(name), strings.ReplaceAll(first, "-", "_")) {
			return name
		}
	}
	return cmp.Or(byShortName(m.declared(), first), strings.ReplaceAll(first, "_", "-"))
}

func (m cargoManifest) importNames(name string) []string {
	return []string{strings.ToLower(strings.ReplaceAll(cmp.Or(m.own.renamed[name], name), "-", "_"))}
}

// locked returns a crate's entry in the lock. Of several versions it takes the one that this manifest uses, or else the last.
func (m cargoManifest) locked(name string) (found lockedCrate) {
	lock := parse(m.finder, m.nearest("Cargo.lock"), func(content []byte, into *cargoLock) error { return toml.Unmarshal(content, into) })
	if lock == nil {
		return found
	}
	var used []string
	if i := slices.IndexFunc(lock.Package, func(c lockedCrate) bool { return c.Name == m.own.name }); i >= 0 {
		used = lock.Package[i].Dependencies
	}
	for _, crate := range lock.Package {
		if crate.Name != name || !validVersion.MatchString(crate.Version) {
			continue
		}
		found = crate
		if slices.ContainsFunc(used, func(text string) bool { return strings.HasPrefix(text+" ", name+" "+crate.Version+" ") }) {
			break
		}
	}
	return found
}

func (m cargoManifest) find(name string) (Package, bool) {
	crate := m.locked(name)
	_, isDeclared := m.own.paths[name]
	p := Package{Ecosystem: Cargo, Name: name, Version: crate.Version, Local: crate.Source == ""}
	for _, dir := range m.candidates(name, crate) {
		dir = project.Resolve(dir)
		own := parse(m.finder, filepath.Join(dir, "Cargo.toml"), decodeCargo)
		if own != nil && own.name == name && project.Scannable(dir) == nil {
			p.Dir = dir
			p.Version = versionOr(crate.Version)
			p.marker = filepath.Join(dir, "Cargo.toml")
			return p, true
		}
	}
	p.Version = ""
	if m.own.paths[name] != "" {
		p.Problem = "the folder at its path has no Cargo.toml with that crate's name"
	} else {
		p.Install = m.command("cargo fetch")
	}
	return p, isDeclared || crate.Source != ""
}

// candidates returns the folders in which a crate may be.
func (m cargoManifest) candidates(name string, crate lockedCrate) (dirs []string) {
	if crate.Source == "" { // It is local, and this manifest or its workspace has the path.
		for _, dir := range m.upward() {
			if file := parse(m.finder, filepath.Join(dir, "Cargo.toml"), decodeCargo); file != nil && file.paths[name] != "" {
				dirs = append(dirs, paths.From(dir, file.paths[name]))
			}
		}
		return dirs
	}
	if vendor := m.nearest("vendor"); vendor != "" {
		dirs = []string{filepath.Join(vendor, name+"-"+crate.Version), filepath.Join(vendor, name)}
	}
	home := inHome("CARGO_HOME", ".cargo")
	if _, commit, isGit := strings.Cut(crate.Source, "#"); isGit && len(commit) >= 7 && validVersion.MatchString(commit) {
		for _, depth := range []string{"", "/*", "/*/*"} { // A repository may hold many crates.
			dirs = append(dirs, glob(home, "git/checkouts/*/"+commit[:7]+"*"+depth)...)
		}
		return dirs
	}
	return append(glob(home, "registry/src/*/"+name+"-"+crate.Version), dirs...)
}
