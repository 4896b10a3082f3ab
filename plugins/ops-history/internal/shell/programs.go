package shell

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"plugdeck/sdk/project"
)

// readers change no file, whatever their arguments.
var readers = strings.Fields(`: [ basename bat break cat cksum cmp column comm continue cut date df diff dirname du echo egrep exit
	expr false fgrep file fold free grep head hexdump hostname id jq less ls lsof md5sum more netstat nl nproc od paste pgrep printenv
	printf ps pwd readlink realpath return rev rg seq set sha1sum sha256sum shasum shopt sleep ss stat strings tac tail test tr true type
	uname uptime wait wc whereis which whoami zcat zgrep`)

// wrappers run their arguments as a command. Each is given with its options that take a value.
var wrappers = map[string]string{
	"builtin": "", "bunx": "", "command": "", "doas": "-u", "env": "-u", "exec": "", "nice": "-n", "nohup": "", "npx": "-p",
	"stdbuf": "", "sudo": "-u -g", "time": "", "timeout": "-s -k",
}

// readOptions are the options of read that take a value.
const readOptions = "-d -n -p -t -u"

// run follows one program.
func (w *walker) run(list []string) {
	w.output = nil
	if len(list) == 0 || w.function(list) {
		return
	}
	program, rest := filepath.Base(list[0]), list[1:]
	if valued, wraps := wrappers[program]; wraps {
		w.run(unwrap(program, rest, valued))
		return
	}
	if w.builtin(program, rest) {
		return
	}
	w.worksIn(w.dir)
	if w.feeds {
		w.output = w.outputOf(program, rest)
	}
	// A project's own program, such as script/test, may share its name with one that only reads.
	if isSystems := list[0] == program || filepath.IsAbs(list[0]); isSystems && slices.Contains(readers, program) {
		return
	}
	for _, argument := range rest {
		_, value, _ := strings.Cut(argument, "=")
		w.mention(w.place(argument))
		w.mention(w.place(value))
	}
	if !w.routine && isRoutine(list) {
		w.routine, w.command.Checks = true, true
		defer func() { w.routine = false }()
	}
	if !w.fileTool(program, rest) && !w.filter(program, rest) && !w.launcher(list[0], rest) {
		w.giveUp()
		w.suspect(list)
	}
}

// builtin follows what a command changes in the shell itself, and reports whether it is such a command.
func (w *walker) builtin(program string, list []string) bool {
	switch program {
	case "cd", "pushd":
		w.changeFolder(split(list, "").operands)
	case "popd":
		w.changeFolder([]string{"-"})
	case "shopt":
		w.dotGlob = w.dotGlob || slices.Contains(list, "dotglob")
	case "shift", "set":
		w.forgetArguments(list)
	case "read":
		for _, name := range split(list, readOptions).operands {
			w.variables[name] = unknown
		}
	case "mapfile", "readarray":
		w.variables[cmp.Or(cmp.Or(split(list, "-d -n -O -s -u -C -c").operands...), "MAPFILE")] = loose + array(w.input.lines()...)
	default:
		return false
	}
	return true
}

// unwrap returns the command that a wrapper runs.
func unwrap(wrapper string, list []string, valued string) []string {
	if wrapper == "command" && slices.Contains(list, "-v") {
		return nil
	}
	for len(list) > 0 && (strings.HasPrefix(list[0], "-") || strings.Contains(list[0], "=")) {
		if slices.Contains(strings.Fields(valued), list[0]) && len(list) > 1 {
			list = list[1:]
		}
		list = list[1:]
	}
	if wrapper == "timeout" && len(list) > 0 {
		return list[1:]
	}
	return list
}

func (w *walker) changeFolder(operands []string) {
	dir := w.variables["HOME"]
	if len(operands) > 0 && operands[0] == "-" {
		dir = w.variables["OLDPWD"]
	} else if len(operands) > 0 {
		dir = operands[0]
	}
	dir = w.absolute(cmp.Or(dir, "."))
	// A cd that fails leaves the next command where it was, as in `cd biuld; rm -rf *`.
	cannotExistYet := w.onDisk && isKnown(dir) && w.command.ReadOnly && !isFolder(dir)
	if !cannotExistYet || w.checked {
		w.enter(dir)
	}
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// fileTool follows a program whose job is to change files, and reports whether it is one.
func (w *walker) fileTool(program string, list []string) bool {
	switch program {
	case "rm", "unlink", "rimraf", "trash", "trash-put":
		w.remove(w.replace, split(list, "").operands...)
	case "shred", "truncate":
		w.remove(w.write, split(list, "-n -r -s --size").operands...)
	case "mkdir":
		w.makeFolders(split(list, "-m").operands)
	case "rmdir":
		w.replace(Touched, split(list, "").operands...)
	case "touch":
		w.restamp(split(list, "-d -r -t").operands)
	case "chmod":
		w.restamp(w.existing(split(list, "").operands))
		if split(list, "").has("-R", "--recursive") {
			w.reach(AllFiles)
		}
	case "mv", "cp", "ln", "install":
		w.copy(program, split(list, "-t --target-directory -S --suffix -m --mode -o --owner -g --group"))
	case "rsync":
		w.rsync(split(list, rsyncOptions))
	case "scp":
		w.scp(split(list, "-P -i -o -F -J -l -c -S").operands)
	case "tee":
		w.tee(split(list, ""))
	case "dd":
		for _, argument := range list {
			if path, writes := strings.CutPrefix(argument, "of="); writes {
				w.write(Destroyed, path)
			}
		}
	case "gzip", "gunzip", "bzip2", "bunzip2", "xz", "unxz", "zstd", "sqlite3":
		w.write(Displaced, w.existing(split(list, "").operands)...)
		w.giveUp()
	case "curl":
		w.write(Destroyed, split(list, "-o --output -H -d -X -u").values("-o", "--output")...)
		w.giveUp()
	default:
		return false
	}
	return true
}

func (w *walker) tee(given arguments) {
	effect := Destroyed
	if given.has("-a", "--append") {
		effect = Touched
	}
	for _, file := range given.operands {
		w.saveList(file, w.input, effect == Touched)
	}
	w.write(effect, given.operands...)
}

// restamp notes that paths get another time or mode. A file is read first, since only its content then shows that it is still the same.
func (w *walker) restamp(arguments []string) {
	for _, argument := range arguments {
		if path := w.present(argument); isKnown(path) && !isFolder(path) {
			w.write(Displaced, argument)
		} else {
			w.write(Touched, argument)
		}
	}
}

// existing returns the arguments that name something. That leaves out a script, a mode or a query among them.
func (w *walker) existing(list []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(argument string) bool {
		_, err := os.Lstat(w.present(argument))
		return isKnown(w.absolute(argument)) && err != nil && w.onDisk
	})
}

// filter follows a program that only reads unless an argument says otherwise, and reports whether it is one.
func (w *walker) filter(program string, list []string) bool {
	switch program {
	case "sed", "perl":
		given := split(list, "-e -E -f -i")
		if program == "sed" {
			given = split(list, "-e -f --expression")
		}
		note := w.replace
		if given.has("--follow-symlinks") {
			note = w.write
		}
		if given.has("-i", "--in-place") {
			files := w.existing(append(given.operands, given.values("-i")...))
			note(Destroyed, files...)
			w.watchAround(files)
		}
		return program == "sed"
	case "sort", "tree":
		w.write(Destroyed, split(list, "-o --output -k -t -I -P").values("-o", "--output")...)
	case "zip":
		if given := split(list, ""); given.has("-m", "--move") && len(given.operands) > 1 {
			w.write(Displaced, given.operands[1:]...)
		}
		return false
	case "tar", "bsdtar", "unzip":
		w.unpack(program, list)
		return false
	case "uniq":
		return len(split(list, "-f -s -w").operands) < 2
	case "awk":
		text := strings.Join(list, " ")
		return !strings.ContainsAny(text, ">|"+unknown) && !strings.Contains(text, "system") && !strings.Contains(text, "inplace")
	case "find":
		w.find(list)
	case "git":
		w.git(list)
	default:
		return false
	}
	return true
}

// unpack notes the folder that an archive is unpacked into.
func (w *walker) unpack(program string, list []string) {
	if program != "unzip" && len(list) > 0 && !strings.HasPrefix(list[0], "-") {
		list = slices.Concat([]string{"-" + list[0]}, list[1:]) // tar needs no dash before its first options.
	}
	given := split(list, "-C --directory -d -f")
	if program != "unzip" && !given.has("-x", "--extract") {
		return
	}
	dir := project.Resolve(w.absolute(cmp.Or(cmp.Or(given.values("-C", "--directory", "-d")...), ".")))
	if w.seesDisk() && isKnown(dir) && w.isElsewhere(dir) {
		w.write(Touched, dir)
	}
}
