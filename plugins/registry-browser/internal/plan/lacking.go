package plan

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	registrybrowser "plugdeck/plugins/registry-browser"
	"plugdeck/plugins/registry-browser/internal/entry"
	"plugdeck/sdk/claude"
)

// setting is a variable, a header, a parameter or an argument of an entry. A positional argument has no name.
type setting struct{ name, value string }

// Lacking holds an installed entry against a plan that was made without inputs. It
// returns the required inputs that the entry has no place for, and the fixed
// settings that it does not have.
func (p Plan) Lacking(installed claude.Server) (inputs []registrybrowser.Input, fixed []string) {
	for _, s := range slices.Concat(lackingValues(p.draft, installed), lackingArguments(p.draft, installed)) {
		taken := slices.DeleteFunc(slices.Clone(p.Inputs), func(in registrybrowser.Input) bool { return !s.takes(in) })
		for _, in := range taken {
			if !slices.ContainsFunc(inputs, func(other registrybrowser.Input) bool { return other.Name == in.Name }) {
				inputs = append(inputs, in)
			}
		}
		if len(taken) == 0 {
			fixed = append(fixed, strings.TrimSpace(s.name+" "+s.value))
		}
	}
	return inputs, fixed
}

// takes reports whether the setting is the place of an input.
func (s setting) takes(in registrybrowser.Input) bool {
	isNamed := in.Required && strings.TrimLeft(s.name, "-") == in.Name
	isSecret := in.Variable != "" && slices.Contains(entry.References(s.value), in.Variable)
	return isNamed || isSecret || strings.Contains(s.value, "<"+in.Name+">")
}

// lackingValues compares variables, headers and the parameters of an address.
func lackingValues(wanted, installed claude.Server) []setting {
	has, all := namedValues(installed), namedValues(wanted)
	var lacking []setting
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if _, found := has[name]; !found {
			lacking = append(lacking, all[name])
		}
	}
	return lacking
}

func namedValues(server claude.Server) map[string]setting {
	values := map[string]setting{}
	// These are docker's -e NAME and -e NAME=VALUE.
	for _, arg := range splitArguments(server.Args) {
		if arg.name == "-e" || arg.name == "--env" {
			name, value, _ := strings.Cut(arg.value, "=")
			values[name] = setting{name, value}
		}
	}
	for name, value := range server.Env {
		values[name] = setting{name, value}
	}
	for name, value := range server.Headers {
		values["header "+strings.ToLower(name)] = setting{name, value}
	}
	_, query, _ := strings.Cut(server.URL, "?")
	parameters, _ := url.ParseQuery(query) // it returns those that parse
	for name := range parameters {
		values["parameter "+name] = setting{name, parameters.Get(name)}
	}
	return values
}

// lackingArguments compares the server's own flags by name, and its positional arguments by number.
func lackingArguments(wanted, installed claude.Server) []setting {
	needed := splitArguments(entry.OwnArguments(wanted))
	flags, positionals := map[string]bool{}, 0
	for _, arg := range splitArguments(entry.OwnArguments(installed)) {
		flags[arg.name] = true
		// The word after a flag of the user's own may be a positional argument, and gets the benefit of the doubt.
		isValue := slices.ContainsFunc(needed, func(s setting) bool { return s.name != "" && s.name == arg.name && s.value != "" })
		if arg.value != "" && !isValue {
			positionals++
		}
	}
	var lacking []setting
	for _, arg := range needed {
		switch {
		case arg.name == "" && positionals > 0:
			positionals--
		case arg.name == "" || !flags[arg.name]:
			lacking = append(lacking, arg)
		}
	}
	return lacking
}

// splitArguments gives each flag the word that follows it, unless that is a flag too.
func splitArguments(words []string) []setting {
	var args []setting
	awaitsValue := false
	for _, word := range words {
		switch name, value, joined := strings.Cut(word, "="); {
		case word == "--":
			awaitsValue = false
		case strings.HasPrefix(word, "-"):
			args, awaitsValue = append(args, setting{name, value}), !joined
		case awaitsValue:
			args[len(args)-1].value, awaitsValue = word, false
		default:
			args = append(args, setting{value: word})
		}
	}
	return args
}
