// Package registrybrowser has the inputs and results of the tools of the registry-browser plugin,
// which finds MCP servers, installs them in Claude Code, and audits those installed.
package registrybrowser

import "time"

// SearchInput is the input of registry_search.
type SearchInput struct {
	Query  string `json:"query" max:"500" jsonschema:"What the server is for, or its name"`
	Source string `json:"source,omitempty" enum:"all,official,smithery" default:"all"`
	Limit  int    `json:"limit,omitempty" default:"10" min:"1" max:"50"`
}

// SearchResult is the result of registry_search.
type SearchResult struct {
	Servers []Server     `json:"servers"`
	Index   []IndexState `json:"index"`
	Note    string       `json:"note"`
}

// Server is a server in a registry.
type Server struct {
	Name   string `json:"name"`
	Source string `json:"source"`
	// Version is empty for Smithery, which has none.
	Version     string `json:"version"`
	Title       string `json:"title,omitempty"`
	Description string `json:"description"`
	// Runs lists its package types, and "remote".
	Runs []string `json:"runs"`
	// Verified says that its namespace is a domain of its own, or that Smithery vouches for it.
	Verified bool `json:"verified,omitempty"`
	// Status is set unless it is active.
	Status string `json:"status,omitempty"`
	// Also names the duplicates that were folded into it.
	Also []string `json:"also,omitempty"`
}

// ShowInput is the input of registry_show.
type ShowInput struct {
	Name   string `json:"name" min:"1" max:"200"`
	Source string `json:"source,omitempty" enum:"all,official,smithery" default:"all"`
	Via    string `json:"via,omitempty" max:"30" jsonschema:"The way whose inputs to list"`
	Cursor string `json:"cursor,omitempty"`
}

// ShowResult is the result of registry_show.
type ShowResult struct {
	Server
	Repository string    `json:"repository,omitempty"`
	Website    string    `json:"website,omitempty"`
	UpdatedAt  time.Time `json:"updated_at,omitzero"`
	// Ways has the preferred one first.
	Ways []Way `json:"ways"`
	// Via is the way that Inputs and Warnings are of.
	Via      string   `json:"via,omitempty"`
	Inputs   []Input  `json:"inputs"`
	Warnings []string `json:"warnings"`
	Note     string   `json:"note"`
	Next     string   `json:"next,omitempty"`
}

// Way is one way to install a server.
type Way struct {
	Via string `json:"via"`
	// Target is the package with its version, or the address.
	Target string `json:"target"`
	// Outcome is that of a plan without inputs.
	Outcome Outcome `json:"outcome"`
}

// SyncResult is the result of registry_sync.
type SyncResult struct {
	// Servers is how many distinct names a search can find.
	Servers int `json:"servers"`
	// Fetched is how many records this sync read.
	Fetched int          `json:"fetched"`
	Index   []IndexState `json:"index"`
}

// IndexState says how complete and how old the index is for one registry.
type IndexState struct {
	Source string `json:"source"`
	// Servers is how many the index has, and Total how many the registry says it has, if it says.
	Servers  int  `json:"servers"`
	Total    int  `json:"total,omitempty"`
	Complete bool `json:"complete"`
	// SyncedAt is when the last whole sync ended.
	SyncedAt time.Time `json:"synced_at,omitzero"`
	// Syncing says that a sync is running or has been asked for.
	Syncing bool `json:"syncing,omitempty"`
	// Live says that the registry's own search was used too.
	Live bool `json:"live,omitempty"`
	// Problem is why the registry did not answer, now or in the last sync.
	Problem string `json:"problem,omitempty"`
}
