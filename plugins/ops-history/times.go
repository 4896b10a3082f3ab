package opshistory

import "time"

// Timestamp is a time as the transcripts write it: UTC, to the millisecond.
type Timestamp string

// TimestampLayout is the layout of a [Timestamp].
const TimestampLayout = "2006-01-02T15:04:05.000Z07:00"

// Local is the time as a person reads it.
func (t Timestamp) Local() string {
	parsed, err := time.Parse(TimestampLayout, string(t))
	if err != nil {
		return string(t)
	}
	return parsed.Local().Format(time.DateTime)
}
