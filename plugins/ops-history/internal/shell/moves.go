package shell

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"plugdeck/plugins/ops-history/internal/disposable"
	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/sdk/project"
)

// The disk is read before the command has begun. What its earlier parts move is still
// at the old place then, so each look at the disk goes through the moves so far.

// move is a path going to another.
type move struct{ from, to string }

// moveAway notes the source of a move. Within one project it can be renamed back, so it need not be read.
func (w *walker) moveAway(source, landing string) {
	from, to := w.place(source), w.place(landing)
	staysInProject := isKnown(from+to) && project.Root(filepath.Dir(from)) == project.Root(filepath.Dir(to))
	if !staysInProject || w.isDisposable(to) || len(w.command.moves) >= maxRounds {
		w.copyAway(source, landing)
		return
	}
	w.replace(Touched, source)
	w.command.moves = append(w.command.moves, move{from: from, to: to})
}

// copyAway notes a source that goes on only as a copy. In a place that nothing
// protects that counts as a removal, since nobody is asked before that place is emptied.
func (w *walker) copyAway(source, landing string) {
	if w.isDisposable(w.place(landing)) {
		w.replace(Destroyed, source)
	} else {
		w.replace(Displaced, source)
	}
}

// isDisposable reports whether a landing is in the temporary folder, or in one that a tool makes again.
// It may be that folder itself, if the command has yet to make it.
func (w *walker) isDisposable(landing string) bool {
	inside := filepath.Join(landing, "any")
	return w.onDisk && landing != "" && (disposable.Scratch(inside, w.start) || w.judge.InFolder(inside))
}

func (w *walker) makeFolders(arguments []string) {
	w.replace(Touched, arguments...)
	for _, argument := range arguments {
		w.command.made[w.place(argument)] = true
	}
}

// willBeFolder reports whether an argument names a folder by the time that the command gets to it.
func (w *walker) willBeFolder(argument string) bool {
	return isFolder(w.present(argument)) || w.command.made[w.place(argument)]
}

// present returns the absolute path at which the disk now has what an argument is going to name.
func (w *walker) present(argument string) string {
	if len(w.command.moves) == 0 {
		return w.absolute(argument)
	}
	place := w.place(argument)
	path := place
	for _, earlier := range slices.Backward(w.command.moves) {
		if project.Contains(earlier.to, path) {
			path = earlier.from + path[len(earlier.to):]
		}
	}
	if path == place || version.IsGone(path) { // A move of nothing fails, or is in a branch that is not taken.
		return w.absolute(argument)
	}
	return path
}

// future is the reverse of [walker.present]. It gives paths that are on the disk now the places that the moves so far give them.
func (w *walker) future(paths []string) []string {
	if len(w.command.moves) == 0 {
		return paths
	}
	for i := range paths {
		place := w.place(paths[i])
		for _, earlier := range w.command.moves {
			if project.Contains(earlier.from, place) {
				place = earlier.to + place[len(earlier.from):]
				paths[i] = place
			}
		}
	}
	return paths
}

// origins returns the other places of what the command has moved to a path, or into it, as in `mv data old && rm -r old`.
func (w *walker) origins(path string) []string {
	places := []string{path}
	for _, earlier := range slices.Backward(w.command.moves) {
		for _, place := range places {
			var origin string
			switch {
			case project.Contains(place, earlier.to):
				origin = earlier.from
			case project.Contains(earlier.to, place):
				origin = earlier.from + place[len(earlier.to):]
			}
			if origin != "" && len(places) <= maxRounds && !slices.Contains(places, origin) {
				places = append(places, origin)
			}
		}
	}
	return places[1:]
}

// isVacated reports whether the command has moved away what is at a path, and nothing else there since.
func (w *walker) isVacated(path string) bool {
	for _, earlier := range slices.Backward(w.command.moves) {
		if project.Contains(earlier.to, path) || project.Contains(path, earlier.to) {
			return false
		}
		if project.Contains(earlier.from, path) {
			return true
		}
	}
	return false
}

// landings returns the paths below a folder to which the command has moved something.
func (w *walker) landings(folder string) (paths []string) {
	if len(w.command.moves) == 0 {
		return nil
	}
	dir := w.place(folder + "/")
	for _, earlier := range w.command.moves {
		if earlier.to != dir && project.Contains(dir, earlier.to) {
			paths = append(paths, earlier.to)
		}
	}
	return paths
}

// readDir lists a folder for a pattern, with what the command has moved into it.
func (w *walker) readDir(dir string) ([]os.DirEntry, error) {
	if err := w.ctx.Err(); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(w.present(dir))
	landings := w.landings(dir)
	if len(landings) == 0 {
		return entries, err
	}
	place := w.place(dir + "/")
	for _, landing := range landings {
		if filepath.Dir(landing) != place {
			continue
		}
		if info, err := os.Lstat(w.present(landing)); err == nil {
			entries = append(entries, renamed{fs.FileInfoToDirEntry(info), filepath.Base(landing)})
		}
	}
	return entries, nil
}

// renamed is an entry under the name that a move gives it.
type renamed struct {
	fs.DirEntry
	name string
}

func (r renamed) Name() string {
	return r.name
}

// afterMoves returns a search that looks where the moved folders are now, and the moved files, which it may find under their new names.
func (w *walker) afterMoves(s search) (_ search, files []string) {
	starts := s.starts
	s.starts = nil
	for _, start := range starts {
		for _, landing := range w.landings(start) {
			if isFolder(w.present(landing)) {
				s.starts = append(s.starts, w.present(landing))
			} else {
				files = append(files, landing)
			}
		}
		if w.present(start) != w.absolute(start) {
			start = w.present(start)
		}
		s.starts = append(s.starts, start)
	}
	return s, files
}
