package dependency

import (
	"context"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"plugdeck/plugins/docs/internal/source"
	"plugdeck/sdk/project"
)

// maxDepth is how many folders below the root a manifest is sought, and maxManifests how many are read.
const maxDepth, maxManifests = 4, 500

// Finder finds projects' dependencies. It remembers where a project's manifests are for a moment,
// and a parsed file for as long as it does not change. The zero value is ready, and safe for concurrent use.
type Finder struct {
	// manifestLists has a manifestList for each project, and parsed a parsedFile for each path.
	manifestLists, parsed sync.Map
}

// manifestList is the paths of a project's manifests, relative to its root.
type manifestList struct {
	paths      []string
	freshUntil time.Time
}

type parsedFile struct {
	stamp string
	value any
}

// parse returns what decode makes of a file, or nil if the file is missing or does not parse.
// The cause is dropped, because a parser's message quotes the file.
func parse[T any](f *Finder, path string, decode func(content []byte, into *T) error) *T {
	stamp, err := source.Stamp(path)
	if err != nil {
		return nil
	}
	if known, _ := f.parsed.Load(path); known != nil && known.(parsedFile).stamp == stamp {
		if value, isSameType := known.(parsedFile).value.(*T); isSameType {
			return value
		}
	}
	value := new(T)
	if content := readRegular(path); content == nil || decode(content, value) != nil {
		value = nil
	}
	f.parsed.Store(path, parsedFile{stamp, value})
	return value
}

// Of returns the dependencies of the project at root. Where its parts
// disagree about a version, the part that holds dir comes first.
func (f *Finder) Of(ctx context.Context, root, dir string) (Set, error) {
	paths, err := f.manifestsOf(ctx, root)
	if err != nil {
		return Set{}, err
	}
	distance := func(name string) int {
		if holder := filepath.Join(root, folderOf(name)); project.Contains(holder, dir) {
			return -len(holder)
		}
		return strings.Count(name, "/")
	}
	paths = slices.SortedStableFunc(slices.Values(paths), func(a, b string) int { return distance(a) - distance(b) })

	var set Set
	pythonDirs := map[string]bool{}
	for _, name := range paths {
		at := place{root, filepath.Join(root, folderOf(name))}
		var m manifest
		switch path.Base(name) {
		case "package.json":
			m = f.npmManifest(at)
		case "go.mod":
			m = f.goManifest(at)
		case "Cargo.toml":
			m = f.cargoManifest(at)
		default:
			if !f.parsesAsPython(filepath.Join(root, name)) {
				set.Unread = append(set.Unread, name)
			}
			if pythonDirs[at.dir] {
				continue
			}
			m, pythonDirs[at.dir] = f.pythonManifest(at), true
		}
		if m == nil {
			set.Unread = append(set.Unread, name)
		} else {
			set.manifests = append(set.manifests, m)
		}
	}
	// An environment in the project counts even if no file declares what is in it.
	if at := (place{root, root}); len(pythonDirs) == 0 && localEnvironment(at) != "" {
		set.manifests = append(set.manifests, f.pythonManifest(at))
	}
	return set, nil
}

func (f *Finder) manifestsOf(ctx context.Context, root string) ([]string, error) {
	if known, _ := f.manifestLists.Load(root); known != nil && time.Now().Before(known.(manifestList).freshUntil) {
		return known.(manifestList).paths, nil
	}
	began := time.Now()
	var paths []string
	err := project.Walk(ctx, root, func(entry project.Entry) error {
		switch name := entry.Name(); {
		case entry.IsDir() && (strings.Count(entry.Path, "/") >= maxDepth || holdsOthersManifests(name)):
			return fs.SkipDir
		case entry.Type().IsRegular() && isManifest(entry.Path):
			paths = append(paths, entry.Path)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(paths, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	paths = paths[:min(len(paths), maxManifests)]
	f.manifestLists.Store(root, manifestList{paths, source.FreshUntil(began)})
	return paths, nil
}

func isManifest(file string) bool {
	known := []string{"package.json", "go.mod", "Cargo.toml", "pyproject.toml", "Pipfile", "setup.py", "environment.yml", "environment.yaml"}
	isRequirements, _ := path.Match(requirementsFiles, path.Base(file)) // The pattern is well formed.
	return slices.Contains(known, path.Base(file)) || isRequirements || isInRequirementsFolder(file)
}

func isInRequirementsFolder(file string) bool {
	return path.Base(path.Dir(file)) == requirementsFolder && path.Ext(file) == ".txt"
}

// folderOf returns the part of the project whose dependencies a manifest declares.
func folderOf(manifest string) string {
	if isInRequirementsFolder(manifest) {
		return path.Dir(path.Dir(manifest))
	}
	return path.Dir(manifest)
}

// holdsOthersManifests reports whether a folder has installed packages or test data, and not parts of the project.
func holdsOthersManifests(name string) bool {
	known := []string{"node_modules", "vendor", "venv", "site-packages", "testdata", "fixtures", "target"}
	return name[0] == '.' || slices.Contains(known, name)
}
