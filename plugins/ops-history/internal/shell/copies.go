package shell

import "path/filepath"

// copy follows a program that puts sources in the place of, or inside, its last operand.
func (w *walker) copy(program string, given arguments) {
	sources, folder := given.operands, given.values("-t", "--target-directory")
	if len(folder) == 0 && len(sources) < 2 {
		w.giveUp()
		return
	}
	if len(folder) == 0 {
		sources, folder = sources[:len(sources)-1], sources[len(sources)-1:]
	}
	destination := folder[0]
	inside := !given.has("-T", "--no-target-directory") && (len(sources) > 1 || w.willBeFolder(destination))
	for _, source := range sources {
		landing := destination
		if inside {
			landing += "/" + filepath.Base(source)
		}
		effect := Destroyed
		overwrites := program != "cp" || !given.has("-n", "--no-clobber")
		if isFolder(w.absolute(landing)) || !overwrites {
			effect = Touched
		}
		if program == "cp" {
			w.write(effect, landing)
		} else {
			w.replace(effect, landing)
		}
		if program == "cp" && overwrites {
			w.write(Destroyed, w.shared(source, landing)...)
		}
		if program == "mv" {
			w.moveAway(source, landing)
		}
	}
}

// shared returns the files in a landing that a folder which is copied onto it has too.
func (w *walker) shared(source, landing string) (files []string) {
	if !isFolder(w.present(source)) || !isFolder(w.absolute(landing)) {
		return nil
	}
	inner := w.subshell()
	inner.enter(w.present(source))
	names, known := inner.found(parseFind([]string{".", "!", "-type", "d"}))
	if !known {
		names = []string{unknown}
	}
	for _, name := range names {
		files = append(files, filepath.Join(landing, name))
	}
	return w.existing(files)
}
