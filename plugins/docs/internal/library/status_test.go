package library

import (
	"encoding/json"
	"os"
	"reflect"
	"testing"
	"time"

	"plugdeck/plugins/docs"
)

func TestStatusFormat1StillReads(t *testing.T) {
	data, err := os.ReadFile("testdata/status-1.json")
	if err != nil {
		t.Fatal(err)
	}
	var got Status
	want := Status{Indexed: time.Date(2027, 1, 1, 4, 0, 0, 0, time.UTC), Documents: 2, SkippedCount: 1,
		Skipped: []docs.File{{Path: "a.md", Reason: "not a regular file"}}}
	if err := json.Unmarshal(data, &got); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}
