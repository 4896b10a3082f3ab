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
	case t.Kind == drift.InHeadings:
		what = t.File + " no longer has that heading"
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
	// AfterTool tells of paths and manifests. A declaration may be on its way from one file to another.
	AfterTool Moment = iota
	// AtStop tells of declarations too.
	AtStop
	// AtPrompt tells of nothing: what broke between two turns is not the agent's doing.
	AtPrompt
)

// Look returns the references that have broken, and that this session has not heard of.
// needsReview says that the list is out of date, or that there is none.
func Look(ctx context.Context, w *workspace.Workspace, session string, moment Moment) (breaks []Break, needsReview bool, err error) {
	l, broken, err := brokenAt(w, moment)
	if l == nil {
		return nil, moment == AtPrompt, err
	}
	if err := rearm(ctx, w, l, broken); err != nil {
		return nil, false, err
	}
	// A declaration is only put down to its session for now, and is told of at the end of the turn.
	waits := func(e entry) bool { return moment == AfterTool && e.Target.Kind == drift.InCode }
	broken = slices.DeleteFunc(broken, func(e entry) bool { return !e.concerns(session) || waits(e) && e.By == session })
	if len(broken) == 0 {
		return nil, moment != AfterTool && l.documentsChanged(w), nil
	}
	due := slices.DeleteFunc(slices.Clone(broken), waits)
	if moment != AtPrompt && len(due) > 0 {
		if breaks, err = explain(ctx, w, l.Head, due); err != nil {
			return nil, true, err
		}
	}
	// Hooks run side by side, so each tells only what it was the first to mark.
	var marked []entry
	err = update(ctx, w, func(l *list) *list {
		for e := range l.entries() {
			if !e.concerns(session) || !slices.ContainsFunc(broken, e.isSame) {
				continue
			}
			if moment == AfterTool {
				e.By = session
			}
			if !waits(*e) {
				e.Told, marked = append(e.Told, session), append(marked, *e)
			}
		}
		return l
	})
	breaks = slices.DeleteFunc(breaks, func(b Break) bool { return !slices.ContainsFunc(marked, entry{Binding: b.Binding}.isSame) })
	return breaks, len(due) > 0, err
}

// rearm clears the marks of the entries that hold again, so that their next break is told too.
func rearm(ctx context.Context, w *workspace.Workspace, l *list, broken []entry) error {
	var mended []entry
	for e := range l.entries() {
		if e.isMarked() && !slices.ContainsFunc(broken, e.isSame) {
			mended = append(mended, *e)
		}
	}
	if mended == nil {
		return nil
	}
	return update(ctx, w, func(l *list) *list {
		for e := range l.entries() {
			if slices.ContainsFunc(mended, e.isSame) {
				e.Told, e.By = nil, ""
			}
		}
		return l
	})
}

// brokenAt returns the list, or nil, and its entries that no longer hold. Once a turn it looks at every file.
func brokenAt(w *workspace.Workspace, moment Moment) (l *list, broken []entry, err error) {
	if moment == AfterTool {
		return brokenAfterTool(w)
	}
	if l, err = load(w); l == nil {
		return nil, nil, err
	}
	for name, f := range l.Files {
		broken = append(broken, f.broken(w, name)...)
	}
	return l, broken, nil
}

func (l *list) documentsChanged(w *workspace.Workspace) bool {
	for name, stamp := range l.Documents {
		if stampOf(w, name) != stamp {
			return true
		}
	}
	return false
}

// broken returns all the entries of a file that has gone, or those whose target it no longer has.
func (f *file) broken(w *workspace.Workspace, name string) (broken []entry) {
	switch stampOf(w, name) {
	case f.Stamp:
		return nil
	case "":
		return f.Entries
	}
	content := sync.OnceValues(func() (string, error) { return repo.ReadFile(w.Root, name) })
	for _, e := range f.Entries {
		if e.Target.Kind == drift.Path {
			continue
		}
		if text, err := content(); err == nil && !e.Target.HeldBy(text) {
			broken = append(broken, e)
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
			if e.Reference == path.Base(e.Target.File) && e.Reference == path.Base(b.Now) {
				continue // A bare name is as good as ever after a move.
			}
		case drift.InHeadings:
			if stampOf(w, e.Target.File) == "" {
				continue // The link's file has an entry of its own.
			}
		case drift.InPins:
			content, _ := repo.ReadFile(w.Root, e.Target.File) // A file that has gone has no version.
			b.Now = e.Target.VersionIn(content)
		case drift.InCode:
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
			if seen[name] = true; stampOf(w, name) != stamp {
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
