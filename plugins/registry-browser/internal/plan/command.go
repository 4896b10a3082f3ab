package plan

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"plugdeck/plugins/registry-browser/internal/entry"
	"plugdeck/plugins/registry-browser/internal/record"
	"plugdeck/sdk/claude"
	"plugdeck/sdk/fit"
)

var (
	// These keep a flag, a path or an address from passing as a package.
	packageName = regexp.MustCompile(`^(@[\w][\w.~-]*/)?\w[\w.~-]*(\[[\w,. -]+\])?$`)
	imageName   = regexp.MustCompile(`^\w[\w.:/-]*$`)
	version     = regexp.MustCompile(`^[\w.+!~^<>=*|, -]*(@sha256:\w+)?$`)

	envName   = regexp.MustCompile(`^[A-Za-z_][\w.-]*$`)
	shellName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
)

func wellFormed(t record.Target) bool {
	if t.Kind == "oci" {
		return imageName.MatchString(t.Name) && version.MatchString(t.Version)
	}
	return packageName.MatchString(t.Name) && version.MatchString(t.Version)
}

// runnable replaces a version that the runner would refuse with the latest.
func runnable(target record.Target) record.Target {
	isUnusableRange := !target.Pinned() && target.Kind != "npm" // Only npx takes a range of versions.
	if target.Kind != "oci" && (target.Version == "" || isUnusableRange) {
		target.Version = "latest"
		if target.Kind == "nuget" {
			target.Version = ""
		}
	}
	return target
}

// command builds the entry of a package.
func (f *form) command(runner entry.Runner, p record.Package) claude.Server {
	target := runnable(p.Target())
	if hint := fit.Line(p.RuntimeHint, 40); hint != "" && hint != runner.Command {
		f.note("The record suggests %q, and %s is used.", hint, runner.Command)
	}
	if p.Stdio() {
		p.RuntimeArguments = overStdio(p.RuntimeArguments)
		p.PackageArguments = overStdio(p.PackageArguments)
		p.EnvironmentVariables = overStdio(p.EnvironmentVariables)
	}
	l := f.arrange(runner, p)
	target.Name = cmp.Or(l.withExtras, target.Name)
	server := claude.Server{Type: "stdio", Command: runner.Command}
	options := f.arguments(l.options)
	server.Env = f.environment(append(slices.Clone(p.EnvironmentVariables), l.undeclared...))
	own := f.arguments(l.own)

	switch {
	case target.Kind == "oci":
		for _, variable := range slices.Concat(p.EnvironmentVariables, l.undeclared) {
			name := strings.TrimSpace(variable.Name)
			if _, set := server.Env[name]; set && !slices.Contains(l.passed, name) {
				l.passed = append(l.passed, name)
			}
		}
		for _, name := range l.passed {
			options = append(options, "-e", name)
		}
		server.Args = slices.Concat([]string{"run", "-i", "--rm"}, options, []string{target.String()}, own)
	case target.Kind == "nuget":
		server.Args = slices.Concat([]string{target.String(), "--yes"}, options)
		if len(own) > 0 {
			server.Args = slices.Concat(server.Args, []string{"--"}, own)
		}
	case target.Kind == "npm" && l.executable != "":
		server.Args = slices.Concat([]string{"-y"}, options, []string{"--package", target.String(), l.executable}, own)
	case target.Kind == "npm":
		server.Args = slices.Concat([]string{"-y"}, options, []string{target.String()}, own)
	case l.executable != "":
		requirement := target.Name
		if target.Pinned() {
			requirement += "==" + target.Version
		}
		server.Args = slices.Concat(options, []string{"--from", requirement, l.executable}, own)
	default:
		server.Args = slices.Concat(options, []string{target.String()}, own)
	}
	return server
}

// overStdio turns on the inputs that choose standard input. Left out, a server
// that listens on a port by default would start, and never answer Claude Code.
func overStdio(inputs []record.Input) []record.Input {
	inputs = slices.Clone(inputs)
	for i, in := range inputs {
		defaultsToOther := in.Default != "" && in.Default != "stdio"
		switch {
		case in.Value != "":
		case in.Name == "--stdio":
			inputs[i].Format = "boolean"
			inputs[i].Default = "true"
			inputs[i].IsRequired = true
		case slices.Contains(in.Choices, "stdio") && (in.IsRequired || defaultsToOther):
			inputs[i].Default, inputs[i].IsRequired = "stdio", true
		}
	}
	return inputs
}

func (f *form) environment(variables []record.Input) map[string]string {
	var env map[string]string
	for _, variable := range variables {
		name := strings.TrimSpace(variable.Name)
		if !envName.MatchString(name) {
			f.note("The variable %q has no valid name and was left out.", fit.Line(name, 100))
			continue
		}
		s := slot{Input: variable, names: []string{name}, variable: name}
		s.Type, s.IsRepeated = "", false
		if !shellName.MatchString(name) {
			s.variable = f.ownVariable(name)
		}
		if value, ok := f.value(s, nil); ok {
			env = with(env, name, value)
		}
	}
	return env
}

// arguments gives the words of arguments, leaving out the optional ones that have no value.
func (f *form) arguments(args []argument) []string {
	var words []string
	// A later positional would take the place of an earlier one that is left out.
	var skipped []record.Input
	positionals := 0
	for _, arg := range args {
		if arg.bare {
			words = append(words, arg.Name)
			continue
		}
		if arg.Name == "" {
			positionals++
		}
		s := slotOf(arg, positionals)
		if arg.Name != "" && arg.Value == "" && arg.Format == "boolean" {
			words = append(words, f.toggle(s)...)
			continue
		}
		value, ok := f.value(s, nil)
		if !ok {
			if arg.Name == "" && !s.isSecret() {
				skipped = append(skipped, arg.Input)
			}
			continue
		}
		if arg.Name == "" && arg.Value == "" {
			for _, earlier := range skipped {
				if earlier.Default != "" {
					words = append(words, spellHome(string(earlier.Default)))
				}
			}
			skipped = nil
		}
		words = append(words, spell(arg, value)...)
	}
	return words
}

// slotOf names an argument for the user. A positional without a label goes by its position.
func slotOf(arg argument, position int) slot {
	s := slot{Input: arg.Input, names: []string{strings.TrimLeft(arg.Name, "-"), arg.ValueHint}}
	s.Type = "argument"
	if arg.Name != "" {
		return s
	}
	value := string(arg.Value)
	s.names[0] = cmp.Or(arg.label, arg.ValueHint, fmt.Sprint("argument_", position))
	// A fixed word such as "auth" is a command, whatever its label.
	if isFixed := value != "" && len(placeholders(value)) == 0 && !isDummy(value); isFixed && !arg.IsSecret {
		s.names = []string{"argument"}
	}
	return s
}

// spell gives the words of an argument with its value.
func spell(arg argument, value string) (words []string) {
	values := []string{value}
	if arg.IsRepeated {
		values = lines(value)
	}
	for _, value := range values {
		switch {
		case arg.Name == "":
			words = append(words, value)
		case arg.joined || strings.HasPrefix(arg.Name, "--") && strings.HasPrefix(value, "-"):
			words = append(words, arg.Name+"="+value)
		default:
			words = append(words, arg.Name, value)
		}
	}
	return words
}

// toggle gives the words of a boolean flag: itself when on, and mostly nothing when off.
func (f *form) toggle(s slot) []string {
	byDefault, _ := strconv.ParseBool(string(s.Default))
	if s.IsRequired && s.Default == "" {
		s.Default = "true"
	}
	_, value := f.ask(s)
	if value == "" && s.IsRequired {
		value = string(s.Default)
	}
	switch on, err := strconv.ParseBool(value); {
	case on:
		return []string{s.Name}
	case value != "" && (err != nil || byDefault):
		return []string{s.Name + "=" + value}
	}
	return nil
}
