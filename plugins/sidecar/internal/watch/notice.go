package watch

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"plugdeck/plugins/sidecar/internal/drift"
	"plugdeck/plugins/sidecar/internal/repo"
	"plugdeck/plugins/sidecar/internal/workspace"
	"plugdeck/sdk/fit"
)

// Break is a reference that has just stopped holding.
type Break struct {
	drift.Binding
	// Now is the new name of a renamed path or script, or the new value of a version, where that is known.
	Now string
}

// String says what the reference is, and what became of its target.
func (b Break) String() string {
	return fit.Line(fmt.Sprintf("%s:%d names %s, but %s", b.Document, b.Line, b.Reference, b.fate()), 400)
}

// fate says what became of the target.
func (b Break) fate() (what string) {
	switch t := b.Target; {
	case t.Kind == drift.Path && b.Now != "":
		what = t.File + " is now " + b.Now
	case t.Kind == drift.Path:
		what = t.File + " is gone"
	case t.Kind == drift.InHeadings:
		what = t.File + " no longer has that heading"
	case t.Kind == drift.InTargets && b.Now != "":
		what = t.Name + " is now " + b.Now + " in " + t.File
	case b.Now != "":
		what = t.File + " now has " + b.Now
	case t.Kind == drift.InPins:
		what = t.File + " no longer has that version"
	default:
		what = t.Name + " is gone from " + t.File
	}
	return what
}

// Moment is when the list is looked at.
type Moment int

const (
	// AfterTool tells of paths, scripts and versions. A declaration may be on its way from one file to another.
	AfterTool Moment = iota
	// AtStop tells of declarations and libraries too, once the code has dropped them.
	AtStop
	// AtPrompt tells of nothing: what broke between two turns is not the agent's doing.
	AtPrompt
)

// News is what a look has found.
type News struct {
	// Breaks are the references that have broken, and that this session has not heard of.
	Breaks []Break
	// Mended are the references that the last review found broken, and that hold again.
	Mended []drift.Binding
	// NeedsReview says that the list is out of date, or that there is none.
	NeedsReview bool
}

// Look compares the list with the project as it is now.
func Look(ctx context.Context, w *workspace.Workspace, session string, moment Moment) (news News, err error) {
	seen, err := brokenAt(w, moment)
	news.NeedsReview = seen.isOutdated
	if seen.isOutdated {
		var restored bool
		if restored, err = restore(ctx, w, seen.list); restored && err == nil {
			seen, err = brokenAt(w, moment)
		}
	}
	if seen.list == nil || err != nil {
		return News{NeedsReview: news.NeedsReview || moment == AtPrompt}, err
	}
	var returned []entry
	for e := range seen.list.entries() {
		hasMarks := e.isMarked() || e.Said != "" && moment != AfterTool
		if !hasMarks && !e.Reported || slices.ContainsFunc(seen.broken, e.isSame) {
			continue
		}
		if hasMarks {
			returned = append(returned, *e)
		}
		if e.Reported {
			news.Mended = append(news.Mended, e.Binding)
		}
		news.NeedsReview = news.NeedsReview || e.isMarked() || e.Reported
	}
	if err := rearm(ctx, w, returned, moment); err != nil {
		return news, err
	}
	breaks, isDue, err := tell(ctx, w, seen, session, moment)
	news.Breaks, news.NeedsReview = breaks, news.NeedsReview || isDue
	return news, err
}

// tell marks the broken entries that concern a session, and returns what it is to hear. isDue says that some were new.
func tell(ctx context.Context, w *workspace.Workspace, seen sight, session string, moment Moment) (told []Break, isDue bool, err error) {
	// A declaration or a library is only put down to its session for now, and is told of at the end of the turn.
	waits := func(e entry) bool {
		return moment == AfterTool && (e.Target.Kind == drift.InCode || e.Target.Kind == drift.InDependencies)
	}
	broken := slices.DeleteFunc(seen.broken, func(e entry) bool { return !e.concerns(session) || waits(e) && e.By == session })
	if len(broken) == 0 {
		return nil, false, nil
	}
	var breaks []Break
	due := slices.DeleteFunc(slices.Clone(broken), waits)
	if moment != AtPrompt && len(due) > 0 {
		if breaks, err = explain(ctx, w, seen.list.Head, due); err != nil {
			return nil, true, err
		}
	}
	// Hooks run side by side, so each tells only what it was the first to mark.
	err = update(ctx, w, func(l *list) *list {
		var marked []*entry
		for e := range l.entries() {
			if !e.concerns(session) || !slices.ContainsFunc(broken, e.isSame) {
				continue
			}
			if moment == AfterTool {
				e.By = session
			}
			if !waits(*e) {
				e.Told, marked = append(e.Told, session), append(marked, e)
			}
		}
		told = nil
		for _, b := range breaks {
			i := slices.IndexFunc(marked, func(e *entry) bool { return e.isSame(entry{Binding: b.Binding}) })
			if i >= 0 && marked[i].Said != b.fate() {
				marked[i].Said, told = b.fate(), append(told, b)
			}
		}
		return l
	})
	return told, len(due) > 0, err
}

// rearm clears the marks of entries that hold again, so that their next break is told too.
func rearm(ctx context.Context, w *workspace.Workspace, returned []entry, moment Moment) error {
	if returned == nil {
		return nil
	}
	return update(ctx, w, func(l *list) *list {
		for e := range l.entries() {
			if !slices.ContainsFunc(returned, e.isSame) {
				continue
			}
			e.Told, e.By = nil, ""
			if moment != AfterTool {
				e.Said = ""
			}
		}
		return l
	})
}

// sight is a list, or nil, with its entries that no longer hold.
type sight struct {
	list   *list
	broken []entry
	// isOutdated says that something that the list was made from has changed.
	isOutdated bool
}

// brokenAt looks at every file only before and after a turn.
func brokenAt(w *workspace.Workspace, moment Moment) (sight, error) {
	if moment == AfterTool {
		return brokenAfterTool(w)
	}
	l, err := load(w)
	if l == nil {
		return sight{}, err
	}
	seen := sight{list: l, isOutdated: l.sourcesChanged(w)}
	for name, f := range l.Files {
		seen.broken = append(seen.broken, f.broken(w, name)...)
	}
	return seen, nil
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
