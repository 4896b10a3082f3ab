package history

import (
	"database/sql/driver"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
	sqlite "modernc.org/sqlite"
)

// registerMatch gives SQL the function matches(path, pattern, absolute). The
// driver keeps its functions for the whole process.
var registerMatch = sync.OnceValue(func() error {
	return sqlite.RegisterDeterministicScalarFunction("matches", 3, func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
		path, _ := args[0].(string)
		text, _ := args[1].(string)
		absolute, _ := args[2].(string)
		return Pattern{Text: text, Absolute: absolute}.Contains(path), nil
	})
})

// Pattern picks files.
type Pattern struct {
	// Text is what the user gave, and Absolute is that taken as a path.
	Text, Absolute string
}

// Names reports whether the pattern is path, a folder above it, or a glob that
// matches it. A relative glob may begin at any folder.
func (p Pattern) Names(path string) bool {
	path, text := slashes(path), slashes(p.Text)
	if path == p.Absolute || path == text || strings.HasPrefix(path, p.Absolute+"/") {
		return true
	}
	if !strings.ContainsAny(text, "*?[{") {
		return false
	}
	if !strings.HasPrefix(text, "/") {
		text, path = "**/"+strings.TrimPrefix(text, "./"), strings.TrimPrefix(path, "/")
	}
	matched, _ := doublestar.Match(text, path) // what is no valid glob matches nothing as one
	return matched
}

// Contains is [Pattern.Names], and also accepts any part of a path.
func (p Pattern) Contains(path string) bool {
	return strings.Contains(slashes(path), slashes(p.Text)) || p.Names(path)
}

func slashes(path string) string {
	return strings.TrimSuffix(strings.ReplaceAll(path, `\`, "/"), "/")
}
