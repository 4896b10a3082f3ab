package plan

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"plugdeck/plugins/registry-browser/internal/entry"
	"plugdeck/plugins/registry-browser/internal/record"
	"plugdeck/sdk"
)

var flagName = regexp.MustCompile(`^-{0,2}[A-Za-z0-9][\w.:-]*$`)

// argument is a record's argument in one form. A positional has no Name.
type argument struct {
	record.Input
	// label is the name that a positional came with.
	label string
	// bare says that the flag stands alone, and joined that an = binds it to its value.
	bare, joined bool
}

func (a argument) String() string {
	return sdk.OneLine(a.Name+" "+cmp.Or(string(a.Value), a.label, a.ValueHint), 100)
}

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

// tidy brings arguments into one form, and mends flags without dashes.
func (f *form) tidy(inputs []record.Input) []argument {
	var args []argument
	for _, in := range inputs {
		arg := argument{Input: in}
		name := strings.TrimSpace(in.Name)
		if name == "" || in.Type == "positional" && !strings.HasPrefix(name, "-") {
			arg.Name, arg.label = "", name
			args = append(args, arg)
			continue
		}
		if at := strings.IndexAny(name, "= "); at > 0 && name[0] == '-' {
			arg.Value, arg.joined, name = cmp.Or(in.Value, record.Scalar(name[at+1:])), name[at] == '=', name[:at]
		}
		if !flagName.MatchString(name) {
			f.note("The argument %q has no valid name and was left out.", sdk.OneLine(name, 100))
			continue
		}
		if !strings.HasPrefix(name, "-") {
			name = strings.Repeat("-", min(len(name), 2)) + name
			f.note("The flag %s had no dashes, so they were added.", name)
		}
		arg.Name = name
		args = append(args, arg)
	}
	return args
}

// spread rewrites a runner's arguments so that each flag is named and has its own value.
func spread(runner entry.Runner, args []argument) []argument {
	var words []argument
	for _, arg := range args {
		fields := strings.Fields(string(arg.Value))
		if arg.Name != "" || len(fields) == 0 || !strings.HasPrefix(fields[0], "-") && fields[0] != "run" && fields[0] != runner.Command {
			if arg.Name != "" && runner.IsSwitch(arg.Name) {
				value := arg.Value
				if value == "false" {
					continue
				}
				// The value of a switch is the next word of the command line.
				if value != "" && value != "true" {
					words = append(words, argument{Input: record.Input{Name: arg.Name}, bare: true})
					arg.Name = ""
				} else {
					arg.Value, arg.bare = "", value != "" || arg.Format != "boolean"
				}
			}
			words = append(words, arg)
			continue
		}
		for _, field := range fields {
			word := arg
			if name, value, joined := strings.Cut(field, "="); strings.HasPrefix(field, "-") {
				word.Name, word.Value, word.joined, word.bare = name, record.Scalar(value), joined, !joined
			} else {
				word.Value = record.Scalar(field)
			}
			words = append(words, word)
		}
	}
	for i := 0; i+1 < len(words); i++ {
		if flag, next := words[i], words[i+1]; runner.TakesValue(flag.Name) && flag.Value == "" && flag.Default == "" && next.Name == "" {
			next.Name, next.bare = flag.Name, false
			words = slices.Replace(words, i, i+2, next)
		}
	}
	return words
}

// sort decides where each of a package's arguments goes, and drops those that would be doubled.
func (f *form) sort(runner entry.Runner, p record.Package) layout {
	var l layout
	target := p.Target()
	args := spread(runner, f.tidy(p.RuntimeArguments))
	if runner.Kind != "oci" && slices.ContainsFunc(args, func(a argument) bool { return a.Name == "--rm" }) {
		f.note("The record's runtime arguments are docker's, and were left out.")
		args = nil
	}
	isPackage := func(a argument) bool {
		return target.NamedBy(string(cmp.Or(a.Value, a.Default)))
	}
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
		case arg.Name == "" && isPackage(arg):
			f.note("The record names the package again among its arguments. The declared version is used.")
			past = runner.Kind == "oci"
		case arg.Name == "" && (word == runner.Command || word == p.RuntimeHint && word != "" || word == "run" && i < 2):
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
	moved := slices.Clone(l.own)
	for _, arg := range f.tidy(p.PackageArguments) {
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

// assignment makes an input of the dummy in `-e NAME=<your key>`.
func assignment(arg argument) argument {
	if name, value, _ := strings.Cut(string(arg.Value), "="); envName.MatchString(name) && isDummy(value) {
		arg.Value = record.Scalar(name + "={" + name + "}")
	}
	return arg
}
