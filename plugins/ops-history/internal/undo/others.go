package undo

import (
	"bytes"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/disposable"
	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/inuse"
	"plugdeck/plugins/ops-history/internal/shell"
	"plugdeck/plugins/ops-history/internal/transcript"
	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/sdk/project"
)

// Why a file is passed over.
const (
	madeAgain    = "a tool makes it again"
	beingWritten = "another program is writing it"
	writtenAgain = "tests or a build wrote it, and it has been written again since"
	isScratch    = "it is a scratch file outside the project"
)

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
			troubled && disposable.EditorState(f.Path) && byUnnamingCommands(steps[f.Path], f.Path),
			troubled && (e.isGrowingLog(ctx, p, f, steps[f.Path]) || e.isRewrittenAllAlong(ctx, p, f, steps[f.Path])):
			f.Verdict = Verdict{Action: Skip, Reason: beingWritten}
		case f.Action != Blocked || !byCommandsInPlace(steps[f.Path], p.trail):
		case slices.ContainsFunc(steps[f.Path], removesGenerated),
			p.judge.File(f.Path, mode, size), e.Limits.IsOwn(p.anchors.holder(f.Path), f.Path):
			f.Verdict = Verdict{Action: Skip, Reason: madeAgain}
		case f.conflict != "" && f.Current.HasContent() && p.isOutputOfChecks(f, steps[f.Path]):
			f.Verdict = Verdict{Action: Skip, Reason: writtenAgain}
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

// byUnnamingCommands reports whether only commands changed a file, and none of them named it.
func byUnnamingCommands(steps []history.Step, path string) bool {
	isMeant := func(step history.Step) bool {
		return step.Op.Tool != transcript.Bash || commandOf(step.Op).Names(path)
	}
	return len(steps) > 0 && !slices.ContainsFunc(steps, isMeant)
}

// isOutputOfChecks tells a report, a log or a scratch database that every run of the tests or the build
// writes: git ignores it, and only such commands wrote it. A database has to say that it is the tests'.
func (p *Plan) isOutputOfChecks(f *File, steps []history.Step) bool {
	isOther := func(step history.Step) bool {
		return step.Op.Tool != transcript.Bash || !step.After.HasContent() || !commandOf(step.Op).OnlyChecksWrite(f.Path)
	}
	if len(steps) == 0 || !p.judge.Ignored(f.Path) || slices.ContainsFunc(steps, isOther) {
		return false
	}
	return !version.IsDatabase(f.Path) || strings.Contains(strings.ToLower(below(f.Root, f.Path)), "test")
}

// OnlyReports reports whether all that the operations did is leave the reports of tests or the output of a build.
// Overwriting an ignored file that does not look like one of those is a change like any other, and so is one that was asked for by name.
func (p *Plan) OnlyReports() bool {
	isOther := func(f *File) bool {
		steps := p.steps[f.Path]
		if len(steps) > 0 && steps[0].Before == absent && steps[0].After.Kind == version.Folder {
			return len(p.below(f.Path)) == 0 && !p.judge.InFolder(f.Path) // What is in it decides.
		}
		isExpected := f.Target.Kind == version.Absent || disposable.Report(f.Path) || p.judge.File(f.Path, f.Target.Mode, f.Target.Size)
		return !isExpected || !p.isOutputOfChecks(f, steps)
	}
	return len(p.Files) > 0 && len(p.Repositories) == 0 && p.Blocker == "" && p.Pattern.Text == "" && !slices.ContainsFunc(p.Files, isOther)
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
	if !byUnnamingCommands(steps, f.Path) || !p.judge.Ignored(f.Path) || version.IsDatabase(f.Path) {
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
