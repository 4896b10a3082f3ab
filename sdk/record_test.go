package sdk_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"plugdeck/sdk"
	"plugdeck/sdk/sdktest"
)

type receipt struct {
	Version string `json:"version,omitempty"`
	Count   int    `json:"count"`
}

func (receipt) RecordVersion() int { return 2 }

// inBucket runs test inside a call, with one value stored under "key".
func inBucket(t *testing.T, stored string, test func(context.Context, sdk.Bucket)) {
	run := func(ctx context.Context, call *sdk.Call, none struct{}) (struct{}, error) {
		err := call.Bucket.Put(ctx, "key", []byte(stored))
		test(ctx, call.Bucket)
		return none, err
	}
	tool := sdk.Tool{Name: "test", Description: "Runs a test.", Handler: sdk.Func(run)}
	host := sdktest.New(t, sdk.Plugin{Name: "test", Version: "1", Description: "Runs a test", Tools: []sdk.Tool{tool}})
	sdktest.Must[struct{}](host, "test", nil)
}

func TestRecordsCarryTheirVersion(t *testing.T) {
	for _, c := range []struct{ stored, want, cause string }{
		{stored: `{"version":2,"value":{"count":1}}`, want: `{"version":2,"value":{"count":2}}`},
		{stored: `{"version":1,"value":{"count":1}}`, want: `{"version":2,"value":{"count":2}}`},
		{stored: `{"format":1,"count":1}`, want: `{"version":2,"value":{"count":2}}`},
		{stored: `{"version":"9.0","count":1}`, want: `{"version":2,"value":{"version":"9.0","count":2}}`},
		{stored: `{"version":3,"value":[]}`, cause: "has version 3 and this build reads up to 2"},
		{stored: `{"version":2,"value":[]}`, cause: "is damaged"},
		{stored: `{"version":2,"val`, cause: "is damaged"},
	} {
		inBucket(t, c.stored, func(ctx context.Context, b sdk.Bucket) {
			_, found, loadErr := sdk.Load[receipt](ctx, b, "key")
			_, err := sdk.Update(ctx, b, "key", func(r *receipt) error { r.Count++; return nil })
			after, _ := b.Get(ctx, "key")
			switch {
			case !found || errors.Is(loadErr, errors.ErrUnsupported) != strings.Contains(c.cause, "version"):
				t.Errorf("Load of %s: %v, %v", c.stored, found, loadErr)
			case c.cause == "" && (err != nil || string(after) != c.want):
				t.Errorf("%s became %s: %v", c.stored, after, err)
			case c.cause != "" && (err == nil || !strings.Contains(err.Error(), c.cause) || string(after) != c.stored):
				t.Errorf("%s was not refused untouched: %s, %v", c.stored, after, err)
			}
		})
	}
}

func TestATypeWithoutAVersionIsStoredAsPlainJSON(t *testing.T) {
	type setting struct{ Version, Value int }
	inBucket(t, `{"Version":7,"Value":1}`, func(ctx context.Context, b sdk.Bucket) {
		_, err := sdk.Update(ctx, b, "key", func(s *setting) error { s.Value++; return nil })
		if after, _ := b.Get(ctx, "key"); err != nil || string(after) != `{"Version":7,"Value":2}` {
			t.Errorf("stored %s, %v", after, err)
		}
	})
}
