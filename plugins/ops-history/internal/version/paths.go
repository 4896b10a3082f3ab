package version

import (
	"iter"
	"path/filepath"
	"strings"
)

// Above yields an absolute path and then each folder above it, short of /.
func Above(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := path; len(at) > 1 && yield(at); {
			at = at[:max(strings.LastIndexByte(at, '/'), 0)]
		}
	}
}

// Between yields the folders above a path that lie below root, the innermost first.
func Between(root, path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := filepath.Dir(path); len(dir) > len(root) && yield(dir); {
			dir = filepath.Dir(dir)
		}
	}
}

// Nearest returns the one of some paths that name is at or below, or "".
func Nearest[V comparable](paths map[string]V, name string) string {
	var zero V
	for at := range Above(name) {
		if paths[at] != zero {
			return at
		}
	}
	return ""
}
