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
		if rest, doubled := strings.CutPrefix(string(arg.Value), name); doubled && name[0] == '-' && (rest == "" || rest[0] == ' ' || rest[0] == '=') {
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
