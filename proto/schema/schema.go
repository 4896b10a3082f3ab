// Package schema checks JSON against the schemas in a manifest, with messages
// that a person or a model can act on. The host and the test harness share it.
package schema

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// Schema is a compiled JSON Schema. It is safe for concurrent use.
type Schema struct {
	compiled *jsonschema.Schema
}

// Compile compiles source, which may not refer to other documents.
func Compile(source []byte) (*Schema, error) {
	const address = "plugdeck:schema"
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(source))
	if err != nil {
		return nil, fmt.Errorf("the schema is not JSON: %w", err)
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if err := compiler.AddResource(address, document); err != nil {
		return nil, err
	}
	compiled, err := compiler.Compile(address)
	if err != nil {
		return nil, fmt.Errorf("the schema does not compile: %w", err)
	}
	return &Schema{compiled}, nil
}

// Check returns an error that names each place where document breaks the schema.
func (s *Schema) Check(document []byte) error {
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(document))
	if err != nil {
		return fmt.Errorf("not JSON: %w", err)
	}
	var invalid *jsonschema.ValidationError
	if err := s.compiled.Validate(value); !errors.As(err, &invalid) {
		return err
	}
	reasons := s.reasons(invalid)
	slices.Sort(reasons)
	return errors.New(strings.Join(slices.Compact(reasons), "; "))
}

func (s *Schema) reasons(e *jsonschema.ValidationError) []string {
	if len(e.Causes) > 0 {
		var all []string
		for _, cause := range e.Causes {
			all = append(all, s.reasons(cause)...)
		}
		return all
	}
	place := strings.Join(e.InstanceLocation, ".")
	below := func(names []string) string {
		return strings.Join(mapped(names, func(name string) string { return strings.TrimPrefix(place+"."+name, ".") }), ", ")
	}
	if place == "" {
		if unknown, ok := e.ErrorKind.(*kind.AdditionalProperties); ok {
			known := slices.Sorted(maps.Keys(s.compiled.Properties))
			return []string{fmt.Sprintf("unknown key %s (known: %s)", below(unknown.Properties), cmp.Or(strings.Join(known, ", "), "none"))}
		}
	}
	subject := cmp.Or(place, "the value")
	switch k := e.ErrorKind.(type) {
	case *kind.AdditionalProperties:
		return []string{"unknown key " + below(k.Properties)}
	case *kind.Required:
		return []string{below(k.Missing) + " is required"}
	case *kind.Type:
		return []string{fmt.Sprintf("%s must be of type %s, not %s", subject, strings.Join(k.Want, " or "), k.Got)}
	case *kind.Minimum:
		least, _ := k.Want.Float64()
		return []string{fmt.Sprintf("%s must be at least %s", subject, number(least))}
	case *kind.Maximum:
		most, _ := k.Want.Float64()
		return []string{fmt.Sprintf("%s must be at most %s", subject, number(most))}
	case *kind.MinLength:
		if k.Want == 1 {
			return []string{subject + " must not be empty"}
		}
	case *kind.MaxLength:
		return []string{fmt.Sprintf("%s has %d characters, and the limit is %d", subject, k.Got, k.Want)}
	case *kind.Enum:
		choices := mapped(k.Want, func(v any) string { return cmp.Or(fmt.Sprint(v), `""`) })
		return []string{fmt.Sprintf("%s must be one of %s", subject, strings.Join(choices, ", "))}
	}
	return []string{subject + ": " + e.ErrorKind.LocalizedString(message.NewPrinter(language.English))}
}

func number(f float64) string { return strconv.FormatFloat(f, 'f', -1, 64) }

func mapped[T any](values []T, text func(T) string) []string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = text(value)
	}
	return texts
}
