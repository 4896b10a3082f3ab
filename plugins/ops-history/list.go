package opshistory

// FileChangesInput is the input of listFileChanges.
type FileChangesInput struct {
	FilePath string `json:"filePath,omitempty" max:"4096" jsonschema:"A path, part of one, or a glob"`
	Limit    int    `json:"limit,omitempty" min:"1" max:"1000" default:"100"`
	Where
	Cursor string `json:"cursor,omitempty"`
}

// FileChanges is the result of listFileChanges.
type FileChanges struct {
	Operations []FileChange `json:"operations"`
	FilePath   string       `json:"filePath"`
	// Git lists, on the first page of all files, the last few operations that changed git's own state.
	Git []GitChange `json:"git,omitempty"`
	Listing
}

// GitChange is what one operation did to HEAD, branches, tags, the stash or the index.
type GitChange struct {
	ID        string    `json:"id"`
	Timestamp Timestamp `json:"timestamp"`
	Summary   string    `json:"summary"`
	Prompt    string    `json:"prompt,omitempty"`
}

// FileChange is what one operation did to one file.
type FileChange struct {
	ID        string    `json:"id"`
	Timestamp Timestamp `json:"timestamp"`
	Tool      string    `json:"tool"`
	FilePath  string    `json:"filePath"`
	Summary   string    `json:"summary"`
	// ChangeType is create, update or delete.
	ChangeType string `json:"changeType"`
	// Evidence is capture, transcript or bashEditDiff.
	Evidence string `json:"evidence"`
	// Prompt is the id of the prompt that led to it.
	Prompt string `json:"prompt,omitempty"`
	// Doubt says why the change may be someone else's.
	Doubt string `json:"doubt,omitempty"`
}

// BashHistoryInput is the input of listBashHistory.
type BashHistoryInput struct {
	Limit int `json:"limit,omitempty" min:"1" max:"1000" default:"100"`
	Where
	Cursor string `json:"cursor,omitempty"`
}

// BashHistory is the result of listBashHistory.
type BashHistory struct {
	Commands []Command `json:"commands"`
	Listing
}

// Command is one shell command. In a list, a long command is cut.
type Command struct {
	ID        string    `json:"id"`
	Timestamp Timestamp `json:"timestamp"`
	Command   string    `json:"command"`
	// ExitCode is nil when it is not known.
	ExitCode *int `json:"exitCode"`
	// Status is ok, failed, refused, interrupted, background or unknown.
	Status           string `json:"status"`
	WorkingDirectory string `json:"workingDirectory"`
	Summary          string `json:"summary"`
	// Prompt is the id of the prompt that led to it.
	Prompt string `json:"prompt,omitempty"`
}

// SessionsInput is the input of listSessions.
type SessionsInput struct {
	Scope  string `json:"scope,omitempty" enum:"project,all"`
	Limit  int    `json:"limit,omitempty" min:"1" max:"1000" default:"20"`
	Cursor string `json:"cursor,omitempty"`
}

// Sessions is the result of listSessions.
type Sessions struct {
	Sessions []Session `json:"sessions"`
	Listing
}

// Session is one conversation, with its subagents.
type Session struct {
	ID          string    `json:"id"`
	Project     string    `json:"project"`
	Started     Timestamp `json:"started"`
	LastActive  Timestamp `json:"lastActive"`
	FirstPrompt string    `json:"firstPrompt"`
	Changes     int       `json:"changes"`
	Commands    int       `json:"commands"`
	Failures    int       `json:"failures"`
}
