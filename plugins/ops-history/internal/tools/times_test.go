package tools

import (
	"testing"
	"time"

	ops "plugdeck/plugins/ops-history"
)

func TestTimesAsPeopleTypeThem(t *testing.T) {
	now := time.Date(2026, 3, 10, 12, 0, 0, 0, time.FixedZone("", 3600))
	for text, want := range map[string]ops.Timestamp{
		"2026-03-01T14:30:00.250Z":  "2026-03-01T14:30:00.250Z",
		"2026-03-01t14:30:00+02:00": "2026-03-01T12:30:00.000Z",
		" 2026-03-01 14:30 ":        "2026-03-01T13:30:00.000Z",
		"2026-03-01 14:30:05":       "2026-03-01T13:30:05.000Z",
		"2026-03-01":                "2026-02-28T23:00:00.000Z",
		"90m":                       "2026-03-10T09:30:00.000Z",
		"2 Hours ago":               "2026-03-10T09:00:00.000Z",
		"1w":                        "2026-03-03T11:00:00.000Z",
		"5ms":                       "",
		"3 months":                  "",
		"01/02/2026":                "",
	} {
		first, _, err := parseTime("since", text, now)
		if got := timestamp(first); (err != nil) != (want == "") || err == nil && got != want {
			t.Errorf("%q is %s, %v", text, got, err)
		}
	}
}

func FuzzParseTime(f *testing.F) {
	f.Add("9999w")
	f.Add("2026-03-01 14:30")
	f.Fuzz(func(t *testing.T, text string) {
		if first, last, err := parseTime("at", text, time.Now()); err == nil && last < first {
			t.Fatalf("it ends at %d, before %d", last, first)
		}
	})
}
