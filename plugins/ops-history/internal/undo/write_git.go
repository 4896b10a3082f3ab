package undo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/gitstate"
	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/sdk/project"
)

// gitWork is what a rollback does to one repository.
type gitWork struct {
	*capture.Repository
	// made and removed say that the whole git folder comes or goes.
	made, removed bool
	items         []gitstate.Change
}

// gitWork sorts changes by repository, and finds each of those where it is now.
func (w *writer) gitWork(ctx context.Context, changes []version.Change) ([]*gitWork, error) {
	var all []*gitWork
	for _, change := range changes {
		id, item, _ := version.SplitGitPath(change.Path)
		i := slices.IndexFunc(all, func(g *gitWork) bool { return g.ID == id })
		if i < 0 {
			known, err := w.store.Repository(ctx, id)
			if known == nil {
				return nil, errors.Join(err, errors.New("a repository of the rollback is no longer kept"))
			}
			w.followRenames(known)
			i, all = len(all), append(all, &gitWork{Repository: known})
		}
		if item == "" {
			all[i].made = change.After.Kind == version.Repository
			all[i].removed = change.After.Kind == version.Absent
		} else {
			all[i].items = append(all[i].items, gitstate.Change{Item: item, Before: change.Before.Text, After: change.After.Text})
		}
	}
	return all, nil
}

// followRenames corrects the place of a repository that the rollback has moved.
func (w *writer) followRenames(r *capture.Repository) {
	for _, mv := range w.all.renames {
		if moved := *r; project.Contains(mv.from, r.Dir) && !r.Exists() {
			moved.Dir = mv.to + r.Dir[len(mv.from):]
			moved.Worktree = filepath.Dir(moved.Dir)
			if moved.Exists() {
				*r = moved
			}
		}
	}
}

// eachRepository returns a phase that works on every repository of some changes, where it is by then.
func (w *writer) eachRepository(changes []version.Change, do func(context.Context, *gitWork) error) phase {
	return func(ctx context.Context) error {
		all, err := w.gitWork(ctx, changes)
		for i := 0; i < len(all) && err == nil; i++ {
			err = do(ctx, all[i])
		}
		return err
	}
}

func (g *gitWork) read(ctx context.Context) (gitstate.Items, error) {
	names := make([]string, len(g.items))
	for i, change := range g.items {
		names[i] = change.Item
	}
	return g.Read(ctx, names...)
}

// checkGit makes sure, before any file is touched, that git's state is as the plan found it.
func (w *writer) checkGit(ctx context.Context, g *gitWork) error {
	if !g.Exists() || g.removed {
		return nil
	}
	if lock := g.Lock(); lock != "" {
		return fmt.Errorf("git is at work in %s, or has left %s behind", g.Dir, lock)
	}
	items, err := g.read(ctx)
	for _, change := range g.items {
		if err == nil && items[change.Item] != change.Before {
			return changedMeanwhile(gitstate.Label(change.Item))
		}
	}
	return err
}

func (w *writer) stagedRepository(g *gitWork) string {
	return filepath.Join(filepath.Dir(g.Dir), w.stagedName(g.ID))
}

func (w *writer) removeRepository(ctx context.Context, g *gitWork) error {
	if !g.removed {
		return nil
	}
	if g.Exists() {
		if err := os.Rename(g.Dir, w.stagedRepository(g)); err != nil {
			return err
		}
	}
	return errors.Join(os.RemoveAll(w.stagedRepository(g)), w.store.Retire(ctx, g.ID))
}

func (w *writer) makeRepository(ctx context.Context, g *gitWork) error {
	if !g.made || g.Exists() {
		return nil
	}
	// A process that died may have made it, and not yet have said so.
	if _, err := os.Lstat(g.Dir); err != nil || !w.resuming {
		if err := w.fetchForWorktree(ctx, g); err != nil {
			return err
		}
		if err := w.store.Mirror(g.ID).Restore(g.Dir, w.stagedRepository(g)); err != nil {
			return err
		}
	}
	return w.store.Revive(ctx, g.ID, g.Dir)
}

// fetchForWorktree brings back the objects that git pruned once a linked worktree was gone.
// It comes before that worktree's git folder, whose HEAD would make git take them for present.
func (w *writer) fetchForWorktree(ctx context.Context, g *gitWork) error {
	copied := gitstate.CopyAt(w.store.Mirror(g.ID).Copy(), g.Outer())
	if !copied.Linked() {
		return nil
	}
	needs, _ := copied.Needs(ctx) // What git cannot read there comes back as it was.
	return gitstate.Folder{Dir: g.Outer()}.Fetch(ctx, needs, spareObjects(ctx, w.store, g.Repository))
}

func (w *writer) writeGit(ctx context.Context, g *gitWork) error {
	if g.removed || len(g.items) == 0 {
		return nil
	}
	if !g.Exists() {
		return changedMeanwhile(g.Dir)
	}
	if err := errors.Join(w.store.Relocate(ctx, g.Repository), g.Fetch(ctx, g.items, spareObjects(ctx, w.store, g.Repository))); err != nil {
		return err
	}
	return g.Write(ctx, g.items)
}

// spareObjects returns the folders in which objects that git has pruned from a repository may be.
func spareObjects(ctx context.Context, store *capture.Store, r *capture.Repository) []string {
	folders := store.Mirror(r.ID).Objects()
	if r.Linked() || gitstate.CopyAt(store.Mirror(r.ID).Copy(), r.Outer()).Linked() {
		// Without the shared repository's copy, git may still have them all.
		if shared, _ := store.RepositoryAt(ctx, gitstate.Folder{Dir: r.Outer()}); shared != nil {
			folders = append(folders, store.Mirror(shared.ID).Objects()...)
		}
	}
	return folders
}

// remainingGit is [writer.remaining] for the changes to repositories.
func (w *writer) remainingGit(ctx context.Context, changes []version.Change) (todo []version.Change, foreign []string) {
	all, err := w.gitWork(ctx, changes)
	if err != nil {
		return changes, nil // Writing them meets the same error.
	}
	works, current := map[string]*gitWork{}, map[string]gitstate.Items{}
	for _, g := range all {
		works[g.ID] = g
		if g.Exists() {
			current[g.ID], _ = g.read(ctx) // Writing them meets the same error.
		}
	}
	for _, change := range changes {
		id, item, _ := version.SplitGitPath(change.Path)
		g, value := works[id], current[id][item]
		// The stash is built again from its oldest entry on.
		halfBuilt := item == gitstate.Stash && (strings.HasSuffix(change.After.Text, value) || strings.HasSuffix(change.Before.Text, value))
		switch {
		case item == "":
			if _, err := os.Lstat(w.stagedRepository(g)); g.made != g.Exists() || err == nil {
				todo = append(todo, change)
			}
		case current[id] == nil && !g.removed:
			todo = append(todo, change)
		case g.removed, value == change.After.Text:
		case value == change.Before.Text || halfBuilt:
			change.Before = version.OfItem(value)
			todo = append(todo, change)
		default:
			foreign = append(foreign, change.Path)
		}
	}
	return todo, foreign
}
