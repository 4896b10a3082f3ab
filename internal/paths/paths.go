// Package paths reads the paths that people and manifests write.
package paths

import (
	"os"
	"path/filepath"
	"strings"
)

// From returns path, which starts at dir unless it is absolute.
func From(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// ExpandHome replaces a leading ~ with the home folder, as a shell would.
func ExpandHome(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return os.Getenv("HOME") + path[1:]
	}
	return path
}
