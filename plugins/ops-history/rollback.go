package opshistory

// Target says what to take back.
type Target struct {
	ID       string `json:"id,omitempty" jsonschema:"That one operation"`
	Since    string `json:"since,omitempty" jsonschema:"An operation id, an ISO time or an age such as 30m: that and all that followed in its session"`
	Session  string `json:"session,omitempty" jsonschema:"For a time; default: the current session"`
	FilePath string `json:"filePath,omitempty" jsonschema:"Only this file, folder or glob"`
	Force    bool   `json:"force,omitempty" jsonschema:"Overwrite later changes and skip what cannot be restored; asks the user"`
	Git      *bool  `json:"git,omitempty" default:"true" jsonschema:"Also restore HEAD, branches, tags, the stash and the index"`
}

// RollbackInput is the input of rollbackOperations.
type RollbackInput struct {
	Target
	Apply  bool   `json:"apply,omitempty"`
	Cursor string `json:"cursor,omitempty"`
}

// Rollback is the result of rollbackOperations and undoOperations.
type Rollback struct {
	Applied bool `json:"applied"`
	// RollbackID is the id of the rollback as an operation, once it is applied.
	RollbackID string `json:"rollbackId,omitempty"`
	// Blocked says that it cannot be applied. Reason, or else a file's, says why.
	Blocked bool   `json:"blocked"`
	Reason  string `json:"reason,omitempty"`
	Session string `json:"session,omitempty"`
	// OperationCount is how many edits and commands it takes back.
	OperationCount int `json:"operationCount"`
	// Files is a page of FileCount, those that block it first.
	Files     []RollbackFile `json:"files"`
	FileCount int            `json:"fileCount"`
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
	// Action is restore, create, delete, move, unchanged, skip or blocked.
	Action string `json:"action"`
	// From is where a move starts.
	From     string `json:"from,omitempty"`
	Reason   string `json:"reason,omitempty"`
	Evidence string `json:"evidence"`
	// Unnamed says that it changed during a long command that does not name it, so the user may have saved it meanwhile.
	Unnamed bool `json:"unnamed,omitempty"`
	// Diff leads from the file as it is to the file as it was. A long one is cut.
	Diff string `json:"diff"`
}
