// Command notes is a worked example of a plugdeck plugin. It keeps short notes
// for each project, and shows options, the store, a hook, progress and a page.
package main

import (
	"context"
	"fmt"
	"html/template"
	"net/url"
	"strings"
	"time"

	"plugdeck/sdk"
)

// options are what the configuration can set. A project's own file may set
// recall, since no value of it does harm.
type options struct {
	Recall int `json:"recall" jsonschema:"How many notes a new session is told" min:"0" max:"20" project:"safe"`
}

func plugin() sdk.Plugin {
	return sdk.Plugin{
		Name: "notes", Version: "1.0.0", Description: "Short notes for each project",
		Options: options{Recall: 3},
		Tools: []sdk.Tool{{
			Name: "notes_add", Description: "Keep notes about this project for later sessions.",
			Handler: sdk.Func(add), Command: sdk.Command{Name: "add", Args: []string{"texts"}},
		}},
		Hooks: []sdk.Hook{{Event: "SessionStart", Handler: recall}},
		Pages: []sdk.Page{{Name: "all", Title: "Notes", Show: show, Actions: map[string]sdk.Action{"add": addFromPage}}},
	}
}

func main() { sdk.Serve(plugin()) }

// prefix keeps projects apart, since one bucket serves them all.
func prefix(call *sdk.Call) string { return call.Project + "\x00" }

type addInput struct {
	Texts []string `json:"texts" jsonschema:"One sentence each" min:"1" max:"100"`
}

type addResult struct {
	Added int `json:"added"`
}

// Print is what `plugdeck notes add` shows. Without it, the command would print JSON.
func (r addResult) Print(text *sdk.Text) { text.Styled(sdk.Green, "Added %d.\n", r.Added) }

func add(ctx context.Context, call *sdk.Call, in addInput) (addResult, error) {
	var batch sdk.Batch // all of the notes are kept, or none
	now := time.Now().UnixNano()
	for i, text := range in.Texts {
		if strings.TrimSpace(text) == "" {
			return addResult{}, fmt.Errorf("note %d is empty: write a sentence", i+1)
		}
		batch.Put(fmt.Sprintf("%s%020d-%03d", prefix(call), now, i), []byte(text))
		call.Progress(float64(i+1), float64(len(in.Texts)), "Adding notes")
	}
	return addResult{len(in.Texts)}, call.Bucket.Apply(ctx, &batch)
}

func newest(ctx context.Context, call *sdk.Call, limit int) ([]string, error) {
	entries, _, err := call.Bucket.Scan(ctx, sdk.Range{Prefix: prefix(call), Limit: limit, Reverse: true})
	var texts []string
	for _, entry := range entries {
		texts = append(texts, string(entry.Value))
	}
	return texts, err
}

func recall(ctx context.Context, call *sdk.Call, _ sdk.Event) (sdk.HookResult, error) {
	configured, err := sdk.Options[options](call)
	if err != nil || configured.Recall == 0 {
		return sdk.HookResult{}, err
	}
	texts, err := newest(ctx, call, configured.Recall)
	if len(texts) == 0 {
		return sdk.HookResult{}, err
	}
	return sdk.HookResult{Context: "Notes on this project:\n- " + strings.Join(texts, "\n- ")}, err
}

var page = template.Must(template.New("").Parse(`
<form method="post" class="toolbar">
  <input name="text" class="grow" aria-label="A new note" required>
  <button name="action" value="add" class="primary">Add</button>
</form>
{{with .}}<ul class="list">{{range .}}<li>{{.}}</li>{{end}}</ul>{{else}}<p class="empty">No notes yet. Write one above.</p>{{end}}`))

func show(ctx context.Context, call *sdk.Call, _ url.Values) (template.HTML, error) {
	texts, err := newest(ctx, call, 100)
	if err != nil {
		return "", err
	}
	return sdk.Render(page, texts)
}

func addFromPage(ctx context.Context, call *sdk.Call, form url.Values) (sdk.ActionResult, error) {
	_, err := add(ctx, call, addInput{Texts: []string{form.Get("text")}})
	return sdk.ActionResult{Notice: "Added."}, err
}
