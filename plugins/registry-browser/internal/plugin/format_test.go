package plugin

import (
	"context"
	"database/sql"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"plugdeck/sdk"
)

// withFormat1 has the index, a checkpoint and a receipt as format 1 stores them, from a sync long ago.
func withFormat1(t *testing.T) *world {
	w := newWorld(t)
	w.Fail("", http.StatusNotFound)
	if err := os.MkdirAll(w.DataDir, 0o700); err != nil {
		t.Fatal(err)
	}
	w.runSQL(read("testdata/index-1.sql"))
	w.setState(`{"mcpServers":{"weather":{"type":"http","url":"https://weather.example.com/mcp"}}}`)
	w.store("sync/official", strings.ReplaceAll(read("testdata/checkpoint-1.json"), "OFFICIAL_URL", w.Official))
	w.store("receipt/"+w.stateFile()+"\x00weather", read("testdata/receipt-1.json"))
	return w
}

func (w *world) store(key, value string) {
	w.bucket(func(ctx context.Context, b sdk.Bucket) error { return b.Put(ctx, key, []byte(value)) })
}

func (w *world) runSQL(statements string) {
	db, err := sql.Open("sqlite", filepath.Join(w.DataDir, "index.db"))
	if err == nil {
		defer db.Close()
		_, err = db.Exec(statements)
	}
	if err != nil {
		w.t.Fatal(err)
	}
}

func TestFormat1IsReadAndADayOldIndexIsSyncedInTheBackground(t *testing.T) {
	w := withFormat1(t)
	result := w.search("forecast")
	if state := result.Index[0]; len(result.Servers) != 1 || !state.Complete || !state.Syncing || state.SyncedAt.Year() != 2026 || state.Live {
		t.Errorf("the search gave %+v", result)
	}
	w.wantFlags("weather:updated")
	w.Intercept(nil)
	w.Requests("")
	if err := w.RunJobs(); err != nil {
		t.Fatal(err)
	}
	wantIn(t, fmt.Sprint(w.Requests("/official")), "updated_since=2026-01-01T00")
}

func TestFormat1GetsTheTermsOfTodaysTokenizer(t *testing.T) {
	w := withFormat1(t)
	w.runSQL(`UPDATE records SET record = replace(record, 'Forecasts', '날씨를 봅니다')`)
	if result := w.search("날씨"); len(result.Servers) != 1 || result.Index[0].Servers != 1 {
		t.Errorf("the search gave %+v", result)
	}
}

func TestNewerFormatsAreRefusedUntouched(t *testing.T) {
	w := withFormat1(t)
	const newer = `{"version":2,"value":{}}`
	for key, tool := range map[string]string{"sync/official": "registry_sync",
		"receipt/" + w.stateFile() + "\x00weather": "registry_installed"} {
		w.store(key, newer)
		w.fails(tool, nil, "has version 2 and this build reads up to 1")
		w.bucket(func(ctx context.Context, b sdk.Bucket) error {
			value, err := b.Get(ctx, key)
			wantIn(t, string(value), newer)
			return err
		})
	}
	w.runSQL("PRAGMA user_version = 3")
	path := filepath.Join(w.DataDir, "index.db")
	before := read(path)
	w.fails("registry_sync", nil, "index.db: it has format 3")
	if read(path) != before {
		t.Error("the index was changed")
	}
}
