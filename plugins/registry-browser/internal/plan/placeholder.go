package plan

import (
	"regexp"
	"slices"
	"strings"
)

const examplePath = `(?i:(/\w+)?/path/to/)[^:,]*`

var (
	// placeholder matches the ways in which publishers mark the part of a value that is the user's.
	placeholder = regexp.MustCompile(strings.Join([]string{
		`\$?\{\{\s*[\w.-]+\s*\}\}`, `\$\{[^{}]+\}`, `\{[\w.-]+\}`, `\$[A-Z][A-Z0-9_]+\b`, `\$\(pwd\)`,
		`<\w[\w -]*>`, `\[(?i:your)[\w -]+\]`, `\bYOUR[_-][A-Z0-9_-]+`, examplePath,
	}, "|"))
	// expanded matches those of them that Claude Code fills in, once [spellHome] has been at them.
	expanded = regexp.MustCompile(`^(\$\{([A-Z_][A-Z0-9_]*|\w+:-.*)\}|\$HOME)$`)
	// foreign matches what other clients put before a variable's name.
	foreign = regexp.MustCompile(`^(input:|env:|user_config\.)`)

	dummy = regexp.MustCompile(`(?i)^(\w+ )?(<[^<>]+>|\[your[^\]]+\]|your[-_ ][\w -]+|` + examplePath + `)$`)
	home  = regexp.MustCompile(`(^|=)~(/)|\$HOME\b`)
)

// isDummy reports whether the whole of a publisher's value only shows where the user's goes.
func isDummy(value string) bool { return dummy.MatchString(value) }

// hole is a placeholder in a template.
type hole struct {
	name       string
	start, end int
}

// placeholders finds the parts of a template that are the user's to fill. A
// ${NAME} is Claude Code's to expand, unless it is among declared.
func placeholders(template string, declared ...string) []hole {
	if isDummy(template) {
		return nil
	}
	var holes []hole
	for _, at := range placeholder.FindAllStringIndex(template, -1) {
		text := template[at[0]:at[1]]
		name := foreign.ReplaceAllString(strings.Trim(text, "${}()<>[] "), "")
		if text[0] == '/' {
			name = "path"
		}
		if name != "" && (!expanded.MatchString(text) || slices.Contains(declared, name)) {
			holes = append(holes, hole{name, at[0], at[1]})
		}
	}
	return holes
}

// spellHome writes a publisher's ~ and $HOME in the way that Claude Code expands. No shell starts the server.
func spellHome(value string) string { return home.ReplaceAllString(value, "${1}$${HOME}${2}") }
