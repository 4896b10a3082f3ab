package shell

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"plugdeck/internal/bom"
)

// launcher follows a program that runs other commands, and reports whether all of them could be followed.
func (w *walker) launcher(program string, list []string) bool {
	switch filepath.Base(program) {
	case "xargs":
		w.xargs(list)
		return true
	case "eval", "trap":
		text := strings.Join(list, " ")
		if program == "trap" && len(list) > 0 {
			text = list[0]
		}
		w.subshell().script(text)
		return isKnown(text)
	case "sh", "bash", "zsh", "dash", "source", ".":
		return w.shell(split(list, "-o"))
	case "npm", "pnpm", "yarn", "bun":
		w.packageManager(filepath.Base(program), list)
	case "make", "gmake":
		w.giveUp() // Even a dry run carries out the Makefile's $(shell …).
		return w.make(list)
	default:
		if strings.Contains(program, "/") || strings.HasSuffix(program, ".sh") {
			w.executable(w.absolute(program), list)
		}
	}
	return false
}

// shell follows a shell, whose commands are in an argument, a file or its input.
func (w *walker) shell(given arguments) bool {
	inner := w.subshell()
	switch {
	case given.has("-c") && len(given.operands) > 0:
		inner.setArguments(given.operands[1:])
		inner.script(given.operands[0])
		return isKnown(given.operands[0])
	case len(given.operands) > 0:
		inner.scriptFile(w.readScript(given.operands[0]), given.operands)
	case w.document != "":
		inner.script(w.document)
	case w.input != nil && w.onDisk:
		inner.script(strings.Join(w.input(), "\n"))
	}
	return false
}

// function follows a call of a shell function, and reports whether the command is one.
func (w *walker) function(list []string) bool {
	body := w.functions[list[0]]
	if body == nil {
		return false
	}
	// Inside itself the name stands for the program that the function wraps, or for a call that tells nothing new.
	delete(w.functions, list[0])
	defer func() { w.functions[list[0]] = body }()
	inner := w.subshell()
	inner.setArguments(append([]string{cmp.Or(w.variables["0"], unknown)}, list[1:]...))
	inner.statement(body)
	return true
}

// setArguments gives $0, $1 and so on their values, and $@ all but the first.
func (w *walker) setArguments(arguments []string) {
	w.variables["@"] = array(arguments[min(len(arguments), 1):]...)
	for i, argument := range arguments {
		w.variables[strconv.Itoa(i)] = argument
	}
}

// forgetArguments makes $1, $@ and the like unknown after a shift, or a set that has operands.
func (w *walker) forgetArguments(list []string) {
	if len(list) > 0 && strings.HasPrefix(list[0], "-") && !slices.Contains(list, "--") {
		return
	}
	for name := range w.variables {
		if position, _ := strconv.Atoi(name); position > 0 || name == "@" {
			w.variables[name] = unknown
		}
	}
}

// scriptFile follows the text of a shell script. The first of its arguments is its path.
func (w *walker) scriptFile(text string, arguments []string) {
	w.setArguments(arguments)
	w.variables["BASH_SOURCE"] = array(arguments[0])
	w.storedScript(text)
}

// storedScript follows a script in a file.
func (w *walker) storedScript(text string) {
	inner := w.subshell()
	inner.stored = true
	inner.guesses = false
	inner.script(text)
}

// executable follows a program that is a shell script, and looks for signs in any other script.
func (w *walker) executable(path string, arguments []string) {
	text := w.readScript(path)
	first, _, _ := strings.Cut(text, "\n")
	if strings.HasSuffix(path, ".sh") || strings.HasPrefix(first, "#!") && strings.Contains(first, "sh") {
		w.subshell().scriptFile(text, append([]string{path}, arguments...))
	} else if strings.HasPrefix(first, "#!") && hasDestroyingCall(text) {
		w.reach(AllFiles)
	}
}

// readScript returns the text of a script that is about to run, or "" if it is large or cannot be read.
func (w *walker) readScript(name string) string {
	const maxScriptFile = 64 << 10
	if !w.onDisk {
		return ""
	}
	path := w.present(name)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxScriptFile {
		return ""
	}
	text, _ := os.ReadFile(path)
	return strings.ReplaceAll(bom.Decode(string(text)), "\r\n", "\n")
}
