package dependency

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"plugdeck/sdk/project"
)

// packageJSON is what is read of a package.json.
type packageJSON struct {
	name, version, manager string
	// types is the file of declarations that an import of the package gets.
	types string
	// namesTypes says that the file names its declarations, and does not leave them to be found beside the code.
	namesTypes bool
	// runtime are its dependencies, and declared those for development, peers and options too.
	runtime, declared []string
}

// decodePackageJSON passes over a field of the wrong type, as npm does.
func decodePackageJSON(content []byte, into *packageJSON) error {
	if err := json.Unmarshal(content, &struct{}{}); err != nil {
		return err
	}
	top := gjson.ParseBytes(content).Map()
	into.name = top["name"].Str
	into.version = top["version"].Str
	into.manager = top["packageManager"].Str
	entry := top["exports"].Get(`\.`)
	main := strings.TrimSuffix(cmp.Or(top["main"].Str, "index"), ".js") + ".d.ts"
	into.types = path.Clean(cmp.Or(top["types"].Str, top["typings"].Str, entry.Get("types").Str, entry.Get("import.types").Str, main))
	into.namesTypes = top["types"].Str != "" || top["typings"].Str != "" || strings.Contains(top["exports"].Raw, `"types"`)
	into.runtime = sortedNames(top["dependencies"].Map())
	into.declared = sortedNames(top["dependencies"].Map(), top["devDependencies"].Map(),
		top["peerDependencies"].Map(), top["optionalDependencies"].Map())
	return nil
}

type npmManifest struct {
	place
	finder *Finder
	own    *packageJSON
}

func (f *Finder) npmManifest(at place) manifest {
	own := parse(f, filepath.Join(at.dir, "package.json"), decodePackageJSON)
	if own == nil {
		return nil
	}
	return npmManifest{at, f, own}
}

func (m npmManifest) declared() []string { return m.own.declared }

// fullName also takes an import path such as next/server.
func (m npmManifest) fullName(short string) string {
	parts := strings.Split(strings.TrimPrefix(short, "node:"), "/")
	switch {
	case strings.HasPrefix(short, "node:"):
		return "@types/node"
	case len(parts) > 2 && strings.HasPrefix(short, "@"):
		return parts[0] + "/" + parts[1]
	case len(parts) > 1 && !strings.HasPrefix(short, "@"):
		return parts[0]
	}
	return cmp.Or(byShortName(m.declared(), short), typesOf(short))
}

// typesOf returns the name of the package that has the declarations of another.
func typesOf(name string) string {
	return "@types/" + strings.ReplaceAll(strings.TrimPrefix(name, "@"), "/", "__")
}

// find refuses an import path. Its folder may have a package.json for bundlers, but is no package.
func (m npmManifest) find(name string) (Package, bool) {
	if strings.Count(name, "/") > strings.Count(name, "@") {
		return Package{}, false
	}
	if p, found := m.installed(name, m.dir); found {
		return p, true
	}
	return Package{Ecosystem: NPM, Name: name, Install: m.command(m.manager() + " install")}, slices.Contains(m.declared(), name)
}

// installed looks for a package as Node.js does when a file in the folder from imports it.
// pnpm and bun keep the indirect dependencies in a folder of their own.
func (m npmManifest) installed(name, from string) (Package, bool) {
	if dir := m.plugAndPlay(name); dir != "" {
		return m.packageAt(name, dir)
	}
	for dir := from; ; dir = filepath.Dir(dir) {
		for _, store := range []string{"node_modules", "node_modules/.pnpm/node_modules", "node_modules/.bun/node_modules"} {
			if candidate := filepath.Join(dir, store, name); exists(candidate) {
				return m.packageAt(name, project.Resolve(candidate))
			}
		}
		if dir == filepath.Dir(dir) {
			return Package{}, false
		}
	}
}

// packageAt checks that a folder, to which a link may have led, holds the package.
func (m npmManifest) packageAt(name, dir string) (Package, bool) {
	p := Package{Ecosystem: NPM, Name: name, Dir: dir, marker: filepath.Join(dir, "package.json")}
	if archive, _, isZipped := splitZip(dir); isZipped {
		p.marker = archive
	}
	own := m.describe(p)
	if own == nil || project.Scannable(dir) != nil {
		return Package{}, false
	}
	p.Version, p.Local = versionOr(own.version), !strings.Contains(dir, "/node_modules/")
	// An alias installs a package under another name, but never outside the project.
	return p, own.name == name || project.Contains(m.root, dir)
}

func (m npmManifest) describe(p Package) *packageJSON {
	if _, _, isZipped := splitZip(p.Dir); !isZipped {
		return parse(m.finder, p.marker, decodePackageJSON)
	}
	own := new(packageJSON)
	if decodePackageJSON(p.readFile("package.json"), own) != nil {
		return nil
	}
	return own
}

func (m npmManifest) manager() string {
	locks := [][2]string{{"pnpm", "pnpm-lock.yaml"}, {"yarn", "yarn.lock"}, {"bun", "bun.lock"}, {"bun", "bun.lockb"}}
	for _, lock := range locks {
		if strings.HasPrefix(m.own.manager, lock[0]+"@") || m.nearest(lock[1]) != "" {
			return lock[0]
		}
	}
	return "npm"
}

// maxRelated bounds the packages that are searched as one.
const maxRelated = 8

// WithRelated returns a package and those that hold parts of its API: its
// @types, and the dependencies whose declarations it exports as its own.
func (s Set) WithRelated(p Package) []Package {
	all := []Package{p}
	for _, m := range s.manifests {
		npm, isNPM := m.(npmManifest)
		if !isNPM || p.Ecosystem != NPM {
			continue
		}
		if found, _ := npm.find(p.Name); found.Dir != p.Dir {
			continue
		}
		add := func(name, from string) {
			isKnown := slices.ContainsFunc(all, func(other Package) bool { return other.Name == name })
			if related, found := npm.installed(name, from); found && !isKnown && len(all) < maxRelated {
				all = append(all, related)
			}
		}
		if !npm.shipsTypes(p) {
			add(typesOf(p.Name), npm.dir)
		}
		for i := range maxRelated { // The list grows meanwhile.
			if i == len(all) {
				break
			}
			for _, name := range npm.reexported(all[i]) {
				add(name, all[i].Dir)
			}
		}
		break
	}
	return all
}

// shipsTypes reports whether a package has declarations of its own. TypeScript
// then ignores its @types, which are left over from an earlier version.
func (m npmManifest) shipsTypes(p Package) bool {
	own := m.describe(p)
	return own != nil && (own.namesTypes || p.readFile(own.types) != nil)
}

func (m npmManifest) reexported(p Package) (names []string) {
	own := m.describe(p)
	if own == nil || len(own.runtime) == 0 || !fs.ValidPath(own.types) {
		return nil
	}
	if strings.HasPrefix(p.Name, "@types/") { // The @types that it depends on are the rest of its types.
		return slices.DeleteFunc(slices.Clone(own.runtime), func(name string) bool {
			return name == "@types/node" || !strings.HasPrefix(name, "@types/")
		})
	}
	for line := range strings.Lines(string(p.readFile(own.types))) {
		if rest, exportsAll := strings.CutPrefix(line, "export * from "); exportsAll {
			if name := strings.Trim(rest, "'\"; \r\n"); slices.Contains(own.runtime, name) {
				names = append(names, name)
			}
		}
	}
	return names
}
