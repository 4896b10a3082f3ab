package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"plugdeck/host/internal/catalog"
	"plugdeck/host/internal/terminal"
)

// property is the part of a JSON Schema that shapes a flag.
type property struct {
	Type        string          `json:"type"`
	Description string          `json:"description"`
	Enum        []string        `json:"enum"`
	Default     json.RawMessage `json:"default"`
	Items       *property       `json:"items"`
	Values      *property       `json:"additionalProperties"`
}

// field is one property of a tool's input, as a flag or an argument gives it.
type field struct {
	property
	name     string
	required bool
	// label is how messages name it.
	label string
	value json.RawMessage
}

func fieldsOf(schema []byte) []*field {
	var fields []*field
	var required []string
	_ = json.Unmarshal([]byte(gjson.GetBytes(schema, "required").Raw), &required)
	for name, described := range gjson.GetBytes(schema, "properties").ForEach {
		f := &field{name: name.Str, required: slices.Contains(required, name.Str)}
		_ = json.Unmarshal([]byte(described.Raw), &f.property) // it fills in all that fits
		f.Enum = slices.DeleteFunc(f.Enum, func(choice string) bool { return choice == "" })
		fields = append(fields, f)
	}
	return fields
}

// addFlag gives even a positional field a flag, a hidden one, since people try both.
func (f *field) addFlag(command *cobra.Command, short string, positional bool) {
	name := catalog.Flag(f.name)
	if command.Flags().Lookup(name) != nil || catalog.ReservedFlag(f.name) {
		name = "tool-" + name
	}
	if short == "h" || short == "y" || command.Flags().ShorthandLookup(short) != nil {
		short = ""
	}
	f.label = "--" + name
	if positional {
		f.label = f.placeholder()
	}
	if command.Flags().Lookup(name) != nil {
		return
	}
	flag := command.Flags().VarPF(flagValue{f}, name, short, strings.ReplaceAll(f.usage(), "`", "'"))
	flag.Hidden = positional
	if f.Type == "boolean" {
		flag.NoOptDefVal = "true"
	}
	if string(f.Default) == "true" && f.Type == "boolean" && command.Flags().Lookup("no-"+name) == nil {
		command.Flags().BoolFunc("no-"+name, "The same as --"+name+"=false", func(string) error { return f.Set("false") })
	}
	if len(f.Enum) > 0 {
		_ = command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(f.Enum, cobra.ShellCompDirectiveNoFileComp))
	}
}

func (f *field) usage() string {
	parts := []string{strings.TrimSuffix(f.Description, ".")}
	if len(f.Enum) > 0 {
		parts = append(parts, "(one of "+strings.Join(f.Enum, ", ")+")")
	}
	if f.Default != nil {
		parts = append(parts, "(default "+gjson.ParseBytes(f.Default).String()+")")
	}
	if f.Type == "array" || f.Type == "object" {
		parts = append(parts, "(repeatable)")
	}
	return terminal.Harmless(strings.TrimSpace(strings.Join(parts, " ")))
}

func (f *field) placeholder() string {
	text := strings.ToUpper(strings.ReplaceAll(catalog.Flag(f.name), "-", "_"))
	if f.Type == "array" {
		text += "..."
	}
	if !f.required {
		text = "[" + text + "]"
	}
	return text
}

// Set reads one word of the command line. A list grows by an element each time, and a map by a NAME=VALUE.
func (f *field) Set(text string) error {
	path, empty, element := "", "", &f.property
	switch name, value, pair := strings.Cut(text, "="); {
	case f.Type == "array":
		path, empty, element = "-1", "[]", f.Items
	case f.Type == "object" && !strings.HasPrefix(text, "{"):
		if !pair || name == "" {
			return errors.New("give NAME=VALUE, or a JSON object")
		}
		path = ":" + gjson.Escape(name)
		empty = "{}"
		element = f.Values
		text = value
	}
	value, err := element.encode(text)
	if err == nil && path != "" {
		value, err = sjson.SetRawBytes([]byte(cmp.Or(string(f.value), empty)), path, value)
	}
	if err == nil {
		f.value = value
	}
	return err
}

func (p *property) encode(text string) ([]byte, error) {
	switch {
	case !utf8.ValidString(text):
		return nil, errors.New("it is not UTF-8 text")
	case p == nil || p.Type == "string" || p.Type == "" && !json.Valid([]byte(text)):
		return json.Marshal(text)
	case p.Type == "boolean":
		truth, err := strconv.ParseBool(text)
		if err != nil {
			return nil, errors.New("it is not true or false")
		}
		return json.Marshal(truth)
	case p.Type == "integer" || p.Type == "number":
		number, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return nil, errors.New("it is not a number")
		} else if !json.Valid([]byte(text)) { // such as .5
			return json.Marshal(number)
		}
	case !json.Valid([]byte(text)):
		return nil, errors.New("it is not JSON")
	}
	return []byte(text), nil
}

// flagValue is a field as pflag wants it.
type flagValue struct{ *field }

func (flagValue) String() string { return "" }

func (v flagValue) Type() string {
	kind := v.property.Type
	if v.Items != nil {
		kind = v.Items.Type
	}
	return cmp.Or(map[string]string{"boolean": "bool", "integer": "int", "object": "NAME=VALUE"}[kind], kind, "value")
}
