package opshistory

// The scopes.
const (
	ScopeSession = "session"
	ScopeProject = "project"
	ScopeAll     = "all"
)

// Where picks the part of the history that a list covers.
type Where struct {
	Scope   string `json:"scope,omitempty" enum:"session,project,all"`
	Session string `json:"session,omitempty" jsonschema:"A session id"`
}

// Listing is what every list says of itself.
type Listing struct {
	// Scope and Session are what was used.
	Scope      string `json:"scope"`
	Session    string `json:"session,omitempty"`
	TotalCount int    `json:"totalCount"`
	HasMore    bool   `json:"hasMore"`
	Limit      int    `json:"limit"`
	Next       string `json:"next,omitempty"`
	// DamagedLines counts the transcript lines that could not be read whole.
	DamagedLines int    `json:"damagedLines,omitempty"`
	Warning      string `json:"warning,omitempty"`
}
