package mention

import (
	"path"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/manifest"
)

// OwnProgram stands for the program that `cargo run` or `go run` builds from the project.
const OwnProgram = "the project's program"

var (
	shellLanguage = lazy.Set("sh bash zsh fish shell console terminal shell-session sh-session powershell pwsh ps1 nu")
	plainLanguage = func(language string) bool {
		return slices.Contains([]string{"", "text", "txt", "plaintext", "tree"}, language)
	}
	// launcher has the words that may come before the program that is really run.
	launcher = lazy.Set("$ > sudo time env exec uv uvx poetry pipx pdm hatch run bundle npx bunx node python python3 -m php ruby bash sh")
	// packageFlag has the words with which a runner is sent to a member of a workspace, or to a folder.
	packageFlag = lazy.Set("--filter -F --workspace workspace --prefix --dir --cwd -C --directory -d")
	// ownCommand has the package managers' commands that scripts are often named after.
	ownCommand = lazy.Set("install link update upgrade outdated publish version pack audit bun:test bun:build")
	// placeholder has the names that stand for any name.
	placeholder = lazy.Set("foo bar baz xxx xyz")

	shellWord   = lazy.Regexp(`&&|\|\||[;|]|(?:"[^"]*"|'[^']*'|[^\s;|&"'])+`)
	programName = lazy.Regexp(`^[a-z./][\w./-]*$`)
	// subcommandName has several words, so that it is no subcommand by chance.
	subcommandName = lazy.Regexp(`^[a-z]+(-[a-z]+)+$`)
	targetName     = lazy.Regexp(`^:?[A-Za-z][\w:-]*\w$`)
)

// startsCommand reports whether a line in a block with no language is a command.
func startsCommand(line string) bool {
	first, _, _ := strings.Cut(strings.TrimSpace(line), " ")
	return manifest.KindRunBy(first) != "" || launcher(first) || strings.HasPrefix(first, "./") || first == "cd" || first == "go"
}

// command reads a line of shell commands, and reports whether it is one.
func (f *finder) command(line word) (isCommand bool) {
	var words []word
	for _, w := range append(line.all(shellWord()), word{text: ";"}) {
		isComment := w.text[0] == '#'
		if !isComment && !strings.ContainsAny(w.text[:1], "&|;") {
			words = append(words, w.trim(`"'(`, `"')`))
			continue
		}
		isCommand, words = f.simpleCommand(words) || isCommand, nil
		if !isCommand && w.text == "|" && !f.block.Fenced {
			return false // It is a union of types.
		} else if isComment {
			f.sample(line.slice(w.start-line.start, len(line.text)))
			return true
		}
	}
	return isCommand
}

func (f *finder) simpleCommand(words []word) bool {
	for ; len(words) > 1 && (launcher(words[0].text) || strings.Contains(words[0].text, "=")); words = words[1:] {
		if variable, _, isSet := strings.Cut(words[0].text, "="); isSet {
			f.symbol(words[0].slice(0, len(variable)), InSample)
		}
	}
	if len(words) == 0 || !programName().MatchString(words[0].text) || len(words) > 1 && strings.HasPrefix(words[1].text, "=") {
		return false
	}
	program := words[0].text
	switch {
	case program == "cargo" || program == "go":
		f.toolchain(words)
	case manifest.KindRunBy(program) != "":
		f.target(words)
	default:
		f.arguments(path.Base(program), words[1:])
	}
	for _, w := range words {
		// The targets of make can look like paths.
		if program != "make" && !strings.HasPrefix(w.text, "-") && !strings.Contains(w.text, " ") {
			f.path(w, InCommand, f.dir)
		}
	}
	if program == "cd" && len(words) > 1 {
		f.enter(words[1])
	}
	return true
}

// enter follows a cd. What it names is a folder, even where that is one plain word.
func (f *finder) enter(folder word) {
	if programName().MatchString(folder.text) && !strings.ContainsAny(folder.text, "./") {
		f.add(folder, Mention{Kind: Path, Setting: InCommand, Name: folder.text, Dir: f.dir})
	}
	f.dir = path.Join(f.dir, folder.text)
}

// target finds the script, recipe or task that a runner is asked for.
func (f *finder) target(words []word) {
	program := words[0].text
	// Only these three take no word for a command of their own.
	isStrict := slices.Contains([]string{"make", "just", "task"}, program)
	m := Mention{Kind: Target, Setting: InCommand, Program: program, Dir: f.dir, Loose: !isStrict}
	if !isStrict && len(words) > 1 && (ownCommand(words[1].text) || ownCommand(program+":"+words[1].text)) {
		return
	}
	for i := 1; i < len(words); i++ {
		switch text, value, isJoined := strings.Cut(words[i].text, "="); {
		case packageFlag(text) && isJoined:
			m.Package = value
		case packageFlag(text) && i+1 < len(words):
			i++
			m.Package = words[i].text
		case !isStrict && slices.Contains([]string{"run", "run-script", "task"}, text):
			m.Loose = program != "npm" && program != "pnpm" || strings.Contains(f.lineAfter(words[0].start), "--if-present")
		case isJoined, strings.HasPrefix(text, "-"):
		case !targetName().MatchString(text), placeholder(text):
			return
		default:
			// A word after an unknown flag may be that flag's value.
			m.Loose = m.Loose || strings.HasPrefix(words[i-1].text, "-") && !strings.HasPrefix(words[i-1].text, "-j")
			m.Name, _, _ = strings.Cut(text, "::")
			f.add(word{f.source[words[0].start : words[i].start+len(words[i].text)], words[0].start}, m)
			if program != "make" {
				return // The rest are the target's own arguments.
			}
		}
	}
}

// toolchain finds the crate and the tests that cargo or go is asked for, and the arguments that it passes on.
func (f *finder) toolchain(words []word) {
	for i := 2; i < len(words); i++ {
		switch action, previous := words[1].text, words[i-1].text; {
		case words[0].text == "cargo" && (previous == "-p" || previous == "--package"):
			f.add(words[i], Mention{Kind: Target, Setting: InCommand, Name: words[i].text, Program: "cargo", Loose: true})
		case action == "test":
			f.usedSymbols(words[i], InCommand)
		case action == "run" && (previous == "--" || words[0].text == "go" && strings.HasPrefix(previous, ".")):
			f.arguments(OwnProgram, words[i:])
			return
		}
	}
}

// arguments notes two levels of subcommand and the long flags, in case the program is the project's own.
func (f *finder) arguments(program string, words []word) {
	parent := ""
	for i, w := range words {
		isSubcommandsPlace := i == 0 || i == 1 && parent != ""
		if flag := flagForm().FindStringSubmatch(w.text); flag != nil {
			f.add(w.slice(0, len(flag[1])), Mention{Kind: Argument, Setting: InCommand, Name: flag[1], Program: program})
		} else if isSubcommandsPlace && len(w.text) > 2 && targetName().MatchString(w.text) {
			f.add(w, Mention{Kind: Argument, Setting: InCommand, Name: w.text, Program: program, Parent: parent})
			parent = w.text
		}
	}
}
