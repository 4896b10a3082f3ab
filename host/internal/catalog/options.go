package catalog

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"plugdeck/host/internal/config"
	"plugdeck/proto/schema"
	"plugdeck/sdk/project"
)

// Places say where options came from, and so what their relative paths mean.
type Places struct {
	UserFile, ProjectFile string
	Project, Dir          string
}

// shape is the part of an options schema that the host acts on.
type shape struct {
	Type       any               `json:"type"`
	Format     string            `json:"format"`
	Properties map[string]*shape `json:"properties"`
	Items      *shape            `json:"items"`
	Additional *shape            `json:"additionalProperties"`
	Safe       bool              `json:"x-project"`
}

// options merges a plugin's options, checking after each source so that a
// fault names the source that caused it. The error is a [*config.Error].
func options(plugin *Plugin, places Places) ([]byte, error) {
	set := plugin.Config
	if len(set.Options)+len(set.ProjectOptions)+len(set.VariableOptions) == 0 {
		return nil, nil
	}
	source := plugin.Manifest.GetOptionsSchema()
	if len(source) == 0 {
		source = []byte(`{"additionalProperties":false}`)
	}
	compiled, err := schema.Compile(source)
	if err != nil {
		return nil, fmt.Errorf("the options of the plugin %s are faulty: %w", plugin.Name, err)
	}
	var root shape
	_ = json.Unmarshal(source, &root) // A schema that is just true or false leaves it empty.

	from := func(base string) func(string) (string, error) {
		return func(path string) (string, error) { return config.Absolute(base, path), nil }
	}
	merged := map[string]any{}
	var document []byte
	for _, layer := range []optionLayer{
		{places.UserFile, set.Options, from(filepath.Dir(places.UserFile)), true},
		{places.ProjectFile, set.ProjectOptions, func(path string) (string, error) {
			return project.Inside(places.Project, config.Absolute(places.Project, path))
		}, false},
		{"a PLUGDECK_PLUGINS_* variable", set.VariableOptions, from(places.Dir), true},
	} {
		if len(layer.values) == 0 {
			continue
		}
		if err = layer.layOver(merged, &root); err == nil {
			document, err = json.Marshal(merged)
		}
		if err == nil {
			err = compiled.Check(document)
		}
		if err != nil {
			return nil, &config.Error{Source: layer.source, Err: fmt.Errorf("%s: %w", config.Key(plugin.Name, "options"), err)}
		}
	}
	return document, nil
}

type optionLayer struct {
	source  string
	values  map[string]any
	resolve func(path string) (string, error)
	trusted bool
}

func (l optionLayer) layOver(merged map[string]any, root *shape) error {
	for _, key := range slices.Sorted(maps.Keys(l.values)) {
		name, property := root.property(key)
		// A key that the schema forbids is reported later, by the validation.
		isAllowed := root.Properties[name] != nil || !root.closed()
		isSafe := property != nil && property.Safe
		if !l.trusted && isAllowed && !isSafe {
			return fmt.Errorf("%s belongs in your own file: a project's cannot set it", name)
		}
		value, err := l.conform(l.values[key], property)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		merged[name] = l.join(merged[name], value)
	}
	return nil
}

// join lays value over earlier, key by key. A project adds to the user's list, and cannot empty it.
func (l optionLayer) join(earlier, value any) any {
	switch more := value.(type) {
	case []any:
		if own, _ := earlier.([]any); len(own) > 0 && !l.trusted {
			return slices.Concat(own, more)
		}
	case map[string]any:
		if own, _ := earlier.(map[string]any); len(own) > 0 {
			joined := maps.Clone(own)
			for key, inner := range more {
				joined[key] = l.join(own[key], inner)
			}
			return joined
		}
	}
	return value
}

// UnmarshalJSON reads the schemas true and false too.
func (s *shape) UnmarshalJSON(data []byte) error {
	type plain shape
	if string(data) == "false" {
		s.Type = false
	}
	_ = json.Unmarshal(data, (*plain)(s)) // Fields of another type are left empty.
	return nil
}

func (s *shape) closed() bool { return s.Additional != nil && s.Additional.Type == false }

// property finds a key in any letter case, and returns it as the schema spells it.
func (s *shape) property(key string) (string, *shape) {
	if property, ok := s.Properties[key]; ok {
		return key, property
	}
	for name, property := range s.Properties {
		if strings.EqualFold(name, key) {
			return name, property
		}
	}
	return key, s.Additional
}

// conform returns a copy of value with its paths absolute, and with the scalars
// that YAML could not type by itself (no, or 2024 as a name) typed by the schema.
func (l optionLayer) conform(value any, s *shape) (_ any, err error) {
	if s == nil {
		return value, nil
	}
	switch v := value.(type) {
	case map[string]any:
		copied := map[string]any{}
		for key, inner := range v {
			name, property := s.property(key)
			if copied[name], err = l.conform(inner, property); err != nil {
				return nil, err
			}
		}
		return copied, nil
	case []any:
		copied := make([]any, len(v))
		for i, inner := range v {
			if copied[i], err = l.conform(inner, s.Items); err != nil {
				return nil, err
			}
		}
		return copied, nil
	case int:
		if s.Type == "string" {
			return l.conform(fmt.Sprint(v), s)
		}
	case string:
		var truth bool
		if s.Type == "boolean" && v != "" && yaml.Unmarshal([]byte(v), &truth) == nil {
			return truth, nil
		}
		if s.Type == "array" && s.Items != nil && s.Items.Type == "string" { // Text such as "a, b" is read as a list.
			list := []any{}
			for element := range strings.FieldsFuncSeq(v, func(r rune) bool { return r == ',' }) {
				list = append(list, strings.TrimSpace(element))
			}
			return l.conform(list, s)
		}
		if s.Format == "path" && v != "" {
			return l.resolve(v)
		}
	}
	return value, nil
}
