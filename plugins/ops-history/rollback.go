package opshistory

// Target says what to take back.
type Target struct {
	ID       string `json:"id,omitempty" jsonschema:"That one operation"`
	Prompt   string `json:"prompt,omitempty" jsonschema:"All that a prompt did: its id, or last for the newest one with changes"`
	Since    string `json:"since,omitempty" jsonschema:"An operation or prompt id, a time or an age such as 30m: that and all after it"`
	Session  string `json:"session,omitempty" jsonschema:"For a time; default: the current session"`
	FilePath string `json:"filePath,omitempty" jsonschema:"Only this file, folder or glob"`
	Force    bool   `json:"force,omitempty" jsonschema:"Overwrite later changes and skip what cannot be restored; asks the user"`
	Git      *bool  `json:"git,omitempty" default:"true" jsonschema:"Also restore HEAD, branches, tags, the stash and the index"`
}

// RollbackInput is the input of rollbackOperations.
type RollbackInput struct {
	Target
	Apply  bool   `json:"apply,omitempty"`
	Diffs  bool   `json:"diffs,omitempty" jsonschema:"Also long diffs"`
	Cursor string `json:"cursor,omitempty"`
}

// UndoInput is the input of undoOperations.
type UndoInput struct {
	Target
	Pick bool `json:"pick,omitempty" jsonschema:"Choose from a list of prompts"`
}

// RedoInput is the input of redoOperations.
type RedoInput struct {
	Force bool `json:"force,omitempty" jsonschema:"Overwrite later changes and skip what cannot be restored"`
}

// Rollback is the result of rollbackOperations, undoOperations and redoOperations.
type Rollback struct {
	Applied bool `json:"applied"`
	// RollbackID is the id of the rollback as an operation, once it is applied.
	RollbackID string `json:"rollbackId,omitempty"`
	// Blocked says that it cannot be applied. Reason, or else a file's, says why.
	Blocked bool   `json:"blocked"`
	Reason  string `json:"reason,omitempty"`
	Session string `json:"session,omitempty"`
	// Prompt and PromptText are set when it takes back one prompt.
	Prompt     string `json:"prompt,omitempty"`
	PromptText string `json:"promptText,omitempty"`
	// OperationCount is how many edits and commands it takes back.
	OperationCount int `json:"operationCount"`
	// Files is a page of FileCount, those that block it first. A model that has applied it gets them only if they are few.
	Files     []RollbackFile `json:"files"`
	FileCount int            `json:"fileCount"`
	// Actions counts the files by their actions.
	Actions map[string]int `json:"actions,omitempty"`
	// Git has an entry for each repository whose state the operations changed.
	Git []RollbackRepository `json:"git,omitempty"`
	// Outside lists the first few paths outside the project that it writes, for which a person has to agree.
	Outside []string `json:"outside,omitempty"`
	// Notes say what was not covered.
	Notes []string `json:"notes"`
	Next  string   `json:"next,omitempty"`
}

// RollbackRepository is what a rollback does to one repository.
type RollbackRepository struct {
	// Repository is its worktree, or else its git folder.
	Repository string `json:"repository"`
	// Action is restore, create, delete, unchanged, skip or blocked.
	Action string `json:"action"`
	// Summary says it in git's words, such as "main back to 1a2b3c4; branch spike again, at 5d6e7f8".
	Summary string `json:"summary"`
	Reason  string `json:"reason,omitempty"`
}

// RollbackFile is what a rollback does to one file.
type RollbackFile struct {
	// FilePath ends in a slash for a folder.
	FilePath string `json:"filePath"`
	// Action is restore, merge, create, delete, move, unchanged, skip or blocked.
	Action string `json:"action"`
	// From is where a move starts.
	From     string `json:"from,omitempty"`
	Reason   string `json:"reason,omitempty"`
	Evidence string `json:"evidence"`
	// Unnamed says that it changed during a long command that does not name it, so the user may have saved it meanwhile.
	Unnamed bool `json:"unnamed,omitempty"`
	// Added and Removed count the lines of the whole diff.
	Added   int `json:"added,omitempty"`
	Removed int `json:"removed,omitempty"`
	// Diff leads from the file as it is to the file as it was. A long one is cut.
	// A model gets diffs only in a preview, and only if they are short or it asks.
	Diff string `json:"diff,omitempty"`
}
