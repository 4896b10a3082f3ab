package missions

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"plugdeck/plugins/missions/internal/archive"
	"plugdeck/plugins/missions/internal/lookup"
	"plugdeck/sdk"
	"plugdeck/sdk/fit"
)

// Entry is a mission in a list.
type Entry = lookup.Entry

// ListInput is the input of claude_command_missions_list.
type ListInput struct {
	Type   archive.Kind `json:"mission_type,omitempty" enum:",query,brainstorm,recon,review"`
	Limit  int          `json:"limit,omitempty" default:"20" min:"1" max:"500"`
	Cursor string       `json:"cursor,omitempty"`
}

// SearchInput is the input of claude_command_missions_search.
type SearchInput struct {
	Query         string `json:"query" max:"1000" jsonschema:"Matched whole, in any letter case"`
	SearchContent *bool  `json:"search_content,omitempty" default:"true" jsonschema:"Read the answers too"`
	ListInput
}

// List is a page of missions.
type List struct {
	Missions []Entry `json:"missions"`
	// Scope is project, or all when the missions of every project are listed.
	Scope string `json:"scope"`
	Next  string `json:"next,omitempty"`
}

func list(ctx context.Context, call *sdk.Call, in ListInput) (List, error) {
	return find(ctx, call, lookup.Filter{}, in)
}

func search(ctx context.Context, call *sdk.Call, in SearchInput) (List, error) {
	if blank(in.Query) {
		return List{}, errors.New("query is empty: give some text, or use claude_command_missions_list")
	}
	return find(ctx, call, lookup.Filter{Text: strings.TrimSpace(in.Query), InAnswers: in.SearchContent == nil || *in.SearchContent}, in.ListInput)
}

func find(ctx context.Context, call *sdk.Call, filter lookup.Filter, in ListInput) (out List, err error) {
	if in.Cursor != "" && strings.Count(in.Cursor, "/") != 2 {
		return out, fmt.Errorf("the cursor %q does not belong to this list: pass the last result's next, or leave it out", in.Cursor)
	}
	options, folder, err := settings(call)
	if err != nil {
		return out, err
	}
	more := false
	filter.Kind, filter.Scope = in.Type, scopeOf(call, options)
	if out.Scope = "project"; filter.Scope.All {
		out.Scope = "all"
	}
	err = lookup.Use(ctx, call, folder, func(x *lookup.Index) (err error) {
		out.Missions, more, err = x.Find(ctx, filter, in.Cursor, in.Limit)
		return err
	})
	if n := len(fit.Rows(out.Missions, fit.Page)); n < len(out.Missions) && call.Door == sdk.DoorMCP {
		out.Missions, more = out.Missions[:n], true
	}
	if more {
		out.Next = out.Missions[len(out.Missions)-1].Cursor()
	}
	return out, err
}

// projectName returns a project as a table shows it.
func projectName(path string) string {
	if path == "" {
		return "-"
	}
	return filepath.Base(path)
}

// Print shows a table.
func (l List) Print(t *sdk.Text) {
	if len(l.Missions) == 0 {
		t.Printf("No missions.\n")
		return
	}
	var rows [][]string
	for _, m := range l.Missions {
		providers := strings.Join(m.Providers, ",")
		rows = append(rows, []string{m.ID, projectName(m.Project), string(m.Status), providers, fit.Text(m.Prompt, 60)})
	}
	if t.Table([]string{"ID", "PROJECT", "STATUS", "PROVIDERS", "PROMPT"}, rows); l.Next != "" {
		t.Styled(sdk.Dim, "There are more: add --cursor %s\n", l.Next)
	}
}

// GetInput is the input of claude_command_missions_get.
type GetInput struct {
	ID       string `json:"id" max:"250"`
	Provider string `json:"provider,omitempty"`
	Cursor   string `json:"cursor,omitempty"`
}

// Mission is a page of one mission's text.
type Mission struct {
	ID     string         `json:"id"`
	Status archive.Status `json:"status"`
	Thread string         `json:"thread,omitempty"`
	// Content is the whole mission as Markdown, or what one provider said.
	Content  string `json:"content"`
	JSONFile string `json:"json_file"`
	Next     string `json:"next,omitempty"`
}

func get(_ context.Context, call *sdk.Call, in GetInput) (Mission, error) {
	options, folder, err := settings(call)
	if err != nil {
		return Mission{}, err
	}
	r, err := folder.Load(in.ID)
	if err == nil {
		err = scopeOf(call, options).Require(in.ID, r.Project)
	}
	if err != nil {
		return Mission{}, err
	}
	out := Mission{ID: r.ID, Status: r.Status, Thread: r.Thread, JSONFile: r.JSONFile, Content: r.Markdown()}
	if in.Provider != "" {
		i := slices.IndexFunc(r.Providers, func(provider string) bool { return strings.EqualFold(provider, in.Provider) })
		if i < 0 {
			return Mission{}, fmt.Errorf("%s was not asked in this mission: choose from %s", in.Provider, strings.Join(r.Providers, ", "))
		}
		out.Content = r.Said(r.Providers[i])
	}
	if call.Paged(in.Cursor) {
		out.Content, out.Next, err = sdk.PaginateText(out.Content, in.Cursor)
	}
	return out, err
}

// Print shows the text.
func (m Mission) Print(t *sdk.Text) { t.Printf("%s", m.Content) }

// Rebuilt is the result of claude_command_missions_rebuild_index.
type Rebuilt struct {
	Missions  int    `json:"missions"`
	IndexFile string `json:"index_file"`
	// Skipped names the first of SkippedCount files that are no mission, each with the reason.
	Skipped      []string `json:"skipped"`
	SkippedCount int      `json:"skipped_count"`
}

func rebuild(ctx context.Context, call *sdk.Call, _ struct{}) (out Rebuilt, err error) {
	_, folder, err := settings(call)
	if err != nil {
		return out, err
	}
	err = lookup.Use(ctx, call, folder, func(x *lookup.Index) error {
		if err := x.Rebuild(ctx); err != nil {
			return err
		}
		out.Missions, out.Skipped, err = x.Count(ctx)
		return err
	})
	out.IndexFile, out.SkippedCount, out.Skipped = folder.IndexFile(), len(out.Skipped), fit.Rows(out.Skipped, fit.Page)
	return out, err
}

// Print says what was indexed, and what was not.
func (r Rebuilt) Print(t *sdk.Text) {
	t.Printf("Missions in %s: %d\n", r.IndexFile, r.Missions)
	for _, reason := range r.Skipped {
		t.Styled(sdk.Yellow, "Skipped %s\n", reason)
	}
}
