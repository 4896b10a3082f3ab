package undo

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/gitstate"
	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/past"
	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/plugins/ops-history/internal/wording"
	"plugdeck/sdk/project"
)

// Repository is the plan for one git folder. Its action is Create or Delete if the whole
// folder comes back or goes, and Restore if only items change.
type Repository struct {
	capture.Repository
	Verdict
	// Changes lead from its items as they are to what they were.
	Changes []gitstate.Change
	// Pushed are the branches that lose a commit which a remote has.
	Pushed []string
	// intent is the action, also while it is blocked.
	intent Action
	// givesWay says that another repository comes back in its place.
	givesWay bool
	// source is where its state is read: the folder itself, or the copy of one that comes back.
	source gitstate.Folder
	// digest is that of its refs after the rollback.
	digest string
	// steps are the selected changes of each item.
	steps stepLists
}

// Phrases says in git's words what is done to the repository.
func (r *Repository) Phrases() []string {
	phrases := gitstate.Describe(r.Changes, true)
	isWorktree := filepath.Base(filepath.Dir(r.Dir))+"/" == gitstate.Worktrees
	switch {
	case r.intent == Create && isWorktree:
		return append([]string{"the worktree's HEAD and index again"}, phrases...)
	case r.intent == Create:
		return append([]string{"the repository again, with its commits"}, phrases...)
	case r.intent == Delete && isWorktree:
		return []string{"the worktree's HEAD and index removed"}
	case r.intent == Delete && r.givesWay:
		return []string{"the repository that took its place removed"}
	case r.intent == Delete:
		return []string{"the repository removed"}
	default:
		return phrases
	}
}

func (r *Repository) changes() []version.Change {
	if !r.Writes() {
		return nil
	}
	var changes []version.Change
	whole := version.Change{Path: version.GitPath(r.ID, ""), Before: absent, After: version.State{Kind: version.Repository, Text: r.digest}}
	switch r.Action {
	case Create:
		changes = append(changes, whole)
	case Delete:
		changes = append(changes, whole.Inverse())
	}
	for _, c := range r.Changes {
		changes = append(changes, version.GitChange(r.ID, c))
	}
	return changes
}

func (p *Plan) isOtherRepository(r *Repository) bool {
	_, common := project.GitDirs(p.Roots[0])
	return p.anchors.holder(r.Dir) == "" && (common == "" || !project.Contains(project.Resolve(common), r.Dir))
}

func (e *Engine) planGit(ctx context.Context, p *Plan, steps selection) error {
	if len(steps.git) > 0 && p.leavesGit() {
		p.Notes = append(p.Notes, "Only working files change: git's branches, HEAD and index stay as they are.")
		return nil
	}
	var all []*Repository
	for _, id := range slices.Sorted(maps.Keys(steps.git)) {
		known, err := e.Store.Repository(ctx, id)
		if err != nil {
			return err
		}
		if known == nil {
			p.block("a repository that the operations changed is no longer kept", "pass git: false to restore only files")
			continue
		}
		all = append(all, &Repository{Repository: *known, source: known.Folder, steps: steps.git[id]})
		if steps.git[id][gitstate.Head] != nil {
			p.switchesBack[known.Worktree] = true
		}
	}
	p.traceRemoved(all)
	slices.SortStableFunc(all, func(a, b *Repository) int { return strings.Compare(a.Dir, b.Dir) })
	for _, r := range all {
		if err := e.planRepository(ctx, p, r); err != nil {
			return err
		}
	}
	for _, r := range slices.Clone(p.Repositories) {
		if err := e.makeRoom(ctx, p, r); err != nil {
			return err
		}
		p.checkWorktree(ctx, r)
	}
	// One that gives way is listed after the one that comes back.
	slices.SortStableFunc(p.Repositories, func(a, b *Repository) int {
		return cmp.Or(strings.Compare(a.Dir, b.Dir), cmp.Compare(a.intent, b.intent))
	})
	p.holdPlaces()
	return nil
}

// traceRemoved gives the repositories that the operations removed the places which they had before any move.
func (p *Plan) traceRemoved(all []*Repository) {
	removals := map[string]*history.Operation{}
	for _, r := range all {
		if whole := r.steps[""]; whole != nil && whole[len(whole)-1].After == absent {
			removals[r.Dir] = whole[len(whole)-1].Op
		}
	}
	for _, r := range all {
		if removal := removals[version.Nearest(removals, r.Dir)]; removal != nil && !r.Exists() {
			earlier := p.trail.before(removal)
			r.Dir, r.Worktree = earlier.origin(r.Dir).path, earlier.origin(r.Worktree).path
		}
	}
}

// around returns what is done with the repository whose git folder holds that of a submodule or a worktree.
func (p *Plan) around(r *Repository) Action {
	for _, outer := range p.Repositories {
		if outer.Dir != r.Dir && project.Contains(outer.Dir, r.Dir) && outer.intent != Restore {
			return outer.intent
		}
	}
	return ""
}

// readableAt returns where the repository at a git folder can be read: there, or in its copy if it comes back.
func (p *Plan) readableAt(dir string) string {
	for _, r := range p.Repositories {
		if r.Dir == dir && r.intent != Delete && r.source.Dir != "" {
			return r.source.Dir
		}
	}
	return dir
}

func (e *Engine) planRepository(ctx context.Context, p *Plan, r *Repository) error {
	whole, around := r.steps[""], p.around(r)
	wasThere := whole == nil || whole[0].Before.Kind == version.Repository
	if around == Delete {
		return nil
	}
	p.Repositories = append(p.Repositories, r)
	switch exists := r.Exists(); {
	case !wasThere && !exists:
		r.Action = Unchanged
		return nil
	case !wasThere:
		r.intent = Delete
		p.decide(&r.Verdict, Delete, r.changedSinceMade(ctx))
		return nil
	case !exists && (whole != nil || around == Create):
		r.intent, r.source = Create, gitstate.CopyAt(e.Store.Mirror(r.ID).Copy(), p.readableAt(r.Outer()))
		if r.Gap != "" {
			p.refuse(&r.Verdict, "no whole copy of it was kept: "+r.Gap)
			return nil
		}
		if around == Create {
			r.intent = Restore
		}
	case !exists:
		// Another repository may stand in its place, as after a new clone. Its values show whether it will do.
		other, err := e.Store.RepositoryAt(ctx, r.Folder)
		if other == nil {
			p.refuse(&r.Verdict, "the repository is no longer there")
			return err
		}
		r.Repository, r.intent = *other, Restore
	default:
		r.intent = Restore
	}
	return e.planItems(ctx, p, r)
}

// changedSinceMade returns why removing a repository that the operations made would take someone's work with it, or "".
func (r *Repository) changedSinceMade(ctx context.Context) string {
	whole := r.steps[""]
	made := whole[len(whole)-1]
	if r.Linked() {
		return whole[0].Doubt // Its branches are those of the main repository.
	}
	items, _ := r.source.Read(ctx, gitstate.Stash) // One that git cannot read has no refs, now as when it was made.
	r.digest = items.Digest()
	for item, steps := range r.steps {
		later := slices.IndexFunc(steps, func(step history.Step) bool { return step.Op.At > made.Op.At })
		if item != "" && later >= 0 && items != nil && items[item] == steps[len(steps)-1].After.Text {
			items[item] = steps[later].Before.Text
		}
	}
	if items.Digest() != made.After.Text {
		return "it has commits or branches that the operations did not make"
	}
	return made.Doubt
}

func (e *Engine) planItems(ctx context.Context, p *Plan, r *Repository) error {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(r.steps)), func(item string) bool { return item == "" })
	items, err := r.source.Read(ctx, names...)
	if err != nil {
		p.refuse(&r.Verdict, "git cannot read it: "+err.Error())
		return ctx.Err()
	}
	var conflicts []string
	for _, item := range names {
		current := version.OfItem(items[item])
		chain(r.steps[item], current)
		rewound, err := e.Rewind(ctx, past.Version{State: current}, r.steps[item])
		if err != nil {
			return err
		}
		if item == gitstate.Stash {
			rewound.State = version.OfItem(gitstate.StashWithout(current.Text, itemChanges(r.steps[item])))
		}
		if rewound.State == current || r.intent == Restore && past.CancelOut(r.steps[item]) {
			continue
		}
		r.Changes = append(r.Changes, gitstate.Change{Item: item, Before: current.Text, After: rewound.State.Text})
		if rewound.Conflict != "" {
			conflicts = append(conflicts, gitstate.Label(item)+" ("+rewound.Conflict+")")
		}
	}
	if r.intent == Create {
		r.digest = itemsAfter(ctx, r.source, r.Changes, gitstate.Stash).Digest()
	} else if len(r.Changes) == 0 {
		r.Action = Unchanged
		return nil
	}
	if lock := r.source.Lock(); lock != "" {
		p.refuse(&r.Verdict, "git is at work there, or has left "+lock+" behind")
	} else if err := e.checkObjects(ctx, r); err != nil {
		p.refuse(&r.Verdict, "git has pruned commits that are no longer kept: "+err.Error())
	} else {
		p.decide(&r.Verdict, r.intent, wording.Some(append(conflicts, e.checkedOutElsewhere(ctx, p, r)...)))
	}
	for _, change := range r.Changes {
		if r.source.Pushed(ctx, change, r.Changes) {
			r.Pushed = append(r.Pushed, strings.TrimPrefix(change.Item, gitstate.Branches))
		}
	}
	return nil
}

// checkObjects returns an error unless all that a repository needs after the rollback is in it, or has been kept.
func (e *Engine) checkObjects(ctx context.Context, r *Repository) error {
	var needs []gitstate.Change
	if r.intent == Create && r.source.Linked() {
		needs, _ = r.source.Needs(ctx) // What git cannot read there comes back as it was.
	}
	return r.source.Check(ctx, append(needs, r.Changes...), spareObjects(ctx, e.Store, &r.Repository))
}

func itemChanges(steps []history.Step) (changes []gitstate.Change) {
	for _, step := range steps {
		changes = append(changes, gitstate.Change{Before: step.Before.Text, After: step.After.Text})
	}
	return changes
}

// itemsAfter returns some of the items of a git folder as changes leave them.
func itemsAfter(ctx context.Context, folder gitstate.Folder, changes []gitstate.Change, wanted ...string) gitstate.Items {
	items := gitstate.Items{}
	read, _ := folder.Read(ctx, wanted...) // What git cannot read has no items.
	maps.Copy(items, read)
	for _, change := range changes {
		items[change.Item] = change.After
	}
	return items
}

// makeRoom deals with whatever stands where a repository comes back.
func (e *Engine) makeRoom(ctx context.Context, p *Plan, r *Repository) error {
	if _, err := os.Lstat(r.Dir); err != nil || r.intent != Create || !r.wanted() {
		return nil
	}
	leaves := func(other *Repository) bool { return other.Dir == r.Dir && other.intent == Delete }
	if i := slices.IndexFunc(p.Repositories, leaves); i >= 0 {
		p.Repositories[i].givesWay = true
		return nil
	}
	if f := p.file(r.Dir); planned(f) && f.Target.Kind == version.Absent {
		return nil
	}
	occupant, err := e.Store.RepositoryAt(ctx, r.Folder)
	if occupant == nil {
		p.refuse(&r.Verdict, "something else is in its place")
		return err
	}
	other := &Repository{Repository: *occupant, intent: Delete, givesWay: true}
	other.digest = itemsAfter(ctx, other.Folder, nil, gitstate.Stash).Digest()
	p.decide(&other.Verdict, Delete, "it has been made since, in the place of the one that comes back")
	p.Repositories = append(p.Repositories, other)
	return nil
}

// holdPlaces gives each git folder that comes or goes a file in the plan, so that the folders around it fit.
func (p *Plan) holdPlaces() {
	files := p.byPath()
	for _, r := range p.Repositories {
		comesOrGoes := r.intent == Create || r.intent == Delete
		if !comesOrGoes || filepath.Base(r.Dir) != ".git" || !r.wanted() {
			continue
		}
		// The hooks and settings that a command named come and go with the folder.
		maps.DeleteFunc(files, func(path string, f *File) bool {
			return strings.HasPrefix(path, r.Dir+"/") || path == r.Dir && f.IsFolder() && !f.isRepository()
		})
		f := files[r.Dir]
		if f == nil {
			f = &File{Path: r.Dir, Root: p.anchors.of(r.Dir), Current: absent, Target: past.Version{State: absent}}
			files[r.Dir] = f
		} else if !f.isRepository() {
			continue
		}
		f.Action = r.intent
		if r.intent == Create {
			f.Target.Kind = version.Repository
		} else {
			f.Current.Kind = version.Repository
		}
		if !isRealFolder(f.Root) {
			p.refuse(&f.Verdict, f.Root+" is no longer there")
		}
	}
	p.setFiles(files)
}

// fitRepositories passes on to each repository the refusal of the file that holds its place, and drops that file.
func (p *Plan) fitRepositories() {
	p.Files = slices.DeleteFunc(p.Files, func(f *File) bool {
		for _, r := range p.Repositories {
			if f.isRepository() && r.Dir == f.Path && !f.Writes() {
				r.Verdict = f.Verdict
			}
		}
		return f.isRepository()
	})
}

// keepRepositories brings up to date the copies of the repositories that a plan changes, so that it can be redone.
func (e *Engine) keepRepositories(ctx context.Context, p *Plan) error {
	for _, r := range p.Repositories {
		var err error
		switch {
		case r.Action == Create:
			err = e.Store.Relocate(ctx, &r.Repository)
		case r.Action == Delete:
			err = e.Store.KeepRepository(ctx, e.Limits, &r.Repository)
		case r.Action == Restore && r.Exists():
			_ = e.Store.KeepRepository(ctx, e.Limits, &r.Repository) // Git itself keeps the commits that are left behind, for weeks.
		}
		if err != nil {
			return err
		}
	}
	return nil
}
