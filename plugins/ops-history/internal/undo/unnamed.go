package undo

import (
	"cmp"
	"slices"
	"strings"

	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/gitstate"
	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/shell"
	"plugdeck/plugins/ops-history/internal/transcript"
	"plugdeck/plugins/ops-history/internal/wording"
)

// isLongCommand reports whether a command ran for so long that the user may well have saved a file meanwhile.
func isLongCommand(op *history.Operation) bool {
	return op.Tool == transcript.Bash && op.Ended-op.At >= capture.LongCommand.Microseconds()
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
