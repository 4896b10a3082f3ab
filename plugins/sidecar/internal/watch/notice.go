package watch

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"plugdeck/plugins/sidecar/internal/drift"
	"plugdeck/plugins/sidecar/internal/instructions"
	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/repo"
	"plugdeck/plugins/sidecar/internal/workspace"
	"plugdeck/sdk/fit"
)

// Break is a reference that has just stopped holding.
type Break struct {
	drift.Binding
	// Now is the new name of a renamed path, or the new value of a version, where that is known.
	Now string
}

// String says what the reference is, and what became of its target.
func (b Break) String() string {
	var what string
	switch t := b.Target; {
	case t.Kind == drift.Path && b.Now != "":
		what = t.File + " is now " + b.Now
	case t.Kind == drift.Path:
		what = t.File + " is gone"
	case b.Now != "":
		what = t.File + " now has " + b.Now
	case t.Kind == drift.InPins:
		what = t.File + " no longer has that version"
	default:
		what = t.Name + " is gone from " + t.File
	}
	return fit.Line(fmt.Sprintf("%s:%d names %s, but %s", b.Document, b.Line, b.Reference, what), 400)
}

// Moment is when the list is looked at.
type Moment int

const (
	// AfterTool looks at paths and manifests. A declaration may be on its way from one file to another.
	AfterTool Moment = iota
	// AtStop looks at declarations too.
	AtStop
	// AtPrompt tells of nothing: what broke between two turns is not the agent's doing.
	AtPrompt
)

// Look returns the references that have broken, and that this session has not heard of.
// needsReview says that the list is out of date, or that there is none.
func Look(ctx context.Context, w *workspace.Workspace, session string, moment Moment) (breaks []Break, needsReview bool, err error) {
	l, err := load(w)
	if l == nil {
		return nil, moment == AtPrompt, err
	}
	broken := l.broken(w, session, moment)
	if len(broken) == 0 {
		return nil, moment != AfterTool && l.documentsChanged(w), nil
	}
	if moment != AtPrompt {
		if breaks, err = explain(ctx, w, l.Head, broken); err != nil {
			return nil, true, err
		}
	}
	// Hooks of one session run side by side, so each tells only what it was the first to mark.
	var marked []drift.Binding
	err = update(ctx, w, func(l *list) *list {
		for e := range l.entries() {
			if slices.ContainsFunc(broken, e.isSame) && !slices.Contains(e.Told, session) {
				e.Told, marked = append(e.Told, session), append(marked, e.Binding)
			}
		}
		return l
	})
	breaks = slices.DeleteFunc(breaks, func(b Break) bool {
		return !slices.ContainsFunc(marked, func(m drift.Binding) bool { return entry{Binding: m}.isSame(entry{Binding: b.Binding}) })
	})
	return breaks, true, err
}

func (l *list) documentsChanged(w *workspace.Workspace) bool {
	for name, stamp := range l.Documents {
		if stampOf(w, name) != stamp {
			return true
		}
	}
	return false
}

// broken returns the entries whose file has gone, or no longer has their target.
func (l *list) broken(w *workspace.Workspace, session string, moment Moment) (broken []entry) {
	for name, f := range l.Files {
		stamp := sync.OnceValue(func() string { return stampOf(w, name) })
		content := sync.OnceValues(func() (string, error) { return repo.ReadFile(w.Root, name) })
		for _, e := range f.Entries {
			switch {
			case e.Target.Kind == drift.InCode && moment == AfterTool, slices.Contains(e.Told, session), stamp() == f.Stamp:
			case stamp() == "":
				broken = append(broken, e)
			case e.Target.Kind != drift.Path:
				if text, err := content(); err == nil && !e.Target.HeldBy(text) {
					broken = append(broken, e)
				}
			}
		}
	}
	return broken
}

// explain finds each broken reference in its document as that is now, and the new name of its target.
// It leaves out those that have been mended already, or that still hold by another way.
func explain(ctx context.Context, w *workspace.Workspace, head string, broken []entry) (breaks []Break, err error) {
	git := repo.OpenGit(w.Root)
	defer git.Close()
	document := lazy.Memo(func(name string) *instructions.File {
		source, _ := repo.ReadFile(w.Root, name) // A document that has gone names nothing.
		return instructions.NewFile(name, instructions.Memory, ".", source)
	})
	newName := lazy.Memo(func(name string) string { return git.MovedSince(ctx, cmp.Or(head, "HEAD"), name) })
	var symbols []string
	for _, e := range broken {
		b := Break{Binding: e.Binding}
		if b.Line = lineOf(document(e.Document), e.Binding); b.Line == 0 {
			continue
		}
		switch e.Target.Kind {
		case drift.Path:
			if b.Now = newName(e.Target.File); e.Reference == path.Base(e.Target.File) && e.Reference == path.Base(b.Now) {
				continue // A bare name is as good as ever after a move.
			}
		case drift.InPins:
			content, _ := repo.ReadFile(w.Root, e.Target.File) // A file that has gone has no version.
			b.Now = e.Target.VersionIn(content)
		case drift.InCode:
			symbols = append(symbols, e.Target.Name)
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
	return slices.DeleteFunc(breaks, func(b Break) bool { return b.Target.Kind == drift.InCode && alive[b.Target.Name] }), ctx.Err()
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
