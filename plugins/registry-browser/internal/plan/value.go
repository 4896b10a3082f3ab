package plan

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	registrybrowser "plugdeck/plugins/registry-browser"
	"plugdeck/plugins/registry-browser/internal/entry"
	"plugdeck/plugins/registry-browser/internal/record"
	"plugdeck/sdk/fit"
	"plugdeck/sdk/mask"
)

// generic matches the names that say nothing of whose secret it is.
var generic = regexp.MustCompile(`^((X|API|ACCESS|AUTH|BEARER|PERSONAL|CLIENT|USER|SECRET|MCP)_?)*(KEY|TOKEN|SECRET|PASSWORD|PAT|` +
	`AUTHORIZATION|VALUE)$`)

// escaper makes a value safe where it stands, given the text before it.
type escaper func(before, value string) string

// value returns the text of an argument, a variable or a header, or false to leave it out.
func (f *form) value(s slot, escape escaper) (string, bool) {
	template := string(s.Value)
	declared := slices.Collect(maps.Keys(s.Variables))
	// A default is a template only in the schema's own braces. With another stand-in, it is an example.
	isVariable := func(h hole) bool { return s.Default[h.start] == '{' || slices.Contains(declared, h.name) }
	if template == "" && slices.ContainsFunc(placeholders(string(s.Default), declared...), isVariable) {
		template = string(s.Default)
	}
	if holes := placeholders(template, declared...); len(holes) > 0 {
		return f.fill(s, template, holes, escape)
	}
	if template != "" && !s.isDummyOrSecret(template) {
		return spellHome(template), true
	}
	if template != "" {
		s.IsRequired, s.Default = true, ""
		if scheme, _, ok := strings.Cut(template, " "); ok && s.scheme != "" && !strings.ContainsAny(scheme, "<_") {
			s.scheme = scheme + " "
		}
		f.note("The record's value for %s is a stand-in, so it became an input.", fit.Line(s.names[0], 100))
	}
	in, value := f.ask(s)
	if value == "" && s.IsRequired {
		value = f.fallback(s, in)
	}
	return value, value != ""
}

// isDummyOrSecret reports whether a fixed value is a dummy or a secret, neither of which is written.
func (s slot) isDummyOrSecret(value string) bool {
	if strings.Contains(value, "${") {
		return false
	}
	looksSecret := !entry.IsSetting(value) && (s.Type == "" || mask.Value(s.names[0], value) != value)
	return isDummy(value) || s.IsSecret || s.isSecret() && looksSecret
}

// slotsOf returns a slot for each of a template's placeholders.
func (f *form) slotsOf(parent slot, template string, holes []hole) []slot {
	slots := make([]slot, len(holes))
	for i, h := range holes {
		variable, declared := parent.Variables[h.name]
		if !declared {
			variable = record.Input{Description: parent.Description, IsRequired: true}
			f.note("The record does not declare %s, so it became an input.", fit.Line(template[h.start:h.end], 100))
		}
		variable.IsRequired = variable.IsRequired || parent.IsRequired
		variable.IsRepeated = len(holes) == 1 && parent.IsRepeated
		slots[i] = slot{Input: variable, names: []string{h.name}}
		if name := variableName(h.name); !generic.MatchString(name) && !strings.HasPrefix(name, "YOUR_") {
			slots[i].variable = name
		}
		if len(holes) == 1 {
			slots[i].names = append(slots[i].names, parent.names...)
			slots[i].variable = cmp.Or(parent.variable, slots[i].variable)
		}
	}
	assigned, _, _ := strings.Cut(template, "=")
	if (parent.isSecret() || entry.SecretName(assigned)) && !slices.ContainsFunc(slots, slot.isSecret) {
		for i := range slots {
			slots[i].IsSecret = true
		}
	}
	return slots
}

// fill puts values in a template's placeholders. An optional template is left
// out while one of them has no value.
func (f *form) fill(parent slot, template string, holes []hole, escape escaper) (string, bool) {
	slots := f.slotsOf(parent, template, holes)
	inputs, values := make([]registrybrowser.Input, len(slots)), make([]string, len(slots))
	wanted, allHaveDefaults := false, true
	for i, s := range slots {
		if s.Value != "" && !s.isDummyOrSecret(string(s.Value)) {
			values[i] = string(s.Value)
			continue
		}
		inputs[i], values[i] = f.ask(s)
		wanted = wanted || s.IsRequired || values[i] != ""
		allHaveDefaults = allHaveDefaults && s.Default != "" && !s.isSecret()
	}
	if !wanted && !allHaveDefaults {
		return "", false
	}
	for i, s := range slots {
		if values[i] == "" {
			values[i] = f.fallback(s, inputs[i])
		}
	}
	// Only a template of one placeholder repeats.
	var texts []string
	for _, first := range lines(values[0]) {
		values[0] = first
		text, done := "", 0
		for i, h := range holes {
			text += template[done:h.start]
			if escape != nil && !f.missing[inputs[i].Name] {
				values[i] = escape(text, values[i])
			}
			text, done = text+values[i], h.end
		}
		texts = append(texts, spellHome(text+template[done:]))
	}
	return strings.Join(texts, "\n"), true
}

func lines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
}
