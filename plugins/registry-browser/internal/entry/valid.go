package entry

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// field is a key that Claude Code reads in an entry, if it is there.
type field struct {
	name string
	// shape says in words what accepts does.
	shape   string
	accepts func(gjson.Result) bool
}

func isText(value gjson.Result) bool { return value.Type == gjson.String }

func hasOnlyText(collection gjson.Result) bool {
	for _, value := range collection.ForEach {
		if !isText(value) {
			return false
		}
	}
	return true
}

// fieldsOf returns the optional keys of a local or a remote entry. Claude Code passes over all others.
func fieldsOf(isLocal bool) []field {
	const textsByName = "an object whose values are strings, in quotes"
	isTextsByName := func(value gjson.Result) bool { return value.IsObject() && hasOnlyText(value) }
	fields := []field{
		{"timeout", "a whole number above zero", func(value gjson.Result) bool { return value.Num > 0 && value.Num == float64(value.Int()) }},
		{"alwaysLoad", "true or false", gjson.Result.IsBool},
	}
	if isLocal {
		return append(fields, field{"env", textsByName, isTextsByName},
			field{"args", "a list of strings, in quotes", func(value gjson.Result) bool { return value.IsArray() && hasOnlyText(value) }})
	}
	return append(fields, field{"headers", textsByName, isTextsByName},
		field{"headersHelper", "a string", isText}, field{"oauth", "an object", gjson.Result.IsObject})
}

// Validate says why Claude Code would skip an entry or could never connect to it. Like the
// client, and unlike encoding/json, it minds the letter case of keys and takes null for a value.
func Validate(written json.RawMessage) error {
	parsed := gjson.ParseBytes(written)
	if !parsed.IsObject() {
		return errors.New(`the entry must be an object, such as {"command": "npx"}`)
	}
	values := map[string]gjson.Result{}
	for key, value := range parsed.ForEach {
		values[key.Str] = value // Of two equal keys, the last one counts.
	}
	kind := values["type"]
	isLocal := !kind.Exists() || kind.Str == "stdio"
	switch {
	case !kind.Exists() && values["url"].Exists() && !values["command"].Exists():
		return errors.New(`the entry has a "url" and no "type": add "type": "http"`)
	case isLocal && values["command"].Str == "":
		return errors.New(`the entry needs either a "command", or a "url" with the "type" http or sse, all in lower case`)
	case isLocal:
	case !slices.Contains([]string{"http", "streamable-http", "sse", "ws"}, kind.Str):
		return fmt.Errorf(`the "type" %.40s is unknown: write stdio, http, sse or ws`, kind.Raw)
	case !isAddress(values["url"].Str, kind.Str):
		return errors.New(`the "url" must be a whole address, such as https://example.com/mcp`)
	}
	for _, f := range fieldsOf(isLocal) {
		if value := values[f.name]; value.Exists() && !f.accepts(value) {
			return fmt.Errorf("%q must be %s", f.name, f.shape)
		}
	}
	return nil
}

// isAddress accepts any text with a variable in it, since only the client's environment can tell.
func isAddress(text, kind string) bool {
	if reference.MatchString(text) {
		return true
	}
	schemes := []string{"http", "https"}
	if kind == "ws" {
		schemes = append(schemes, "ws", "wss")
	}
	// The client reads a stray % as it stands, and net/url would refuse it.
	address, err := url.Parse(strings.ReplaceAll(strings.TrimSpace(text), "%", "%25"))
	return err == nil && address.Host != "" && slices.Contains(schemes, address.Scheme)
}
