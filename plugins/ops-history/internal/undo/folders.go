package undo

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"plugdeck/plugins/ops-history/internal/past"
	"plugdeck/plugins/ops-history/internal/version"
)

// planned reports whether a file is written, or would be with force. Counting a blocked file
// as written keeps it from blocking the files and folders around it too.
func planned(f *File) bool {
	return f != nil && f.wanted()
}

// fitFolders makes the plan possible: a file gets the folders above it, and a
// folder is removed only if the plan empties it.
func (p *Plan) fitFolders() {
	files := p.byPath()
	maps.DeleteFunc(files, func(_ string, f *File) bool { return f.Action == "" })
	for _, f := range p.Files {
		if !planned(f) || f.Target.Kind == version.Absent {
			continue
		}
		if reason := noFolder(files, f.Root, f.Path); reason != "" {
			p.refuse(&f.Verdict, reason)
			continue
		}
		for dir := range version.Between(f.Root, f.Path) {
			if above := files[dir]; planned(above) && above.Target.Kind == version.Absent {
				delete(files, dir)
			} else if planned(above) {
				continue
			}
			if state, _ := version.IdentifyIn(f.Root, dir, 0); state.Kind == version.Absent {
				files[dir] = &File{Path: dir, Verdict: Verdict{Action: Create}, Evidence: f.Evidence, Current: state, Root: f.Root}
				files[dir].Target.State = version.State{Kind: version.Folder, Mode: 0o755}
			}
		}
	}
	p.keepFilledFolders(files)
	p.setFiles(files)
	p.addReadOnly(files)
}

// keepFilledFolders takes out of the plan the removal of each folder that it does not empty.
func (p *Plan) keepFilledFolders(files map[string]*File) {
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
			p.refuse(&f.Verdict, "it is now a folder that holds other files")
		}
	}
}

// addReadOnly gives each read-only folder above a file that is written a change to
// the mode that it has. So it is opened meanwhile, and closed again even after a crash.
func (p *Plan) addReadOnly(files map[string]*File) {
	seen := map[string]bool{}
	for _, f := range p.Files {
		for dir := filepath.Dir(f.Path); f.Writes() && len(dir) > len(f.Root) && !seen[dir]; dir = filepath.Dir(dir) {
			seen[dir] = true
			state, _ := version.IdentifyIn(f.Root, dir, 0)
			if readOnly(state) && !planned(files[dir]) && (files[dir] == nil || files[dir].Action != Blocked) {
				files[dir] = &File{Path: dir, Evidence: f.Evidence, Root: f.Root, Current: state, Target: past.Version{State: state}}
				files[dir].Action = Restore
			}
		}
	}
	p.setFiles(files)
}

func readOnly(state version.State) bool {
	return state.Kind == version.Folder && state.Mode&0o700 != 0o700
}

// noFolder returns why the plan leaves no folder for path to be in, or "".
func noFolder(files map[string]*File, root, path string) string {
	obstacle := version.Obstacle(root, path)
	for dir := range version.Above(filepath.Dir(path)) {
		above := files[dir]
		becomesFolder := planned(above) && above.Target.Kind == version.Folder
		becomesFile := planned(above) && above.Target.HasContent()
		if dir == obstacle && !becomesFolder || becomesFile {
			return dir + " is no longer a folder"
		}
	}
	return ""
}
