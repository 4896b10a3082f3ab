// Package watch notices the moment at which a reference breaks. Each review leaves a list of the
// references that hold, by the file that each depends on. A hook then looks only at those
// files or their folders, and asks git or searches the code only once something on the list has gone.
package watch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/checks"
	"plugdeck/plugins/sidecar/internal/drift"
	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/workspace"
	"plugdeck/sdk/edit"
)

// format is the version of the stored list. It is a cache, so one of any other version counts as absent.
const format = 3

type list struct {
	Format int `json:"format"`
	// Head is the commit that was checked out when the list was made.
	Head string `json:"head,omitempty"`
	// Sources are what it was made from, by their way from the root.
	Sources map[string]source `json:"sources"`
	Files   map[string]*file  `json:"files"`
	// Earlier are the lists of other versions of the instructions, the latest first.
	Earlier []*list `json:"earlier,omitempty"`
}

// file is a file or folder that references depend on.
type file struct {
	// Stamp changes when its content does.
	Stamp   string  `json:"stamp"`
	Entries []entry `json:"entries"`
}

type entry struct {
	drift.Binding
	// Told are the sessions that need not hear of its breaking any more.
	Told []string `json:"told,omitempty"`
	// By is the session that broke it: the first to end a command or an edit afterwards. No other is told.
	By string `json:"by,omitempty"`
	// Stamp is that of a path when it was last reviewed. A rename keeps it.
	Stamp string `json:"stamp,omitempty"`
	// Recipe is the digest of what a script or a runner's target runs. A rename keeps it.
	Recipe string `json:"recipe,omitempty"`
	// Said is what the agent was last told of it. That is not said again until the entry has
	// held between two turns, since a stash or a checkout undoes a break only for a moment.
	Said string `json:"said,omitempty"`
	// Reported says that the last review found it broken.
	Reported bool `json:"reported,omitempty"`
}

// concerns reports whether a session has yet to hear that the entry has broken.
func (e entry) concerns(session string) bool {
	return (e.By == "" || e.By == session) && !slices.Contains(e.Told, session)
}

// isMarked reports whether some hook has seen the entry broken.
func (e entry) isMarked() bool { return e.Told != nil || e.By != "" }

// isOwed reports whether some session's hook is still to tell of the entry, should it have broken.
func (e entry) isOwed() bool {
	return e.Told == nil || e.By != "" && e.concerns(e.By)
}

// stampOf returns nothing for what is not there. What cannot be looked at counts as there.
func stampOf(w *workspace.Workspace, name string) string {
	info, err := os.Lstat(filepath.Join(w.Root, name))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return ""
	} else if err != nil {
		return "unknown"
	}
	return stampFrom(info)
}

func stampFrom(info fs.FileInfo) string {
	return strconv.FormatInt(info.Size(), 36) + "-" + strconv.FormatInt(info.ModTime().UnixNano(), 36)
}

// decode returns nil for a list that is absent, damaged or of another format.
func decode(stored []byte) *list {
	var l list
	if json.Unmarshal(stored, &l) != nil || l.Format != format {
		return nil
	}
	return &l
}

const listName = "watch.json"

func load(w *workspace.Workspace) (*list, error) {
	place, err := w.DataFile(listName)
	if err != nil {
		return nil, err
	}
	stored, err := edit.Read(place)
	return decode(stored), err
}

// update replaces the list, under its lock, with what change returns. A nil list is left unwritten.
func update(ctx context.Context, w *workspace.Workspace, change func(*list) *list) error {
	place, err := w.DataFile(listName)
	if err != nil {
		return err
	}
	_, err = edit.Update(ctx, place, 0o600, func(stored []byte) ([]byte, error) {
		if changed := change(decode(stored)); changed != nil {
			return json.Marshal(changed)
		}
		return stored, nil
	})
	return err
}

// Save makes the list from a review's result.
func Save(ctx context.Context, w *workspace.Workspace, p *checks.Project, result *drift.Result) error {
	l := &list{Format: format, Sources: sourcesOf(w, p), Files: map[string]*file{}}
	l.Head, _ = p.Tree.Git.Head(ctx)
	recipes := lazy.Memo(func(file string) map[string]string { return recipesIn(w, file) })
	for _, binding := range result.Bindings {
		if !p.Tree.Listed(binding.Target.File) || binding.Target.File == "." {
			continue // An ignored file comes and goes with each build.
		}
		e := entry{Binding: binding}
		if binding.Target.Kind == drift.InTargets {
			e.Recipe = recipes(binding.Target.File)[binding.Target.Name]
		}
		switch info, err := p.Tree.Stat(binding.Target.File); {
		case err == nil:
			e.Stamp = stampFrom(info)
			l.add(w, e, info.ModTime().Before(w.Now))
		case errors.Is(err, fs.ErrNotExist): // It went during the review, and the next hook tells of that.
			l.add(w, e, false)
		}
	}
	stale := append(result.Findings.Sorted(), result.Suspects.Sorted()...)
	return update(ctx, w, func(old *list) *list {
		// A broken reference stays on the list, since its target may come back, and since a review
		// may run between a command and the hook that is to tell of it.
		for e := range old.entries() {
			if same := l.find(*e); same != nil {
				same.Said = e.Said
			}
			isFinding := func(f sidecar.Finding) bool { return f.File == e.Document && f.Reference == e.Reference }
			if !slices.ContainsFunc(stale, isFinding) {
				// A review that reads a file while it changes may find the reference neither sound nor stale.
				if e.isOwed() && l.find(*e) == nil && changedDuringReview(w, e.Target.File) {
					l.add(w, *e, false)
				}
				continue
			}
			if e.isOwed() {
				l.Head = cmp.Or(old.Head, l.Head)
			} else {
				e.By = cmp.Or(e.By, e.Told[0])
			}
			kept := *e
			kept.Reported = len((&file{Stamp: outdated, Entries: []entry{kept}}).broken(w, e.Target.File)) > 0
			l.add(w, kept, false)
		}
		l.succeed(old)
		return l
	})
}

// add puts an entry on the list. A file that has changed since the review began is
// not current: it may have lost a target after it was read, so it gets no true stamp.
func (l *list) add(w *workspace.Workspace, e entry, isCurrent bool) {
	f := l.Files[e.Target.File]
	if f == nil {
		f = &file{Stamp: stampOf(w, e.Target.File)}
		l.Files[e.Target.File] = f
	}
	if !isCurrent {
		f.Stamp = outdated
	}
	if !slices.ContainsFunc(f.Entries, e.isSame) {
		f.Entries = append(f.Entries, e)
	}
}

// changedDuringReview reports whether a file, or the folder of one that has gone, has changed since the review began.
func changedDuringReview(w *workspace.Workspace, name string) bool {
	info, err := os.Lstat(filepath.Join(w.Root, name))
	if err != nil && name != "." {
		return changedDuringReview(w, filepath.Dir(name))
	}
	return err == nil && !info.ModTime().Before(w.Now)
}

func (e entry) isSame(other entry) bool {
	return e.Document == other.Document && e.Reference == other.Reference && e.Target == other.Target
}

// find returns the list's own copy of an entry, or nil.
func (l *list) find(e entry) *entry {
	if f := l.Files[e.Target.File]; f != nil {
		if i := slices.IndexFunc(f.Entries, e.isSame); i >= 0 {
			return &f.Entries[i]
		}
	}
	return nil
}

func (l *list) entries() iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		if l == nil {
			return
		}
		for _, f := range l.Files {
			for i := range f.Entries {
				if !yield(&f.Entries[i]) {
					return
				}
			}
		}
	}
}
