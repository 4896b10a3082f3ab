package keeper

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"plugdeck/plugins/sidecar/internal/tasks"
	"plugdeck/sdk"
	"plugdeck/sdk/sdktest"
)

// within runs test inside a call, with these records in the bucket.
func within(t *testing.T, records map[string]json.RawMessage, test func(context.Context, *Keeper)) *sdktest.Host {
	idle := func(context.Context, *sdk.Call) error { return nil }
	host := sdktest.New(t, sdk.Plugin{
		Name: "test", Version: "1", Description: "Runs a test", Options: Defaults(),
		Jobs: []sdk.Job{{Name: ReviewJob, Handler: idle}, {Name: RecheckJob, Handler: idle}, {Name: MapJob, Handler: idle}},
		Tools: []sdk.Tool{{Name: "test", Description: "Runs it.", Handler: sdk.Func(func(ctx context.Context, call *sdk.Call, none struct{}) (struct{}, error) {
			k, err := Open(call)
			for name, value := range records {
				err = errors.Join(err, call.Bucket.Put(ctx, k.key(name), value))
			}
			test(ctx, k)
			return none, err
		})}},
	})
	sdktest.Must[struct{}](host, "test", nil)
	return host
}

func TestRecordsOfVersion1(t *testing.T) {
	var records map[string]json.RawMessage
	fixture, err := os.ReadFile("testdata/records-1.json")
	if err = errors.Join(err, json.Unmarshal(fixture, &records)); err != nil {
		t.Fatal(err)
	}
	host := within(t, records, func(ctx context.Context, k *Keeper) {
		if s, err := k.Status(ctx); err != nil || !s.Enabled || s.PendingItems != 1 || s.SuppressedItems != 1 || s.StartTokens != 12 || s.Spent.String() != "900 tokens, $0.5000" {
			t.Errorf("status: %+v, %v", s, err)
		}
		if cache, err := load[mapCache](ctx, k, k.key("map")); err != nil || cache.Annotations["00"] != "Holds it." || cache.Stamp.Tokens != 9 {
			t.Errorf("map: %+v, %v", cache, err)
		}
		if plan, err := load[preview](ctx, k, k.key("preview/T-004")); err != nil || plan.Edits[0].End != 5 {
			t.Errorf("preview: %+v, %v", plan, err)
		}
		if task, err := k.CreateTask(ctx, tasks.Task{Title: "x", Priority: "low"}); err != nil || task.ID != "T-005" {
			t.Errorf("task: %+v, %v", task, err)
		}
		if log, err := k.Activity(ctx, 10); err != nil || len(log) != 2 || log[1].Detail != "the latest" {
			t.Errorf("the 1,001st entry did not drop the first: %+v, %v", log, err)
		}
		if _, err := k.Prompted(ctx); err != nil {
			t.Error(err)
		}
	})
	if !slices.Equal(host.PendingJobs(), []string{ReviewJob}) {
		t.Errorf("an old review asked for %q", host.PendingJobs())
	}
}

func TestNewerAndDamagedRecords(t *testing.T) {
	const newer, damaged = `{"version": 2, "value": []}`, `{"version": 1, "val`
	for _, c := range []struct{ name, value, cause string }{
		{"state", newer, "upgrade plugdeck"}, {"review", newer, "upgrade plugdeck"}, {"tasks", newer, "upgrade plugdeck"}, {"map", newer, "upgrade plugdeck"},
		{"state", damaged, "is damaged"}, {"tasks", damaged, "is damaged"}, {"review", damaged, ""}, {"map", damaged, ""},
	} {
		within(t, map[string]json.RawMessage{c.name: []byte(c.value)}, func(ctx context.Context, k *Keeper) {
			_, _, scanErr := k.Scan(ctx, true)
			_, mapErr := k.Map(ctx, true)
			after, _ := k.call.Bucket.Get(ctx, k.key(c.name))
			err, rebuilt := errors.Join(scanErr, mapErr), c.cause == ""
			if (err == nil) != rebuilt || !rebuilt && !strings.Contains(err.Error(), c.cause) || (string(after) != c.value) != rebuilt {
				t.Errorf("%+v: %v, and then %s", c, err, after)
			}
		})
	}
}
