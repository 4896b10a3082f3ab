package undo

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/sdk/project"
)

// stepLists has the steps of each file, or of each of a repository's items, oldest first.
type stepLists map[string][]history.Step

// selection is the changes that a request picks.
type selection struct {
	files stepLists
	// git has them by repository and then by item.
	git map[string]stepLists
	// trail has all the changes of files, picked or not.
	trail trail
	// renamed leads from the paths that have been renamed since to those under which files has them.
	renamed map[string]string
}

func (e *Engine) steps(ctx context.Context, request Request) (s selection, err error) {
	s = selection{files: stepLists{}, git: map[string]stepLists{}}
	all := make([][]history.Change, len(request.Operations))
	for i := range request.Operations {
		op := &request.Operations[i]
		changes, err := e.Index.Changes(ctx, op)
		if err != nil {
			return s, err
		}
		all[i] = changes
		for j, change := range changes {
			step := history.Step{Op: op, Change: &changes[j]}
			if repository, item, isGit := version.SplitGitPath(change.Path); isGit {
				items := s.itemsOf(repository)
				items[item] = append(items[item], step)
				continue
			}
			path := place(change)
			s.files[path] = append(s.files[path], step)
		}
	}
	s.trail = newTrail(request.Operations, all)
	// Only the trail is concerned with a path that never held anything but what is moved unread.
	maps.DeleteFunc(s.files, func(_ string, steps []history.Step) bool { return !slices.ContainsFunc(steps, isWritten) })
	s.renamed, err = e.followRenames(ctx, request, &s)
	if request.Pattern.Text != "" {
		s.keepOnly(request.Pattern)
	}
	s.clearParked()
	return s, err
}

// clearParked takes the doubt from the files that one operation moved out of sight, and another moved back.
// Only the first change of a path can vouch for one, since its earlier content is what the rollback restores.
func (s *selection) clearParked() {
	var changes []*version.Change
	for _, steps := range s.files {
		for i, step := range steps {
			if i == 0 || step.Before.Kind == version.Absent {
				changes = append(changes, &step.Change.Change)
			}
		}
	}
	capture.ClearMovesAmong(changes)
}

// cancelsOut reports whether each file and each of git's items ends as it began.
func (s *selection) cancelsOut() bool {
	for _, lists := range append(slices.Collect(maps.Values(s.git)), s.files) {
		for _, steps := range lists {
			if steps[0].Before != steps[len(steps)-1].After {
				return false
			}
		}
	}
	return true
}

func (s *selection) itemsOf(repository string) stepLists {
	if s.git[repository] == nil {
		s.git[repository] = stepLists{}
	}
	return s.git[repository]
}

func isWritten(step history.Step) bool {
	neither := func(state version.State) bool { return state.Kind == version.Opaque || state.Kind == version.Absent }
	return !neither(step.Before) || !neither(step.After)
}

// keepOnly leaves the files that a pattern names, the rest of their databases, and the folders above them.
func (s *selection) keepOnly(pattern history.Pattern) {
	picked := map[string]bool{}
	for path, steps := range s.files {
		isNamed := func(step history.Step) bool {
			return pattern.Names(step.Op.Project, path) || pattern.Names(step.Op.Project, step.Path)
		}
		if !slices.ContainsFunc(steps, isNamed) {
			continue
		}
		for _, file := range version.DatabaseFiles(path) {
			picked[file] = true
		}
		for dir := range version.Above(filepath.Dir(path)) {
			if steps := s.files[dir]; steps != nil && steps[0].After.Kind != version.Uncaptured {
				picked[dir] = true
			}
		}
	}
	maps.DeleteFunc(s.files, func(path string, _ []history.Step) bool { return !picked[path] })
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
