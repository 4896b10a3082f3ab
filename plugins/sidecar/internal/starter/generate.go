package starter

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"plugdeck/plugins/sidecar/internal/checks"
	"plugdeck/plugins/sidecar/internal/drift"
	"plugdeck/plugins/sidecar/internal/instructions"
	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/markdown"
	"plugdeck/plugins/sidecar/internal/mention"
	"plugdeck/plugins/sidecar/internal/model"
	"plugdeck/plugins/sidecar/internal/projectmap"
	"plugdeck/plugins/sidecar/internal/repo"
	"plugdeck/sdk/mask"
)

const (
	maxPicks  = 25
	headLines = 40
	maxRules  = 5
	maxLines  = 100
	// listSize and headsSize bound, in bytes, what the two steps are shown.
	listSize  = 4_000
	headsSize = 13_000
)

const (
	pickTask = `Pick the files that best show how this project is built and used: ` +
		`manifests, build files, entry points, core code, one test. ` +
		`Pick about 12, at most 25, the most telling first, as full paths. Each line is a folder, then files in it.`
	writeTask = `Write instructions for a coding assistant new to this project, from the starts of its files. ` +
		`claude_md is at most 40 lines of Markdown: what it is, the commands, and what is not obvious. ` +
		`Add at most 3 rules, each a few lines on a convention that the code shows, with the globs that it applies to. ` +
		`Cite real files in backticks, by full path. Invent nothing, give no general advice, and do not repeat AGENTS.md.`
)

type rule struct {
	Name    string   `json:"name"`
	Paths   []string `json:"paths"`
	Content string   `json:"content"`
}

// Generate drafts CLAUDE.md and rules in two steps. Lines that cite what the
// project lacks are left out, and so is a rule that then cites no file.
func Generate(ctx context.Context, client *model.Client, p *checks.Project) ([]File, error) {
	picked, err := model.Ask[struct {
		Files []string `json:"files"`
	}](ctx, client, model.Question{Task: pickTask, Material: listing(p.Tree)})
	if err != nil {
		return nil, err
	}
	material := heads(p.Tree, picked.Files)
	if material == "" {
		return nil, errors.New("the model picked no file that may be read")
	}
	written, err := model.Ask[struct {
		Main  string `json:"claude_md"`
		Rules []rule `json:"rules"`
	}](ctx, client, model.Question{Task: writeTask, Material: material + model.Section("commands", commands(p), 400), Strong: true})
	if err != nil {
		return nil, err
	}
	main, cites, err := keepSound(ctx, p, Main, written.Main)
	if err != nil {
		return nil, err
	} else if !cites {
		return nil, errors.New("the model's CLAUDE.md cites no file of the project")
	}
	files := []File{{Main, withAgents(p, main)}}
	for _, r := range written.Rules[:min(len(written.Rules), maxRules)] {
		name := strings.Trim(notInName().ReplaceAllString(strings.ToLower(strings.TrimSuffix(path.Base(r.Name), ".md")), "-"), "-")
		file := path.Join(p.ClaudeDir, "rules", name[:min(len(name), 60)]+".md")
		content, cites, err := keepSound(ctx, p, file, r.Content)
		if err != nil {
			return nil, err
		} else if cites && name != "" {
			files = append(files, File{file, header(p.Tree, r.Paths) + content})
		}
	}
	return files, nil
}

var notInName = lazy.Regexp(`[^a-z0-9]+`)

func readable(tree *repo.Tree, file string) bool {
	return tree.Shareable(file) && projectmap.Mapped(file) && !repo.IsBinary(file) && !repo.IsLock(file)
}

// listing names the files folder by folder, the shallowest first, with fewer to a folder in a larger project.
func listing(tree *repo.Tree) string {
	byDir := map[string][]string{}
	for _, file := range tree.Files {
		if readable(tree, file) {
			byDir[path.Dir(file)] = append(byDir[path.Dir(file)], path.Base(file))
		}
	}
	dirs := slices.DeleteFunc(append([]string{"."}, tree.Dirs...), func(dir string) bool { return byDir[dir] == nil })
	slices.SortStableFunc(dirs, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	var lines []string
	for _, dir := range dirs {
		most := max(3, 200/len(dirs))
		if dir == "." {
			most = 40
		}
		lines = append(lines, dir+"/ "+strings.Join(byDir[dir][:min(len(byDir[dir]), most)], " "))
	}
	return model.Section("entry points", projectmap.EntryPoints(tree), 400) + model.Section("files", lines, listSize)
}

// heads returns the first lines of the picked files that are real and may be shared.
func heads(tree *repo.Tree, picked []string) string {
	var files []string
	for _, name := range append([]string{"AGENTS.md"}, picked...) {
		if name = path.Clean(name); readable(tree, name) && !slices.Contains(files, name) && len(files) < maxPicks {
			files = append(files, name)
		}
	}
	var out strings.Builder
	for i, name := range files {
		if source, err := tree.Read(name); err == nil && !strings.Contains(source, "\x00") {
			lines := model.Lines(source)
			out.WriteString(model.Section(name, lines[:min(len(lines), headLines)], (headsSize-out.Len())/(len(files)-i)))
		}
	}
	return out.String()
}

// keepSound drops the lines of a draft that fail the checks, import a file, hold a
// masked secret or cite a path that is not there. It reports whether the rest cites one that is.
func keepSound(ctx context.Context, p *checks.Project, name, text string) (sound string, cites bool, err error) {
	text = without(strings.TrimSpace(markdown.NormalizeNewlines(text))+"\n", func(number int, line string) bool {
		return number > maxLines || strings.Contains(mask.Text(line), mask.Marker)
	})
	for {
		draft := instructions.NewFile(name, instructions.Memory, ".", text)
		bad, err := unsoundLines(ctx, p, draft)
		if err != nil {
			return "", false, fmt.Errorf("check the draft of %s: %w", name, err)
		} else if len(bad) > 0 {
			text = without(text, func(number int, _ string) bool { return bad[number] })
			continue
		}
		if strings.Count("\n"+text, "\n```")%2 == 1 { // An open fence would swallow what follows.
			text += "```\n"
		}
		return text, slices.ContainsFunc(draft.Mentions, func(m mention.Mention) bool {
			isPath := m.Kind == mention.Path || m.Kind == mention.Link && m.Name != ""
			return isPath && drift.Resolve(p.Tree, draft, m) != ""
		}), nil
	}
}

// unsoundLines returns the numbers of the lines to drop. A new draft has no history to bind it, so a suspect counts too.
func unsoundLines(ctx context.Context, p *checks.Project, draft *instructions.File) (map[int]bool, error) {
	result, err := p.CheckFiles(ctx, draft)
	if err != nil {
		return nil, err
	}
	bad := map[int]bool{}
	for _, f := range append(result.Findings.Sorted(), result.Suspects.Sorted()...) {
		bad[f.Line] = true
	}
	for _, m := range draft.Mentions {
		if m.Kind == mention.Import {
			bad[draft.LineAt(m.Start)] = true
		}
	}
	return bad, nil
}

// header returns front matter with those of the globs that match a file.
func header(tree *repo.Tree, globs []string) string {
	list := ""
	for _, glob := range globs {
		matches := func(file string) bool { return doublestar.MatchUnvalidated(glob, file) }
		if doublestar.ValidatePattern(glob) && slices.ContainsFunc(tree.Files, matches) {
			list += "  - " + strconv.Quote(glob) + "\n"
		}
	}
	if list == "" {
		return ""
	}
	return "---\npaths:\n" + list + "---\n\n"
}
