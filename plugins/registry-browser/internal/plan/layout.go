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
	// options go to the runner, such as npx, and own go to the server.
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
	if runner.Kind == "oci" && slices.ContainsFunc(splitWords(runner, args), func(a argument) bool { return a.Name == "--rm" }) {
		return len(args)
	}
	end := 1 + slices.IndexFunc(args, func(a argument) bool { return a.Name == "" && target.NamedBy(string(a.Value)) })
	for _, arg := range splitWords(runner, args[:end]) {
		word := string(arg.Value)
		isRunnerOrPackage := arg.Name == "" && (word == runner.Command || target.NamedBy(word))
		if !isOption(runner, arg) && !isRunnerOrPackage {
			return 0
		}
	}
	return end
}

// isProgram tells a package's program from a subcommand: only a program is named after the package, as
// acme-mcp is after acme. With loosely, the first word of the package's name is enough, so acme-client counts too.
func isProgram(word string, target record.Target, loosely bool) bool {
	name, _, _ := strings.Cut(strings.ToLower(target.Name[strings.IndexByte(target.Name, '/')+1:]), "[")
	name = notName.ReplaceAllString(name, "-")
	word = strings.ReplaceAll(strings.ToLower(word), "_", "-")
	if first, _, _ := strings.Cut(name, "-"); loosely && first != "mcp" {
		name = first
	}
	return packageName.MatchString(word) && strings.HasPrefix(word+"-", name+"-")
}

// arrange decides where each of a package's arguments goes, and drops those that would be doubled.
func (f *form) arrange(runner entry.Runner, p record.Package) layout {
	a := arranger{form: f, runner: runner, pkg: p, target: p.Target()}
	own := f.normalize(p.PackageArguments)
	misplaced := commandLine(runner, a.target, own)
	args := splitWords(runner, f.normalize(p.RuntimeArguments))
	if runner.Kind != "oci" && slices.ContainsFunc(args, func(a argument) bool { return a.Name == "--rm" }) {
		f.note("The record's runtime arguments are docker's, and were left out.")
		args = nil
	}
	for i, arg := range append(args, splitWords(runner, own[:misplaced])...) {
		a.place(arg, i)
	}
	if a.executable != "python" && len(a.own) > 0 {
		f.note("Arguments that the record gives to %s are the server's own, and follow the package.", runner.Command)
	}
	if own = own[misplaced:]; len(own) > 0 && a.isExecutable(own[0]) {
		a.executable, own = string(own[0].Value), own[1:]
	}
	moved := slices.Clone(a.own)
	for _, arg := range own {
		if arg.String() == "" || !slices.ContainsFunc(moved, func(a argument) bool { return a.String() == arg.String() }) {
			a.own = append(a.own, arg)
		}
	}
	return a.layout
}

// arranger reads a runner's arguments in order, and builds the layout.
type arranger struct {
	*form
	layout
	runner entry.Runner
	pkg    record.Package
	target record.Target
	// selected says that a flag has named the package, so the next word is its program.
	selected bool
	// inOwn says that the server's own arguments have begun.
	inOwn bool
}

func isOption(runner entry.Runner, arg argument) bool {
	return runner.IsSwitch(arg.Name) || runner.TakesValue(arg.Name)
}

func (a *arranger) isPackage(arg argument) bool {
	return a.target.NamedBy(string(cmp.Or(arg.Value, arg.Default)))
}

// isExecutable reports whether the first of the package's own arguments is really the program to run.
func (a *arranger) isExecutable(first argument) bool {
	isUndecided := a.executable == "" && len(a.own) == 0
	takesProgram := a.runner.Kind == "pypi" || a.selected
	return isUndecided && takesProgram && first.Name == "" && isProgram(string(first.Value), a.target, a.selected)
}

func (a *arranger) place(arg argument, position int) {
	if arg.Format == "boolean" && a.runner.TakesValue(arg.Name) {
		arg.Format = "" // Without a value of its own, the flag would take the package for one.
	}
	name := record.ParseTarget(a.target.Kind, string(arg.Value)).Name
	if a.isPackage(arg) && strings.Contains(name, "[") && packageName.MatchString(name) {
		a.withExtras = name
	}
	switch {
	case arg.Name == "--":
		a.inOwn = true
	case a.inOwn:
		arg.bare = arg.bare || standsAlone(arg)
		a.own = append(a.own, arg)
	case arg.bare && a.runner.TakesValue(arg.Name):
		a.drop(arg, "lacks its value")
	case (arg.Name == "" || arg.Name == "--with") && a.isPackage(arg):
		a.note("The record names the package again among its arguments. The declared version is used.")
		a.inOwn = a.runner.Kind == "oci"
	case arg.Name == "":
		a.placeWord(arg, position)
	default:
		a.placeFlag(arg)
	}
}

// standsAlone reports whether a flag of a typed command line has no hint of a value.
func standsAlone(arg argument) bool {
	hints := string(arg.Value+arg.Default) + arg.ValueHint + arg.Format
	return arg.Name != "" && hints == "" && !arg.IsRequired && !entry.SecretName(arg.Name)
}

func (a *arranger) placeWord(arg argument, position int) {
	word := string(arg.Value)
	isRunner := word != "" && (word == a.runner.Command || word == a.pkg.RuntimeHint)
	isSubcommand := position < 3 && slices.Contains([]string{"run", "exec", "dlx", "tool"}, word)
	mayBeProgram := a.selected || a.runner.Kind == "pypi" && strings.HasPrefix(word, a.target.Name)
	switch {
	case isRunner, isSubcommand:
	case script.MatchString(word) && !a.selected:
		a.drop(arg, "is a file of the publisher's own checkout")
	case a.runner.Kind == "oci" && len(a.own) == 0:
		a.drop(arg, "would be taken for the image")
	case mayBeProgram && packageName.MatchString(word):
		a.executable, a.inOwn = word, true
	default:
		a.own, a.inOwn = append(a.own, arg), a.runner.Kind != "oci"
	}
}

func (a *arranger) placeFlag(arg argument) {
	switch {
	case arg.Name == "-m" && a.runner.Kind == "pypi":
		a.executable = "python"
		a.inOwn = true
		arg.bare = arg.Value == ""
		a.own = append(a.own, arg)
	case a.runner.NamesPackage(arg.Name):
		a.selected = true
		if !a.isPackage(arg) {
			a.drop(arg, "names another package")
		}
	case a.runner.Kind == "oci" && isOption(a.runner, arg):
		a.placeDockerOption(arg)
	case arg.Name == "-y", arg.Name == "--yes", arg.Name == "--version" && a.runner.Kind == "nuget":
	case a.runner.TakesValue(arg.Name) && isBaseURL(string(arg.Value), a.pkg):
		a.drop(arg, "names the package registry, which the runner knows")
	case isOption(a.runner, arg):
		a.options = append(a.options, arg)
	default:
		a.own = append(a.own, arg)
	}
}

func (a *arranger) drop(arg argument, reason string) {
	a.note("The argument %q %s, and was left out.", arg.String(), reason)
}

// isBaseURL reports whether value is the package's registry, or a site's front page, which is no Python index.
func isBaseURL(value string, p record.Package) bool {
	address, err := url.Parse(strings.TrimRight(value, "/"))
	if err != nil || address.Host == "" {
		return false
	}
	return address.String() == strings.TrimRight(p.RegistryBaseURL, "/") || p.RegistryType == "pypi" && address.Path == ""
}

func (a *arranger) placeDockerOption(arg argument) {
	name := string(arg.Value)
	switch arg.Name {
	case "-i", "--interactive", "--rm":
	case "-t", "--tty", "-it", "-ti", "-d", "--detach", "-itd", "-dit":
		a.drop(arg, "would break the connection over standard input")
	case "-e", "--env":
		if name == "" && !arg.IsRequired {
			return
		} else if !envName.MatchString(name) {
			a.options = append(a.options, assignment(arg))
			return
		}
		if slices.Contains(a.passed, name) {
			return
		}
		a.passed = append(a.passed, name)
		if !slices.ContainsFunc(a.pkg.EnvironmentVariables, func(v record.Input) bool { return v.Name == name }) {
			a.undeclared = append(a.undeclared, record.Input{Name: name})
			a.note("Passes %s from your environment into the container.", name)
		}
	default:
		a.options = append(a.options, arg)
	}
}

// assignment makes an input of the dummy in `-e NAME=<your key>`, or of a secret there.
func assignment(arg argument) argument {
	name, value, _ := strings.Cut(string(arg.Value), "=")
	if envName.MatchString(name) && len(placeholders(value)) == 0 && (slot{names: []string{name}}).isDummyOrSecret(value) {
		arg.Value = record.Scalar(name + "={" + name + "}")
	}
	return arg
}
