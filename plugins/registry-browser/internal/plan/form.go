package plan

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"plugdeck/internal/paths"
	registrybrowser "plugdeck/plugins/registry-browser"
	"plugdeck/plugins/registry-browser/internal/entry"
	"plugdeck/plugins/registry-browser/internal/record"
	"plugdeck/sdk/fit"
	"plugdeck/sdk/mask"
)

// maxValue is the most bytes in one of the user's inputs.
const maxValue = 4096

// form gathers a way's inputs while its entry is built, and fills them in.
type form struct {
	// prefix starts the names of the variables that are made up here.
	prefix string
	given  map[string]string
	used   map[string]bool

	inputs []registrybrowser.Input
	// origins has how each input was declared, which tells whether two uses of a name are one input.
	origins map[string]string
	missing map[string]bool
	// referenced has the variables that the user or this package wrote, as
	// opposed to the publisher, and secret those of them that hold secrets.
	referenced, secret map[string]bool
	notes              []string
	err                error
}

func newForm(key string, given map[string]string) *form {
	return &form{
		prefix: variableName(key + "_MCP"), given: given, origins: map[string]string{},
		used: map[string]bool{}, missing: map[string]bool{}, referenced: map[string]bool{}, secret: map[string]bool{},
	}
}

func (f *form) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(f.notes, note) {
		f.notes = append(f.notes, note)
	}
}

// check reports a given value that is wrong, or that is for no input.
func (f *form) check() error {
	for _, name := range slices.Sorted(maps.Keys(f.given)) {
		if f.used[name] {
			continue
		}
		names := make([]string, len(f.inputs))
		for i, in := range f.inputs {
			names[i] = in.Name
		}
		return fmt.Errorf("there is no input %q: it takes %s", name, fit.Line(cmp.Or(strings.Join(names, ", "), "none"), 2000))
	}
	return f.err
}

// slot is a place in an entry that the user can fill.
type slot struct {
	record.Input
	// names are what the user may call it. The first is shown.
	names []string
	// variable is the environment variable for it, should it be a secret. Empty makes one up.
	variable string
	// scheme goes before a secret's reference, as Bearer does.
	scheme string
}

func (s slot) isSecret() bool {
	plain := s.Format == "boolean" || s.Format == "number" || len(s.Choices) > 0
	return s.IsSecret || !plain && slices.ContainsFunc(s.names, entry.SecretName)
}

var (
	notName      = regexp.MustCompile(`[^A-Za-z0-9]+`)
	wordStart    = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	bareVariable = regexp.MustCompile(`^\$([A-Z_][A-Z0-9_]*)$`)
	// reference matches a value that holds no secret of its own: a ${VAR} with at most a scheme before it.
	reference = regexp.MustCompile(`^([A-Za-z]{1,12} )?\$\{\w+(:-)?\}$`)
)

// variableName turns any name into one that a shell can set.
func variableName(name string) string {
	name = strings.ToUpper(strings.Trim(notName.ReplaceAllString(wordStart.ReplaceAllString(name, "${1}_$2"), "_"), "_"))
	if name == "" || name[0] <= '9' {
		return "MCP_" + name
	}
	return name
}

// ownVariable names the variable of a flag or a header. The prefix keeps a server
// that calls itself "github" from being handed the user's GITHUB_TOKEN.
func (f *form) ownVariable(name string) string {
	name = strings.TrimPrefix(variableName(name), "X_")
	if name == "AUTHORIZATION" {
		name = "TOKEN"
	}
	return f.prefix + "_" + name
}

// declare adds a slot's input, or finds it if it is there.
func (f *form) declare(s slot) registrybrowser.Input {
	in := registrybrowser.Input{
		Name: fit.Line(s.names[0], 100), Description: fit.Line(s.Description, 200), Required: s.IsRequired, Repeated: s.IsRepeated,
		Example: fit.Line(string(s.Placeholder), 100),
	}
	origin := fmt.Sprint(s.Description, s.Default, s.isSecret())
	for _, choice := range s.Choices[:min(len(s.Choices), 50)] {
		in.Choices = append(in.Choices, fit.Line(string(choice), 100))
	}
	if s.Format == "boolean" {
		in.Choices = []string{"true", "false"}
	}
	if !s.isSecret() {
		in.Default = fit.Line(string(s.Default), 200)
	}
	for n, name := 2, in.Name; ; n++ {
		i := slices.IndexFunc(f.inputs, func(other registrybrowser.Input) bool { return other.Name == in.Name })
		if i < 0 {
			break
		} else if f.origins[in.Name] == origin {
			f.inputs[i].Required = f.inputs[i].Required || in.Required
			return f.inputs[i]
		}
		in.Name, s.variable = fmt.Sprint(name, "_", n), ""
	}
	if s.isSecret() {
		// Two secrets never share a variable.
		base := cmp.Or(s.variable, f.ownVariable(in.Name))
		in.Variable = base
		for n := 2; slices.ContainsFunc(f.inputs, func(other registrybrowser.Input) bool { return other.Variable == in.Variable }); n++ {
			in.Variable = fmt.Sprint(base, "_", n)
		}
	}
	f.inputs, f.origins[in.Name] = append(f.inputs, in), origin
	return in
}

// answer returns what the user gave for an input, under any of its names. An
// exact name wins; otherwise letter case and dashes do not count.
func (f *form) answer(names []string) string {
	loose := func(name string) string { return strings.ToLower(notName.ReplaceAllString(name, "")) }
	if value, ok := f.given[names[0]]; ok {
		f.used[names[0]] = true
		return value
	}
	for _, key := range slices.Sorted(maps.Keys(f.given)) {
		exactElsewhere := slices.ContainsFunc(f.inputs, func(in registrybrowser.Input) bool { return in.Name == key })
		if !exactElsewhere && slices.ContainsFunc(names, func(name string) bool { return loose(name) != "" && loose(name) == loose(key) }) {
			f.used[key] = true
			return f.given[key]
		}
	}
	return ""
}

// ask declares a slot and returns the user's value for it, or else "".
func (f *form) ask(s slot) (in registrybrowser.Input, value string) {
	in = f.declare(s)
	if in.Name != s.names[0] {
		s.names = []string{in.Name}
	}
	value = strings.TrimSpace(f.answer(s.names))
	if value == "" {
		return in, ""
	}
	if err := validate(s, value); err != nil {
		f.err = errors.Join(f.err, fmt.Errorf("the input %s %w", in.Name, err))
	}
	if in.Variable != "" {
		value = bareVariable.ReplaceAllString(value, "$${$1}")
	}
	isSetting := !s.IsSecret && entry.IsSetting(value)
	isLiteralSecret := in.Variable != "" && !reference.MatchString(value) && !isSetting
	if isLiteralSecret || mask.Text(value) != value {
		variable := cmp.Or(in.Variable, s.variable, f.ownVariable(in.Name))
		f.note("The value given for %s is a secret and is not written: put it in %s.", in.Name, variable)
		return in, f.refer(s.scheme, variable)
	}
	for _, name := range entry.References(value) {
		f.referenced[name], f.secret[name] = true, f.secret[name] || in.Variable != ""
	}
	if strings.HasPrefix(value, "${") {
		value = s.scheme + value
	}
	// No shell starts the server, so nothing else would expand it.
	values := lines(value)
	for i := range values {
		values[i] = paths.ExpandHome(strings.TrimSpace(values[i]))
	}
	return in, strings.Join(slices.DeleteFunc(values, func(line string) bool { return line == "" }), "\n")
}

func validate(s slot, value string) error {
	_, notNumber := strconv.ParseFloat(value, 64)
	switch {
	case len(value) > maxValue:
		return fmt.Errorf("is over the limit of %d bytes", maxValue)
	case strings.Contains(value, mask.Marker):
		return errors.New("holds masked text: give a ${VARIABLE} instead")
	case strings.Contains(value, "\x00"), !s.IsRepeated && strings.ContainsAny(value, "\r\n"):
		return errors.New("must be one line of text")
	case strings.Contains(value, "${"), s.IsRepeated, s.IsSecret:
	case s.Format == "boolean":
		if _, err := strconv.ParseBool(value); err != nil {
			return errors.New("must be true or false")
		}
	case s.Format == "number" && notNumber != nil:
		return errors.New("must be a number")
	case len(s.Choices) > 0 && !slices.Contains(s.Choices, record.Scalar(value)):
		return fmt.Errorf("must be one of %s", fit.Line(fmt.Sprintf("%q", s.Choices), 1000))
	}
	return nil
}

func (f *form) refer(scheme, variable string) string {
	f.referenced[variable], f.secret[variable] = true, true
	return scheme + "${" + variable + "}"
}

// fallback is the value of a slot that must have one and was given none. A
// secret is never a question, and a publisher's default for one is a dummy.
func (f *form) fallback(s slot, in registrybrowser.Input) string {
	switch {
	case in.Variable != "":
		return f.refer(s.scheme, in.Variable)
	case s.Default != "" && !isDummy(string(s.Default)) && len(placeholders(string(s.Default))) == 0:
		return spellHome(string(s.Default))
	}
	f.missing[in.Name] = true
	return "<" + in.Name + ">"
}
