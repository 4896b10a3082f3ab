package tools

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"plugdeck/plugins/ops-history/internal/history"
)

// namedDay returns the day that today, yesterday or the name of a weekday stands for.
// A weekday is the last of that name before today.
func namedDay(name string, now time.Time) (day time.Time, ok bool) {
	name = strings.TrimPrefix(strings.Join(strings.Fields(strings.ToLower(name)), " "), "last ")
	for back := range 8 {
		day = time.Date(now.Year(), now.Month(), now.Day()-back, 0, 0, 0, 0, now.Location())
		weekday := strings.ToLower(day.Weekday().String())
		isWeekday := back > 0 && (name == weekday || name == weekday[:3])
		if isWeekday || back == slices.Index([]string{"today", "yesterday"}, name) {
			return day, true
		}
	}
	return day, false
}

// dateInText matches the ways in which an English question names a time. It is compiled on first use, since every hook starts this program.
var dateInText = sync.OnceValue(func() *regexp.Regexp {
	const (
		month = `(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|` +
			`sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?`
		day  = `(?P<day>[0-3]?\d)(?:st|nd|rd|th)?\b`
		year = `,?\s*(?P<year>20\d\d)\b`
	)
	return regexp.MustCompile(`(?i)\b(?:` + strings.Join([]string{
		`(?P<iso>20\d\d-\d\d-\d\d)\b`,
		day + `\s+(?:of\s+)?` + month + `(?:` + year + `)?`,
		month + year,
		month + `\s+` + day + `(?:` + year + `)?`,
		`(?:in|during|last)\s+` + month + `(?:\s+` + day + `)?(?:` + year + `)?`,
		`(?P<named>today|yesterday|(?:last\s+)?(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b`,
		`(?P<count>last|this|a|\d{1,3})\s+(?P<unit>day|week|month)s?\b(?P<ago>\s+ago)?`,
	}, "|") + `)`)
})

// mentionedPeriod returns the first period that a question names, if any, and the question without it.
func mentionedPeriod(question string, now time.Time) (history.Period, string) {
	for _, place := range dateInText().FindAllStringSubmatchIndex(question, -1) {
		parts := map[string]string{}
		for i, name := range dateInText().SubexpNames() {
			if place[2*i] >= 0 {
				parts[name] = strings.ToLower(question[place[2*i]:place[2*i+1]])
			}
		}
		if from, until := periodOf(parts, now); !from.IsZero() {
			return history.Period{From: from.UnixMicro(), Until: until.UnixMicro()}, question[:place[0]] + " " + question[place[1]:]
		}
	}
	return history.Period{}, question
}

// periodOf reads the named groups of [dateInText]. It returns zero times for what is no date after all.
func periodOf(parts map[string]string, now time.Time) (from, until time.Time) {
	switch {
	case parts["iso"] != "":
		from, _ = time.ParseInLocation(time.DateOnly, parts["iso"], now.Location())
		return from, from.AddDate(0, 0, 1)
	case parts["named"] != "":
		from, _ = namedDay(parts["named"], now)
		return from, from.AddDate(0, 0, 1)
	case parts["unit"] != "":
		return agoPeriod(parts["count"], parts["unit"], parts["ago"] != "", now)
	}
	month, err := time.Parse("Jan", parts["month"][:3])
	if err != nil {
		return from, until
	}
	day, noDay := strconv.Atoi(parts["day"])
	year, noYear := strconv.Atoi(parts["year"])
	if noYear != nil {
		if year = now.Year(); time.Date(year, month.Month(), max(day, 1), 0, 0, 0, 0, now.Location()).After(now) {
			year--
		}
	}
	from = time.Date(year, month.Month(), max(day, 1), 0, 0, 0, 0, now.Location())
	if noDay != nil {
		return from, from.AddDate(0, 1, 0)
	}
	return from, from.AddDate(0, 0, 1)
}

// agoPeriod reads "this week", "last month" and "3 days ago". People mean them loosely, so each reaches half a unit further both ways.
func agoPeriod(count, unit string, ago bool, now time.Time) (from, until time.Time) {
	length := map[string]time.Duration{"day": 24, "week": 7 * 24, "month": 30 * 24}[unit] * time.Hour
	back, err := strconv.Atoi(count)
	switch {
	case count == "this":
		return now.Add(-length), now
	case count == "last", ago && err != nil:
		back = 1
	case !ago:
		return from, until // "30 days" is a length of time.
	}
	middle := now.Add(-time.Duration(back) * length)
	return middle.Add(-length / 2), middle.Add(length / 2)
}
