package entry

import (
	"encoding/json"
	"slices"

	"plugdeck/sdk/claude"
)

// Expand fills in ${NAME} and ${NAME:-default} as Claude Code does. A variable that
// is not set and has no default stays as it is written, and is named in unset. One that is [Withheld] is empty.
func Expand(s claude.Server, variables map[string]string) (expanded claude.Server, unset []string) {
	withheld := Withheld(s, variables)
	expand := func(text string) string {
		return reference.ReplaceAllStringFunc(text, func(written string) string {
			match := reference.FindStringSubmatch(written)
			if slices.Contains(withheld, match[1]) {
				return ""
			}
			if value, isSet := variables[match[1]]; isSet {
				return value
			}
			if match[2] != "" {
				return match[2][len(":-"):]
			}
			unset = append(unset, match[1])
			return written
		})
	}
	expandValues := func(texts map[string]string) map[string]string {
		values := map[string]string{}
		for name, text := range texts {
			values[name] = expand(text)
		}
		return values
	}
	expanded = claude.Server{
		Type: s.Type, Command: expand(s.Command), URL: expand(s.URL), Env: expandValues(s.Env), Headers: expandValues(s.Headers),
	}
	for _, arg := range s.Args {
		expanded.Args = append(expanded.Args, expand(arg))
	}
	slices.Sort(unset)
	return expanded, slices.Compact(unset)
}

// Decode reads as much of an entry as has the right types.
func Decode(written []byte) claude.Server {
	var server claude.Server
	_ = json.Unmarshal(written, &server) // [Validate] reports a malformed entry.
	return server
}

// Read returns a valid entry with only the keys that Claude Code uses for its type.
func Read(written json.RawMessage) claude.Server {
	var values map[string]json.RawMessage
	_ = json.Unmarshal(written, &values) // An entry that is no object has no keys.
	var s claude.Server
	read := func(key string, into any) { _ = json.Unmarshal(values[key], into) } // A key that is absent stays empty.
	read("type", &s.Type)
	if s.Type == "" || s.Type == "stdio" {
		read("command", &s.Command)
		read("args", &s.Args)
		read("env", &s.Env)
	} else {
		read("url", &s.URL)
		read("headers", &s.Headers)
	}
	return s
}
