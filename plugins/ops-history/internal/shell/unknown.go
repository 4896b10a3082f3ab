package shell

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"

	"plugdeck/plugins/ops-history/internal/disposable"
	"plugdeck/sdk/project"
)

// unknown stands for a part of an argument that the text does not decide. It is no character, so no text has it.
const unknown = "\uffff"

func isKnown(argument string) bool {
	return !strings.Contains(argument, unknown)
}

func allKnown(arguments []string) bool {
	return !slices.ContainsFunc(arguments, func(argument string) bool { return !isKnown(argument) })
}

// unsetAsUnknown has a value for the variables of the user's own environment too.
type unsetAsUnknown struct{ variables }

func (u unsetAsUnknown) Get(name string) expand.Variable {
	if _, known := u.variables[name]; known || name == "IFS" {
		return u.variables.Get(name)
	}
	return expand.Variable{Set: true, Kind: expand.String, Str: unknown}
}

// remove notes that a program whose job is to destroy is given some arguments. One with
// an unknown part may be any path that fits the rest of it, and all of those are destroyed.
func (w *walker) remove(note func(Effect, ...string), arguments ...string) {
	for _, argument := range arguments {
		if !isKnown(argument) && strings.Contains(argument, "\n") {
			w.remove(note, strings.Split(argument, "\n")...) // It stands for any one of its lines.
			continue
		}
		note(Destroyed, argument)
		if path := w.absolute(argument); !isKnown(path) && !w.isAway(path) && w.guesses {
			w.command.Guessed = true
			w.replace(Destroyed, w.fitting(path)...)
		}
	}
}

// mayRemove notes paths of which the command destroys some, or none.
func (w *walker) mayRemove(paths []string) {
	w.command.Guessed = w.command.Guessed || len(paths) > 0
	w.replace(Destroyed, paths...)
}

// knownFolder returns the folder that a path is in, whatever its unknown parts are.
func knownFolder(path string) string {
	start, _, _ := strings.Cut(path, unknown)
	return project.Resolve(filepath.Dir(start + "x"))
}

// isAway reports whether nothing is gained by guessing a path: it is in the temporary folder, or may be anywhere in the home folder.
func (w *walker) isAway(path string) bool {
	dir := knownFolder(path)
	return project.Scannable(dir) != nil || disposable.Scratch(filepath.Join(dir, unknown), w.start)
}

// isNewName reports whether a path such as out-$(date).txt is known to be in a folder where no name fits it.
func (w *walker) isNewName(path string) bool {
	dir, name := filepath.Split(path)
	start, rest, _ := strings.Cut(name, unknown)
	if !w.onDisk || !isKnown(dir) || start == "" {
		return false
	}
	end := rest[strings.LastIndex(unknown+rest, unknown):]
	entries, _ := os.ReadDir(dir) // A folder that is not there has nothing to lose.
	return !slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return strings.HasPrefix(entry.Name(), start) && (entry.IsDir() || strings.HasSuffix(entry.Name(), end))
	})
}

// fitting returns the paths that one with unknown parts could be, short of those inside each other.
func (w *walker) fitting(path string) []string {
	if !w.onDisk {
		return nil
	}
	start, rest, _ := strings.Cut(path, unknown)
	_, name := filepath.Split(start)
	// A part that is empty, or is ".", takes the slash after it along.
	pattern := strings.NewReplacer(unknown+"/", "*", unknown, "*").Replace("./" + name + unknown + rest)
	inner := w.subshell()
	inner.enter(w.present(knownFolder(path)))
	if !isFolder(inner.dir) {
		return nil
	}
	search := append(strings.Fields(". -mindepth 1 -name .git -prune -o -path"), pattern, "-prune", "-print")
	paths, known := inner.found(parseFind(search))
	if !known {
		return w.future([]string{inner.dir})
	}
	for i := range paths {
		paths[i] = inner.absolute(paths[i])
	}
	return w.future(paths)
}

// reach notes that the command may destroy files that it does not name.
func (w *walker) reach(reach Reach) {
	w.command.Reach = max(w.command.Reach, reach)
}
