package claude

import (
	"fmt"
	"path/filepath"

	"plugdeck/sdk/edit"
)

// Server is an entry under mcpServers. To keep the keys that it lacks, edit an
// existing entry one key at a time.
type Server struct {
	// Type is stdio, http or sse. Empty means stdio.
	Type    string            `json:"type,omitempty"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
}

// Servers is where a scope keeps its MCP servers.
type Servers struct {
	File
	path []string
}

// ServersOf returns the servers of a scope.
func ServersOf(scope Scope, root string) Servers {
	switch scope {
	case Local:
		return Servers{File{Path: StateFile()}, []string{"projects", root, "mcpServers"}}
	case Project:
		return Servers{File{filepath.Join(root, ".mcp.json"), root}, []string{"mcpServers"}}
	default:
		return Servers{File{Path: StateFile()}, []string{"mcpServers"}}
	}
}

// At returns the JSON path of keys below mcpServers, for package edit.
func (s Servers) At(keys ...string) []string {
	return append(s.path[:len(s.path):len(s.path)], keys...)
}

// List returns the servers by key.
func (s Servers) List() (map[string]Server, error) {
	document, err := s.Read()
	if err != nil {
		return nil, err
	}
	var servers map[string]Server
	if _, err := edit.GetJSON(document, &servers, s.At()...); err != nil {
		return nil, fmt.Errorf("%s: %w", s.Path, err)
	}
	return servers, nil
}
