package tools

import (
	"strings"
	"testing"
	"time"
)

// aSaturday is when the tests ask.
var aSaturday = time.Date(2026, 3, 14, 15, 0, 0, 0, time.UTC)

func TestAQuestionNamesAPeriod(t *testing.T) {
	for question, want := range map[string]string{
		"the bug of May 25, 2025": "2025-05-25 2025-05-26", "on the 8th of December": "2025-12-08 2025-12-09",
		"in August 2025": "2025-08-01 2025-09-01", "in march": "2026-03-01 2026-04-01", "in May 3, 2024": "2024-05-03 2024-05-04",
		"2026-01-02": "2026-01-02 2026-01-03", "Yesterday's fix": "2026-03-13 2026-03-14", "last Tuesday": "2026-03-10 2026-03-11",
		"saturday": "2026-03-07 2026-03-08", "3 days ago": "2026-03-11 2026-03-12", "keep 30 days, said last week": "2026-03-04 2026-03-11",
		"it may fail": "", "keep logs 30 days": "", "decide on 5 marks": "", "2026-13-45": "",
	} {
		got := ""
		if period, _ := mentionedPeriod(question, aSaturday); period.From != 0 {
			got = time.UnixMicro(period.From).UTC().Format(time.DateOnly) + " " + time.UnixMicro(period.Until).UTC().Format(time.DateOnly)
		}
		if got != want {
			t.Errorf("%q names %q, and should name %q", question, got, want)
		}
	}
}

func TestADayIsATimeByItsName(t *testing.T) {
	for text, day := range map[string]int{"today": 14, "Yesterday": 13, "tuesday": 10, "last  tue": 10} {
		first, last, err := parseTime("since", text, aSaturday)
		if start := time.Date(2026, 3, day, 0, 0, 0, 0, time.UTC); err != nil || first != start.UnixMicro() || last-first != 86_400e6-1 {
			t.Errorf("%q is %d to %d (%v)", text, first, last, err)
		}
	}
}

func FuzzMentionedPeriod(f *testing.F) {
	f.Add("what broke on 31 Feb, 2026 or 2 weeks ago")
	f.Add("in ſep")
	f.Fuzz(func(t *testing.T, question string) {
		period, rest := mentionedPeriod(question, aSaturday)
		if period.Until < period.From || len(strings.TrimSpace(rest)) > len(question) {
			t.Errorf("%q gives %v and %q", question, period, rest)
		}
	})
}
