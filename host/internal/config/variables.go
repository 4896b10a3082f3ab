package config

import (
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const variablePrefix = "PLUGDECK_"

// variable is a PLUGDECK_* variable that sets a key.
type variable struct {
	name  string
	path  []string
	value any
}

func (v variable) option() (plugin, option string, ok bool) {
	if len(v.path) == 4 && v.path[0] == "plugins" && v.path[2] == "options" {
		return v.path[1], v.path[3], true
	}
	return "", "", false
}

// parseVariables matches names against the keys that exist, since _ both joins
// keys and occurs in them. A name that starts with none of our keys is ignored.
func parseVariables(environ []string, config *Config) ([]variable, error) {
	var variables []variable
	for _, entry := range slices.Sorted(slices.Values(environ)) {
		name, text, _ := strings.Cut(entry, "=")
		// This name sorts before PLUGDECK_LOG_LEVEL, which therefore overrides it.
		if name == "CMDOP_DEBUG_MODE" && slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(text)) {
			variables = append(variables, variable{name, []string{"log_level"}, "debug"})
		}
		rest, ok := strings.CutPrefix(name, variablePrefix)
		if !ok || text == "" {
			continue
		}
		path, whole := keyPath(strings.ReplaceAll(strings.ToLower(rest), "__", "_"), reflect.ValueOf(*config))
		if len(path) == 0 {
			continue
		}
		if !whole {
			return nil, &Error{name, errors.New("it names no key below " + strings.Join(path, "."))}
		}
		var value any
		if err := yaml.Unmarshal([]byte(text), &value); err != nil || value == nil {
			value = text
		}
		// A project's settings can set variables for the client, which passes them on to the host.
		if path[0] == "models" && (path[len(path)-1] == "command" || hasKey(value, "command")) {
			return nil, &Error{name, errors.New("a provider's command can be set only in your own file")}
		}
		variables = append(variables, variable{name, path, withoutNulls(value)})
	}
	return variables, nil
}

// hasKey reports whether a value has the key, at any depth.
func hasKey(value any, key string) bool {
	keys, _ := value.(layer)
	for name, inner := range keys {
		if name == key || hasKey(inner, key) {
			return true
		}
	}
	return false
}

// keyPath returns as much of the path that name spells as exists in value.
func keyPath(name string, value reflect.Value) (path []string, whole bool) {
	children := map[string]reflect.Value{}
	switch {
	case value.Type() == reflect.TypeFor[map[string]any]():
		return []string{name}, true
	case value.Kind() == reflect.Map:
		for key, child := range value.Seq2() {
			children[key.String()] = child
		}
	case value.Kind() == reflect.Struct:
		for field, child := range value.Fields() {
			children[field.Tag.Get("koanf")] = child
		}
	}
	for _, key := range slices.Backward(slices.Sorted(maps.Keys(children))) { // Try a longer key before its prefix.
		spelt := strings.ReplaceAll(strings.ToLower(key), "-", "_")
		if name == spelt {
			return []string{key}, true
		}
		if rest, ok := strings.CutPrefix(name, spelt+"_"); ok {
			path, whole = keyPath(rest, children[key])
			return append([]string{key}, path...), whole
		}
	}
	if value.Type() == reflect.TypeFor[map[string]Provider]() { // A preset provider exists without an entry in any file.
		for _, key := range slices.Sorted(maps.Keys(fields(reflect.TypeFor[Provider]()))) { // cheap_model before model
			if provider, ok := strings.CutSuffix(name, "_"+key); ok {
				return []string{provider, key}, true
			}
		}
	}
	return nil, false
}
