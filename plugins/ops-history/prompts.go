package opshistory

// PromptsInput is the input of listPrompts.
type PromptsInput struct {
	Limit int `json:"limit,omitempty" min:"1" max:"200" default:"20"`
	Where
	Cursor string `json:"cursor,omitempty"`
}

// Prompts is the result of listPrompts.
type Prompts struct {
	Prompts []Prompt `json:"prompts"`
	Listing
}

// Prompt is what the user typed, with what came of it. In a list, a long text is cut.
type Prompt struct {
	ID        string    `json:"id"`
	Timestamp Timestamp `json:"timestamp"`
	Session   string    `json:"session"`
	Text      string    `json:"text"`
	// Files is how many files it left changed.
	Files int `json:"files"`
	Lines
	Commands int `json:"commands"`
	Failures int `json:"failures"`
	// Uncaptured is how many of its commands may have changed files unseen.
	Uncaptured int `json:"uncaptured,omitempty"`
	// Undone says that all of its changes have been taken back, and PartlyUndone that some have.
	Undone       bool `json:"undone"`
	PartlyUndone bool `json:"partlyUndone,omitempty"`
}

// Lines counts the lines of a change.
type Lines struct {
	Added   int `json:"added"`
	Removed int `json:"removed"`
	// Uncounted is how many files there were too many to count the lines of.
	Uncounted int `json:"uncounted,omitempty"`
}

// Span picks the operations whose net change is wanted.
type Span struct {
	Prompt   string `json:"prompt,omitempty" jsonschema:"A prompt id, or last"`
	Session  string `json:"session,omitempty" jsonschema:"Default: the current session"`
	Since    string `json:"since,omitempty" jsonschema:"An operation or prompt id, or a time"`
	FilePath string `json:"filePath,omitempty" jsonschema:"Only this file, folder or glob"`
}

// ChangesInput is the input of showChanges.
type ChangesInput struct {
	Span
	Diffs  bool   `json:"diffs,omitempty"`
	Cursor string `json:"cursor,omitempty"`
}

// SaveChangesInput is the input of saveChanges.
type SaveChangesInput struct {
	Span
	Stat   bool   `json:"stat,omitempty" jsonschema:"Only the counts"`
	Output string `json:"output,omitempty" jsonschema:"Write a patch for git apply to this file"`
	Cursor string `json:"cursor,omitempty"`
}

// Changes is the result of showChanges and saveChanges.
type Changes struct {
	Session string `json:"session"`
	// Prompt and PromptText are set when the change is one prompt's.
	Prompt     string `json:"prompt,omitempty"`
	PromptText string `json:"promptText,omitempty"`
	// Files is a page of FileCount. Lines counts all of them.
	Files     []NetChange `json:"files"`
	FileCount int         `json:"fileCount"`
	Lines
	// Git says what the operations did to git's own state.
	Git   []string `json:"git,omitempty"`
	Notes []string `json:"notes,omitempty"`
	// Wrote is the patch's path.
	Wrote string `json:"wrote,omitempty"`
	Next  string `json:"next,omitempty"`
}

// NetChange is what some operations did to one file, all told.
type NetChange struct {
	FilePath   string `json:"filePath"`
	ChangeType string `json:"changeType"`
	Lines
	// Diff may be a part, which the next page goes on from.
	Diff string `json:"diff,omitempty"`
}

// BlameInput is the input of blameFile.
type BlameInput struct {
	FilePath string `json:"filePath" max:"4096"`
	Line     int    `json:"line,omitempty" min:"0" jsonschema:"Only the range with this line"`
	Cursor   string `json:"cursor,omitempty"`
}

// Blame is the result of blameFile.
type Blame struct {
	FilePath string       `json:"filePath"`
	Ranges   []BlameRange `json:"ranges"`
	Note     string       `json:"note,omitempty"`
	Next     string       `json:"next,omitempty"`
}

// BlameRange is a run of lines that one operation wrote. The first line is 1, and To is included.
type BlameRange struct {
	From      int       `json:"from"`
	To        int       `json:"to"`
	ID        string    `json:"id"`
	Timestamp Timestamp `json:"timestamp"`
	// Prompt is the id of the operation's prompt, and Text the start of that.
	Prompt string `json:"prompt"`
	Text   string `json:"text"`
}
