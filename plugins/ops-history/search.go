package opshistory

// SearchInput is the input of searchOperations.
type SearchInput struct {
	Query  string `json:"query,omitempty" max:"1000"`
	Tool   string `json:"tool,omitempty" jsonschema:"Such as Bash, Edit or Read"`
	Status string `json:"status,omitempty" enum:"ok,failed,refused,interrupted,background,unknown"`
	Since  string `json:"since,omitempty" jsonschema:"An ISO time, or an age such as 2h"`
	Until  string `json:"until,omitempty"`
	Limit  int    `json:"limit,omitempty" min:"1" max:"1000" default:"20"`
	Where
	Cursor string `json:"cursor,omitempty"`
}

// SearchResult is the result of searchOperations.
type SearchResult struct {
	Operations []Match `json:"operations"`
	Listing
}

// Match is an operation that a search found.
type Match struct {
	ID        string    `json:"id"`
	Timestamp Timestamp `json:"timestamp"`
	Tool      string    `json:"tool"`
	Status    string    `json:"status"`
	ExitCode  *int      `json:"exitCode,omitempty"`
	// Subject is the command, the file, or what was looked for.
	Subject string `json:"subject"`
	// Summary is the first line of the output or of the error.
	Summary string `json:"summary,omitempty"`
	// Prompt is the id of the prompt that led to it, and PromptText the start of that.
	Prompt     string `json:"prompt,omitempty"`
	PromptText string `json:"promptText,omitempty"`
	Session    string `json:"session,omitempty"`
}

// ExplainInput is the input of explainFailure.
type ExplainInput struct {
	ID     string `json:"id,omitempty" jsonschema:"Default: the last command that failed"`
	Cursor string `json:"cursor,omitempty"`
}

// Explanation is the result of explainFailure.
type Explanation struct {
	Failure Command `json:"failure"`
	// Error is the end of what the command printed.
	Error string `json:"error"`
	// LastPassed is nil if the command has never passed in that folder.
	LastPassed *Command `json:"lastPassed"`
	// Changes are those of every session of the project in between, newest first.
	Changes []FileChange `json:"changes"`
	Listing
}
