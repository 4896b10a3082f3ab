package version

import (
	"hash/maphash"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Twins are paths that differ only by letter case or by how an accent is
// encoded. A Mac's file system finds one file under all of them, so after
// `mv Foo foo` it would seem that Foo is still there and that foo can go.
type Twins map[string]bool

// TwinsOf returns the twins among some paths.
func TwinsOf(paths []string) Twins {
	twins, seed := Twins{}, maphash.MakeSeed()
	// A hash takes far less memory than its path, and a path that is wrongly taken for a twin is only looked at more closely.
	first := make(map[uint64]int, len(paths))
	for i, path := range paths {
		key := maphash.String(seed, strings.ToLower(norm.NFC.String(path)))
		if other, seen := first[key]; seen {
			twins[path], twins[paths[other]] = true, true
		}
		first[key] = i
	}
	return twins
}

// Identify is [IdentifyIn], except that a twin is absent unless its folders list it as it is spelt.
func (t Twins) Identify(root, path string, limit int64) (State, error) {
	state, err := IdentifyIn(root, path, limit)
	for at := path; t[path] && state.Kind != Absent && len(at) > len(root); at = filepath.Dir(at) {
		entries, err := os.ReadDir(filepath.Dir(at))
		if err != nil {
			return State{}, err
		}
		if !slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return entry.Name() == filepath.Base(at) }) {
			return State{Kind: Absent}, nil
		}
	}
	return state, err
}
