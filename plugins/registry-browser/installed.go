package registrybrowser

import (
	"slices"
	"strings"
)

// InstalledInput is the input of registry_installed.
type InstalledInput struct {
	Cursor string `json:"cursor,omitempty"`
}

// InstalledResult is the result of registry_installed.
type InstalledResult struct {
	// Servers are by scope, from the one that takes precedence, and then by key.
	Servers []Installed `json:"servers"`
	// Problems names the files that could not be read, and a registry that could not be asked.
	Problems []string `json:"problems,omitempty"`
	// Index is what the flags deleted, deprecated and updated rest on.
	Index []IndexState `json:"index"`
	Next  string       `json:"next,omitempty"`
}

// Installed is an entry of mcpServers.
type Installed struct {
	Key   string `json:"key"`
	Scope Scope  `json:"scope"`
	// Runs is its command or address.
	Runs string `json:"runs"`
	// Name, Source and Via are those of its record, if it has one.
	Name   string `json:"name,omitempty"`
	Source string `json:"source,omitempty"`
	Via    string `json:"via,omitempty"`
	// Version is its package's.
	Version string `json:"version,omitempty"`
	// ShadowedBy is the scope whose server of the same key Claude Code uses instead.
	ShadowedBy Scope  `json:"shadowed_by,omitempty"`
	Flags      []Flag `json:"flags"`
	// Started says when the entry, as it is now, last passed a check, and what its tools cost.
	Started string `json:"started,omitempty"`
}

// FlagKind is a kind of flag.
type FlagKind string

// The kinds.
const (
	FlagDeleted    FlagKind = "deleted"
	FlagDeprecated FlagKind = "deprecated"
	FlagUpdated    FlagKind = "updated"
	FlagUnpinned   FlagKind = "unpinned"
	FlagSecret     FlagKind = "clear-secret"
	FlagInvalid    FlagKind = "invalid"
	FlagFailed     FlagKind = "check-failed"
	FlagChanged    FlagKind = "tools-changed"
)

// Flag is something wrong with an installed server.
type Flag struct {
	Kind   FlagKind `json:"kind"`
	Detail string   `json:"detail"`
}

// Grave reports whether the flag calls for action now.
func (f Flag) Grave() bool {
	return slices.Contains([]FlagKind{FlagDeleted, FlagSecret, FlagInvalid, FlagFailed}, f.Kind)
}

// FromCheck reports whether the flag comes from starting the server.
func (f Flag) FromCheck() bool { return f.Kind == FlagFailed || f.Kind == FlagChanged }

// Label is the flag's kind as a person reads it.
func (f Flag) Label() string {
	switch f.Kind {
	case FlagUpdated:
		return "update available"
	case FlagSecret:
		return "exposed secret"
	}
	return strings.ReplaceAll(string(f.Kind), "-", " ")
}
