package claude

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"plugdeck/internal/paths"
	"plugdeck/sdk/edit"
	"plugdeck/sdk/project"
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

// ServersOf returns the servers of a scope. The worktrees of a repository share one local scope.
func ServersOf(scope Scope, root string) Servers {
	switch scope {
	case Local:
		return Servers{File{Path: stateFile()}, []string{"projects", projectKey(root), "mcpServers"}}
	case Project:
		return Servers{File{filepath.Join(root, ".mcp.json"), root}, []string{"mcpServers"}}
	default:
		return Servers{File{Path: stateFile()}, []string{"mcpServers"}}
	}
}

// MainWorktree returns the project whose local settings the client applies in
// root, besides root's own. It is root itself unless that is a linked worktree.
func MainWorktree(root string) string {
	main := projectKey(root)
	if own, _ := project.GitDirs(main); own == "" || project.Scannable(main) != nil {
		return root
	}
	return main
}

// projectKey returns the folder under which the client files a project: the
// main worktree of the repository around it, or the repository if that is bare.
// Unlike project.Root, the client counts a repository at the home folder.
func projectKey(root string) string {
	tree := root
	own, common := project.GitDirs(tree)
	for ; own == ""; own, common = project.GitDirs(tree) {
		if tree == filepath.Dir(tree) {
			return root
		}
		tree = filepath.Dir(tree)
	}
	// A submodule, or a worktree that was moved, has no link back from its repository.
	back, _ := edit.Read(filepath.Join(own, "gitdir"))
	marker := paths.From(own, strings.TrimSpace(string(back)))
	switch {
	case project.Resolve(marker) != filepath.Join(tree, ".git") || filepath.Dir(own) != filepath.Join(common, "worktrees"):
		return tree
	case filepath.Base(common) == ".git":
		return filepath.Dir(common)
	}
	return common
}

// At returns the JSON path of keys below mcpServers, for package edit.
func (s Servers) At(keys ...string) []string {
	return append(s.path[:len(s.path):len(s.path)], keys...)
}

// Entries returns each server's JSON as it is written, by key.
func (s Servers) Entries() (map[string]json.RawMessage, error) {
	document, err := s.Read()
	if err != nil {
		return nil, err
	}
	var entries map[string]json.RawMessage
	if _, err := edit.GetJSON(document, &entries, s.At()...); err != nil {
		return nil, fmt.Errorf("%s: %w", s.Path, err)
	}
	return entries, nil
}

// List returns the servers by key. An entry of an odd shape is read in part, and hides no other.
func (s Servers) List() (map[string]Server, error) {
	entries, err := s.Entries()
	if err != nil {
		return nil, err
	}
	servers := map[string]Server{}
	for key, entry := range entries {
		var server Server
		_ = json.Unmarshal(entry, &server) // Fields of another type are left empty.
		servers[key] = server
	}
	return servers, nil
}
