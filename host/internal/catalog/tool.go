package catalog

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode"

	"al.essio.dev/pkg/shellescape"
	"github.com/tidwall/gjson"

	"plugdeck/proto"
	"plugdeck/proto/schema"
)

// MaxInput is the size of the largest input of a tool.
const MaxInput = 32 << 20

// Tool is a tool as callers see it.
type Tool struct {
	// Name has the plugin's prefix.
	Name       string
	AlwaysLoad bool
	Plugin     *Plugin
	Declared   *proto.Tool
	// Schema compiles the input schema, once. Listing does without it.
	Schema func() (*schema.Schema, error)
}

func newTool(plugin *Plugin, declared *proto.Tool, alwaysLoad bool) *Tool {
	return &Tool{
		Name: plugin.Config.Prefix + declared.GetName(), AlwaysLoad: alwaysLoad, Plugin: plugin, Declared: declared,
		Schema: sync.OnceValues(func() (*schema.Schema, error) { return schema.Compile(declared.GetInputSchema()) }),
	}
}

// Check returns the input that the plugin should get, or why it is invalid.
func (t *Tool) Check(input []byte) ([]byte, error) {
	if len(input) > MaxInput {
		return nil, fmt.Errorf("the input of %s has %d bytes, and the limit is %d", t.Name, len(input), MaxInput)
	}
	if input = bytes.TrimSpace(input); len(input) == 0 || string(input) == "null" {
		input = []byte("{}")
	}
	compiled, err := t.Schema()
	if err != nil {
		return nil, fmt.Errorf("the tool %s of the plugin %s is faulty: %w", t.Name, t.Plugin.Name, err)
	}
	if err := compiled.Check(input); err != nil {
		return nil, fmt.Errorf("invalid input for %s: %w", t.Name, err)
	}
	return input, nil
}

// Summary returns the first sentence of the description.
func (t *Tool) Summary() string {
	line, _, _ := strings.Cut(t.Declared.GetDescription(), "\n")
	sentence, _, _ := strings.Cut(line, ". ")
	return strings.TrimSuffix(sentence, ".")
}

// Flag returns the flag of a property: file-path for filePath and file_path.
func Flag(property string) string {
	var flag strings.Builder
	afterLower := false
	for _, r := range strings.ReplaceAll(property, "_", "-") {
		if unicode.IsUpper(r) && afterLower {
			flag.WriteByte('-')
		}
		afterLower = unicode.IsLower(r) || unicode.IsDigit(r)
		flag.WriteRune(unicode.ToLower(r))
	}
	return flag.String()
}

// ReservedFlag reports whether a property's flag would be one of the host's own.
func ReservedFlag(property string) bool {
	return slices.Contains([]string{"help", "yes", "config", "json"}, Flag(property))
}

// CommandLine returns the shell command that repeats a call.
func (t *Tool) CommandLine(input []byte) string {
	words := t.commandWords(gjson.ParseBytes(input).Map())
	if words == nil {
		words = []string{"call", t.Name, gjson.GetBytes(input, "@ugly").Raw}
	}
	return "plugdeck " + shellescape.QuoteCommand(words)
}

// commandWords returns nil for a call that the tool's own command cannot plainly express.
func (t *Tool) commandWords(values map[string]gjson.Result) []string {
	command := t.Declared.GetCommand()
	if command == nil || values[command.GetStdin()].Str == "-" || slices.ContainsFunc(slices.Collect(maps.Keys(values)), ReservedFlag) {
		return nil
	}
	words := []string{t.Plugin.Name, command.GetName()}
	for _, name := range command.GetArgs() {
		given := values[name].Array()
		if len(given) == 0 {
			break
		}
		for _, value := range given {
			if value.Type == gjson.JSON || strings.HasPrefix(value.String(), "-") {
				return nil
			}
			words = append(words, value.String())
		}
		delete(values, name)
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		flag, value := "--"+Flag(name), values[name]
		if slices.Contains(command.GetArgs(), name) {
			return nil
		}
		for key, element := range value.ForEach { // A scalar gives a list of one.
			text := element.String()
			if value.IsObject() {
				text = key.Str + "=" + text
			}
			switch {
			case element.Type == gjson.JSON || element.Type == gjson.Null || strings.HasPrefix(text, "{") || strings.Contains(key.Str, "="):
				return nil
			case value.Type == gjson.True:
				words = append(words, flag)
			case value.Type == gjson.False || strings.HasPrefix(text, "-"):
				words = append(words, flag+"="+text)
			default:
				words = append(words, flag, text)
			}
		}
	}
	return words
}
