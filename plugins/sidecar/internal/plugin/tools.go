package plugin

import (
	"plugdeck/plugins/sidecar/internal/tools"
	"plugdeck/sdk"
)

func toolTable() []sdk.Tool {
	t := &tools.Tools{}
	table := []sdk.Tool{{
		Name: "sidecar_scan",
		Description: "Review CLAUDE.md, AGENTS.md, rules, skills and plans against the code and git history. " +
			"Returns the findings, and makes a task of each.",
		Handler: sdk.Printed(t.Scan, tools.PrintScan), Idempotent: true, OpenWorld: true,
		Command: sdk.Command{Name: "scan", Example: "plugdeck sidecar scan --check --no-model"},
	}, {
		Name:        "sidecar_review",
		Description: "Read the last review: its findings, its suspects, and what each file costs in context.",
		Handler:     sdk.Printed(t.Review, tools.PrintReview), ReadOnly: true,
		Command: sdk.Command{Name: "review"},
	}, {
		Name:        "sidecar_report",
		Description: "Record faults that you found in the instructions, quoting both files exactly, and your verdicts on suspects.",
		Handler:     sdk.Printed(t.Report, tools.PrintReport), Idempotent: true,
		Command: sdk.Command{Name: "report", Example: "plugdeck sidecar report --sound 5d0e3c7a91b2"},
	}, {
		Name:        "sidecar_status",
		Description: "Show the last review's time, what is pending, and tokens and cost.",
		Handler:     sdk.Printed(t.Status, tools.PrintStatus), ReadOnly: true,
		Command: sdk.Command{Name: "status"},
	}, {
		Name:        "sidecar_acknowledge",
		Description: "Silence a finding and its task for some days.",
		Handler:     sdk.Printed(t.Acknowledge, tools.PrintAcknowledge), Idempotent: true,
		Command: sdk.Command{Name: "acknowledge", Args: []string{"item_id", "days"}, Example: "plugdeck sidecar acknowledge T-003 90"},
	}, {
		Name:        "sidecar_map",
		Description: "Update .claude/project-map.md, which has a sentence for each main folder.",
		Handler:     sdk.Printed(t.Map, tools.PrintMap), Idempotent: true, OpenWorld: true,
		Command: sdk.Command{Name: "map"},
	}, {
		Name:        "sidecar_map_view",
		Description: "Read the project map, to find your way in the code.",
		Handler:     sdk.Printed(t.MapView, tools.PrintMapView), ReadOnly: true,
		Command: sdk.Command{Name: "map-view"},
	}, {
		Name:        "sidecar_tasks",
		Description: "List the tasks, the most urgent first.",
		Handler:     sdk.Printed(t.Tasks, tools.PrintTasks), ReadOnly: true,
		Command: sdk.Command{Name: "tasks", Args: []string{"status"}, Example: "plugdeck sidecar tasks pending"},
	}, {
		Name:        "sidecar_task_update",
		Description: "Set a task's status.",
		Handler:     sdk.Printed(t.TaskUpdate, tools.PrintTask), Idempotent: true,
		Command: sdk.Command{Name: "task-update", Args: []string{"task_id", "status"}, Example: "plugdeck sidecar task-update T-001 dismissed"},
	}, {
		Name:        "sidecar_task_create",
		Description: "Add a task. The top three pending tasks are shown before each prompt.",
		Handler:     sdk.Printed(t.TaskCreate, tools.PrintTask),
		Command:     sdk.Command{Name: "task-create", Args: []string{"title", "description"}, Stdin: "description"},
	}, {
		Name: "sidecar_fix",
		Description: "Preview a small edit to an instruction file that does a task, or get the place and evidence to edit from. " +
			"With apply, write the previewed edit, keep a backup and complete the task.",
		Handler: sdk.Printed(t.Fix, tools.PrintFix), Destructive: true, OpenWorld: true,
		Command: sdk.Command{Name: "fix", Args: []string{"task_id"}, Example: "plugdeck sidecar fix T-001 --apply"},
	}, {
		Name:        "sidecar_init",
		Description: "Write a short CLAUDE.md and rules for a project that has none. Never overwrites.",
		Handler:     sdk.Printed(t.Init, tools.PrintInit), Idempotent: true, OpenWorld: true,
		Command: sdk.Command{Name: "init"},
	}, {
		Name:        "sidecar_activity",
		Description: "List what sidecar did lately, newest first.",
		Handler:     sdk.Printed(t.Activity, tools.PrintActivity), ReadOnly: true,
		Command: sdk.Command{Name: "activity", Args: []string{"limit"}},
	}}
	for i := range table {
		// The prompt that asks for a report names its tool, so that can wait behind the search.
		table[i].AlwaysLoad = table[i].Name != "sidecar_report"
	}
	return table
}
