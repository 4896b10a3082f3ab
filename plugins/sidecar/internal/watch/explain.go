package watch

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar/internal/drift"
	"plugdeck/plugins/sidecar/internal/instructions"
	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/repo"
	"plugdeck/plugins/sidecar/internal/workspace"
)

// explain finds each broken reference in its document as that is now, and the new name of its target.
// It leaves out those that have been mended already, or that still hold by another way.
func explain(ctx context.Context, w *workspace.Workspace, head string, broken []entry) (breaks []Break, err error) {
	git := repo.OpenGit(w.Root)
	defer git.Close()
	document := lazy.Memo(func(name string) *instructions.File {
		source, _ := repo.ReadFile(w.Root, name) // A document that has gone names nothing.
		return instructions.NewFile(name, instructions.Memory, ".", source)
	})
	head = cmp.Or(head, "HEAD")
	newName := lazy.Memo(func(name string) string { return git.MovedSince(ctx, head, name) })
	var symbols []drift.Target
	for _, e := range broken {
		b := Break{Binding: e.Binding}
		if b.Line = lineOf(document(e.Document), e.Binding); b.Line == 0 {
			continue
		}
		switch e.Target.Kind {
		case drift.Path:
			if b.Now = newName(e.Target.File); b.Now == "" {
				b.Now = withStamp(w, git.AddedSince(ctx, head), e.Stamp)
			}
			if drift.IsName(e.Document, e.Reference, e.Target.File) && path.Base(e.Target.File) == path.Base(b.Now) {
				continue // A bare name is as good as ever after a move.
			}
		case drift.InHeadings:
			if stampOf(w, e.Target.File) == "" {
				continue // The link's file has an entry of its own.
			}
		case drift.InTargets:
			b.Now = targetWith(recipesIn(w, e.Target.File), e.Recipe)
		case drift.InPins:
			content, _ := repo.ReadFile(w.Root, e.Target.File) // A file that has gone has no version.
			b.Now = e.Target.VersionIn(content)
		case drift.InCode, drift.InDependencies:
			symbols = append(symbols, e.Target)
		}
		breaks = append(breaks, b)
	}
	slices.SortFunc(breaks, func(a, b Break) int {
		return cmp.Or(cmp.Compare(a.Document, b.Document), a.Line-b.Line, cmp.Compare(a.Reference, b.Reference))
	})
	if symbols == nil {
		return breaks, nil
	}
	tree, err := repo.Open(ctx, w.Root)
	if err != nil {
		return nil, err
	}
	defer tree.Close()
	alive := drift.Alive(ctx, tree, symbols)
	return slices.DeleteFunc(breaks, func(b Break) bool { return alive[b.Target] }), ctx.Err()
}

// maxAdded is the most new files among which a renamed one is looked for.
const maxAdded = 2000

// withStamp returns the one path among some new files and their folders that has a stamp, or nothing.
// It finds the new name of what git never knew.
func withStamp(w *workspace.Workspace, added []string, stamp string) (found string) {
	seen := map[string]bool{".": true}
	for _, name := range added[:min(len(added), maxAdded)] {
		for ; !seen[name]; name = path.Dir(name) {
			seen[name] = true
			if stampOf(w, name) != stamp {
				continue
			} else if found != "" {
				return ""
			}
			found = name
		}
	}
	return found
}

// lineOf returns the line of a document that has a binding's reference and is nearest to where that was, or 0.
func lineOf(document *instructions.File, b drift.Binding) (nearest int) {
	distance := func(line int) int { return max(line-b.Line, b.Line-line) }
	for _, m := range document.Mentions {
		line := document.LineAt(m.Start)
		if strings.TrimPrefix(m.Text, "@") != strings.TrimPrefix(b.Reference, "@") || document.Exempts(m.Start) {
			continue
		}
		if nearest == 0 || distance(line) < distance(nearest) {
			nearest = line
		}
	}
	return nearest
}
