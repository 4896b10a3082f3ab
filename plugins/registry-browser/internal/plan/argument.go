package plan

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"plugdeck/plugins/registry-browser/internal/entry"
	"plugdeck/plugins/registry-browser/internal/record"
	"plugdeck/sdk/fit"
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
	return fit.Line(a.Name+" "+cmp.Or(string(a.Value), a.label, a.ValueHint), 100)
}

// normalize brings arguments into one form, and mends flags without dashes.
func (f *form) normalize(inputs []record.Input) []argument {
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
			arg.Value = cmp.Or(in.Value, record.Scalar(name[at+1:]))
			arg.joined = name[at] == '='
			name = name[:at]
		}
		rest, startsWithName := strings.CutPrefix(string(arg.Value), name)
		atWordEnd := rest == "" || rest[0] == ' ' || rest[0] == '='
		if repeatsFlag := startsWithName && atWordEnd && name[0] == '-'; repeatsFlag {
			arg.Value, arg.bare = record.Scalar(strings.TrimLeft(rest, "= ")), rest == ""
		}
		if !flagName.MatchString(name) {
			f.note("The argument %q has no valid name and was left out.", fit.Line(name, 100))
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

// splitWords rewrites a runner's arguments so that each flag is named and has its own value.
func splitWords(runner entry.Runner, args []argument) []argument {
	var words []argument
	for _, arg := range args {
		switch {
		case arg.Name != "" && runner.IsSwitch(arg.Name):
			words = append(words, splitSwitch(arg)...)
		case arg.Name == "" && isCommandLine(runner, string(arg.Value)):
			words = append(words, splitCommandLine(arg)...)
		default:
			words = append(words, arg)
		}
	}
	for i := 0; i+1 < len(words); i++ {
		flag, next := words[i], words[i+1]
		if lacksValue := runner.TakesValue(flag.Name) && flag.Value+flag.Default == ""; lacksValue && next.Name == "" {
			next.Name, next.bare = flag.Name, false
			words = slices.Replace(words, i, i+2, next)
		}
	}
	return words
}

func isCommandLine(runner entry.Runner, value string) bool {
	fields := strings.Fields(value)
	return len(fields) > 0 && (strings.HasPrefix(fields[0], "-") || fields[0] == "run" || fields[0] == runner.Command)
}

// splitSwitch turns a switch with a value into words of a command line. False drops
// the switch, true keeps it alone, and any other value becomes the word after it.
func splitSwitch(arg argument) []argument {
	switch arg.Value {
	case "false":
		return nil
	case "", "true":
		arg.Value, arg.bare = "", arg.Value != "" || arg.Format != "boolean"
		return []argument{arg}
	}
	flag := argument{Input: record.Input{Name: arg.Name}, bare: true}
	arg.Name = ""
	return []argument{flag, arg}
}

func splitCommandLine(arg argument) (words []argument) {
	for field := range strings.FieldsSeq(string(arg.Value)) {
		word := arg
		word.Value = record.Scalar(field)
		if name, value, joined := strings.Cut(field, "="); strings.HasPrefix(field, "-") {
			word.Name = name
			word.Value = record.Scalar(value)
			word.joined = joined
			word.bare = !joined
		}
		words = append(words, word)
	}
	return words
}
