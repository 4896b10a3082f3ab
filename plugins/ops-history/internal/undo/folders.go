package undo

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"plugdeck/plugins/ops-history/internal/version"
)

// fitFolders makes the plan possible: a file gets the folders above it, and a
// folder is removed only if the plan empties it.
func (p *Plan) fitFolders() {
	files := map[string]*File{}
	for _, f := range p.Files {
		if f.Action != "" {
			files[f.Path] = f
		}
	}
	refuse := func(f *File, reason string) {
		if f.Action, f.Reason = Blocked, reason; p.Force {
			f.Action = Skip
		}
	}
	// A blocked file counts as what force would make of it, so that it blocks nothing else.
	planned := func(f *File) bool { return f != nil && (f.Writes() || f.Forceable) }
	for _, f := range p.Files {
		if !planned(f) || f.Target.Kind == version.Absent {
			continue
		}
		if obstacle := version.Obstacle(f.Root, f.Path); obstacle != "" && (!planned(files[obstacle]) || files[obstacle].Target.Kind != version.Folder) {
			f.Forceable = false
			refuse(f, obstacle+" is no longer a folder")
			continue
		}
		for dir := filepath.Dir(f.Path); len(dir) > len(f.Root); dir = filepath.Dir(dir) {
			if above := files[dir]; planned(above) && above.Target.Kind == version.Absent {
				delete(files, dir)
			} else if planned(above) {
				continue
			}
			if state, _, _ := version.ObserveIn(f.Root, dir, 0); state.Kind == version.Absent {
				files[dir] = &File{Path: dir, Action: Create, Evidence: f.Evidence, Current: state, Root: f.Root}
				files[dir].Target.State = version.State{Kind: version.Folder, Mode: 0o755}
			}
		}
	}
	for _, f := range slices.Backward(p.Files) {
		if files[f.Path] != f || !planned(f) || f.Current.Kind != version.Folder || f.Target.Kind == version.Folder {
			continue
		}
		entries, err := os.ReadDir(f.Path)
		if err == nil && !slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
			inner := files[filepath.Join(f.Path, entry.Name())]
			return !planned(inner) || inner.Target.Kind != version.Absent
		}) {
			continue
		}
		if f.Target.Kind == version.Absent {
			delete(files, f.Path)
		} else {
			f.Forceable = false
			refuse(f, "it is now a folder that holds other files")
		}
	}
	p.Files = p.Files[:0]
	for _, path := range slices.Sorted(maps.Keys(files)) {
		p.Files = append(p.Files, files[path])
	}
}
