package plan

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"plugdeck/plugins/registry-browser/internal/entry"
	"plugdeck/plugins/registry-browser/internal/record"
)

var script = regexp.MustCompile(`^[\w./-]+\.([cm]?js|ts|py)$`)

// layout is where a package's arguments belong. Publishers often write a whole
// command line as the runner's arguments, or the server's own among them.
type layout struct {
	// options are the runner's, and own the server's.
	options, own []argument
	// executable is the package's program to run, where that is not its default.
	executable string
	// withExtras is a Python package's name with the extras that its arguments ask for, if they do.
	withExtras string
	// passed are the variables that docker is told to pass on, and undeclared those of them that the record does not describe.
	passed     []string
	undeclared []record.Input
}

// commandLine returns how many of a package's own arguments are really its
// runner's: those up to the package's name, or all if they are docker's.
func commandLine(runner entry.Runner, target record.Target, args []argument) int {
	if runner.Kind == "oci" && slices.ContainsFunc(spread(runner, args), func(a argument) bool { return a.Name == "--rm" }) {
		return len(args)
	}
	end := 1 + slices.IndexFunc(args, func(a argument) bool { return a.Name == "" && target.NamedBy(string(a.Value)) })
	for _, arg := range spread(runner, args[:end]) {
		if word := string(arg.Value); !runner.IsSwitch(arg.Name) && !runner.TakesValue(arg.Name) && (arg.Name != "" || word != runner.Command && !target.NamedBy(word)) {
			return 0
		}
	}
	return end
}

// isProgram reports whether a word is named after the package, as its programs
// are and its subcommands are not: acme-mcp for acme, or for acme-client if loosely.
func isProgram(word string, target record.Target, loosely bool) bool {
	name, _, _ := strings.Cut(strings.ToLower(target.Name[strings.IndexByte(target.Name, '/')+1:]), "[")
	name, word = notName.ReplaceAllString(name, "-"), strings.ReplaceAll(strings.ToLower(word), "_", "-")
	if first, _, _ := strings.Cut(name, "-"); loosely && first != "mcp" {
		name = first
	}
	return packageName.MatchString(word) && strings.HasPrefix(word+"-", name+"-")
}

// arrange decides where each of a package's arguments goes, and drops those that would be doubled.
func (f *form) arrange(runner entry.Runner, p record.Package) layout {
	var l layout
	target := p.Target()
	own := f.tidy(p.PackageArguments)
	misplaced := commandLine(runner, target, own)
	args := spread(runner, f.tidy(p.RuntimeArguments))
	if runner.Kind != "oci" && slices.ContainsFunc(args, func(a argument) bool { return a.Name == "--rm" }) {
		f.note("The record's runtime arguments are docker's, and were left out.")
		args = nil
	}
	args, own = append(args, spread(runner, own[:misplaced])...), own[misplaced:]
	isPackage := func(a argument) bool { return target.NamedBy(string(cmp.Or(a.Value, a.Default))) }
	// selected says that a flag has named the package, so the next word is its
	// program. past says that the server's own arguments have begun.
	selected, past := false, false
	for i, arg := range args {
		word := string(arg.Value)
		if arg.Format == "boolean" && runner.TakesValue(arg.Name) {
			arg.Format = "" // alone, it would take the package for its value
		}
		if spelt := record.ParseTarget(target.Kind, word).Name; isPackage(arg) && strings.Contains(spelt, "[") && packageName.MatchString(spelt) {
			l.withExtras = spelt
		}
		switch {
		case arg.Name == "--":
			past = true
		case past:
			// This is a command line as it is typed, so a flag that hints at no value stands alone.
			arg.bare = arg.bare || arg.Name != "" && arg.Value+arg.Default == "" && arg.ValueHint+arg.Format == "" && !arg.IsRequired && !entry.SecretName(arg.Name)
			l.own = append(l.own, arg)
		case arg.bare && runner.TakesValue(arg.Name):
			f.drop(arg, "lacks its value")
		case arg.Name == "-m" && runner.Kind == "pypi":
			l.executable, past, arg.bare = "python", true, arg.Value == ""
			l.own = append(l.own, arg)
		case (arg.Name == "" || arg.Name == "--with") && isPackage(arg):
			f.note("The record names the package again among its arguments. The declared version is used.")
			past = runner.Kind == "oci"
		case arg.Name == "" && (word == runner.Command || word == p.RuntimeHint && word != "" || i < 3 && slices.Contains([]string{"run", "exec", "dlx", "tool"}, word)):
		case arg.Name == "" && script.MatchString(word) && !selected:
			f.drop(arg, "is a file of the publisher's own checkout")
		case runner.NamesPackage(arg.Name):
			if selected = true; !isPackage(arg) {
				f.drop(arg, "names another package")
			}
		case arg.Name == "" && runner.Kind == "oci" && len(l.own) == 0:
			f.drop(arg, "would be taken for the image")
		case arg.Name == "" && packageName.MatchString(word) && (selected || runner.Kind == "pypi" && strings.HasPrefix(word, target.Name)):
			l.executable, past = word, true
		case arg.Name == "":
			l.own, past = append(l.own, arg), runner.Kind != "oci"
		case runner.Kind == "oci" && (runner.IsSwitch(arg.Name) || runner.TakesValue(arg.Name)):
			f.dockerOption(&l, arg, p)
		case arg.Name == "-y" || arg.Name == "--yes" || arg.Name == "--version" && runner.Kind == "nuget":
		case runner.TakesValue(arg.Name) && isBaseURL(word, p):
			f.drop(arg, "names the package registry, which the runner knows")
		case runner.IsSwitch(arg.Name) || runner.TakesValue(arg.Name):
			l.options = append(l.options, arg)
		default:
			l.own = append(l.own, arg)
		}
	}
	if l.executable != "python" && len(l.own) > 0 {
		f.note("Arguments that the record gives to %s are the server's own, and follow the package.", runner.Command)
	}
	if l.executable == "" && len(l.own) == 0 && len(own) > 0 && own[0].Name == "" && (runner.Kind == "pypi" || selected) && isProgram(string(own[0].Value), target, selected) {
		l.executable, own = string(own[0].Value), own[1:]
	}
	moved := slices.Clone(l.own)
	for _, arg := range own {
		if arg.String() == "" || !slices.ContainsFunc(moved, func(a argument) bool { return a.String() == arg.String() }) {
			l.own = append(l.own, arg)
		}
	}
	return l
}

func (f *form) drop(arg argument, reason string) {
	f.note("The argument %q %s, and was left out.", arg.String(), reason)
}

// isBaseURL reports whether value is the package's registry, or a site's front page, which is no Python index.
func isBaseURL(value string, p record.Package) bool {
	address, err := url.Parse(strings.TrimRight(value, "/"))
	if err != nil || address.Host == "" {
		return false
	}
	return address.String() == strings.TrimRight(p.RegistryBaseURL, "/") || p.RegistryType == "pypi" && address.Path == ""
}

func (f *form) dockerOption(l *layout, arg argument, p record.Package) {
	name := string(arg.Value)
	switch arg.Name {
	case "-i", "--interactive", "--rm":
	case "-t", "--tty", "-it", "-ti", "-d", "--detach", "-itd", "-dit":
		f.drop(arg, "would break the connection over standard input")
	case "-e", "--env":
		if name == "" && !arg.IsRequired {
			return
		} else if !envName.MatchString(name) {
			l.options = append(l.options, assignment(arg))
			return
		}
		if slices.Contains(l.passed, name) {
			return
		}
		l.passed = append(l.passed, name)
		if !slices.ContainsFunc(p.EnvironmentVariables, func(v record.Input) bool { return v.Name == name }) {
			l.undeclared = append(l.undeclared, record.Input{Name: name})
			f.note("Passes %s from your environment into the container.", name)
		}
	default:
		l.options = append(l.options, arg)
	}
}

// assignment makes an input of the dummy in `-e NAME=<your key>`, or of a secret there.
func assignment(arg argument) argument {
	name, value, _ := strings.Cut(string(arg.Value), "=")
	if envName.MatchString(name) && len(placeholders(value)) == 0 && (slot{names: []string{name}}).standsIn(value) {
		arg.Value = record.Scalar(name + "={" + name + "}")
	}
	return arg
}
