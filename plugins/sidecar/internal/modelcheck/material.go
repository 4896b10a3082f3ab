package modelcheck

import (
	"context"
	"maps"
	"slices"
	"strings"

	"plugdeck/plugins/internal/declarations"
	"plugdeck/plugins/sidecar/internal/checks"
	"plugdeck/plugins/sidecar/internal/drift"
	"plugdeck/plugins/sidecar/internal/instructions"
	"plugdeck/plugins/sidecar/internal/manifest"
	"plugdeck/plugins/sidecar/internal/markdown"
	"plugdeck/plugins/sidecar/internal/mention"
	"plugdeck/plugins/sidecar/internal/model"
	"plugdeck/plugins/sidecar/internal/projectmap"
	"plugdeck/plugins/sidecar/internal/repo"
	"plugdeck/sdk/fit"
	"plugdeck/sdk/mask"
)

// The sizes, in bytes, of what a review shows.
const (
	perDocument  = 16_000
	allDocuments = 48_000
	perExcerpt   = 700
	leastCode    = 4_000
	allManifests = 1_500
)

// Material returns what a review shows the model: the instructions, the code that
// they name, the manifests and the latest commits. cut lists the instruction
// files that did not fit whole. There is no material without instructions.
func Material(ctx context.Context, p *checks.Project) (material string, cut []string) {
	files := slices.Clone(p.Files)
	order := []instructions.Kind{instructions.Memory, instructions.Imported, instructions.Rule, instructions.Skill, instructions.Command,
		instructions.Agent}
	files = slices.DeleteFunc(files, func(f *instructions.File) bool { return f.Kind == instructions.Plan || f.Private })
	slices.SortStableFunc(files, func(a, b *instructions.File) int { return slices.Index(order, a.Kind) - slices.Index(order, b.Kind) })
	var out strings.Builder
	for _, file := range files {
		text := markdown.Loaded(mask.Text(file.Source))
		room := min(perDocument, allDocuments-out.Len())
		if len(text) > room {
			cut = append(cut, file.Path)
		}
		out.WriteString(model.Section("instructions: "+file.Path, model.Lines(text), room))
	}
	if out.Len() == 0 {
		return "", cut
	}
	out.WriteString(code(p, files, max(leastCode, out.Len()/2)))
	out.WriteString(manifests(p))
	subjects := p.Tree.Git.Subjects(ctx, 10)
	for i, subject := range subjects {
		subjects[i] = fit.Line(subject, 72)
	}
	out.WriteString(model.Section("latest commits", subjects, 800))
	return out.String(), cut
}

// code returns excerpts of the source files that the instructions name, then of the entry points.
func code(p *checks.Project, files []*instructions.File, size int) string {
	var named, inFolders, symbols []string
	for _, file := range files {
		for _, m := range file.Mentions {
			switch m.Kind {
			case mention.Symbol:
				symbols = append(symbols, slices.DeleteFunc(mention.Parts(m.Name), func(part string) bool { return !mention.IsIdentifier(part) })...)
			case mention.Path, mention.Link:
				if found := drift.Resolve(p.Tree, file, m); p.Tree.IsDir(found) {
					inFolders = append(inFolders, projectmap.MainFile(p.Tree, found))
				} else {
					named = append(named, found)
				}
			}
		}
	}
	var out strings.Builder
	shown := map[string]bool{}
	for _, name := range slices.Concat(named, projectmap.EntryPoints(p.Tree), inFolders) {
		if !shown[name] && out.Len() < size && !repo.IsProse(name) && manifest.KindOf(name) == "" {
			shown[name] = true
			out.WriteString(excerpt(p.Tree, name, symbols))
		}
	}
	return out.String()
}

// excerpt returns the lines of a file that hold one of the symbols, then its declarations.
func excerpt(tree *repo.Tree, name string, symbols []string) string {
	source, err := tree.Read(name)
	isSource := !repo.IsBinary(name) && !repo.IsLock(name) && !repo.IsProse(name) && !strings.Contains(source, "\x00")
	if err != nil || !tree.Shareable(name) || !isSource {
		return ""
	}
	symbols = slices.DeleteFunc(slices.Clone(symbols), func(symbol string) bool { return !strings.Contains(source, symbol) })
	lines := model.Lines(source)
	showsAll := len(source) < perExcerpt || !declarations.Supported(name)
	declares := map[int]bool{}
	for _, d := range declarations.Extract(name, []byte(strings.Join(lines, "\n"))) {
		declares[d.Line] = d.Kind != declarations.Field
	}
	var first, second []string
	for number, line := range lines {
		i := slices.IndexFunc(symbols, func(symbol string) bool { return repo.IndexWord(line, symbol) >= 0 })
		if i >= 0 && !repo.IsComment(line) {
			first = append(first, fit.Line(line, 160))
			seen := symbols[i]
			symbols = slices.DeleteFunc(symbols, func(symbol string) bool { return symbol == seen })
		} else if showsAll || declares[number+1] {
			second = append(second, fit.Line(line, 160))
		}
	}
	return model.Section("excerpts: "+name, append(first, second...), perExcerpt)
}

// manifests returns the lines that declare dependencies and targets, as they stand, so that they can be quoted.
func manifests(p *checks.Project) string {
	var out strings.Builder
	for _, m := range p.Manifests {
		source, err := p.Tree.Read(m.File)
		if out.Len() >= allManifests || err != nil || !p.Tree.Shareable(m.File) {
			continue
		}
		var lines []string
		names := append(slices.Collect(maps.Keys(m.Dependencies)), m.Runtime)
		for _, target := range m.Targets {
			names = append(names, target+":", `"`+target+`"`)
		}
		for _, line := range model.Lines(source) {
			declares := slices.ContainsFunc(names, func(name string) bool { return repo.IndexWord(line, name) >= 0 })
			if declares && !strings.HasSuffix(line, "// indirect") {
				lines = append(lines, fit.Line(line, 120))
			}
		}
		out.WriteString(model.Section("excerpts: "+m.File, lines, allManifests*2/3))
	}
	return out.String()
}
