package config

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-viper/mapstructure/v2"
	"github.com/knadh/koanf/providers/confmap"
	"github.com/knadh/koanf/v2"
	"go.yaml.in/yaml/v3"
)

// layer is the keys that one source sets.
type layer = map[string]any

func parseFile(file File) (layer, error) {
	if file.Unreadable != "" {
		return nil, errors.New(file.Unreadable)
	}
	root, err := parseNode(file.Content)
	if err != nil || root == nil {
		return layer{}, err
	}
	normalise(root, reflect.TypeFor[Config]())
	keys := layer{}
	if err := root.Decode(&keys); err != nil {
		return nil, yamlError(err)
	}
	return withoutNulls(keys).(layer), nil
}

// parseNode returns the document's mapping, or nil if it has no content.
func parseNode(content string) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(strings.NewReader(content))
	var root *yaml.Node
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return nil, yamlError(err)
		}
		switch node := document.Content[0]; {
		case node.Tag == "!!null":
		case root != nil:
			return nil, fmt.Errorf("line %d: a second document starts, and only one is read: remove the ---", document.Line)
		case node.Kind != yaml.MappingNode:
			return nil, fmt.Errorf("line %d: expected keys, such as plugins or models", node.Line)
		default:
			root = node
		}
	}
}

func yamlError(err error) error {
	plainer := strings.NewReplacer("yaml: ", "", "unmarshal errors:", "", "any token", "any token, such as a tab: indent with spaces")
	return errors.New(strings.Join(strings.Fields(plainer.Replace(err.Error())), " "))
}

// normalise makes keys, dates and names that look like numbers plain text, and
// lower-cases the keys that are ours. t is the type that node is meant for, or
// nil inside options.
func normalise(node *yaml.Node, t reflect.Type) {
	isNumber := node.Tag == "!!int" || node.Tag == "!!float"
	if node.Tag == "!!timestamp" || isNumber && t == reflect.TypeFor[string]() {
		node.Tag = "!!str"
	}
	if node.Tag == "!!null" && t == reflect.TypeFor[Provider]() { // A provider's name with no keys, such as ollama, still adds it.
		node.Kind, node.Tag = yaml.MappingNode, "!!map"
	}
	if node.Kind != yaml.MappingNode {
		for _, element := range node.Content {
			if t == reflect.TypeFor[[]string]() && element.Kind == yaml.ScalarNode && element.Value != "" {
				element.Tag = "!!str" // An argument such as 0.50 or null stays as it was written.
			}
			normalise(element, nil)
		}
		return
	}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], pair[1]
		if key.Tag != "!!merge" {
			key.Tag = "!!str"
		}
		if foldsCase(t) {
			key.Value = strings.ToLower(key.Value)
		}
		normalise(value, below(t, key.Value))
	}
}

// foldsCase is false for names that others chose: tools, models and options.
func foldsCase(t reflect.Type) bool {
	return t != nil && (t.Kind() == reflect.Struct || t == reflect.TypeFor[map[string]Plugin]() || t == reflect.TypeFor[map[string]Provider]())
}

// below returns the type of a key's value, or nil if it is not known.
func below(t reflect.Type, key string) reflect.Type {
	switch {
	case t == nil:
		return nil
	case t.Kind() == reflect.Map:
		return t.Elem()
	default:
		return fields(t)[key]
	}
}

func fields(t reflect.Type) map[string]reflect.Type {
	found := map[string]reflect.Type{}
	if t.Kind() == reflect.Struct {
		for field := range t.Fields() {
			if key := field.Tag.Get("koanf"); key != "-" {
				found[key] = field.Type
			}
		}
	}
	return found
}

// withoutNulls takes a key or a list's element that has no value to be absent, at any
// depth. A key whose lines are all commented out then erases nothing in the layers below.
func withoutNulls(value any) any {
	switch collection := value.(type) {
	case layer:
		maps.DeleteFunc(collection, func(_ string, inner any) bool { return inner == nil })
		for key, inner := range collection {
			collection[key] = withoutNulls(inner)
		}
	case []any:
		collection = slices.DeleteFunc(collection, func(inner any) bool { return inner == nil })
		for i, inner := range collection {
			collection[i] = withoutNulls(inner)
		}
		return collection
	}
	return value
}

// unknownKey reports the first key that t lacks.
func unknownKey(keys layer, t reflect.Type, path string) error {
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		inner := below(t, key)
		if inner == nil && t.Kind() == reflect.Struct {
			return fmt.Errorf("unknown key %s%s (known: %s)", path, key, strings.Join(slices.Sorted(maps.Keys(fields(t))), ", "))
		}
		if value, ok := keys[key].(layer); ok && inner != nil {
			if err := unknownKey(value, inner, path+key+"."); err != nil {
				return err
			}
		}
	}
	return nil
}

// decode lays the layers over each other and fills in target, a pointer to a struct.
func decode(target any, layers ...layer) error {
	merged := koanf.New("\x00") // model names have dots
	for _, keys := range layers {
		if err := unknownKey(keys, reflect.TypeOf(target).Elem(), ""); err != nil {
			return err
		}
		if err := merged.Load(confmap.Provider(keys, ""), nil); err != nil {
			return err
		}
	}
	decoding := &mapstructure.DecoderConfig{DecodeHook: convert, Result: target}
	err := merged.UnmarshalWithConf("", target, koanf.UnmarshalConf{DecoderConfig: decoding})
	var fault *mapstructure.DecodeError
	if errors.As(err, &fault) {
		return fmt.Errorf("%s: %w", strings.NewReplacer("[", ".", "]", "").Replace(fault.Name()), fault.Unwrap())
	}
	return err
}

// convert reads values as people write them.
func convert(_, to reflect.Type, value any) (any, error) {
	text := fmt.Sprint(value)
	switch {
	case to == reflect.TypeFor[time.Duration]():
		duration, err := time.ParseDuration(text)
		if err != nil {
			return nil, fmt.Errorf("%q is not a duration, such as 30s or 5m", text)
		}
		return duration, nil
	case to.Kind() == reflect.Bool:
		var truth bool // YAML reads yes, no, on and off only into a bool
		if err := yaml.Unmarshal([]byte(text), &truth); err != nil || text == "" {
			return nil, fmt.Errorf("%q is not true or false", text)
		}
		return truth, nil
	case to.Kind() == reflect.Float64 || to.Kind() == reflect.Int64:
		number, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return nil, fmt.Errorf("%q is not a plain number, such as 5 or 0.5", text)
		}
		return number, nil
	case to.Kind() == reflect.String:
		return text, checkShape(to, value)
	}
	return value, checkShape(to, value)
}

// checkShape refuses a mapping, a list or a single value where another of the three belongs.
func checkShape(to reflect.Type, value any) error {
	keys, isMap := value.(layer)
	_, isList := value.([]any)
	switch {
	case !isMap && to == reflect.TypeFor[Provider](): // The value is not quoted, since it may be an API key.
		return errors.New("expected keys below it, such as model: to save an API key, run plugdeck key set")
	case !isMap && (to.Kind() == reflect.Struct || to.Kind() == reflect.Map):
		return fmt.Errorf("expected keys below it, such as enabled: false, not %q", fmt.Sprint(value))
	case to == reflect.TypeFor[Price]() && (keys["input"] == nil || keys["output"] == nil):
		return errors.New("a price needs both input and output") // The missing one would count as free.
	case to.Kind() == reflect.String && (isMap || isList):
		return errors.New("expected one value: quote text that starts with [ or {")
	case to.Kind() == reflect.Slice && !isList:
		return errors.New("expected a list, such as [ONE, TWO]")
	}
	return nil
}
