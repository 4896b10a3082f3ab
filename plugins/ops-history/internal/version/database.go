package version

import (
	"io"
	"os"
	"strings"
)

// SQLiteHeader begins every SQLite database.
const SQLiteHeader = "SQLite format 3\x00"

// databaseSuffixes end the names of a SQLite database's files, the main one first.
var databaseSuffixes = [...]string{"", "-wal", "-shm", "-journal"}

// DatabaseFiles returns the paths that make one SQLite database together with path, the
// main file first, if path were one of them. They mean nothing without each other.
func DatabaseFiles(path string) []string {
	main := path
	for _, suffix := range databaseSuffixes[1:] {
		if bare, found := strings.CutSuffix(path, suffix); found {
			main = bare
		}
	}
	files := make([]string, len(databaseSuffixes))
	for i, suffix := range databaseSuffixes {
		files[i] = main + suffix
	}
	return files
}

// MayBeDatabase reports whether a file's name or size lets it be part of a SQLite database. It spares most files a look at the disk.
func MayBeDatabase(path string, state State) bool {
	const smallestPage = 512
	isCompanion := strings.HasSuffix(path, "-wal") || strings.HasSuffix(path, "-shm") || strings.HasSuffix(path, "-journal")
	return state.Kind == File && (isCompanion || state.Size%smallestPage == 0)
}

// IsDatabase reports whether the disk shows path to be part of a SQLite database.
func IsDatabase(path string) bool {
	files := DatabaseFiles(path)
	// An encrypted database has no header, but it has its log.
	if _, err := os.Lstat(files[1]); err == nil {
		return true
	}
	// To read a pipe or a device would take what is meant for another program.
	if info, err := os.Lstat(files[0]); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := Open(files[0])
	if err != nil {
		return false
	}
	defer file.Close()
	header := make([]byte, len(SQLiteHeader))
	_, err = io.ReadFull(file, header)
	return err == nil && string(header) == SQLiteHeader
}
