//go:build !linux

package inuse

import (
	"context"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	maxPaths = 200
	lsofTime = 700 * time.Millisecond
)

// keptOpen matches the names of the files that running programs usually hold.
var keptOpen = regexp.MustCompile(`(?i)(\.(log|out|err|db|sqlite3?|sw.)|-(wal|shm|journal))$`)

// opened asks lsof. That is too slow to do after every command, so it is asked about
// writers only for logs and databases.
func opened(ctx context.Context, paths []string, forWriting bool) map[string]bool {
	found := map[string]bool{}
	paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		_, err := os.Lstat(path)
		return err != nil || forWriting && !keptOpen.MatchString(path)
	})
	if len(paths) == 0 {
		return found
	}
	ctx, cancel := context.WithTimeout(ctx, lsofTime)
	defer cancel()
	arguments := append([]string{"-w", "-F", "pan", "--"}, paths[:min(len(paths), maxPaths)]...)
	output, _ := exec.CommandContext(ctx, "lsof", arguments...).Output() // It fails if any of the files is not open.
	var process, access string
	for line := range strings.Lines(string(output)) {
		switch value := strings.TrimSuffix(line[1:], "\n"); line[0] {
		case 'p':
			process = value
		case 'a':
			access = value
		case 'n':
			if process != strconv.Itoa(os.Getpid()) && (!forWriting || access == "w" || access == "u") {
				found[value] = true
			}
		}
	}
	return found
}
