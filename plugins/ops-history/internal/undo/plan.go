// Package undo takes operations back: every file byte for byte, or none of them.
package undo

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/past"
	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/sdk/project"
)

// Action is what a rollback does to a path.
type Action string

// The actions.
const (
	Restore Action = "restore"
	Create  Action = "create"
	Delete  Action = "delete"
	// Move renames what is not captured, such as a .git in a folder that goes back.
	Move Action = "move"
	// Unchanged is for a file that is already as it was.
	Unchanged Action = "unchanged"
	// Skip leaves a file that was not covered, or that force cannot restore.
	Skip Action = "skip"
	// Blocked stops the whole rollback.
	Blocked Action = "blocked"
)

// Request says what to take back.
type Request struct {
	// Operations are oldest first.
	Operations []history.Operation
	// Pattern, if it has text, picks the files.
	Pattern history.Pattern
	// Roots are the folders that may be written in, the project first.
	Roots []string
	// Force overwrites later changes, and leaves out what cannot be restored.
	Force bool
}

// File is the plan for one path.
type File struct {
	Path   string
	Action Action
	// Reason is why it is blocked or skipped, or what force overrides.
	Reason string
	// Forceable says that force would restore a blocked file.
	Forceable bool
	Evidence  string
	Current   version.State
	Target    past.Version
	// Root is the project or worktree that holds it, or empty.
	Root string
	// From is where a move starts, or the folder that this one takes over from.
	From string
	// conflict is why writing it may take someone else's work with it.
	conflict string
}

// Writes reports whether the rollback changes the path.
func (f *File) Writes() bool {
	return f.Action == Restore || f.Action == Create || f.Action == Delete || f.Action == Move
}

// Leaves reports whether all that happens at the path is that a move starts there.
func (f *File) Leaves() bool {
	return f.Current.Inode != 0 && f.Target.Kind == version.Absent
}

// IsFolder reports whether only a folder is made, removed or given its mode.
func (f *File) IsFolder() bool {
	return f.Writes() && !f.Current.HasContent() && !f.Target.HasContent()
}

// Plan is what a rollback would do.
type Plan struct {
	Request
	// Files are in the order of their paths.
	Files []*File
	// Blocker, if set, stops the rollback whatever its files say.
	Blocker string
	Notes   []string
	Twins   version.Twins
	// writable are those of Roots that may be projects.
	writable []string
}

// refuse blocks a file, or with force leaves it out.
func (p *Plan) refuse(f *File, reason string) {
	if f.Action, f.Reason, f.Forceable = Blocked, reason, false; p.Force {
		f.Action = Skip
	}
}

func (p *Plan) setFiles(files map[string]*File) {
	p.Files = slices.SortedFunc(maps.Values(files), func(a, b *File) int { return strings.Compare(a.Path, b.Path) })
}

// Blocked reports whether anything stops the rollback.
func (p *Plan) Blocked() bool {
	return p.Blocker != "" || slices.ContainsFunc(p.Files, func(f *File) bool { return f.Action == Blocked })
}

// AsItWas reports whether every file is already as it was.
func (p *Plan) AsItWas() bool {
	return len(p.Files) > 0 && !slices.ContainsFunc(p.Files, func(f *File) bool { return f.Action != Unchanged })
}

// Changes returns what the plan writes.
func (p *Plan) Changes() []version.Change {
	var changes []version.Change
	for _, f := range p.Files {
		if f.Writes() {
			changes = append(changes, version.Change{Path: f.Path, Before: f.Current, After: f.Target.State, From: f.From})
		}
	}
	return changes
}

// Engine plans and applies rollbacks.
type Engine struct {
	past.Reader
}

// Plan compares the disk with what the operations left. It changes nothing.
func (e *Engine) Plan(ctx context.Context, request Request) (*Plan, error) {
	plan := &Plan{Request: request, writable: writable(request.Roots)}
	steps, trail, err := e.steps(ctx, request)
	if err != nil {
		return nil, err
	}
	var partly []string
	paths := slices.Sorted(maps.Keys(steps))
	plan.Twins = version.TwinsOf(paths)
	for _, path := range paths {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		file := &File{Path: path, Evidence: steps[path][0].Evidence, Root: holder(plan.writable, path)}
		rewound, err := e.decide(ctx, plan, file, steps[path])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if rewound.Partly && file.Writes() {
			partly = append(partly, path)
		}
		plan.Files = append(plan.Files, file)
	}
	if len(partly) > 0 {
		plan.Notes = append(plan.Notes, "Only the edited lines could be checked, and any later change elsewhere stays, in: "+capture.Some(partly)+".")
	}
	plan.addMoves(ctx, trail)
	plan.spareHeirs(steps)
	plan.fitFolders()
	plan.checkHead(ctx, steps)
	plan.noteNestedHeads(steps)
	return plan, e.addGaps(ctx, plan)
}

// steps returns the selected changes of each path, oldest first, and the trail of them all.
func (e *Engine) steps(ctx context.Context, request Request) (all map[string][]history.Step, t trail, err error) {
	all = map[string][]history.Step{}
	picked := map[string]bool{}
	for _, op := range request.Operations {
		changes, err := e.Index.Changes(ctx, &op)
		if err != nil {
			return nil, nil, err
		}
		t = append(t, newLeg(op.ID, changes))
		for _, change := range changes {
			path := place(change)
			all[path] = append(all[path], history.Step{Op: op, Change: change})
			if request.Pattern.Text == "" || request.Pattern.Names(op.Project, path) || request.Pattern.Names(op.Project, change.Path) {
				picked[path] = true
			}
		}
	}
	// A file takes the folders above it along.
	for _, path := range slices.Collect(maps.Keys(picked)) {
		for dir := filepath.Dir(path); dir != filepath.Dir(dir) && !picked[dir]; dir = filepath.Dir(dir) {
			picked[dir] = all[dir] != nil
		}
	}
	maps.DeleteFunc(all, func(path string, steps []history.Step) bool {
		// Only the trail is concerned with a path that never held anything captured.
		return !picked[path] || !slices.ContainsFunc(steps, func(s history.Step) bool {
			return s.Kind != "" || s.Before.Kind == version.Folder || s.After.Kind == version.Folder
		})
	})
	return all, t, nil
}

// chain puts a file's steps in the order that leads to its last state. Of
// operations that overlapped, the one that began first may have changed it last.
func chain(steps []history.Step, last version.State) {
	for end := len(steps) - 1; end > 0 && last.Complete(); end-- {
		for i := end - 1; i >= 0 && steps[end].After != last; i-- {
			if step := steps[i]; step.After == last && step.Op.Ended > steps[end].Op.At {
				copy(steps[i:], steps[i+1:end+1])
				steps[end] = step
			}
		}
		last = steps[end].Before
	}
}

// place returns where a change happened. A capture has the real path; the client
// records the one that it was given, and writes through links.
func place(change history.Change) string {
	switch {
	case change.Evidence == history.Captured || !filepath.IsAbs(change.Path):
		return change.Path
	case change.Kind == version.Update && change.Evidence == history.Recorded:
		return project.Resolve(change.Path)
	default:
		return filepath.Join(project.Resolve(filepath.Dir(change.Path)), filepath.Base(change.Path))
	}
}

// holder returns the root to reach path from, or "". That is the outermost, since
// a worktree inside it may be among what was moved.
func holder(roots []string, path string) (root string) {
	for dir := range version.Above(filepath.Dir(path)) {
		if slices.Contains(roots, dir) && (root == "" || !inGit(dir, root)) {
			root = dir
		}
	}
	return root
}

// writable leaves out the home folder and those above it.
func writable(roots []string) []string {
	return slices.DeleteFunc(slices.Clone(roots), func(root string) bool { return project.Scannable(root) != nil })
}

func inGit(root, path string) bool {
	return slices.ContainsFunc(strings.Split(path[len(root):], "/"), func(name string) bool { return strings.EqualFold(name, ".git") })
}

// Disk returns the file at path, below root, as it is now.
func (e *Engine) Disk(twins version.Twins, root, path string) (past.Version, error) {
	state, content, err := twins.Observe(root, path, e.FileSize)
	disk := past.Version{State: state}
	if state.Read() {
		disk.Text = new(string(content))
	}
	return disk, err
}

func (e *Engine) decide(ctx context.Context, plan *Plan, file *File, steps []history.Step) (past.Rewound, error) {
	refuse := func(reason string) { plan.refuse(file, reason) }
	if file.Root == "" {
		refuse("it lies outside the project")
		return past.Rewound{}, nil
	}
	if inGit(file.Root, file.Path) {
		refuse("it is one of git's own files")
		return past.Rewound{}, nil
	}
	disk, err := e.Disk(plan.Twins, file.Root, file.Path)
	if err != nil {
		refuse(fmt.Sprintf("it cannot be read (%v)", err))
		return past.Rewound{}, nil
	}
	chain(steps, disk.State)
	rewound, err := e.Rewind(ctx, disk, steps)
	if err != nil {
		return rewound, err
	}
	file.Current, file.Target = disk.State, rewound.Version
	// Where there was no time to read what a command left, the file's age has to tell.
	if last := steps[len(steps)-1]; last.After.HasContent() && !last.After.Read() && rewound.Conflict == "" {
		if info, err := os.Lstat(file.Path); err != nil || info.ModTime().UnixMicro() > last.Op.Ended {
			rewound.Conflict = "it has changed since " + last.Op.ID
		}
	}
	file.conflict = rewound.Conflict
	onlyFolders := !disk.HasContent() && !slices.ContainsFunc(steps, func(step history.Step) bool { return step.Kind != "" })
	switch target := rewound.Version; {
	case target.Doubt == "" && target.Complete() && target.State == disk.State, onlyFolders && rewound.Conflict != "":
		file.Action = Unchanged
	case target.Kind == version.Unknown || target.Doubt != "":
		reason := "its earlier bytes cannot be proved: " + target.Doubt
		if rewound.Conflict != "" {
			reason = rewound.Conflict + ", and " + reason
		}
		refuse(reason)
	case !target.Complete():
		file.Action, file.Reason = Skip, "not covered: its earlier content was not captured"
	case !disk.Complete():
		file.Action, file.Reason = Skip, "not covered: what is there now is over the size limit or no file, so it could not be kept"
	default:
		if _, err := e.Content(ctx, target); errors.Is(err, capture.ErrGone) {
			refuse("its earlier bytes cannot be proved: " + err.Error())
			break
		} else if err != nil {
			return rewound, err
		}
		file.Action, file.Reason = actionFor(disk.State, target.State), rewound.Conflict
		if rewound.Conflict != "" && !plan.Force {
			file.Action, file.Forceable = Blocked, true
		}
	}
	if onlyFolders && !file.Writes() {
		file.Action = ""
	}
	return rewound, nil
}

func actionFor(current, target version.State) Action {
	switch {
	case target.Kind == version.Absent:
		return Delete
	case current.Kind == version.Absent:
		return Create
	default:
		return Restore
	}
}
