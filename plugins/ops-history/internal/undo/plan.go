// Package undo takes operations back: all of their files and git's state exactly, or nothing.
package undo

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/disposable"
	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/past"
	"plugdeck/plugins/ops-history/internal/version"
)

// Action is what a rollback does to a path or a repository.
type Action string

// The actions.
const (
	Restore Action = "restore"
	// Merge takes a change out of a file and keeps what was changed in it later.
	Merge  Action = "merge"
	Create Action = "create"
	Delete Action = "delete"
	// Move renames what is not captured, such as a .git in a folder that goes back.
	Move Action = "move"
	// Unchanged is for a file that is already as it was.
	Unchanged Action = "unchanged"
	// Skip passes over what a tool makes again, what is not the agent's, and what force cannot restore.
	Skip Action = "skip"
	// Blocked stops the whole rollback.
	Blocked Action = "blocked"
)

// Request says what to take back.
type Request struct {
	// Operations are oldest first.
	Operations []history.Operation
	// Pattern, if it has text, picks the files, and leaves git's state alone.
	Pattern history.Pattern
	// Roots are the project, which is first, and its worktrees.
	Roots []string
	// Force overwrites later changes, and leaves out what cannot be restored.
	Force bool
	// FilesOnly leaves git's state alone.
	FilesOnly bool
}

func (r *Request) leavesGit() bool {
	return r.FilesOnly || r.Pattern.Text != ""
}

// Verdict is what a plan does with a file or a repository.
type Verdict struct {
	Action Action
	// Reason is why it is blocked or skipped, or what force overrides.
	Reason string
	// Forceable says that force would restore it although it is blocked.
	Forceable bool
}

// Writes reports whether the rollback changes it.
func (v *Verdict) Writes() bool {
	return slices.Contains([]Action{Restore, Merge, Create, Delete, Move}, v.Action)
}

// wanted reports whether it is written, or would be with force.
func (v *Verdict) wanted() bool {
	return v.Writes() || v.Forceable
}

// differs reports whether it is not as it was, whether or not it can be put back.
func (v *Verdict) differs() bool {
	return v.Action != Unchanged && v.Action != ""
}

// File is the plan for one path.
type File struct {
	Path string
	Verdict
	Evidence string
	Current  version.State
	Target   past.Version
	// Root is the folder that it is reached from: see [anchors].
	Root string
	// From is where a move starts, or the folder that this one takes over from.
	From string
	// Unnamed is a long command during which it changed, and that does not name it.
	Unnamed string
	// conflict is why writing it may take someone else's work with it.
	conflict string
	// uncovered says that one of its two contents cannot be kept. Unless it goes back by a move, it is refused.
	uncovered bool
}

// Leaves reports whether all that happens at the path is that a move starts there.
func (f *File) Leaves() bool {
	return f.Current.Inode != 0 && f.Target.Kind == version.Absent
}

// IsFolder reports whether only a folder is made, removed or given its mode.
func (f *File) IsFolder() bool {
	return f.Writes() && !f.Current.HasContent() && !f.Target.HasContent()
}

// isRepository reports whether it only holds the place of a git folder that comes or goes.
func (f *File) isRepository() bool {
	return f.Current.Kind == version.Repository || f.Target.Kind == version.Repository
}

// Plan is what a rollback would do.
type Plan struct {
	Request
	// Files are in the order of their paths.
	Files []*File
	// Repositories are in the order of their git folders.
	Repositories []*Repository
	// Blocker, if set, stops the rollback whatever its files say.
	Blocker string
	Notes   []string
	Twins   version.Twins
	anchors anchors
	trail   trail
	// steps are the selected changes of each file.
	steps stepLists
	judge disposable.Judge
	// heads says where the rollback leaves HEAD, for each worktree in which it changes git's state.
	heads map[string]capture.Head
	// switchesBack holds the worktrees whose HEAD the operations changed.
	switchesBack map[string]bool
	// removes holds the worktrees that commands among the operations added, and that are still there.
	removes map[string]bool
	// databases are the files of the SQLite databases that it writes.
	databases []string
	// cancelsOut says that the operations left everything as they found it.
	cancelsOut bool
}

// refuse blocks a file or a repository, or with force leaves it out.
func (p *Plan) refuse(v *Verdict, reason string) {
	*v = (Verdict{Action: Blocked, Reason: reason})
	if p.Force {
		v.Action = Skip
	}
}

// decide gives a verdict its action. A conflict blocks that, unless the plan is forced.
func (p *Plan) decide(v *Verdict, action Action, conflict string) {
	*v = (Verdict{Action: action, Reason: conflict})
	if conflict != "" && !p.Force {
		v.Action, v.Forceable = Blocked, true
	}
}

// search returns the index of a path among the plan's files, or where it would be.
func (p *Plan) search(path string) (int, bool) {
	return slices.BinarySearchFunc(p.Files, path, func(f *File, path string) int { return strings.Compare(f.Path, path) })
}

// file returns the plan for a path, or nil.
func (p *Plan) file(path string) *File {
	if i, found := p.search(path); found {
		return p.Files[i]
	}
	return nil
}

func (p *Plan) byPath() map[string]*File {
	files := make(map[string]*File, len(p.Files))
	for _, f := range p.Files {
		files[f.Path] = f
	}
	return files
}

func (p *Plan) setFiles(files map[string]*File) {
	p.Files = slices.SortedFunc(maps.Values(files), func(a, b *File) int { return strings.Compare(a.Path, b.Path) })
}

// any reports whether the verdict of some file or repository is as wanted.
func (p *Plan) any(wanted func(*Verdict) bool) bool {
	return slices.ContainsFunc(p.Files, func(f *File) bool { return wanted(&f.Verdict) }) ||
		slices.ContainsFunc(p.Repositories, func(r *Repository) bool { return wanted(&r.Verdict) })
}

// Blocked reports whether anything stops the rollback.
func (p *Plan) Blocked() bool {
	return p.Blocker != "" || p.any(func(v *Verdict) bool { return v.Action == Blocked })
}

// Writes reports whether the rollback changes anything.
func (p *Plan) Writes() bool {
	return p.any((*Verdict).Writes)
}

// IsEmpty reports whether the operations are not known to have changed anything that was asked for.
func (p *Plan) IsEmpty() bool {
	return len(p.Files)+len(p.Repositories) == 0 && p.Blocker == ""
}

// AsItWas reports whether everything is already as it was.
func (p *Plan) AsItWas() bool {
	return !p.IsEmpty() && p.Blocker == "" && !p.any(func(v *Verdict) bool { return v.Action != Unchanged })
}

// TakenBackByHand reports whether the operations changed something, and someone else has put all of it back.
func (p *Plan) TakenBackByHand() bool {
	return p.AsItWas() && !p.cancelsOut
}

// Outside returns what the rollback writes other than the project's working files and its repository.
func (p *Plan) Outside() []string {
	var paths []string
	for _, f := range p.Files {
		if f.Writes() && p.IsOutside(f.Path) {
			paths = append(paths, f.Path)
		}
	}
	for _, r := range p.Repositories {
		if r.Writes() && p.isOtherRepository(r) {
			paths = append(paths, r.Dir)
		}
	}
	return paths
}

// IsOutside reports whether a path is anything but one of the project's working files.
func (p *Plan) IsOutside(path string) bool {
	return p.anchors.outside(path)
}

// Changes returns what the plan writes.
func (p *Plan) Changes() []version.Change {
	var changes []version.Change
	for _, f := range p.Files {
		if f.Writes() {
			changes = append(changes, version.Change{Path: f.Path, Before: f.Current, After: f.Target.State, From: f.From})
		}
	}
	for _, r := range p.Repositories {
		changes = append(changes, r.changes()...)
	}
	return changes
}

// Engine plans and applies the rollbacks of one call.
type Engine struct {
	past.Reader
	Limits capture.Limits
	// Capturing says that a project may be scanned, and scanned that one has been.
	Capturing, scanned bool
}

// Plan compares the disk with what the operations left. It changes nothing in a project.
func (e *Engine) Plan(ctx context.Context, request Request) (*Plan, error) {
	plan := &Plan{Request: request, heads: map[string]capture.Head{}, switchesBack: map[string]bool{}, removes: map[string]bool{}}
	plan.judge = disposable.Judge{Table: e.Limits.Generated, Root: request.Roots[0]}
	steps, err := e.steps(ctx, request)
	if err != nil {
		return nil, err
	}
	if !request.leavesGit() {
		if err := e.addWorktrees(ctx, plan, &steps); err != nil {
			return nil, fmt.Errorf("look at the worktrees: %w", err)
		}
	}
	plan.trail, plan.steps, plan.cancelsOut = steps.trail, steps.files, steps.cancelsOut()
	paths := slices.Sorted(maps.Keys(steps.files))
	plan.Twins, plan.anchors = version.TwinsOf(paths), newAnchors(plan.Roots, paths)
	if err := e.planFiles(ctx, plan, paths, steps.files); err != nil {
		return nil, err
	}
	if err := e.planGit(ctx, plan, steps); err != nil {
		return nil, fmt.Errorf("compare git's state: %w", err)
	}
	plan.addMoves()
	plan.refuseUncovered()
	e.joinDatabases(ctx, plan, steps.files)
	e.passOverOthers(ctx, plan, steps.files)
	plan.passOverScratch(steps.files)
	plan.fitFolders()
	plan.fitRepositories()
	plan.markUnnamed(steps.files)
	plan.noteUnnamedRefs()
	plan.noteRenames(steps.renamed)
	plan.checkHead(ctx, steps)
	plan.noteNestedHeads(ctx, steps.files)
	plan.checkUnseen()
	return plan, e.addGaps(ctx, plan)
}
