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
	"plugdeck/plugins/sidecar/internal/manifest"
	"plugdeck/plugins/sidecar/internal/mention"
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
	var movable []drift.Target // These may now be in another file.
	for _, e := range broken {
		b := Break{Binding: e.Binding}
		m, isThere := mentionOf(document(e.Document), e.Binding)
		if !isThere {
			continue
		}
		b.Line = document(e.Document).LineAt(m.Start)
		switch e.Target.Kind {
		case drift.Path:
			if b.Now = newName(e.Target.File); b.Now == "" {
				b.Now = withStamp(w, git.AddedSince(ctx, head), e.Stamp)
			}
			if drift.IsName(e.Document, m, e.Target.File) && path.Base(e.Target.File) == path.Base(b.Now) {
				continue // A bare name is as good as ever after a move.
			}
		case drift.InHeadings:
			if stampOf(w, e.Target.File) == "" {
				continue // The link's file has an entry of its own.
			}
		case drift.InTargets:
			if b.Now = manifest.TargetWith(recipesIn(w, e.Target.File), e.Recipe); b.Now == "" {
				movable = append(movable, e.Target)
			}
		case drift.InPins:
			content, _ := repo.ReadFile(w.Root, e.Target.File) // A file that has gone has no version.
			b.Now = e.Target.VersionIn(content)
		case drift.InCode, drift.InDependencies:
			movable = append(movable, e.Target)
		}
		breaks = append(breaks, b)
	}
	slices.SortFunc(breaks, func(a, b Break) int {
		return cmp.Or(cmp.Compare(a.Document, b.Document), a.Line-b.Line, cmp.Compare(a.Reference, b.Reference))
	})
	if movable == nil {
		return breaks, nil
	}
	tree, err := repo.Open(ctx, w.Root)
	if err != nil {
		return nil, err
	}
	defer tree.Close()
	alive := drift.Alive(ctx, tree, movable)
	return slices.DeleteFunc(breaks, func(b Break) bool { return alive[b.Target] }), ctx.Err()
}

// recipesIn returns a digest of what each target of a manifest runs.
func recipesIn(w *workspace.Workspace, file string) map[string]string {
	content, _ := repo.ReadFile(w.Root, file) // A file that has gone has no targets.
	recipes := manifest.Recipes(file, content)
	for target, recipe := range recipes {
		recipes[target] = workspace.Digest(recipe)[:16]
	}
	return recipes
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

// mentionOf returns the mention in a document that has a binding's reference and is nearest to where that was.
func mentionOf(document *instructions.File, b drift.Binding) (nearest mention.Mention, found bool) {
	distance := func(m mention.Mention) int {
		return max(document.LineAt(m.Start)-b.Line, b.Line-document.LineAt(m.Start))
	}
	for _, m := range document.Mentions {
		if strings.TrimPrefix(m.Text, "@") != strings.TrimPrefix(b.Reference, "@") || document.Exempts(m.Start) {
			continue
		}
		if !found || distance(m) < distance(nearest) {
			nearest, found = m, true
		}
	}
	return nearest, found
}
