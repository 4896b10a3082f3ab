package sidecar

import (
	"time"

	"github.com/dustin/go-humanize/english"

	"plugdeck/sdk"
)

func tools() []sdk.Tool {
	tools := []sdk.Tool{{
		Name:        "sidecar_scan",
		Description: "Review CLAUDE.md, AGENTS.md, rules, skills and plans against the code and git history. Returns the findings, and makes a task of each.",
		Handler:     handler(scan), Idempotent: true, OpenWorld: true,
		Command: sdk.Command{Name: "scan", Example: "plugdeck sidecar scan --check --no-model"},
	}, {
		Name:        "sidecar_review",
		Description: "Read the last review: its findings, and what each file costs in context.",
		Handler:     handler(review), ReadOnly: true,
		Command: sdk.Command{Name: "review"},
	}, {
		Name:        "sidecar_status",
		Description: "Show the last review's time, what is pending, and tokens and cost.",
		Handler:     handler(status), ReadOnly: true,
		Command: sdk.Command{Name: "status"},
	}, {
		Name:        "sidecar_acknowledge",
		Description: "Silence a finding and its task for some days.",
		Handler:     handler(acknowledge), Idempotent: true,
		Command: sdk.Command{Name: "acknowledge", Args: []string{"item_id", "days"}, Example: "plugdeck sidecar acknowledge T-003 90"},
	}, {
		Name:        "sidecar_map",
		Description: "Update .claude/project-map.md, which has a sentence for each main folder.",
		Handler:     handler(updateMap), Idempotent: true, OpenWorld: true,
		Command: sdk.Command{Name: "map"},
	}, {
		Name:        "sidecar_map_view",
		Description: "Read the project map, to find your way in the code.",
		Handler:     handler(viewMap), ReadOnly: true,
		Command: sdk.Command{Name: "map-view"},
	}, {
		Name:        "sidecar_tasks",
		Description: "List the tasks, the most urgent first.",
		Handler:     handler(listTasks), ReadOnly: true,
		Command: sdk.Command{Name: "tasks", Args: []string{"status"}, Example: "plugdeck sidecar tasks pending"},
	}, {
		Name:        "sidecar_task_update",
		Description: "Set a task's status.",
		Handler:     handler(updateTask), Idempotent: true,
		Command: sdk.Command{Name: "task-update", Args: []string{"task_id", "status"}, Example: "plugdeck sidecar task-update T-001 dismissed"},
	}, {
		Name:        "sidecar_task_create",
		Description: "Add a task. The top three pending tasks are shown before each prompt.",
		Handler:     handler(createTask),
		Command:     sdk.Command{Name: "task-create", Args: []string{"title", "description"}, Stdin: "description"},
	}, {
		Name:        "sidecar_fix",
		Description: "Preview a small edit to an instruction file that does a task. With apply, write the previewed edit, keep a backup and complete the task.",
		Handler:     handler(fix), Destructive: true, OpenWorld: true,
		Command: sdk.Command{Name: "fix", Args: []string{"task_id"}, Example: "plugdeck sidecar fix T-001 --apply"},
	}, {
		Name:        "sidecar_init",
		Description: "Write a short CLAUDE.md and rules for a project that has none. Never overwrites.",
		Handler:     handler(initProject), Idempotent: true, OpenWorld: true,
		Command: sdk.Command{Name: "init"},
	}, {
		Name:        "sidecar_activity",
		Description: "List what sidecar did lately, newest first.",
		Handler:     handler(activity), ReadOnly: true,
		Command: sdk.Command{Name: "activity", Args: []string{"limit"}},
	}}
	for i := range tools {
		tools[i].AlwaysLoad = true
	}
	return tools
}

// page is sdk.Paginate, except that a person at a terminal gets everything.
func page[T any](call *sdk.Call, rows []T, cursor string) ([]T, string, error) {
	if !call.Paged(cursor) {
		return rows, "", nil
	}
	return sdk.Paginate(rows, cursor, 0)
}

func printNotes(t *sdk.Text, notes []string) {
	for _, note := range notes {
		t.Styled(sdk.Yellow, "%s\n", note)
	}
}

func printSpent(t *sdk.Text, spent Spent) {
	if spent.Calls > 0 {
		t.Styled(sdk.Dim, "%s used %s.\n", spent.Model, spent)
	}
}

func count(n int, noun string) string { return english.Plural(n, noun, "") }

func when(t time.Time) string { return t.Local().Format("2006-01-02 15:04") }
