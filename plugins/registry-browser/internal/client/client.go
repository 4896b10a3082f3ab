// Package client lists and changes the MCP servers in Claude Code's files.
package client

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
	"regexp"
	"slices"
	"strconv"
	"time"

	"plugdeck/plugins/registry-browser/internal/entry"
	"plugdeck/sdk"
	"plugdeck/sdk/claude"
	"plugdeck/sdk/edit"
)

// keptBackups is how many backups of each file are kept.
const keptBackups = 50

var validKey = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// CheckKey refuses a key that Claude Code would.
func CheckKey(key string) error {
	if !validKey.MatchString(key) {
		return fmt.Errorf("the key %q must be 1 to 64 letters, digits, - and _", key)
	}
	return nil
}

// Scope is the servers of one scope, for the caller's project.
type Scope struct {
	claude.Servers
	Name claude.Scope
	call *sdk.Call
}

// Open returns a scope. It reads nothing.
func Open(call *sdk.Call, name claude.Scope) Scope {
	return Scope{claude.ServersOf(name, call.Project), name, call}
}

// Entry is an installed server with its place.
type Entry struct {
	Scope   Scope
	Key     string
	Written json.RawMessage
	// ShadowedBy is the scope whose entry of the same key Claude Code uses instead, or empty.
	ShadowedBy claude.Scope
}

// Shadows reports whether Claude Code uses the entry in place of a later scope's. It passes over
// one that is invalid, and one that the user has turned down.
func (e Entry) Shadows() bool { return entry.Validate(e.Written) == nil && !e.Scope.IsRejected(e.Key) }

// Entries returns the servers of some scopes, by scope and then by key, and why any file could not be read.
func Entries(call *sdk.Call, scopes ...claude.Scope) (all []Entry, problems []string) {
	for _, name := range scopes {
		scope := Open(call, name)
		entries, err := scope.Entries()
		if err != nil && !slices.Contains(problems, err.Error()) {
			problems = append(problems, err.Error())
		}
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			e := Entry{Scope: scope, Key: key, Written: entries[key]}
			if i := slices.IndexFunc(all, func(earlier Entry) bool { return earlier.Key == key && earlier.Shadows() }); i >= 0 {
				e.ShadowedBy = all[i].Scope.Name
			}
			all = append(all, e)
		}
	}
	return all, problems
}

// Entry returns the entry of a key. Its Written is nil if the scope has none.
func (s Scope) Entry(key string) (Entry, error) {
	entries, err := s.Entries()
	return Entry{Scope: s, Key: key, Written: entries[key]}, err
}

// Find returns an entry that has to exist.
func Find(call *sdk.Call, scope claude.Scope, key string) (Entry, error) {
	e, err := Open(call, scope).Entry(key)
	if err != nil || e.Written != nil {
		return e, err
	}
	all, _ := Entries(call, claude.Scopes()...) // They are read only for a hint.
	if i := slices.IndexFunc(all, func(other Entry) bool { return other.Key == key }); i >= 0 {
		return e, fmt.Errorf("the %s scope has no server %q, but the %s scope does: name that scope", scope, key, all[i].Scope.Name)
	}
	return e, fmt.Errorf("the %s scope has no server %q: list the installed servers for their keys", scope, key)
}

// Revision identifies an entry's content, whatever its layout and order. No entry has the revision "".
func Revision(written []byte) string {
	var value any
	if json.Unmarshal(written, &value) != nil {
		return ""
	}
	sorted, _ := json.Marshal(value) // it has just been decoded
	return fmt.Sprintf("%x", sha256.Sum256(sorted))[:16]
}

// Replace sets the entry to written, or removes it if that is nil, provided that it is
// still as the user saw it. It returns the path of a copy of the file as it was, or ""
// if there was no file.
func (e Entry) Replace(ctx context.Context, written json.RawMessage) (backup string, err error) {
	return e.change(ctx, func(document []byte) ([]byte, error) {
		if written == nil {
			return edit.DeleteJSON(document, e.Scope.At(e.Key)...)
		}
		return edit.SetJSON(document, written, e.Scope.At(e.Key)...)
	})
}

// SetArgument is like [Entry.Replace], but changes one argument and keeps every other byte of the entry.
func (e Entry) SetArgument(ctx context.Context, index int, value string) (backup string, err error) {
	return e.change(ctx, func(document []byte) ([]byte, error) {
		return edit.SetJSON(document, value, e.Scope.At(e.Key, "args", strconv.Itoa(index))...)
	})
}

func (e Entry) change(ctx context.Context, apply func(document []byte) ([]byte, error)) (backup string, err error) {
	s, key := e.Scope, e.Key
	var wanted json.RawMessage
	_, err = s.Update(ctx, func(old []byte) ([]byte, error) {
		var current json.RawMessage
		if _, err := edit.GetJSON(old, &current, s.At(key)...); err != nil {
			return nil, err
		}
		if Revision(current) != Revision(e.Written) {
			return nil, fmt.Errorf("the server %q changed meanwhile, and was left as it is: look at it, then try again", key)
		}
		updated, err := apply(old)
		if err == nil {
			_, err = edit.GetJSON(updated, &wanted, s.At(key)...)
		}
		if err == nil && len(old) > 0 && !bytes.Equal(updated, old) {
			backup, err = s.backUp(old)
		}
		return updated, err
	})
	if err != nil {
		return "", err
	}
	entries, err := s.Entries()
	if err == nil && Revision(entries[key]) != Revision(wanted) {
		err = fmt.Errorf("another program rewrote %s at the same moment and undid the change: try again", s.Path)
	}
	return backup, err
}

// backUp copies the file into the data folder: beside the original, a copy of .mcp.json could be committed.
func (s Scope) backUp(content []byte) (string, error) {
	dir, err := s.call.DataDir()
	if err != nil {
		return "", err
	}
	dir = filepath.Join(dir, "backups", fmt.Sprintf("%x", sha256.Sum256([]byte(s.Path)))[:12])
	path := filepath.Join(dir, time.Now().UTC().Format("20060102T150405.000000000Z")+filepath.Base(s.Path))
	if err := edit.Write(path, content, 0o600); err != nil {
		return "", fmt.Errorf("no backup could be kept, so nothing was changed: %w", err)
	}
	files, err := os.ReadDir(dir)
	for _, file := range files[:max(len(files)-keptBackups, 0)] {
		if old := filepath.Join(dir, file.Name()); old != path {
			err = errors.Join(err, os.Remove(old))
		}
	}
	if err != nil {
		s.call.Log.Warn("old backups were not removed", "error", err)
	}
	return path, nil
}
