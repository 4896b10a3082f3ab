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

	"plugdeck/plugins/sidecar/internal/checks"
	"plugdeck/plugins/sidecar/internal/projectmap"
	"plugdeck/plugins/sidecar/internal/repo"
	"plugdeck/sdk/mask"
)

// Main is the file that a draft starts with.
const Main = "CLAUDE.md"

// File is a drafted file.
type File struct {
	Path, Content string
}

// maxLayout is the most folders that a draft describes.
const maxLayout = 8

// Minimal drafts a CLAUDE.md from what the project says of itself. It drafts nothing if that would be a title alone.
func Minimal(ctx context.Context, p *checks.Project) ([]File, error) {
	m := projectmap.Survey(ctx, p.Tree, p.Manifests, p.ClaudeDir, 2, maxLayout+maxLayout/2)
	name := filepath.Base(p.Tree.Root)
	for _, own := range slices.Backward(usedManifests(p)) {
		name = cmp.Or(own.Name, name)
	}
	description, _, err := keepSound(ctx, p, Main, m.Folders[0].Hint) // A README can be stale too.
	if err != nil {
		return nil, err
	}
	folders, _, err := keepSound(ctx, p, Main, strings.Join(layout(m.Rows()), "\n"))
	if err != nil {
		return nil, err
	}
	// The commands come from the manifests and CI, so the checks could only doubt what is known.
	commandList := ""
	for _, command := range commands(p) {
		if mask.Text(command) == command && !strings.ContainsAny(command, "`\r\n") {
			commandList += "- `" + command + "`\n"
		}
	}
	body := ""
	for _, section := range []struct{ heading, text string }{{"", description}, {"## Commands\n\n", commandList}, {"## Layout\n\n", folders}} {
		if strings.TrimSpace(section.text) != "" {
			body += "\n" + section.heading + section.text
		}
	}
	if body == "" {
		return nil, nil
	}
	return []File{{Main, withAgents(p, "# "+name+"\n"+body)}}, nil
}

// majorShare is the part of the source from which a folder belongs in a layout, even if it says nothing of itself.
const majorShare = 0.1

// minCovered is the least part of the source that a layout accounts for.
const minCovered = 1.0 / 3

// layout describes the largest folders, and leaves out no major one. One folder of many, named because it happens to describe
// itself, would pass for the core. So a layout needs the core, or two that describe themselves or are packages, or most of the source.
func layout(folders []*projectmap.Folder) []string {
	chosen := slices.DeleteFunc(slices.Clone(folders), func(f *projectmap.Folder) bool {
		hasRowsInIt := slices.ContainsFunc(folders, func(other *projectmap.Folder) bool {
			return other.HasManifest && holds(f, other)
		})
		isMajor := f.Share >= majorShare && !hasRowsInIt
		return repo.IsTest(f.Path) || f.IsList || f.Hint == "" && !isMajor && !f.IsCore
	})
	slices.SortStableFunc(chosen, func(a, b *projectmap.Folder) int { return cmp.Compare(b.Share, a.Share) })
	chosen = chosen[:min(len(chosen), maxLayout)]
	named, namedShare, covered := 0, 0.0, 0.0
	for _, f := range chosen {
		if !slices.ContainsFunc(chosen, func(other *projectmap.Folder) bool { return holds(other, f) }) {
			covered += f.Share
		}
		if f.Hint != "" || f.HasManifest {
			named, namedShare = named+1, namedShare+f.Share
		}
	}
	hasCore := slices.ContainsFunc(chosen, func(f *projectmap.Folder) bool { return f.IsCore })
	isBare := len(chosen) == 1 && chosen[0].Hint == ""
	saysLittle := named < 2 && namedShare < 0.5
	if !hasCore && (isBare || saysLittle || covered < minCovered) {
		return nil
	}
	return layoutLines(chosen)
}

// layoutLines lists the core and the folders in it, and then the others.
func layoutLines(chosen []*projectmap.Folder) (lines []string) {
	slices.SortFunc(chosen, func(a, b *projectmap.Folder) int { return cmp.Compare(a.Path+"/", b.Path+"/") })
	var core []string
	for _, f := range chosen {
		// The map may have cut the folder's own sentence short, and here it stands whole.
		line := fmt.Sprintf("- `%s/`: %s", f.Path, strings.Replace(f.Annotation, projectmap.Sentence(f.Hint), f.Hint, 1))
		if slices.ContainsFunc(chosen, func(c *projectmap.Folder) bool { return c.IsCore && (c == f || holds(c, f)) }) {
			core = append(core, line)
		} else {
			lines = append(lines, line)
		}
	}
	return append(core, lines...)
}

// holds reports whether one row's folder has another's in it. The root's row stands only for the files directly there.
func holds(outer, inner *projectmap.Folder) bool {
	return outer != inner && outer.Path != "." && repo.Below(inner.Path, outer.Path)
}

// withAgents keeps a new CLAUDE.md from hiding any AGENTS.md: it imports the
// root's, and points to the others, which would cost too much to import.
func withAgents(p *checks.Project, text string) string {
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
		number++
		if !drop(number, line) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}
