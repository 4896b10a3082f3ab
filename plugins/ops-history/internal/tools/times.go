package tools

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/sdk/fit"
)

func timestamp(micros int64) ops.Timestamp {
	return ops.Timestamp(time.UnixMicro(micros).UTC().Format(ops.TimestampLayout))
}

var age = regexp.MustCompile(`^(\d{1,4}) ?([smhdw]|(?:sec|second|min|minute|hour|day|week)s?)(?: ago)?$`)

// parseTime reads a time, a local time, a day or an age, and returns the first
// and the last microsecond that it stands for. Empty text gives zeros.
func parseTime(name, text string, now time.Time) (first, last int64, err error) {
	if text = strings.TrimSpace(text); text == "" {
		return 0, 0, nil
	}
	if match := age.FindStringSubmatch(strings.ToLower(text)); match != nil {
		count, _ := strconv.ParseInt(match[1], 10, 64) // it is four digits at most
		seconds := map[byte]int64{'s': 1, 'm': 60, 'h': 3600, 'd': 86400, 'w': 7 * 86400}[match[2][0]]
		first = max(now.UnixMicro()-count*seconds*1e6, 1)
		return first, first, nil
	}
	day, err := time.ParseInLocation(time.DateOnly, text, now.Location())
	if named, ok := namedDay(text, now); ok || err == nil {
		if ok {
			day = named
		}
		return day.UnixMicro(), day.AddDate(0, 0, 1).UnixMicro() - 1, nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if t, err := time.ParseInLocation(layout, strings.Replace(strings.ToUpper(text), " ", "T", 1), now.Location()); err == nil {
			return t.UnixMicro(), t.UnixMicro() + 999, nil // results give times to the millisecond
		}
	}
	return 0, 0, fmt.Errorf("%s: %q is not a time: give one such as 2026-03-01T14:30:00Z, 2026-03-01 14:30, 2026-03-01, "+
		"yesterday, tuesday, or an age such as 30m, 2h or 7d", name, fit.Text(text, 100))
}

// parsePeriod reads since and until. Either may be empty, and is then 0.
func parsePeriod(since, until string) (from, to int64, err error) {
	now := time.Now()
	if from, _, err = parseTime("since", since, now); err == nil {
		_, to, err = parseTime("until", until, now)
	}
	if err == nil && to != 0 && to < from {
		err = fmt.Errorf("until (%s) is before since (%s)", until, since)
	}
	return from, to, err
}
