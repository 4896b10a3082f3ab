package shell

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"plugdeck/plugins/ops-history/internal/disposable"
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

// arguments are a program's, sorted by kind.
type arguments struct {
	operands []string
	// options has each option by its name, such as -f or --force, with its value if it takes one.
	options map[string]string
}

// split sorts arguments as getopt does. valued lists the options that take a value.
func split(list []string, valued string) arguments {
	takesValue := strings.Fields(valued)
	sorted := arguments{options: map[string]string{}}
	for i := 0; i < len(list); i++ {
		argument := list[i]
		if argument == "--" {
			sorted.operands = append(sorted.operands, list[i+1:]...)
			break
		}
		if len(argument) < 2 || argument[0] != '-' {
			sorted.operands = append(sorted.operands, argument)
			continue
		}
		name, value, attached := strings.Cut(argument, "=")
		for at := 1; argument[1] != '-' && at < len(argument); at++ {
			name, value = "-"+argument[at:at+1], argument[at+1:]
			sorted.options[name], attached = "", value != ""
			if slices.Contains(takesValue, name) {
				break
			}
		}
		if !attached && slices.Contains(takesValue, name) && i+1 < len(list) {
			i++
			value = list[i]
		}
		sorted.options[name] = value
	}
	return sorted
}

// has reports whether any of the options was given.
func (a arguments) has(names ...string) bool {
	return len(a.values(names...)) > 0
}

func (a arguments) values(names ...string) []string {
	var values []string
	for _, name := range names {
		if value, given := a.options[name]; given {
			values = append(values, value)
		}
	}
	return values
}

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
	if isKnown(w.dir) && !slices.Contains(w.command.Dirs, w.dir) {
		w.command.Dirs = append(w.command.Dirs, w.dir)
	}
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
		for _, name := range split(list, "-d -n -p -t -u").operands {
			w.variables[name] = unknown
		}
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
	case "mkdir", "rmdir":
		w.replace(Touched, split(list, "-m").operands...)
	case "touch":
		w.restamp(split(list, "-d -r -t").operands)
	case "chmod":
		w.restamp(w.existing(split(list, "").operands))
		if split(list, "").has("-R", "--recursive") {
			w.reach(AllFiles)
		}
	case "mv", "cp", "ln", "install", "rsync":
		w.copy(program, split(list, "-t --target-directory -S -m -e --exclude --include"))
	case "tee":
		if given := split(list, ""); given.has("-a", "--append") {
			w.write(Touched, given.operands...)
		} else {
			w.write(Destroyed, given.operands...)
		}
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

// restamp notes that paths get another time or mode. A file is read first, since only its content then shows that it is still the same.
func (w *walker) restamp(arguments []string) {
	for _, argument := range arguments {
		if path := w.absolute(argument); isKnown(path) && !isFolder(path) {
			w.write(Displaced, argument)
		} else {
			w.write(Touched, argument)
		}
	}
}

// existing returns the arguments that name something. That leaves out a script, a mode or a query among them.
func (w *walker) existing(list []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(argument string) bool {
		_, err := os.Lstat(w.absolute(argument))
		return isKnown(w.absolute(argument)) && err != nil && w.onDisk
	})
}

// copy follows a program that puts sources in the place of, or inside, its last operand.
func (w *walker) copy(program string, given arguments) {
	sources, folder := given.operands, given.values("-t", "--target-directory")
	isRemote := program == "rsync" && strings.Contains(strings.Join(sources, ""), ":")
	if isRemote || len(folder) == 0 && len(sources) < 2 {
		w.giveUp()
		return
	}
	if len(folder) == 0 {
		sources, folder = sources[:len(sources)-1], sources[len(sources)-1:]
	}
	destination := folder[0]
	inside := !given.has("-T", "--no-target-directory") && (len(sources) > 1 || isFolder(w.absolute(destination)))
	mirrors := given.has("--delete", "--delete-before", "--delete-after", "--delete-during")
	for _, source := range sources {
		landing := destination
		if inside && (program != "rsync" || !strings.HasSuffix(source, "/")) {
			landing += "/" + filepath.Base(source)
		}
		effect := Destroyed
		if isFolder(w.absolute(landing)) && !mirrors {
			effect = Touched
			if program == "cp" || program == "rsync" {
				w.overwriteShared(source, landing)
			}
		}
		if program == "cp" {
			w.write(effect, landing)
		} else {
			w.replace(effect, landing)
		}
		if program == "mv" || given.has("--remove-source-files") {
			w.moveAway(source, landing)
		}
	}
}

// overwriteShared notes the files that both of two folders have, when one is copied onto the other.
func (w *walker) overwriteShared(source, landing string) {
	if !isFolder(w.absolute(source)) {
		return
	}
	inner := w.subshell()
	inner.enter(w.absolute(source))
	for _, name := range inner.foundOrAny(parseFind([]string{".", "!", "-type", "d"})) {
		w.write(Destroyed, w.existing([]string{filepath.Join(landing, name)})...)
	}
}

// moveAway notes the source of a move. Within one project it can be renamed back, so it need not be read.
// A move into a place that nothing protects counts as a removal, since nobody is asked before that place is emptied.
func (w *walker) moveAway(source, landing string) {
	from, to := w.place(source), w.place(landing)
	switch {
	case w.isDisposable(to):
		w.replace(Destroyed, source)
	case isKnown(from+to) && project.Root(filepath.Dir(from)) == project.Root(filepath.Dir(to)) && len(w.command.moves) < maxRounds:
		w.replace(Touched, source)
		w.command.moves = append(w.command.moves, move{from: from, to: to})
	default:
		w.replace(Displaced, source)
	}
}

// isDisposable reports whether a landing is in the temporary folder, or in one that a tool makes again.
// It may be that folder itself, if the command has yet to make it.
func (w *walker) isDisposable(landing string) bool {
	inside := filepath.Join(landing, "any")
	return w.onDisk && landing != "" && (disposable.Scratch(inside, w.start) || w.judge.InFolder(inside))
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
			note(Destroyed, w.existing(append(given.operands, given.values("-i")...))...)
		}
		return program == "sed"
	case "sort", "tree":
		w.write(Destroyed, split(list, "-o --output -k -t -I -P").values("-o", "--output")...)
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

// unpack notes the folder that an archive is unpacked into, unless the project's own scan covers it.
func (w *walker) unpack(program string, list []string) {
	if program != "unzip" && len(list) > 0 && !strings.HasPrefix(list[0], "-") {
		list = slices.Concat([]string{"-" + list[0]}, list[1:]) // tar needs no dash before its first options.
	}
	given := split(list, "-C --directory -d -f")
	if program != "unzip" && !given.has("-x", "--extract") {
		return
	}
	dir := project.Resolve(w.absolute(cmp.Or(cmp.Or(given.values("-C", "--directory", "-d")...), ".")))
	if w.seesDisk() && isKnown(dir) && !project.Contains(w.judge.Root, dir) && !w.isAway(dir+"/"+unknown) {
		w.write(Touched, dir)
	}
}
