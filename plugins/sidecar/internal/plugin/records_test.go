package plugin_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/plugin"
	"plugdeck/plugins/sidecar/internal/workspace"
	"plugdeck/sdk"
	"plugdeck/sdk/sdktest"
)

// putRecords writes raw records of the bench's project, and returns a function that reads one back.
func (b bench) putRecords(records map[string]json.RawMessage) (get func(name string) string) {
	type record struct {
		Name  string `json:"name"`
		Value string `json:"value,omitempty"`
	}
	access := func(ctx context.Context, call *sdk.Call, r record) (record, error) {
		w, err := workspace.Open(call)
		if err != nil {
			return r, err
		}
		if r.Value != "" {
			return r, call.Bucket.Put(ctx, w.Key(r.Name), []byte(r.Value))
		}
		value, err := call.Bucket.Get(ctx, w.Key(r.Name))
		return record{r.Name, string(value)}, err
	}
	manifest := plugin.New()
	manifest.Tools = []sdk.Tool{{Name: "record", Description: "Reads or writes a record.", Handler: sdk.Func(access)}}
	window := b.Window(manifest)
	for name, value := range records {
		sdktest.Must[record](window, "record", record{name, string(value)})
	}
	return func(name string) string { return sdktest.Must[record](window, "record", record{Name: name}).Value }
}

func TestRecordsOfVersion1(t *testing.T) {
	var records map[string]json.RawMessage
	fixture, err := os.ReadFile("testdata/records-1.json")
	if err = errors.Join(err, json.Unmarshal(fixture, &records)); err != nil {
		t.Fatal(err)
	}
	b := newBench(t, "CLAUDE.md", "See a.go.\n", ".claude/.sidecar/tasks/T-004.md", "Mend it.\n")
	get := b.putRecords(records)
	s := sdktest.Must[sidecar.StatusResult](b.Host, "sidecar_status", nil)
	got := fmt.Sprint(s.Enabled, s.PendingItems, s.SuppressedItems, s.StartTokens, s.Spent)
	equal(t, "the status", got, "true 1 1 12 900 tokens, $0.5000")
	equal(t, "the next task", sdktest.Must[sidecar.TaskResult](b.Host, "sidecar_task_create", `{"title": "x", "description": ""}`).ID, "T-005")
	if log := sdktest.Must[sidecar.ActivityResult](b.Host, "sidecar_activity", nil).Entries; len(log) != 2 || log[1].Detail != "the latest" {
		t.Errorf("the 1,001st entry did not drop the first: %+v", log)
	}
	b.prompt()
	if !slices.Contains(b.PendingJobs(), workspace.ReviewJob) {
		t.Errorf("an old review asked for %q", b.PendingJobs())
	}
	b.fails("sidecar_fix", `{"task_id": "T-004", "apply": true}`, "CLAUDE.md has changed since the preview")
	b.updateMap()
	wantText(t, get("map"), `"00":"Holds it."`)
}

func TestNewerAndDamagedRecords(t *testing.T) {
	const newer, damaged = `{"version": 2, "value": []}`, `{"version": 1, "val`
	const upgrade = "upgrade plugdeck"
	for _, c := range []struct{ name, value, cause string }{
		{"state", newer, upgrade}, {"review", newer, upgrade}, {"tasks", newer, upgrade}, {"map", newer, upgrade},
		{"state", damaged, "is damaged"}, {"tasks", damaged, "is damaged"}, {"review", damaged, ""}, {"map", damaged, ""},
	} {
		b := newBench(t)
		get := b.putRecords(map[string]json.RawMessage{c.name: []byte(c.value)})
		_, scanErr := sdktest.Call[struct{}](b.Host, "sidecar_scan", nil)
		_, mapErr := sdktest.Call[struct{}](b.Host, "sidecar_map", nil)
		err := errors.Join(scanErr, mapErr)
		if c.cause != "" {
			wantError(t, err, c.cause)
			equal(t, c.name, get(c.name), c.value)
		} else if err != nil || get(c.name) == c.value {
			t.Errorf("the damaged %s was not made again: %v", c.name, err)
		}
	}
}
