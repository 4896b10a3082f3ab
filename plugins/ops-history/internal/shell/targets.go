package shell

import (
	"path/filepath"
	"strings"

	"plugdeck/sdk/project"
)

// absolute returns the path that an argument stands for, or "" for an empty one.
func (w *walker) absolute(argument string) string {
	switch {
	case argument == "":
		return ""
	case filepath.IsAbs(argument):
		return filepath.Clean(argument)
	default:
		return filepath.Join(w.dir, argument)
	}
}

// place is [walker.absolute] with the links resolved that the system would follow to remove or rename it.
func (w *walker) place(argument string) string {
	path := w.absolute(argument)
	switch {
	case path == "":
		return ""
	case strings.HasSuffix(argument, "/") || filepath.Base(argument) == ".":
		return project.Resolve(path)
	default:
		return filepath.Join(project.Resolve(filepath.Dir(path)), filepath.Base(path))
	}
}

// replace notes that the names themselves are removed, renamed or made.
func (w *walker) replace(effect Effect, arguments ...string) {
	for _, argument := range arguments {
		w.target(effect, w.place(argument))
	}
}

// write notes that files are written, through any link that leads to them.
func (w *walker) write(effect Effect, arguments ...string) {
	for _, argument := range arguments {
		if path := w.absolute(argument); path != "" && !isDevice(path) {
			w.target(effect, project.Resolve(path))
		}
	}
}

func isDevice(path string) bool {
	return project.Contains("/dev", path) && !project.Contains("/dev/shm", path) || project.Contains("/proc", path)
}

func (w *walker) target(effect Effect, path string) {
	if path == "" || !isKnown(path) {
		w.giveUp()
		if effect >= Displaced && !w.isAway(path) && !w.isNewName(path) {
			w.reach(SomeFiles)
		}
		return
	}
	effect = min(effect, w.strongest)
	if w.isVacated(path) {
		effect = min(effect, Displaced) // What is there now is lost only if the move fails.
	}
	w.command.ReadOnly = false
	w.command.Targets = append(w.command.Targets, Target{Path: path, Effect: effect})
	w.mention(path)
	if effect >= Displaced {
		for _, origin := range w.origins(path) {
			w.command.Targets = append(w.command.Targets, Target{Path: origin, Effect: effect})
		}
	}
}

func (w *walker) mention(path string) {
	if path != "" && !w.onDisk && isKnown(path) && !project.Contains(path, w.dir) {
		w.command.words[path] = w.command.words[path] || !w.checking
	}
}
