package undo

import (
	"bytes"
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/disposable"
	"plugdeck/plugins/ops-history/internal/gitstate"
	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/inuse"
	"plugdeck/plugins/ops-history/internal/shell"
	"plugdeck/plugins/ops-history/internal/transcript"
	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/plugins/ops-history/internal/wording"
	"plugdeck/sdk/project"
)

// Why a file is passed over.
const (
	madeAgain    = "a tool makes it again"
	beingWritten = "another program is writing it"
	isScratch    = "it is a scratch file outside the project"
)

// isLongCommand reports whether a command ran for so long that the user may well have saved a file meanwhile.
func isLongCommand(op *history.Operation) bool {
	return op.Tool == transcript.Bash && op.Ended-op.At >= capture.LongCommand.Microseconds()
}

// passOverOthers skips the files that another program is writing, and those that a tool makes again if they would block.
func (e *Engine) passOverOthers(ctx context.Context, p *Plan, steps stepLists) {
	var present []string
	for _, f := range p.Files {
		if f.Current.Kind == version.File && f.Action != Unchanged && f.Current.Inode == 0 {
			present = append(present, f.Path)
		}
	}
	busy := inuse.Writing(ctx, present)
	for _, f := range p.Files {
		troubled := f.Action == Blocked || f.conflict != "" && f.Writes()
		mode, size := f.Current.Mode|f.Target.Mode, max(f.Current.Size, f.Target.Size)
		switch {
		case busy[f.Path] && !version.IsDatabase(f.Path),
			troubled && (e.isGrowingLog(ctx, p, f, steps[f.Path]) || e.isRewrittenAllAlong(ctx, p, f, steps[f.Path])):
			f.Verdict = Verdict{Action: Skip, Reason: beingWritten}
		case f.Action != Blocked || !byCommandsInPlace(steps[f.Path], p.trail):
		case slices.ContainsFunc(steps[f.Path], removesGenerated), p.judge.File(f.Path, mode, size), e.Limits.IsOwn(p.anchors.holder(f.Path), f.Path):
			f.Verdict = Verdict{Action: Skip, Reason: madeAgain}
		}
	}
}

func removesGenerated(step history.Step) bool {
	return step.Before.Kind == version.Generated && step.After.Kind == version.Absent
}

// byCommandsInPlace reports whether only commands changed a file, and none of them moved its folder.
func byCommandsInPlace(steps []history.Step, t trail) bool {
	isEdit := func(step history.Step) bool { return transcript.Edits(step.Op.Tool) }
	return len(steps) > 0 && filepath.IsAbs(steps[0].Path) && !slices.ContainsFunc(steps, isEdit) && !t.movedAway(steps[0].Path)
}

// isGrowingLog tells the log of a program that opens it for each line: commands did not name it, it
// only grew while they ran, and it has gone on growing since.
func (e *Engine) isGrowingLog(ctx context.Context, p *Plan, f *File, steps []history.Step) bool {
	grew := func(step history.Step) bool {
		return step.Op.Tool == transcript.Bash && step.After.Size > step.Before.Size && !commandOf(step.Op).Names(f.Path)
	}
	if len(steps) == 0 || slices.ContainsFunc(steps, func(step history.Step) bool { return !grew(step) }) {
		return false
	}
	last := steps[len(steps)-1].After
	if f.Current.Size <= last.Size || !strings.HasSuffix(f.Path, ".log") && !p.judge.Ignored(f.Path) {
		return false
	}
	earlier, err := e.Store.Content(ctx, last)
	_, content, _ := version.Observe(f.Path, e.FileSize) // A log that is too large to read is told by its sizes alone.
	return err != nil || content == nil || bytes.HasPrefix(content, earlier)
}

// isRewrittenAllAlong tells the data file of a program that opens it for each write: git ignores it, commands
// did not name it, and it was changing in the minute before the first of them began, as it has gone on doing since.
func (e *Engine) isRewrittenAllAlong(ctx context.Context, p *Plan, f *File, steps []history.Step) bool {
	isMeant := func(step history.Step) bool {
		return step.Op.Tool != transcript.Bash || commandOf(step.Op).Names(f.Path)
	}
	if len(steps) == 0 || slices.ContainsFunc(steps, isMeant) || !p.judge.Ignored(f.Path) || version.IsDatabase(f.Path) {
		return false
	}
	began := steps[0].Op.At
	lately := history.Scope{Projects: p.Roots, From: began - time.Minute.Microseconds(), Until: began}
	earlier, _ := e.Index.PathHistory(ctx, lately, f.Path) // Without them, the file blocks.
	return f.Current != steps[len(steps)-1].After && slices.ContainsFunc(earlier, func(step history.Step) bool {
		return step.Op.Tool == capture.Outside
	})
}

func commandOf(op *history.Operation) *shell.Command {
	return shell.Parse(op.Subject, project.Resolve(op.Cwd))
}

// markUnnamed marks the files that changed during a long command which does not name them.
func (p *Plan) markUnnamed(steps stepLists) {
	commands := map[int64]*shell.Command{}
	for _, f := range p.Files {
		for _, step := range steps[f.Path] {
			op := step.Op
			if !isLongCommand(op) || step.Kind == "" || !f.Writes() {
				continue
			}
			if commands[op.N] == nil {
				commands[op.N] = commandOf(op)
			}
			if !commands[op.N].Names(f.Path) {
				f.Unnamed = cmp.Or(f.Unnamed, op.ID)
			}
		}
	}
}

// noteUnnamedRefs points out what changed in the branches, the tags and the stash during a long command which does not name it.
func (p *Plan) noteUnnamedRefs() {
	for _, r := range p.Repositories {
		var names []string
		for _, change := range r.Changes {
			isUnnamed := func(step history.Step) bool { return isLongCommand(step.Op) && !namesRef(step, change.Item) }
			isRef := strings.HasPrefix(change.Item, "refs/") || change.Item == gitstate.Stash
			if isRef && r.Writes() && slices.ContainsFunc(r.steps[change.Item], isUnnamed) {
				names = append(names, gitstate.Label(change.Item))
			}
		}
		if len(names) > 0 {
			const note = "Set apart as unnamed, having changed during a long command that does not name it, so that may have been you: "
			p.Notes = append(p.Notes, note+wording.Some(names)+".")
		}
	}
}

// namesRef reports whether a command's text accounts for what happened to a ref.
// Git moves and deletes refs that it is not told by name, but seldom makes one.
func namesRef(step history.Step, item string) bool {
	switch name, command := gitstate.ShortName(item), commandOf(step.Op); {
	case command.TellsGit(cmp.Or(name, item)):
		return true
	case name == "" || step.After.Text == "":
		return command.RefReach == shell.AnyRef
	default:
		return command.RefReach >= shell.OwnBranch && (name == step.Op.Branch || step.Before.Text != "")
	}
}

// passOverScratch keeps scratch files from blocking anything else. They are taken back only if
// there is nothing else to do, or if a person has to allow writing outside the project anyway.
func (p *Plan) passOverScratch(steps stepLists) {
	scratch := p.scratchFiles(steps)
	if len(scratch) == 0 {
		return
	}
	hasOther, needsPerson := len(p.Repositories) > 0, false
	for _, f := range p.Files {
		if !scratch[f] && (planned(f) || f.Action == Blocked) {
			hasOther, needsPerson = true, needsPerson || p.IsOutside(f.Path)
		}
	}
	for f := range scratch {
		if hasOther && (!needsPerson || f.Action == Blocked) {
			f.Verdict = Verdict{Action: Skip, Reason: isScratch}
		}
	}
}

// scratchFiles returns the files outside the project that are in a temporary folder, or that
// the operations made and that belong to no repository.
func (p *Plan) scratchFiles(steps stepLists) map[*File]bool {
	leaving := map[version.Hash]bool{}
	for _, f := range p.Files {
		if planned(f) && f.Current.Read() && !p.IsOutside(f.Path) {
			leaving[f.Current.Hash] = true
		}
	}
	scratch := map[*File]bool{}
	for _, f := range p.Files {
		own := steps[f.Path]
		// What was moved in from there has to go back, or no copy of it would be left.
		isMoved := f.Action == Move || f.Current.Inode != 0 || f.Target.Size > 0 && leaving[f.Target.Hash]
		isOutside := f.Root != "" && p.IsOutside(f.Path)
		if own == nil || !isOutside || isMoved || !f.differs() {
			continue
		}
		repository, _ := project.GitDirs(project.Root(f.Root))
		isNew := f.Target.Kind == version.Absent && repository == "" && own[0].Op.Tool != capture.Rollback
		if isNew || disposable.Scratch(f.Path, p.Roots[0]) {
			scratch[f] = true
		}
	}
	return scratch
}

// OnlyScratch reports whether all that the operations changed is in a temporary folder.
func (p *Plan) OnlyScratch() bool {
	isOther := func(f *File) bool { return !p.IsOutside(f.Path) || !disposable.Scratch(f.Path, p.Roots[0]) }
	return len(p.Files) > 0 && len(p.Repositories) == 0 && !slices.ContainsFunc(p.Files, isOther)
}
