package archive

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"

	"plugdeck/internal/bom"
	"plugdeck/internal/rawjson"
	"plugdeck/plugins/missions"
	"plugdeck/sdk/edit"
)

// isoLayout is local time as claude-command writes it.
const isoLayout = "2006-01-02T15:04:05.000000"

// appendLines adds all of the text or none. The caller holds the folder's lock, or is the file's only writer.
func appendLines(path string, text []byte) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	last := []byte{'\n'}
	_, _ = file.ReadAt(last, max(info.Size()-1, 0))
	if last[0] != '\n' { // a torn line must not take ours with it
		text = append([]byte{'\n'}, text...)
	}
	if _, err := file.Write(text); err != nil {
		return errors.Join(err, file.Truncate(info.Size()))
	}
	return file.Sync()
}

// readLines returns the lines that parse, and how many did not.
func readLines[T any](path string) (lines []T, damaged int, err error) {
	content, err := edit.Read(path)
	for text := range bytes.Lines(bom.Decode(content)) {
		var line T
		if json.Unmarshal(text, &line) == nil {
			lines = append(lines, line)
		} else if len(bytes.TrimSpace(text)) > 0 {
			damaged++
		}
	}
	return lines, damaged, err
}

// IndexLine returns the record's line, with the start of a long prompt.
func (r *Record) IndexLine() missions.IndexLine {
	const maxPrompt = 500
	line := missions.IndexLine{
		ID: r.ID, Kind: r.Kind, Subject: r.Subject, Slug: nameOf(r.Kind, r.ID).slug, Timestamp: r.Timestamp, Providers: r.Providers,
		Datetime: r.Created.Format("2006-01-02T15:04:05"), CreatedAt: r.Created.Format(isoLayout),
		Prompt: cmp.Or(r.Question(), strings.Join(r.Attached, ", ")),
	}
	if len(line.Prompt) > maxPrompt {
		line.Prompt = strings.ToValidUTF8(line.Prompt[:maxPrompt], "") + "…"
	}
	line.ResultFiles.Main, line.ResultFiles.Summary = r.JSONFile, r.SummaryFile
	return line
}

// IndexFile returns the path of index.jsonl.
func (f Folder) IndexFile() string { return f.path("index.jsonl") }

// RebuildIndex writes index.jsonl afresh from the lines that list gives, while
// no mission can begin. If the old one had other missions, it is kept as index.jsonl.bak.
func (f Folder) RebuildIndex(ctx context.Context, list func() ([]missions.IndexLine, error)) error {
	unlock, err := f.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	lines, err := list()
	if err != nil {
		return err
	}
	var content []byte
	ids := map[string]bool{}
	for _, line := range lines {
		content, ids[line.ID] = append(content, rawjson.Encode("", line)...), true
	}
	old, damaged, err := readLines[struct{ ID string }](f.IndexFile())
	if err == nil && (damaged > 0 || slices.ContainsFunc(old, func(line struct{ ID string }) bool { return !ids[line.ID] })) {
		var whole []byte
		if whole, err = edit.Read(f.IndexFile()); err == nil {
			err = edit.Write(f.IndexFile()+".bak", whole, 0o600)
		}
	}
	if err != nil {
		return err
	}
	return edit.Write(f.IndexFile(), content, 0o600)
}
