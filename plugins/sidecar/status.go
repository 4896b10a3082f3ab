package sidecar

import "time"

// StatusInput is the input of sidecar_status.
type StatusInput struct{}

// StatusResult is where a project stands.
type StatusResult struct {
	// Enabled says that the hooks act here.
	Enabled bool      `json:"enabled"`
	LastRun time.Time `json:"last_run,omitzero"`
	// PendingItems are the findings that are not silenced.
	PendingItems    int `json:"pending_items"`
	SuppressedItems int `json:"suppressed_items"`
	PendingTasks    int `json:"pending_tasks"`
	// StartTokens is what the instruction files cost every session.
	StartTokens int `json:"start_tokens"`
	// Provider is empty if sidecar uses no model.
	Provider string `json:"provider"`
	// Spent is this project's total, and SpentToday is sidecar's in all projects.
	Spent      Spent `json:"spent"`
	SpentToday Spent `json:"spent_today"`
	// Problems are unreadable tasks and failed background jobs.
	Problems []string `json:"problems"`
}

// Activity is an entry of the log.
type Activity struct {
	Time   time.Time `json:"time"`
	Action string    `json:"action"`
	Detail string    `json:"detail"`
	Spent
}

// ActivityInput is the input of sidecar_activity.
type ActivityInput struct {
	Limit  int    `json:"limit,omitempty" default:"20" min:"1" max:"1000"`
	Cursor string `json:"cursor,omitempty" jsonschema:"The next of the last page"`
}

// ActivityResult is a page of the latest entries.
type ActivityResult struct {
	Entries []Activity `json:"entries"`
	Next    string     `json:"next,omitempty"`
}
