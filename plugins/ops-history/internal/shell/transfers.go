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

func (w *walker) rsync(given arguments) {
	if !given.has("-n", "--dry-run", "--list-only") {
		w.transfer(given)
	}
}

// scp is an rsync that copies every file, and has none of its other options.
func (w *walker) scp(operands []string) {
	w.transfer(split(append([]string{"--ignore-times", "--"}, operands...), ""))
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
		if inside && !strings.HasSuffix(name, "/") {
			landing += "/" + filepath.Base(name)
		}
		_, leaves := remotePath(destination)
		if remote || leaves {
			w.giveUp()
		}
		switch {
		case leaves:
		case remote && strings.ContainsAny(filepath.Base(name), "*?["):
			w.replace(Displaced, w.existing(w.glob(landing))...)
		default:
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
	overwrites := !given.has("--ignore-existing")
	if !isFolder(w.absolute(landing)) {
		if overwrites && (remote || !isUpToDate(w.present(source), w.absolute(landing), given)) {
			w.replace(Destroyed, landing)
		} else {
			w.replace(Touched, landing)
		}
		return
	}
	dir := w.place(landing + "/")
	w.replace(Touched, dir)
	spared := w.excluded(dir, given, strings.HasSuffix(source, "/"))
	var shared []string
	if !remote {
		shared = w.shared(source, dir)
	}
	for _, file := range shared {
		if !overwrites || isUpToDate(filepath.Join(w.present(source), file[len(dir):]), file, given) {
			spared[file] = true
		}
	}
	switch {
	case given.has("--del", "--delete", "--delete-before", "--delete-after", "--delete-during", "--delete-delay", "--delete-excluded"):
		w.replace(Destroyed, allBut(dir, spared)...)
	case remote && overwrites:
		w.replace(Displaced, allBut(dir, spared)...)
	default:
		w.replace(Destroyed, slices.DeleteFunc(shared, func(file string) bool { return version.Nearest(spared, file) != "" })...)
	}
}

// isUpToDate reports whether rsync takes a file for a copy of another, by their sizes and times, and so leaves it alone.
func isUpToDate(source, landing string, given arguments) bool {
	from, fromErr := os.Lstat(source)
	to, toErr := os.Lstat(landing)
	return fromErr == nil && toErr == nil && !given.has("-c", "--checksum", "-I", "--ignore-times") &&
		from.Size() == to.Size() && from.ModTime().Equal(to.ModTime())
}

// exclusions returns rsync's patterns of what to leave alone, or none if other rules may override them.
func (w *walker) exclusions(given arguments) []string {
	patterns := given.values("--exclude")
	for _, file := range given.values("--exclude-from") {
		patterns = append(patterns, strings.Split(w.readScript(file), "\n")...)
	}
	overrides := func(pattern string) bool { return pattern == "!" || strings.HasPrefix(pattern, "+ ") }
	if given.has("--delete-excluded", "--include", "--include-from", "-f", "--filter") || slices.ContainsFunc(patterns, overrides) {
		return nil
	}
	return slices.DeleteFunc(patterns, func(pattern string) bool { return pattern == "" || pattern[0] == '#' })
}

// excluded returns the paths in a folder that rsync is sure to leave alone. isRoot says that its anchored patterns start there.
func (w *walker) excluded(dir string, given arguments, isRoot bool) map[string]bool {
	var tests []string
	for _, pattern := range w.exclusions(given) {
		pattern, foldersOnly := strings.CutSuffix(pattern, "/")
		switch anchored := strings.HasPrefix(pattern, "/"); {
		case !strings.Contains(pattern, "/"):
			tests = append(tests, "-o", "-name", pattern)
		case strings.ContainsAny(strings.TrimSuffix(pattern, "/*"), "*?"), anchored && !isRoot:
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
	spared := map[string]bool{}
	if len(tests) == 0 {
		return spared
	}
	inner := w.subshell()
	inner.enter(dir)
	paths, _ := inner.found(parseFind(slices.Concat(strings.Fields(". -mindepth 1 ("), tests[1:], strings.Fields(") -prune -print"))))
	for _, path := range paths {
		spared[inner.absolute(path)] = true
	}
	return spared
}

// allBut returns the fewest paths that cover a folder without some paths in it.
func allBut(dir string, spared map[string]bool) (paths []string) {
	leadsToOne := map[string]bool{}
	for path := range spared {
		for at := range version.Above(path) {
			leadsToOne[at] = true
		}
	}
	var visit func(path string)
	visit = func(path string) {
		if !leadsToOne[path] {
			paths = append(paths, path)
		} else if !spared[path] {
			entries, _ := os.ReadDir(path) // What cannot be listed cannot be removed either.
			for _, entry := range entries {
				visit(filepath.Join(path, entry.Name()))
			}
		}
	}
	visit(dir)
	return paths
}
