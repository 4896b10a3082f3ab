package undo

import (
	"slices"

	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/disposable"
	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/sdk/project"
)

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
