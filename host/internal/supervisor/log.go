package supervisor

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/go-hclog"
	"github.com/tidwall/gjson"

	"plugdeck/sdk/mask"
)

const (
	maxLine   = 16 << 10
	keptLines = 200
	// An error shows shownLines of the log, each cut at shownWidth bytes.
	shownLines = 10
	shownWidth = 400
)

// lineWriter calls line for each line, and drops what is past maxLine.
type lineWriter struct {
	line    func(string)
	pending []byte
}

func (w *lineWriter) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		w.pending = append(w.pending, piece[:min(len(piece), maxLine-len(w.pending))]...)
		if piece[len(piece)-1] == '\n' {
			w.flush()
		}
	}
	return len(data), nil
}

func (w *lineWriter) flush() {
	if line := strings.TrimRight(string(w.pending), "\r\n"); line != "" {
		w.line(line)
	}
	w.pending = w.pending[:0]
}

// logTail passes what a plugin prints to the host's log, and keeps the end of it.
type logTail struct {
	log hclog.Logger

	mu    sync.Mutex
	kept  []string
	fresh int    // how many of them the current process wrote
	panic string // This is the first line of a Go crash, which the stack trace would push out.
	inKey bool   // between the first and last lines of a private key
}

func (t *logTail) begin() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.fresh, t.panic, t.inKey = 0, "", false
}

func (t *logTail) add(line string) {
	level, text := readRecord(line)
	t.mu.Lock()
	defer t.mu.Unlock()
	opens := strings.Contains(text, "-----BEGIN") && strings.Contains(text, "PRIVATE KEY")
	closes := strings.Contains(text, "-----END")
	text = strings.ToValidUTF8(mask.Text(text), "\uFFFD")
	if t.inKey {
		text = mask.Marker
	}
	t.inKey = (t.inKey || opens) && !closes
	if t.panic == "" && (strings.HasPrefix(text, "panic: ") || strings.HasPrefix(text, "fatal error: ")) {
		t.panic, level = text, hclog.Error
	}
	t.log.Log(level, text)
	t.kept = append(t.kept[max(0, len(t.kept)+1-keptLines):], text)
	t.fresh++
}

// readRecord reads a line of log/slog's JSON. Any other line is kept as it is.
func readRecord(line string) (hclog.Level, string) {
	record := gjson.Parse(line)
	level := hclog.LevelFromString(record.Get("level").String())
	if !record.IsObject() || level == hclog.NoLevel {
		return hclog.Info, line
	}
	text := record.Get("msg").String()
	for key, value := range record.ForEach {
		if !slices.Contains([]string{"time", "level", "msg"}, key.Str) {
			text += " " + key.Str + "=" + mask.Value(key.Str, value.String())
		}
	}
	return level, text
}

func (t *logTail) lines() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.kept)
}

// recentOutput returns the end of the current process's log, to follow a sentence.
func (t *logTail) recentOutput() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	last := t.kept[len(t.kept)-min(t.fresh, len(t.kept), shownLines):]
	if len(last) == 0 {
		return ""
	}
	if t.panic != "" && !slices.Contains(last, t.panic) {
		last = append([]string{t.panic, "…"}, last...)
	}
	words := " Its last log lines:"
	for _, line := range last {
		words += "\n  " + strings.ToValidUTF8(line[:min(len(line), shownWidth)], "")
	}
	return words
}
