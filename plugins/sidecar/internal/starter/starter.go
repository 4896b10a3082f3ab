// Package starter drafts the first instructions of a project. They are kept
// short, since every line costs context in every session.
package starter

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar/internal/drift"
	"plugdeck/plugins/sidecar/internal/manifest"
	"plugdeck/plugins/sidecar/internal/projectmap"
)

// Main is the file that a draft starts with.
const Main = "CLAUDE.md"

// File is a drafted file.
type File struct {
	Path, Content string
}

// Minimal drafts a CLAUDE.md from the manifests.
func Minimal(ctx context.Context, p *drift.Project) ([]File, error) {
	m := projectmap.Survey(p.Tree, p.Manifests, p.ClaudeDir, 1, 10)
	name := filepath.Base(p.Tree.Root)
	for _, own := range slices.Backward(p.Manifests) {
		if own.Dir() == "." {
			name = cmp.Or(own.Name, name)
		}
	}
	text := "# " + name + "\n"
	if about := m.Folders[0].Hint; about != "" {
		text += "\n" + about + "\n"
	}
	if commands := commands(p); commands != nil {
		text += "\n## Commands\n\n- `" + strings.Join(commands, "`\n- `") + "`\n"
	}
	if len(m.Folders) > 1 {
		text += "\n## Layout\n\n"
	}
	for _, f := range m.Folders[1:] {
		text += strings.TrimSuffix(fmt.Sprintf("- `%s/`: %s", f.Path, f.Hint), ": ") + "\n"
	}
	text, _, err := vet(ctx, p, Main, text) // a README can be stale too
	return []File{{Main, withAgents(p, text)}}, err
}

// commands returns how to build, test and lint: by the root's own targets, or else by the language's tool.
func commands(p *drift.Project) (commands []string) {
	var defaults []string
	for _, m := range p.Manifests {
		if m.Dir() != "." {
			continue
		}
		runner := string(m.Kind)
		switch m.Kind {
		case manifest.Node:
			runner = lockedBy(p, "npm", "pnpm-lock.yaml", "pnpm", "yarn.lock", "yarn", "bun.lock", "bun", "bun.lockb", "bun") + " run"
		case manifest.Go:
			defaults = append(defaults, "go build ./...", "go test ./...")
		case manifest.Rust:
			defaults = append(defaults, "cargo build", "cargo test")
		case manifest.Python:
			for _, tool := range []string{"pytest", "ruff check", "mypy ."} {
				if _, used := m.Dependencies[strings.Fields(tool)[0]]; used {
					defaults = append(defaults, lockedBy(p, "", "uv.lock", "uv run ", "poetry.lock", "poetry run ")+tool)
				}
			}
		}
		for _, target := range []string{"dev", "build", "test", "lint", "check", "typecheck", "format", "fmt"} {
			if slices.Contains(m.Targets, target) {
				commands = append(commands, runner+" "+target)
			}
		}
	}
	if !slices.ContainsFunc(commands, func(command string) bool { return strings.HasSuffix(command, " test") }) {
		commands = append(commands, slices.Compact(defaults)...)
	}
	return commands
}

// lockedBy returns the tool whose lock file is there, given pairs of a file and a tool.
func lockedBy(p *drift.Project, otherwise string, pairs ...string) string {
	for pair := range slices.Chunk(pairs, 2) {
		if p.Tree.Exists(pair[0]) {
			return pair[1]
		}
	}
	return otherwise
}

// withAgents keeps a new CLAUDE.md from hiding any AGENTS.md: it imports the
// root's, and points to the others, which would cost too much to import.
func withAgents(p *drift.Project, text string) string {
	var imports, pointers string
	for _, name := range []string{"AGENTS.md", path.Join(p.ClaudeDir, "AGENTS.md")} {
		if p.Tree.Exists(name) {
			imports += "@" + name + "\n\n"
		}
	}
	for _, file := range p.Files {
		if name := file.Named("AGENTS.md"); name != "" && file.Base != "." && file.Named("CLAUDE.md") == "" {
			pointers += fmt.Sprintf("- Before working in `%s/`, read `%s`.\n", file.Base, name)
		}
	}
	if pointers != "" {
		pointers = "\n## More instructions\n\n" + pointers
	}
	return imports + strings.TrimSpace(text) + "\n" + pointers
}

// without returns text less the lines, numbered from 1, that drop picks.
func without(text string, drop func(number int, line string) bool) string {
	var kept strings.Builder
	number := 0
	for line := range strings.Lines(text) {
		if number++; !drop(number, line) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}
