package registrybrowser

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"plugdeck/plugins/registry-browser/internal/mirror"
	"plugdeck/sdk"
)

// IndexState says how complete and how old the index is for one registry.
type IndexState = mirror.State

// SyncResult is the result of registry_sync.
type SyncResult struct {
	// Servers is how many distinct names a search can find.
	Servers int `json:"servers"`
	// Fetched is how many records this sync read.
	Fetched int          `json:"fetched"`
	Index   []IndexState `json:"index"`
}

func syncNow(ctx context.Context, call *sdk.Call, _ struct{}) (SyncResult, error) {
	return withMirror(ctx, call, func(m *mirror.Mirror) (result SyncResult, err error) {
		if result.Fetched, err = m.Sync(ctx, true); err != nil {
			return result, err
		}
		if result.Index, err = m.States(ctx, ""); err != nil {
			return result, err
		}
		if err := allFailed(result.Index); err != nil {
			return result, fmt.Errorf("%w. What was fetched is kept, and the next sync goes on from there", err)
		}
		result.Servers, err = m.Names(ctx)
		return result, err
	})
}

func syncInBackground(ctx context.Context, call *sdk.Call) error {
	_, err := withMirror(ctx, call, func(m *mirror.Mirror) (int, error) { return m.Sync(ctx, false) })
	return err
}

// allFailed returns an error if every registry has a problem.
func allFailed(states []IndexState) error {
	var problems []string
	for _, state := range states {
		if state.Problem == "" {
			return nil
		}
		problems = append(problems, fmt.Sprintf("%s: %s", state.Source, state.Problem))
	}
	return errors.New("no registry answered (" + strings.Join(problems, "; ") + ")")
}

// describe puts a state in a few words, without its problem.
func describe(state IndexState) string {
	text := humanize.Comma(int64(state.Servers))
	if !state.Complete && state.Total > state.Servers {
		text += " of " + humanize.Comma(int64(state.Total))
	}
	text += " " + english.PluralWord(max(state.Servers, state.Total), "server", "")
	switch {
	case state.Syncing && state.Servers == 0:
		text = "syncing"
	case state.Syncing && state.SyncedAt.IsZero():
		text += " so far, syncing"
	case state.Syncing:
		text += ", synced " + humanize.Time(state.SyncedAt) + ", syncing again"
	case !state.SyncedAt.IsZero():
		text += ", synced " + strings.Replace(humanize.Time(state.SyncedAt), "now", "just now", 1)
	case state.Servers == 0:
		text = "not synced"
	default:
		text += ", incomplete"
	}
	if state.Live {
		text += ", searched live"
	}
	return text
}

func printStates(t *sdk.Text, states []IndexState) {
	for _, state := range states {
		t.Styled(sdk.Dim, "%s: %s", state.Source, describe(state))
		if state.Problem != "" {
			t.Styled(sdk.Yellow, " (%s)", state.Problem)
		}
		t.Printf("\n")
	}
}

func (r SyncResult) summary() string {
	return fmt.Sprintf("The index has %s. Read %s.", english.Plural(r.Servers, "server", ""), english.Plural(r.Fetched, "record", ""))
}

// Print shows the count, and each registry's state.
func (r SyncResult) Print(t *sdk.Text) {
	t.Printf("%s\n", r.summary())
	printStates(t, r.Index)
}
