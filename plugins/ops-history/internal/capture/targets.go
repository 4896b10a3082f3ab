package capture

import (
	"database/sql/driver"
	"path/filepath"
	"strings"

	"plugdeck/plugins/ops-history/internal/shell"
	"plugdeck/plugins/ops-history/internal/version"
)

// targets are the absolute paths that commands name, each with what is done to it.
type targets map[string]shell.Effect

// effect returns the most that is done to a path, by its own name or by that of a folder above it.
func (t targets) effect(path string) shell.Effect {
	if len(t) == 0 {
		return 0
	}
	strongest := t["/"]
	for at := range version.Above(path) {
		strongest = max(strongest, t[at])
	}
	return strongest
}

// mustKeep reports whether a path is read whatever its size, since its bytes may be about to go.
func (t targets) mustKeep(path string) bool {
	return t.effect(path) >= shell.Displaced
}

// ways returns, for each folder above a target, the names in it that lead to one.
func (t targets) ways() map[string]map[string]bool {
	ways := map[string]map[string]bool{}
	for path := range t {
		for at := range version.Above(path) {
			dir := filepath.Dir(at)
			if ways[dir] == nil {
				ways[dir] = map[string]bool{}
			}
			ways[dir][filepath.Base(at)] = true
		}
	}
	return ways
}

// Value implements [driver.Valuer]. Each target is a digit, its path and a NUL.
func (t targets) Value() (driver.Value, error) {
	var text strings.Builder
	for path, effect := range t {
		text.WriteString(string(rune('0'+effect)) + path + "\x00")
	}
	return text.String(), nil
}

// Scan implements [database/sql.Scanner].
func (t *targets) Scan(value any) error {
	text, _ := value.(string)
	*t = targets{}
	for target := range strings.SplitSeq(text, "\x00") {
		if len(target) > 1 {
			(*t)[target[1:]] = shell.Effect(target[0] - '0')
		}
	}
	return nil
}
