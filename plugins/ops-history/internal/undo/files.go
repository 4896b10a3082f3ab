package undo

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/diff"
	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/past"
	"plugdeck/plugins/ops-history/internal/transcript"
	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/plugins/ops-history/internal/wording"
	"plugdeck/sdk/project"
)

const notProved = "its earlier bytes cannot be proved: "

func (e *Engine) planFiles(ctx context.Context, plan *Plan, paths []string, steps stepLists) error {
	var partly []string
	plan.Files = make([]*File, 0, len(paths))
	alive := map[string]bool{}
	isAlive := func(dir string) bool {
		if _, known := alive[dir]; !known {
			alive[dir] = isRealFolder(dir) || steps[dir] != nil
		}
		return alive[dir]
	}
	for _, path := range paths {
		if err := ctx.Err(); err != nil {
			return err
		}
		first := steps[path][0]
		file := &File{Path: path, Evidence: first.Evidence}
		plan.Files = append(plan.Files, file)
		if !filepath.IsAbs(path) {
			plan.refuse(&file.Verdict, "it is a path of another system")
			continue
		}
		file.Root = plan.anchors.of(path)
		rewound, err := e.planFile(ctx, plan, file, steps[path])
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		if rewound.Partly && file.Writes() {
			partly = append(partly, path)
		}
		for _, dir := range []string{file.Root, first.Op.Project} {
			if planned(file) && project.Contains(dir, path) && !isAlive(dir) {
				plan.refuse(&file.Verdict, dir+" is no longer there. `plugdeck ops-history version -o FILE` saves the file somewhere else")
			}
		}
	}
	if len(partly) > 0 {
		plan.Notes = append(plan.Notes,
			"Only the edited lines could be checked, and any later change elsewhere stays, in: "+wording.Some(partly)+".")
	}
	return nil
}

// onDisk returns what stands at a file's path. Only a change that was not captured needs its text.
func (e *Engine) onDisk(plan *Plan, file *File, steps []history.Step) (past.Version, error) {
	limit := max(e.Limits.Share(), e.FileSize)
	if steps[len(steps)-1].From != "" {
		limit = e.FileSize // A large file that was moved goes back unread.
	}
	state, err := plan.Twins.Identify(file.Root, file.Path, limit)
	if err != nil || !state.Read() || !slices.ContainsFunc(steps, func(step history.Step) bool { return step.Evidence != history.Captured }) {
		return past.Version{State: state}, err
	}
	return e.Disk(file.Path)
}

func (e *Engine) planFile(ctx context.Context, plan *Plan, file *File, steps []history.Step) (past.Rewound, error) {
	if i := slices.IndexFunc(steps, func(step history.Step) bool { return step.Before.Kind == version.Uncaptured }); i >= 0 {
		plan.refuse(&file.Verdict, fmt.Sprintf("what %s did there cannot be taken back: %s", steps[i].Op.ID, steps[i].Doubt))
		return past.Rewound{}, nil
	}
	disk, err := e.onDisk(plan, file, steps)
	if err != nil {
		plan.refuse(&file.Verdict, fmt.Sprintf("it cannot be read (%v)", err))
		return past.Rewound{}, nil
	}
	chain(steps, disk.State)
	if past.CancelOut(steps) {
		file.Current = disk.State
		file.Target = past.Version{State: disk.State}
		file.Action = Unchanged
		return past.Rewound{}, nil
	}
	rewound, err := e.Rewind(ctx, disk, steps)
	if err != nil {
		return rewound, err
	}
	if rewound.Conflict != "" && !plan.Force {
		if merged, err := e.merge(ctx, plan, file, disk, steps); merged || err != nil {
			return past.Rewound{}, err
		}
	}
	file.Current, file.Target = disk.State, rewound.Version
	file.conflict = e.conflictOf(ctx, file, rewound, steps[len(steps)-1])
	isFile := func(step history.Step) bool {
		return step.Before.Kind == version.Unknown || step.Before.HasContent() || step.After.HasContent()
	}
	onlyFolders := !disk.HasContent() && file.Target.Kind != version.Generated && !slices.ContainsFunc(steps, isFile)
	if onlyFolders && (file.conflict != "" || file.Target.State == disk.State) {
		return rewound, nil // It gets no action, and is left out of the plan.
	}
	return rewound, e.judge(ctx, plan, file)
}

// conflictOf returns why writing a file may take someone else's work with it, or "".
func (e *Engine) conflictOf(ctx context.Context, file *File, rewound past.Rewound, last history.Step) string {
	// Where there was no time to read what a command left, the file's age has to tell.
	if last.After.Unread() && rewound.Conflict == "" {
		info, err := os.Lstat(file.Path)
		if err != nil || info.ModTime().UnixMicro() > last.Op.Ended && !e.isAsNextFound(ctx, file.Path, last.Op) {
			return "it has changed since " + last.Op.ID
		}
	}
	if file.Current.Kind == version.Absent {
		return strings.Replace(rewound.Conflict, "it has changed since", "it has been deleted since", 1)
	}
	return rewound.Conflict
}

// isAsNextFound reports whether a file that op left unread holds what the next command or rollback to change it read
// there, as it does once that has been undone. Any change between the two would be an earlier step, which starts from unread content.
func (e *Engine) isAsNextFound(ctx context.Context, path string, op *history.Operation) bool {
	steps, _ := e.Index.PathHistory(ctx, history.Scope{}, path) // Without them, the file blocks.
	next := slices.IndexFunc(steps, func(step history.Step) bool { return step.Op.At > op.At })
	if next < 0 || !slices.Contains([]string{transcript.Bash, capture.Rollback}, steps[next].Op.Tool) || !steps[next].Before.Read() {
		return false
	}
	now, err := version.Identify(path, steps[next].Before.Size)
	return err == nil && now == steps[next].Before
}

// merge plans to take the steps out of a file that has other changes too, and reports whether that can be done.
func (e *Engine) merge(ctx context.Context, plan *Plan, file *File, disk past.Version, steps []history.Step) (bool, error) {
	if disk.Kind != version.File || disk.Size > diff.MaxText || plan.trail.movedAway(file.Path) {
		return false, nil
	}
	disk, err := e.Disk(file.Path)
	if err != nil || disk.Text == nil || diff.HasNoLines(*disk.Text) {
		return false, err
	}
	target, clean, err := e.Without(ctx, disk, steps)
	if !clean || err != nil {
		return false, err
	}
	file.Current = disk.State
	file.Target = target
	file.Action = Merge
	if target.State == disk.State {
		file.Action = Unchanged
	}
	return true, nil
}

// judge gives a file its verdict, once both of its states are known.
func (e *Engine) judge(ctx context.Context, plan *Plan, file *File) error {
	switch target := file.Target; {
	case target.Doubt == "" && target.Complete() && target.State == file.Current:
		file.Action = Unchanged
	case target.Kind == version.Generated:
		file.Action, file.Reason = Skip, madeAgain
	case target.Kind == version.Unknown || target.Doubt != "":
		reason := notProved + target.Doubt
		if file.conflict != "" {
			reason = file.conflict + ", and " + reason
		}
		plan.refuse(&file.Verdict, reason)
	case !target.Complete():
		file.Action = Skip
		file.Reason = "its earlier content was not captured"
		file.uncovered = true
	case !file.Current.Complete():
		file.Action = Skip
		file.Reason = "what is there now is too large or no file, so it could not be kept"
		file.uncovered = true
	default:
		kept, err := e.Store.Has(ctx, target.State)
		if !kept && target.Text == nil {
			plan.refuse(&file.Verdict, notProved+capture.ErrGone.Error())
			return err
		}
		plan.decide(&file.Verdict, actionFor(file.Current, target.State), file.conflict)
	}
	return nil
}

// refuseUncovered refuses the files that can neither be restored nor moved back.
func (p *Plan) refuseUncovered() {
	for _, f := range p.Files {
		if f.uncovered && f.Action == Skip {
			p.refuse(&f.Verdict, f.Reason)
		}
	}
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
