package mention

import (
	"path"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar/internal/lazy"
)

// OwnProgram stands for the program that `cargo run` or `go run` builds from the project.
const OwnProgram = "the project's program"

var (
	// IsShell reports whether a code block of this language has commands.
	IsShell       = lazy.Set("sh bash zsh fish shell console terminal shell-session sh-session powershell pwsh ps1 nu")
	plainLanguage = func(language string) bool {
		return slices.Contains([]string{"", "text", "txt", "plaintext", "tree"}, language)
	}
	knownProgram = lazy.Set("npm pnpm yarn bun npx bunx node deno make just task go cargo uv poetry python python3 pytest cd bash sh")
	wrapper      = lazy.Set("$ > sudo time env exec nice")
	// launcher are the words that may come before the program that is really run.
	launcher = lazy.Set("uv uvx poetry pipx pdm hatch run bundle exec npx bunx node python python3 -m php ruby bash sh")
	// writesPaths are the programs whose arguments need not exist yet.
	writesPaths = lazy.Set("mkdir touch rm rmdir cp mv ln tee echo printf git gh curl wget docker tar unzip export")
	// installs are the subcommands whose arguments are other people's packages.
	installs = lazy.Set("install i add get")
	// builtin are the package managers' own commands, which are not scripts.
	builtin = lazy.Set(`access add approve-builds audit bin cache catalog ci clean-install completion config constraints create dedupe deploy
		dlx doctor env exec explain fetch fund global help i import info init install install-test it licenses link list ll ln login logout ls
		node npm outdated pack patch patch-commit patch-remove plugin pm prune publish rb rebuild remove repl rm root search self-update set
		setup store un uninstall unlink unplug up update upgrade upgrade-interactive version view whoami why workspaces x`)

	shellWord   = lazy.Regexp(`&&|\|\||[;|]|(?:"[^"]*"|'[^']*'|[^\s;|&"'])+`)
	programName = lazy.Regexp(`^[a-z./][\w./-]*$`)
	assignment  = lazy.Regexp(`^\w+=`)
	targetName  = lazy.Regexp(`^[A-Za-z][\w:-]*\w$`)
	subcommand  = lazy.Regexp(`^[a-z][a-z0-9-]{2,}$`)
	goTestName  = lazy.Regexp(`(?:Test|Benchmark|Fuzz|Example)\w+`)
)

func startsCommand(line string) bool {
	first, _, _ := strings.Cut(strings.TrimLeft(line, " \t$"), " ")
	return knownProgram(first) || strings.HasPrefix(first, "./") || strings.HasPrefix(line, "$ ")
}

// command reads a line of shell commands, and reports whether it is one.
func (f *finder) command(line word) bool {
	var words []word
	ran := false
	for _, w := range append(line.all(shellWord().FindAllStringIndex(line.text, -1)), word{text: ";"}) {
		if comment := w.text[0] == '#'; comment || slices.Contains([]string{"&&", "||", ";", "|"}, w.text) {
			if ran = f.simple(words) || ran; !ran && w.text == "|" && !f.block.Fenced {
				return false // a union of types
			}
			if words = nil; comment {
				f.sample(line.slice(w.start-line.start, len(line.text)))
				return true
			}
			continue
		}
		words = append(words, w)
	}
	return ran
}

func (f *finder) simple(words []word) bool {
	for len(words) > 0 && (wrapper(words[0].text) || assignment().MatchString(words[0].text)) {
		if name := assignment().FindString(words[0].text); name != "" {
			f.symbol(words[0].slice(0, len(name)-1), InSample)
		}
		words = words[1:]
	}
	if len(words) == 0 {
		return false
	}
	isComparison := !f.block.Fenced && len(words) > 1 && words[1].text[0] == '='
	if words[0] = words[0].trim("(", ""); isComparison || !programName().MatchString(words[0].text) {
		return false
	}
	for i := range words {
		words[i] = words[i].trim(`"'`, `"')`)
	}
	program, args := words[0].text, words[1:]
	switch program {
	case "cd":
		if len(args) > 0 {
			f.path(args[0], InCommand, f.dir)
			f.dir = path.Join(f.dir, args[0].text)
		}
		return true
	case "npm", "pnpm", "yarn", "bun":
		f.script(words)
	case "make", "just", "task":
		f.recipe(words)
		if program == "make" {
			return true // its targets can look like paths
		}
	case "go", "cargo":
		f.toolchain(program, args)
	case "rake", "mix", "composer", "gradle", "./gradlew", "deno", "mise":
		f.task(words)
	default:
		f.arguments(words)
	}
	if !writesPaths(program) && !slices.ContainsFunc(args[:min(len(args), 2)], func(w word) bool { return installs(w.text) }) {
		f.paths(words)
	}
	return true
}

func (f *finder) paths(words []word) {
	previous := ""
	for _, w := range words {
		written := slices.Contains([]string{">", ">>", "2>", "-o", "--out", "--output", "--outfile", "--outdir"}, previous)
		if previous = w.text; !written && !strings.HasPrefix(w.text, "-") && !strings.Contains(w.text, " ") {
			f.path(w, InCommand, f.dir)
		}
	}
}

// span returns the text from the first word through the last.
func (f *finder) span(first, last word) word {
	for _, span := range f.block.Spans {
		if span.Start <= first.start && last.start+len(last.text) <= span.Start+len(span.Text) {
			return word{span.Text, span.Start}.slice(first.start-span.Start, last.start+len(last.text)-span.Start)
		}
	}
	return last
}

// option reads the flag at words[i]. If it is one of names it returns its
// value, and how many more words that took.
func option(words []word, i int, names ...string) (value string, more int, ok bool) {
	name, value, joined := strings.Cut(words[i].text, "=")
	switch {
	case !slices.Contains(names, name):
		return "", 0, false
	case joined || i+1 == len(words):
		return strings.Trim(value, `"'`), 0, true
	}
	return words[i+1].text, 1, true
}

// script finds the package.json script that a package manager is asked to run.
func (f *finder) script(words []word) {
	program := words[0].text
	m := Mention{Kind: Target, Setting: InCommand, Program: program, Dir: f.dir}
	members, explicit := []string{"--filter", "-F", "--workspace", "workspace"}, false
	if program == "npm" {
		members = append(members, "-w")
	}
	var name word
	for i := 1; i < len(words) && words[i].text != "--"; i++ {
		if value, more, ok := option(words, i, members...); ok {
			m.Package, i = value, i+more
		} else if value, more, ok := option(words, i, "--prefix", "--dir", "-C", "--cwd"); ok {
			m.Dir, i = path.Join(m.Dir, value), i+more
		} else if text := words[i].text; text == "--if-present" {
			return
		} else if !explicit && (text == "run" || text == "run-script") {
			explicit = true
		} else if name.text == "" && !strings.HasPrefix(text, "-") {
			if name = words[i]; program != "npm" { // only npm reads flags after the name
				break
			}
		}
	}

	if targetName().MatchString(name.text) && (explicit || !isBuiltIn(program, name.text)) {
		m.Name, m.Loose = name.text, !explicit || program == "bun" || program == "yarn"
		f.add(f.span(words[0], name), m)
	}
}

// isBuiltIn reports whether a package manager takes a word for one of its own commands, and not for a script.
func isBuiltIn(program, name string) bool {
	switch program {
	case "npm":
		return name != "test" && name != "start"
	case "bun":
		return builtin(name) || name == "test" || name == "build"
	}
	return builtin(name)
}

// recipe finds the target of make, just or task.
func (f *finder) recipe(words []word) {
	m := Mention{Kind: Target, Setting: InCommand, Program: words[0].text, Dir: f.dir}
	for i := 1; i < len(words); i++ {
		if value, more, ok := option(words, i, "-C", "--directory", "-d", "--dir"); ok {
			m.Dir, i = path.Join(m.Dir, value), i+more
			continue
		}
		switch text := words[i].text; {
		case strings.HasPrefix(text, "-j"), text == "-s", text == "-B", assignment().MatchString(text):
		case targetName().MatchString(text):
			m.Name, _, _ = strings.Cut(text, "::")
			if f.add(f.span(words[0], words[i]), m); m.Program != "make" {
				return // the rest are the recipe's arguments
			}
		default:
			return
		}
	}
}

// toolchain finds the tests that go is asked for, and cargo's packages.
func (f *finder) toolchain(program string, args []word) {
	for i := range args {
		if _, more, ok := option(args, i, "-run", "-bench", "-fuzz", "--run"); ok && program == "go" {
			value := args[i+more]
			for _, name := range value.all(goTestName().FindAllStringIndex(value.text, -1)) {
				f.add(name, Mention{Kind: Test, Setting: InCommand, Name: name.text})
			}
		}
		if value, more, ok := option(args, i, "-p", "--package"); ok && program == "cargo" && targetName().MatchString(value) {
			f.add(args[i+more], Mention{Kind: Crate, Setting: InCommand, Name: value})
		}
	}
	if len(args) > 1 && args[0].text == "run" {
		// Cargo passes on what follows two dashes, and go what follows the package.
		last := slices.IndexFunc(args, func(w word) bool { return w.text == "--" || program == "go" && strings.HasPrefix(w.text, ".") })
		if last >= 0 {
			f.arguments(append([]word{{text: OwnProgram}}, args[last+1:]...))
		}
	}
	if program == "cargo" && len(args) > 1 && args[0].text == "test" && IsIdentifier(args[1].text) {
		f.add(args[1], Mention{Kind: Test, Setting: InCommand, Name: args[1].text})
	}
}

// task finds the target of a runner that has commands of its own too, so that only history can show one to be missing.
func (f *finder) task(words []word) {
	for _, w := range words[1:] {
		if name := w.text[strings.LastIndexByte(w.text, ':')+1:]; w.text != "run" && w.text != "task" && name != "" {
			if words[0].text == "composer" || words[0].text == "mise" || words[0].text == "deno" {
				name = w.text // The others put a namespace or a project before a colon.
			}
			f.add(f.span(words[0], w), Mention{Kind: Target, Setting: InCommand, Name: name, Program: words[0].text, Dir: f.dir})
			return
		}
	}
}

// arguments notes two levels of subcommand and the long flags, in case the program is the project's own.
func (f *finder) arguments(words []word) {
	for len(words) > 1 && launcher(words[0].text) {
		words = words[1:]
	}
	program, parent := path.Base(words[0].text), ""
	for i, w := range words[1:] {
		if flag := flagForm().FindStringSubmatch(w.text); flag != nil {
			f.add(w.slice(0, len(flag[1])), Mention{Kind: Argument, Setting: InCommand, Name: flag[1], Program: program})
		} else if (i == 0 || i == 1 && parent != "") && subcommand().MatchString(w.text) {
			f.add(w, Mention{Kind: Argument, Setting: InCommand, Name: w.text, Program: program, Parent: parent})
			parent = w.text
		}
	}
}
