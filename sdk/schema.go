package sdk

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// projectKeyword marks, in an options schema, what a project's file may set.
const projectKeyword = "x-project"

func schemaJSON(t reflect.Type) ([]byte, error) {
	schema, err := schemaOf(t)
	if err != nil {
		return nil, err
	}
	return json.Marshal(schema)
}

func schemaOf(t reflect.Type) (*jsonschema.Schema, error) {
	if t.Kind() != reflect.Struct {
		return nil, fmt.Errorf("%s is not a struct", t)
	}
	schema, err := jsonschema.ForType(t, nil)
	if err != nil {
		return nil, err
	}
	if err := refine(schema, t); err != nil {
		return nil, err
	}
	for name, property := range schema.Properties {
		if hasDefaultInside(property) {
			return nil, fmt.Errorf("a field inside %s has a default, which only a top-level field can have", name)
		}
	}
	return schema, setDefaults(reflect.New(t).Elem())
}

func hasDefaultInside(schema *jsonschema.Schema) bool {
	inside := append(slices.Collect(maps.Values(schema.Properties)), schema.Items, schema.AdditionalProperties)
	return slices.ContainsFunc(inside, func(s *jsonschema.Schema) bool { return s != nil && (s.Default != nil || hasDefaultInside(s)) })
}

// optionsSchema requires no top-level option, since each has a default.
func optionsSchema(defaults any) ([]byte, error) {
	schema, err := schemaOf(reflect.TypeOf(defaults))
	if err != nil {
		return nil, err
	}
	if hasDefaultInside(schema) {
		return nil, errors.New("an option takes no default tag: its default is its value in Plugin.Options")
	}
	schema.Required = nil
	return json.Marshal(schema)
}

// refine adds our tags to an inferred schema, and drops the null that the
// library allows for slices and pointers: it only costs the model context.
func refine(schema *jsonschema.Schema, t reflect.Type) error {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if len(schema.Types) == 2 && schema.Types[0] == "null" {
		schema.Type, schema.Types = schema.Types[1], nil
	}
	switch {
	case schema.Items != nil:
		return refine(schema.Items, t.Elem())
	case t.Kind() == reflect.Map:
		return refine(schema.AdditionalProperties, t.Elem())
	case t.Kind() != reflect.Struct:
		return nil
	}
	for _, field := range reflect.VisibleFields(t) {
		name := jsonName(field)
		property := schema.Properties[name]
		if property == nil || field.Anonymous {
			continue
		}
		if err := refine(property, field.Type); err != nil {
			return err
		}
		if err := applyTags(property, field.Tag); err != nil {
			return fmt.Errorf("field %s: %w", field.Name, err)
		}
		if property.Default != nil {
			schema.Required = slices.DeleteFunc(schema.Required, func(required string) bool { return required == name })
		}
	}
	return nil
}

func jsonName(field reflect.StructField) string {
	if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
		return name
	}
	return field.Name
}

func applyTags(property *jsonschema.Schema, tag reflect.StructTag) error {
	element := property
	if property.Items != nil {
		element = property.Items
	}
	if values, ok := tag.Lookup("enum"); ok {
		if element.Type != "string" {
			return errors.New("enum is for strings")
		}
		for value := range strings.SplitSeq(values, ",") {
			element.Enum = append(element.Enum, strings.TrimSpace(value))
		}
	}
	if format, ok := tag.Lookup("format"); ok {
		element.Format = format
	}
	if tag.Get("project") == "safe" {
		property.Extra = map[string]any{projectKeyword: true}
	}
	if value, ok := tag.Lookup("default"); ok {
		property.Default = defaultJSON(value, property.Type == "string")
		if !json.Valid(property.Default) {
			return fmt.Errorf("the default %q is not of type %s", value, property.Type)
		}
	}
	if err := bound(tag, "min", property.Type, &property.Minimum, &property.MinLength, &property.MinItems); err != nil {
		return err
	}
	return bound(tag, "max", property.Type, &property.Maximum, &property.MaxLength, &property.MaxItems)
}

func bound(tag reflect.StructTag, key, kind string, value **float64, length, items **int) error {
	text, ok := tag.Lookup(key)
	if !ok {
		return nil
	}
	n, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return fmt.Errorf("%s:%q is not a number", key, text)
	}
	switch kind {
	case "string":
		*length = new(int(n))
	case "array":
		*items = new(int(n))
	case "integer", "number":
		*value = &n
	default:
		return fmt.Errorf("%s is for numbers, strings and lists", key)
	}
	return nil
}

func defaultJSON(value string, isString bool) []byte {
	if !isString {
		return []byte(value)
	}
	quoted, _ := json.Marshal(value) // Encoding a string cannot fail.
	return quoted
}

func setDefaults(in reflect.Value) error {
	for _, field := range reflect.VisibleFields(in.Type()) {
		value, ok := field.Tag.Lookup("default")
		if !ok || !field.IsExported() {
			continue
		}
		t := field.Type
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		target, err := in.FieldByIndexErr(field.Index)
		if err == nil {
			err = json.Unmarshal(defaultJSON(value, t.Kind() == reflect.String), target.Addr().Interface())
		}
		if err != nil {
			return fmt.Errorf("the default of %s: %w", field.Name, err)
		}
	}
	return nil
}
