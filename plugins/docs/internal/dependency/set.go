package dependency

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Set is a project's dependencies at one moment.
type Set struct {
	// manifests has those nearest to the caller's folder first.
	manifests []manifest
	// Unread names the manifests that could not be parsed.
	Unread []string
}

// Direct returns the declared dependencies, installed or not, by name.
func (s Set) Direct() []Package {
	var all []Package
	for _, m := range s.manifests {
		for _, name := range m.declared() {
			if p, found := m.find(name); found {
				all = append(all, p)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b Package) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Ecosystem, b.Ecosystem), cmp.Compare(a.Version, b.Version))
	})
	return slices.CompactFunc(all, func(a, b Package) bool { return a.Ecosystem == b.Ecosystem && a.ID() == b.ID() })
}

// Find returns a package by its name, an import path in it, or the short name
// that code knows it by. NAME@VERSION chooses among several versions.
func (s Set) Find(wanted string) (Package, error) {
	name, version := strings.TrimSpace(wanted), ""
	if at := strings.LastIndexByte(name, '@'); at > 0 {
		name, version = name[:at], strings.TrimLeft(name[at+1:], "v^~=")
	}
	found := s.matching(func(manifest) string { return name })
	if !slices.ContainsFunc(found, isInstalled) {
		found = append(found, s.matching(func(m manifest) string { return m.fullName(strings.ToLower(name)) })...)
	}
	if len(found) == 0 {
		return Package{}, s.unknown(name)
	}
	var others []string
	for _, p := range found {
		if !isInstalled(p) || slices.Contains(others, p.ID()) {
			continue
		}
		if version == "" || strings.HasPrefix(strings.TrimPrefix(p.Version, "v")+".", version+".") {
			return p, nil
		}
		others = append(others, p.ID())
	}
	if len(others) == 0 {
		return Package{}, found[0].Missing()
	}
	return Package{}, fmt.Errorf("%s is not installed: this project has %s", wanted, strings.Join(others, " and "))
}

// FindImported is [Set.Find] for a name that is known to be a package's. It also takes the name of
// a Go package inside a module, such as errgroup, which in a query could be any variable's.
func (s Set) FindImported(wanted string) (Package, error) {
	p, err := s.Find(wanted)
	if err == nil {
		return p, nil
	}
	for _, m := range s.manifests {
		if module, isGo := m.(goManifest); isGo {
			if holder, found := module.holderOf(wanted); found {
				return holder, nil
			}
		}
	}
	return p, err
}

// OtherVersions returns the IDs of the other versions of a package on which parts of the project depend.
func (s Set) OtherVersions(p Package) (ids []string) {
	for _, m := range s.manifests {
		if !slices.Contains(m.declared(), p.Name) {
			continue
		}
		if other, _ := m.find(p.Name); isInstalled(other) && other.Ecosystem == p.Ecosystem && other.Version != p.Version {
			ids = append(ids, other.ID())
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func isInstalled(p Package) bool { return p.Dir != "" }

// matching returns what each manifest finds. A version that some part of the project declares comes
// before one that is only within reach, such as the copy which npm has hoisted for another package.
func (s Set) matching(nameIn func(manifest) string) []Package {
	var direct, indirect []Package
	for _, m := range s.manifests {
		name := nameIn(m)
		if !validName.MatchString(name) {
			continue
		}
		if p, found := m.find(name); found && slices.Contains(m.declared(), p.Name) {
			direct = append(direct, p)
		} else if found {
			indirect = append(indirect, p)
		}
	}
	return append(direct, indirect...)
}

func (s Set) unknown(name string) error {
	const shown = 40
	var names []string
	for _, m := range s.manifests {
		names = append(names, m.declared()...)
	}
	slices.Sort(names)
	text := "it declares none in a package.json, go.mod, pyproject.toml, requirements.txt or Cargo.toml"
	if names = slices.Compact(names); len(names) > shown {
		text = "it has " + strings.Join(names[:shown], ", ") + " and more"
	} else if len(names) > 0 {
		text = "it has " + strings.Join(names, ", ")
	}
	if len(s.Unread) > 0 {
		text += ". These files do not parse, and may declare it: " + strings.Join(s.Unread, ", ")
	}
	return fmt.Errorf("%q is not a dependency of this project: %s", name, text)
}

// Named returns the direct dependencies that some words of a query name.
func (s Set) Named(words []string) (named []Package) {
	wanted, seen := map[string]bool{}, map[string]bool{standardLibrary: true}
	for _, word := range words {
		wanted[strings.ToLower(word)] = true
	}
	for _, m := range s.manifests {
		for _, name := range m.declared() {
			known := ShortNames(name)
			if imports, ok := m.(importer); ok {
				known = append(known, imports.importNames(name)...)
			}
			if !seen[name] && slices.ContainsFunc(known, func(short string) bool { return wanted[short] }) {
				if p, found := m.find(name); found {
					named = append(named, p)
				}
			}
			seen[name] = true
		}
	}
	return named
}
