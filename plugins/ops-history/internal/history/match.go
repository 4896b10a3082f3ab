package history

import (
	"database/sql/driver"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"
	sqlite "modernc.org/sqlite"
)

// registerMatch gives SQL the function matches(project, path, pattern, absolute). The
// driver keeps its functions for the whole process.
var registerMatch = sync.OnceValue(func() error {
	matches := func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
		project, _ := args[0].(string)
		path, _ := args[1].(string)
		text, _ := args[2].(string)
		absolute, _ := args[3].(string)
		return Pattern{Text: text, Absolute: absolute}.Contains(project, path), nil
	}
	return sqlite.RegisterDeterministicScalarFunction("matches", 4, matches)
})

// Pattern picks files.
type Pattern struct {
	// Text is what the user gave, and Absolute is that taken as a path.
	Text, Absolute string
}

// Names reports whether the pattern is path, a folder above it, or a glob that
// matches it. A relative glob may begin at any folder of the project, but not
// above it: src/** is not the whole of a project that is kept in ~/src.
func (p Pattern) Names(project, path string) bool {
	path, text := slashes(path), slashes(p.Text)
	if absolute := slashes(p.Absolute); path == absolute || path == text || strings.HasPrefix(path, absolute+"/") {
		return true
	}
	if !strings.ContainsAny(text, "*?[{") {
		return false
	}
	if !strings.HasPrefix(text, "/") {
		text = "**/" + strings.TrimPrefix(text, "./")
		path = strings.TrimPrefix(strings.TrimPrefix(path, slashes(project)+"/"), "/")
	}
	matched, _ := doublestar.Match(text, path) // what is no valid glob matches nothing as one
	return matched
}

// Contains is [Pattern.Names], and also accepts any part of a path.
func (p Pattern) Contains(project, path string) bool {
	return strings.Contains(slashes(path), slashes(p.Text)) || p.Names(project, path)
}

// slashes also composes accents, since macOS may list a name in another form than it is typed in.
func slashes(path string) string {
	return strings.TrimSuffix(strings.ReplaceAll(norm.NFC.String(path), `\`, "/"), "/")
}
