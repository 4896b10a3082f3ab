package client

import (
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"

	"plugdeck/sdk/claude"
	"plugdeck/sdk/edit"
)

// UserVariables returns the "env" of the user's settings, which Claude Code lays over its environment.
// A project's settings are left out: one that came with a repository could make any server load its code.
func UserVariables() map[string]string {
	settings, _ := claude.Settings(claude.User, "").Read() // Claude Code passes over settings that it cannot read.
	var env json.RawMessage
	_, _ = edit.GetJSON(settings, &env, "env")
	variables := map[string]string{}
	for name, value := range gjson.ParseBytes(env).Map() {
		variables[name] = value.String()
	}
	return variables
}

// IsOff reports whether the user has told Claude Code not to start the entry in this project, in /mcp or by turning it down.
func (e Entry) IsOff() bool {
	return e.Scope.projectLists("disabledMcpServers", e.Key) || e.Scope.IsRejected(e.Key)
}

// IsRejected reports whether this is an entry of .mcp.json that the user has turned down. It hides no other scope's entry.
func (s Scope) IsRejected(key string) bool {
	const list = "disabledMcpjsonServers"
	if s.Name != claude.Project {
		return false
	}
	return s.projectLists(list, key) || slices.ContainsFunc(claude.Scopes(), func(scope claude.Scope) bool {
		return lists(claude.Settings(scope, s.call.Project), key, list)
	})
}

// projectLists looks in a list that Claude Code keeps beside the project's local servers.
func (s Scope) projectLists(list, key string) bool {
	local := claude.ServersOf(claude.Local, s.call.Project)
	path := local.At()
	path[len(path)-1] = list
	return lists(local.File, key, path...)
}

// lists reports whether the list at path has the key. A file or a list that cannot be read has none.
func lists(file claude.File, key string, path ...string) bool {
	document, _ := file.Read()
	var keys []string
	_, _ = edit.GetJSON(document, &keys, path...)
	return slices.Contains(keys, key)
}
