package sidecar

import "time"

// TaskStatus is how far a task has come: pending, in_progress, completed or dismissed.
type TaskStatus string

// Task is one file of the task queue. Times are as written there.
type Task struct {
	ID           string     `json:"id"`
	Title        string     `json:"title"`
	Description  string     `json:"description"`
	Priority     string     `json:"priority"`
	Status       TaskStatus `json:"status"`
	Source       string     `json:"source"`
	CreatedAt    string     `json:"created_at"`
	ContextFiles []string   `json:"context_files"`
	// SourceItemID is the finding that made the task, and Check is the check that found it.
	SourceItemID string `json:"source_item_id,omitempty"`
	Check        string `json:"check,omitempty"`
	ExpiresAt    string `json:"expires_at,omitempty"`
	CompletedAt  string `json:"completed_at,omitempty"`
	// AcknowledgedUntil is set in a list of tasks while the finding is silenced.
	AcknowledgedUntil time.Time `json:"acknowledged_until,omitzero"`
	// ClosedBy is "review" if the task closed itself. It then opens again if its finding returns.
	ClosedBy string `json:"closed_by,omitempty"`
}

// TaskResult is a task as it now is.
type TaskResult Task

// TasksInput is the input of sidecar_tasks.
type TasksInput struct {
	Status string `json:"status,omitempty" enum:",pending,in_progress,completed,dismissed" jsonschema:"Empty means all"`
	Cursor string `json:"cursor,omitempty" jsonschema:"The next of the last page"`
}

// TasksResult is a page of tasks.
type TasksResult struct {
	Total int    `json:"total"`
	Tasks []Task `json:"tasks"`
	// Problems say why some files could not be read. Those files are left alone.
	Problems []string `json:"problems"`
	Next     string   `json:"next,omitempty"`
}

// TaskCreateInput is the input of sidecar_task_create.
type TaskCreateInput struct {
	Title        string   `json:"title" min:"1" max:"300"`
	Description  string   `json:"description" max:"20000"`
	Priority     string   `json:"priority,omitempty" enum:"critical,high,medium,low" default:"medium"`
	ContextFiles []string `json:"context_files,omitempty" max:"50"`
}

// TaskUpdateInput is the input of sidecar_task_update.
type TaskUpdateInput struct {
	TaskID string `json:"task_id"`
	Status string `json:"status" enum:"pending,in_progress,completed,dismissed"`
}

// FixInput is the input of sidecar_fix.
type FixInput struct {
	TaskID string `json:"task_id,omitempty"`
	All    bool   `json:"all,omitempty" jsonschema:"Every certain fix, in place of one task's"`
	Apply  bool   `json:"apply,omitempty" jsonschema:"Write the edit"`
}

// FixResult is a change that deals with a task.
type FixResult struct {
	TaskID string `json:"task_id"`
	File   string `json:"file"`
	// Diff is unified. It is empty if the finding had already gone, or if the edit is left to the caller.
	Diff    string `json:"diff"`
	Applied bool   `json:"applied"`
	// Backup holds the file as it was.
	Backup string     `json:"backup,omitempty"`
	Status TaskStatus `json:"status"`
	// Line, Reference, Message and Evidence say what to edit, where sidecar cannot work that out.
	Line      int    `json:"line,omitempty"`
	Reference string `json:"reference,omitempty"`
	Message   string `json:"message,omitempty"`
	Evidence  string `json:"evidence,omitempty"`
	// TaskIDs and Backups stand in for TaskID and Backup when all certain fixes were asked for.
	TaskIDs []string `json:"task_ids,omitempty"`
	Backups []string `json:"backups,omitempty"`
	Note    string   `json:"note,omitempty"`
	Spent   Spent    `json:"spent,omitzero"`
}
