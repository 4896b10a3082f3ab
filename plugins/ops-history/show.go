package opshistory

// BashResultInput is the input of showBashResult.
type BashResultInput struct {
	ID     string `json:"id" max:"200"`
	Cursor string `json:"cursor,omitempty"`
}

// BashResult is the result of showBashResult. Later pages go on with the texts that did not fit.
type BashResult struct {
	ID        string    `json:"id"`
	Timestamp Timestamp `json:"timestamp"`
	Output
	Status           string   `json:"status"`
	WorkingDirectory string   `json:"workingDirectory"`
	Session          string   `json:"session"`
	Prompt           string   `json:"prompt,omitempty"`
	Notes            []string `json:"notes,omitempty"`
	Next             string   `json:"next,omitempty"`
}

// Output is a command with what it printed. The client merges the two streams:
// a failure's text is in Stderr, and most other output in Stdout.
type Output struct {
	Command  string `json:"command"`
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
	ExitCode *int   `json:"exitCode"`
}

// OperationDiffInput is the input of showOperationDiff.
type OperationDiffInput struct {
	ID       string `json:"id" max:"200"`
	FilePath string `json:"filePath,omitempty" jsonschema:"Only this file, folder or glob"`
	Cursor   string `json:"cursor,omitempty"`
}

// OperationDiff is the result of showOperationDiff. Later pages go on with the texts that did not fit.
type OperationDiff struct {
	ID        string    `json:"id"`
	Timestamp Timestamp `json:"timestamp"`
	Tool      string    `json:"tool"`
	Status    string    `json:"status"`
	Session   string    `json:"session,omitempty"`
	// Prompt is the id of the prompt that led to it, and PromptText the start of that.
	Prompt     string `json:"prompt,omitempty"`
	PromptText string `json:"promptText,omitempty"`
	// FilePath is set when there is one file.
	FilePath string `json:"filePath,omitempty"`
	// Diff is nil when nothing is known to have changed.
	Diff *Diff   `json:"diff,omitempty"`
	Bash *Output `json:"bash,omitempty"`
	// Error is why a call other than a command failed.
	Error string `json:"error,omitempty"`
	// Files are the first of the FileCount that it changed.
	Files     []ChangedFile `json:"files"`
	FileCount int           `json:"fileCount"`
	// Git says what it did to git's own state.
	Git []string `json:"git,omitempty"`
	// Notes say what was not covered.
	Notes []string `json:"notes,omitempty"`
	Next  string   `json:"next,omitempty"`
	Debug Debug    `json:"_debug"`
}

// Diff is the changes of all of an operation's files. The strings are an edit's own.
type Diff struct {
	OldString string `json:"oldString"`
	NewString string `json:"newString"`
	Unified   string `json:"unified"`
}

// ChangedFile is one file of an operation.
type ChangedFile struct {
	FilePath   string `json:"filePath"`
	ChangeType string `json:"changeType"`
	Evidence   string `json:"evidence"`
	Doubt      string `json:"doubt,omitempty"`
}

// Debug says what the record holds.
type Debug struct {
	HasToolResult bool `json:"hasToolResult"`
}
