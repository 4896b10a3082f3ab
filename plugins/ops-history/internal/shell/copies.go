package shell

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"plugdeck/plugins/ops-history/internal/version"
)

// rsyncOptions are those that take a value.
const rsyncOptions = `-e --rsh -f --filter --exclude --include --exclude-from --include-from --files-from -T --temp-dir -B --block-size
	-M --backup-dir --suffix --chmod --chown --link-dest --compare-dest --copy-dest --partial-dir --log-file --rsync-path --timeout
	--bwlimit --port --max-size --min-size --max-delete --password-file --out-format --info`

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
		if isFolder(w.absolute(landing)) {
			effect = Touched
		}
		if program == "cp" {
			w.write(effect, landing)
			w.overwriteShared(source, landing)
		} else {
			w.replace(effect, landing)
		}
		if program == "mv" {
			w.moveAway(source, landing)
		}
	}
}

// overwriteShared notes the files that both of two folders have, when one is copied onto the other.
func (w *walker) overwriteShared(source, landing string) {
	if !isFolder(w.present(source)) || !isFolder(w.absolute(landing)) {
		return
	}
	inner := w.subshell()
	inner.enter(w.present(source))
	for _, name := range inner.foundOrAny(parseFind([]string{".", "!", "-type", "d"})) {
		w.write(Destroyed, w.existing([]string{filepath.Join(landing, name)})...)
	}
}

func (w *walker) rsync(given arguments) {
	if !given.has("-n", "--dry-run", "--list-only") {
		w.transfer(given)
	}
}

// transfer follows rsync or scp, whose sources and destination may be on other machines.
func (w *walker) transfer(given arguments) {
	if len(given.operands) < 2 {
		w.giveUp()
		return
	}
	sources, destination := given.operands[:len(given.operands)-1], given.operands[len(given.operands)-1]
	inside := len(sources) > 1 || w.willBeFolder(destination)
	for _, source := range sources {
		name, remote := remotePath(source)
		landing := destination
		if inside && !strings.HasSuffix(name, "/") && !strings.ContainsAny(filepath.Base(name), "*?[") {
			landing += "/" + filepath.Base(name)
		}
		_, leaves := remotePath(destination)
		if remote || leaves {
			w.giveUp()
		}
		if !leaves {
			w.receive(source, landing, given)
		}
		if !remote && given.has("--remove-source-files") {
			w.copyAway(source, landing)
		}
	}
}

// remotePath returns the path in an operand, and whether a machine's name stands before it.
func remotePath(operand string) (path string, isRemote bool) {
	if machine, path, found := strings.Cut(operand, ":"); found && !strings.Contains(machine, "/") {
		return path, true
	}
	return operand, false
}

// receive notes what a transfer does where a source lands.
func (w *walker) receive(source, landing string, given arguments) {
	_, remote := remotePath(source)
	switch {
	case !isFolder(w.absolute(landing)):
		w.replace(Destroyed, landing)
	case given.has("--del", "--delete", "--delete-before", "--delete-after", "--delete-during", "--delete-delay", "--delete-excluded"):
		dir := w.place(landing + "/")
		w.replace(Touched, dir)
		w.replace(Destroyed, allBut(dir, w.excluded(dir, given, strings.HasSuffix(source, "/")))...)
	case remote:
		w.replace(Displaced, landing)
	default:
		w.replace(Touched, landing)
		w.overwriteShared(source, landing)
	}
}

// excluded returns the paths in a folder that rsync is sure to leave alone. isRoot says that its anchored patterns start there.
func (w *walker) excluded(dir string, given arguments, isRoot bool) []string {
	if given.has("--delete-excluded", "--include", "--include-from", "-f", "--filter") {
		return nil
	}
	var tests []string
	for _, pattern := range given.values("--exclude") {
		pattern, foldersOnly := strings.CutSuffix(pattern, "/")
		switch anchored := strings.HasPrefix(pattern, "/"); {
		case !strings.Contains(pattern, "/"):
			tests = append(tests, "-o", "-name", pattern)
		case strings.ContainsAny(pattern, "*?"), anchored && !isRoot:
			continue // To find, a wildcard matches a slash too, and so more than it does to rsync.
		case anchored:
			tests = append(tests, "-o", "-path", "."+pattern)
		default:
			tests = append(tests, "-o", "-path", "*/"+pattern)
		}
		if foldersOnly {
			tests = append(tests, "-type", "d")
		}
	}
	if len(tests) == 0 {
		return nil
	}
	inner := w.subshell()
	inner.enter(dir)
	paths, _ := inner.found(parseFind(slices.Concat(strings.Fields(". -mindepth 1 ("), tests[1:], strings.Fields(") -prune -print"))))
	for i := range paths {
		paths[i] = inner.absolute(paths[i])
	}
	return paths
}

// allBut returns the fewest paths that cover a folder without some paths in it.
func allBut(dir string, spared []string) (paths []string) {
	isSpared, leadsToOne := map[string]bool{}, map[string]bool{}
	for _, path := range spared {
		isSpared[path] = true
		for at := range version.Above(path) {
			leadsToOne[at] = true
		}
	}
	var visit func(path string)
	visit = func(path string) {
		if !leadsToOne[path] {
			paths = append(paths, path)
		} else if !isSpared[path] {
			entries, _ := os.ReadDir(path) // What cannot be listed cannot be removed either.
			for _, entry := range entries {
				visit(filepath.Join(path, entry.Name()))
			}
		}
	}
	visit(dir)
	return paths
}
