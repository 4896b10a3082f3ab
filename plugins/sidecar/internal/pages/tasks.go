package pages

import (
	"context"
	"errors"
	"fmt"
	"html/template"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/draft"
	"plugdeck/plugins/sidecar/internal/fix"
	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/tasks"
	"plugdeck/plugins/sidecar/internal/workspace"
	"plugdeck/sdk"
)

// The limits of sidecar_task_create.
const maxTitle, maxDescription, maxContextFiles = 300, 20_000, 50

func tasksPage() sdk.Page {
	return sdk.Page{
		Name: "tasks", Title: "Task Queue",
		Description: "Each finding becomes a task, and Claude sees the top three pending ones before each prompt.",
		Show:        withWorkspace(showTasks), Actions: map[string]sdk.Action{
			"create": workspaceAction(createTask), "status": workspaceAction(setStatus), "preview": workspaceAction(previewFix),
			"apply": workspaceAction(applyFix),
		},
	}
}

type taskRow struct {
	tasks.Task
	// SilentUntil is the end of its finding's acknowledgement, or zero.
	SilentUntil time.Time
	// Size is the class of its buttons.
	Size string
}

type paragraph struct {
	Label, Text string
	Quoted      bool
}

var labelled = lazy.Regexp(`(?s)^\*\*([\w ]+:)\*\* (.*)`)

// Paragraphs reads only the quotations and labels that a scan writes. Full
// Markdown would take the underscores and stars out of paths and globs.
func (t taskRow) Paragraphs() (all []paragraph) {
	for text := range strings.SplitSeq(draft.Show(t.Description), "\n\n") {
		if parts := labelled().FindStringSubmatch(text); parts != nil {
			all = append(all, paragraph{Label: parts[1], Text: parts[2]})
		} else if quote, ok := strings.CutPrefix(text, "> "); ok {
			all = append(all, paragraph{Text: strings.ReplaceAll(quote, "\n> ", "\n"), Quoted: true})
		} else if strings.TrimSpace(text) != "" && text != t.Title && !strings.HasSuffix(t.Title, ": "+text) {
			all = append(all, paragraph{Text: text})
		}
	}
	return all
}

type tab struct {
	Name  string
	Count int
}

type tasksView struct {
	// Tab is open, a status or all.
	Tab, Priority, Search string
	Tabs                  []tab
	Priorities            []string
	Rows                  []taskRow
	Pager                 pager
	Problems              []string
	// Any says that the queue has some task.
	Any bool
}

func showTasks(ctx context.Context, _ *sdk.Call, w *workspace.Workspace, query url.Values) (template.HTML, error) {
	all, problems, err := tasks.List(w, "")
	state, stateErr := w.State(ctx)
	if err = errors.Join(err, stateErr); err != nil {
		return "", err
	}
	v := tasksView{
		Tab: "open", Priority: query.Get("only"), Search: query.Get("q"), Priorities: []string{"critical", "high", "medium", "low"},
		Problems: problems[:min(len(problems), 20)], Any: len(all) > 0,
	}
	if id := query.Get("id"); id != "" {
		if i := slices.IndexFunc(all, func(t tasks.Task) bool { return strings.EqualFold(t.ID, id) }); i >= 0 {
			return render("task", taskRow{Task: all[i], SilentUntil: tasks.SilentUntil(w, state, all[i])})
		}
		v.Problems = append(v.Problems, "There is no task "+clip(40, id)+": its file may have been deleted.")
	} else if query.Has("new") {
		return render("new task", v)
	}
	all = slices.DeleteFunc(all, func(t tasks.Task) bool {
		return v.Priority != "" && t.Priority != v.Priority || !matches(v.Search, t.ID, t.Title, t.Description)
	})
	rows := map[string][]taskRow{}
	for _, task := range all {
		names := []string{string(task.Status), "all"}
		if task.Status.Open() {
			names = append(names, "open")
		}
		for _, name := range names {
			rows[name] = append(rows[name], taskRow{task, tasks.SilentUntil(w, state, task), "small"})
		}
	}
	for _, name := range []string{"open", "pending", "in_progress", "completed", "dismissed", "all"} {
		v.Tabs = append(v.Tabs, tab{name, len(rows[name])})
		if name == query.Get("tab") {
			v.Tab = name
		}
	}
	v.Rows, v.Pager = paged(rows[v.Tab], query, "rows")
	return render("tasks.html", v)
}

func createTask(ctx context.Context, w *workspace.Workspace, form url.Values) (sdk.ActionResult, error) {
	task := tasks.Task{Title: form.Get("title"), Description: form.Get("description"), Priority: form.Get("priority")}
	for line := range strings.Lines(form.Get("files")) {
		if name := strings.TrimSpace(line); name != "" {
			task.ContextFiles = append(task.ContextFiles, name)
		}
	}
	isTooLong := utf8.RuneCountInString(task.Title) > maxTitle || utf8.RuneCountInString(task.Description) > maxDescription
	if isTooLong || len(task.ContextFiles) > maxContextFiles {
		return sdk.ActionResult{}, fmt.Errorf("a task has at most %d characters of title, %s of description and %d files", maxTitle,
			number(maxDescription), maxContextFiles)
	}
	task, err := tasks.Create(ctx, w, task)
	return sdk.ActionResult{Notice: "Made " + task.ID + ".", Query: url.Values{}}, err
}

func setStatus(ctx context.Context, w *workspace.Workspace, form url.Values) (sdk.ActionResult, error) {
	task, err := tasks.Update(ctx, w, form.Get("id"), tasks.Status(form.Get("status")))
	return sdk.ActionResult{Notice: fmt.Sprintf("%s is %s.", task.ID, strings.ReplaceAll(string(task.Status), "_", " "))}, err
}

type fixView struct {
	sidecar.FixResult
	Fingerprint string
	Lines       template.HTML
}

func previewFix(ctx context.Context, w *workspace.Workspace, form url.Values) (sdk.ActionResult, error) {
	result, err := fix.Task(ctx, w, form.Get("id"), false)
	if err == nil && result.Message != "" {
		return fragment("by hand", result)
	} else if err != nil || result.Diff == "" {
		return sdk.ActionResult{Notice: result.Note}, err
	}
	return fragment("fix", fixView{result, fix.Fingerprint(result), sdk.DiffHTML(result.Diff)})
}

func applyFix(ctx context.Context, w *workspace.Workspace, form url.Values) (sdk.ActionResult, error) {
	result, err := fix.ApplyShown(ctx, w, form.Get("id"), form.Get("fingerprint"))
	if result.Applied {
		result.Note = fmt.Sprintf("Wrote %s; the backup is %s. %s", result.File, result.Backup, result.Note)
	}
	return sdk.ActionResult{Notice: strings.TrimSpace(result.Note)}, err
}
