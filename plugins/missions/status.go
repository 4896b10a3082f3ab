package missions

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"

	"plugdeck/plugins/missions/internal/archive"
	"plugdeck/plugins/missions/internal/lookup"
	"plugdeck/sdk"
	"plugdeck/sdk/fit"
)

// Status is the result of claude_command_status.
type Status struct {
	Providers []sdk.Provider `json:"providers"`
	// DefaultProviders are asked when a call names nobody.
	DefaultProviders []string `json:"default_providers"`
	// DefaultTemperature is nil when none is sent.
	DefaultTemperature *float64    `json:"default_temperature"`
	Dir                string      `json:"dir"`
	Missions           int         `json:"missions"`
	SkippedFiles       int         `json:"skipped_files"`
	Today              []sdk.Usage `json:"today"`
}

func defaultProviders(options Options, known []sdk.Provider) []string {
	if len(options.Providers) > 0 {
		return options.Providers
	}
	return usual(known)
}

func status(ctx context.Context, call *sdk.Call, _ struct{}) (out Status, err error) {
	options, folder, err := settings(call)
	if err != nil {
		return out, err
	}
	if out.Providers, err = call.Models.Providers(ctx); err != nil {
		return out, err
	}
	out.Dir, out.DefaultProviders = string(folder), defaultProviders(options, out.Providers)
	if out.DefaultTemperature, err = temperature(nil); err != nil {
		return out, err
	}
	if out.Today, err = call.Models.Usage(ctx, 1); err != nil {
		return out, err
	}
	err = lookup.Use(ctx, call, folder, func(x *lookup.Index) error {
		missions, skipped, err := x.Count(ctx)
		out.Missions, out.SkippedFiles = missions, len(skipped)
		return err
	})
	return out, err
}

// Print shows the providers, and where missions are kept.
func (s Status) Print(t *sdk.Text) {
	var rows [][]string
	for _, p := range s.Providers {
		rows = append(rows, []string{p.Name, p.Model, p.Detail})
	}
	t.Table([]string{"PROVIDER", "MODEL", "KEY"}, rows)
	t.Printf("\nAsked by default: %s\nMissions in %s: %d\n", cmp.Or(strings.Join(s.DefaultProviders, ", "), "nobody"), s.Dir, s.Missions)
	for _, used := range s.Today {
		t.Printf("Today: %s\n", spent(Answer{Model: used.Model, CostUSD: used.CostUSD, Usage: archive.Usage{InputTokens: used.InputTokens, OutputTokens: used.OutputTokens}}))
	}
	if s.SkippedFiles > 0 {
		t.Styled(sdk.Yellow, "Files that could not be read: %d. plugdeck missions rebuild-index names them.\n", s.SkippedFiles)
	}
}

// Conversation is a history that a later mission can continue.
type Conversation = archive.Conversation

// ConversationsInput is the input of claude_command_conversations_list.
type ConversationsInput struct {
	Cursor string `json:"cursor,omitempty"`
}

// Conversations is a page of them.
type Conversations struct {
	Conversations []Conversation `json:"conversations"`
	Next          string         `json:"next,omitempty"`
}

func conversations(_ context.Context, call *sdk.Call, in ConversationsInput) (out Conversations, err error) {
	const perPage = 30
	options, folder, err := settings(call)
	if err != nil {
		return out, err
	}
	all, err := folder.Conversations(scopeOf(call, options))
	if err != nil {
		return out, err
	}
	if out.Conversations, _, err = sdk.Paginate(all, in.Cursor, perPage); err != nil {
		return out, err
	}
	for i := range out.Conversations {
		folder.Describe(&out.Conversations[i])
	}
	out.Conversations, out.Next, err = sdk.Paginate(all, in.Cursor, len(out.Conversations)) // again, now that they are longer
	return out, err
}

// Print shows a table.
func (c Conversations) Print(t *sdk.Text) {
	if len(c.Conversations) == 0 {
		t.Printf("No threads or topics.\n")
		return
	}
	var rows [][]string
	for _, row := range c.Conversations {
		name, about := cmp.Or(row.Thread, filepath.Base(row.Path)), fit.Text(cmp.Or(row.Topic, row.Opening), 70)
		rows = append(rows, []string{humanize.Time(row.Modified), projectName(row.Project), string(row.Kind), name, about})
	}
	if t.Table([]string{"LAST USED", "PROJECT", "TYPE", "NAME", "ABOUT"}, rows); c.Next != "" {
		t.Styled(sdk.Dim, "There are more: add --cursor %s\n", c.Next)
	}
}
