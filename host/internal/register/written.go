package register

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"plugdeck/internal/bom"
	"plugdeck/internal/gitcmd"
	"plugdeck/proto"
	"plugdeck/proto/store"
	"plugdeck/sdk/claude"
	"plugdeck/sdk/edit"
	"plugdeck/sdk/project"
)

// written is the record of a file that a set-up step wrote.
type written struct {
	Version int `json:"version"`
	// Before is the file's content until then, or nil if the step made it.
	Before []byte `json:"before"`
	// After is the SHA-256 of what the step left.
	After string `json:"after"`
	// Settings are the keys that the step added to a JSON object, with their values. Each is taken back by itself if the rest has changed.
	Settings map[string]json.RawMessage `json:"settings,omitempty"`
}

func (p Place) writtenFiles() store.Bucket { return p.Kernel.Store.Bucket(".set-up") }

// writtenKey is the project and the file, so that a scan finds a project's files.
func (p Place) writtenKey(path string) []byte { return []byte(p.Kernel.Project + "\x00" + path) }

func digest(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// NoteWritten records that a set-up step has just written a file. before is what it held, or nil if it did not exist.
func (p Place) NoteWritten(ctx context.Context, path string, before []byte) error {
	after, err := os.ReadFile(path)
	if err != nil {
		return nil //nolint:nilerr // What is no file is not taken back.
	}
	record := written{Version: 1, Before: before, After: digest(after)}
	return p.writtenFiles().Update(ctx, p.writtenKey(path), func(stored []byte) ([]byte, error) {
		// If an earlier set-up left the file so, its first content is still the one to go back to.
		var earlier written
		if json.Unmarshal(stored, &earlier) == nil && before != nil && earlier.After == digest(before) {
			record.Before = earlier.Before
		}
		record.Settings = addedKeys(record.Before, after)
		return json.Marshal(record)
	})
}

// addedKeys returns the members that one JSON object has beyond another. before is nil for a new file.
func addedKeys(before, after []byte) map[string]json.RawMessage {
	var had, has map[string]json.RawMessage
	if json.Unmarshal(bom.Decode(after), &has) != nil || before != nil && json.Unmarshal(bom.Decode(before), &had) != nil {
		return nil
	}
	maps.DeleteFunc(has, func(key string, _ json.RawMessage) bool { return had[key] != nil })
	return has
}

// TakeBack undoes what set-up steps wrote for the project. It returns the files in which
// it took something back, and those that stay because they were changed or given to git since.
func (p Place) TakeBack(ctx context.Context) (taken, kept []string, err error) {
	prefix := p.writtenKey("")
	entries, _ := p.writtenFiles().All(ctx, prefix, nil) // Unregistering works without the store.
	if len(entries) == 0 {
		return nil, nil, nil
	}
	for _, entry := range entries {
		var record written
		path := string(entry.GetKey()[len(prefix):])
		content, readErr := os.ReadFile(path)
		if readErr != nil || hidesOthers(path) {
			continue
		}
		changed := false
		if json.Unmarshal(entry.GetValue(), &record) == nil && record.Version == 1 && !p.isTracked(ctx, path) {
			if changed, err = p.takeBackFile(ctx, path, content, record); err != nil {
				return taken, kept, err
			}
		}
		if changed {
			taken = append(taken, path)
		} else {
			kept = append(kept, path)
		}
	}
	if p.DryRun {
		return taken, kept, nil
	}
	forget := &proto.Batch{Writes: []*proto.Batch_Write{{Key: prefix, Prefix: true}}}
	return taken, kept, errors.Join(p.include(ctx, taken), p.writtenFiles().Apply(ctx, forget))
}

// hidesOthers reports whether a file is the .gitignore of a folder that holds something else.
func hidesOthers(path string) bool {
	entries, _ := os.ReadDir(filepath.Dir(path))
	return filepath.Base(path) == ".gitignore" && len(entries) > 1
}

// takeBackFile undoes all that a step wrote in a file, or else its settings that are still as it left them.
// It reports whether there was any.
func (p Place) takeBackFile(ctx context.Context, path string, content []byte, record written) (bool, error) {
	if digest(content) == record.After {
		if p.DryRun {
			return true, nil
		}
		return true, p.restore(path, record.Before)
	}
	edits, err := p.run(ctx, []step{{claude.File{Path: path}, "", func(document []byte) (_ []byte, err error) {
		for key, value := range record.Settings {
			var now json.RawMessage
			if found, _ := edit.GetJSON(document, &now, key); found && err == nil && bytes.Equal(now, value) {
				document, err = edit.DeleteJSON(document, key)
			}
		}
		return document, err
	}}})
	return len(edits) > 0, err
}

func (p Place) isTracked(ctx context.Context, path string) bool {
	_, err := gitcmd.Runner{Dir: p.Kernel.Project}.Output(ctx, "ls-files", "--error-unmatch", "--", ":(literal)"+path)
	return err == nil
}

// restore gives a file its earlier content, or removes it with the project's folders that are then empty.
func (p Place) restore(path string, before []byte) error {
	if before != nil {
		return edit.Write(path, before, 0o644)
	}
	if err := os.Remove(path); err != nil {
		return err
	}
	for dir := filepath.Dir(path); dir != p.Kernel.Project && project.Contains(p.Kernel.Project, dir); dir = filepath.Dir(dir) {
		if info, err := os.Lstat(dir); err != nil || !info.IsDir() || os.Remove(dir) != nil {
			break
		}
	}
	return nil
}
