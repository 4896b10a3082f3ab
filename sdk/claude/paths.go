// Package claude knows where Claude Code keeps its files, and edits its MCP
// servers and hooks in place. It honours CLAUDE_CONFIG_DIR and never runs the
// client.
package claude

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"plugdeck/sdk/edit"
	"plugdeck/sdk/project"
)

// Scope says whom a setting is for.
type Scope string

// The scopes.
const (
	Local   Scope = "local"   // this user, in this project
	Project Scope = "project" // everyone in this project
	User    Scope = "user"    // this user, everywhere
)

// Scopes returns the scopes, from the one that takes precedence.
func Scopes() []Scope { return []Scope{Local, Project, User} }

// Dir returns the client's folder, which holds projects/ and the user's settings.
func Dir() string {
	if dir := os.Getenv("CLAUDE_CONFIG_DIR"); dir != "" {
		return dir
	}
	return filepath.Join(os.Getenv("HOME"), ".claude")
}

// stateFile returns the path of .claude.json.
func stateFile() string {
	if dir := os.Getenv("CLAUDE_CONFIG_DIR"); dir != "" {
		return filepath.Join(dir, ".claude.json")
	}
	return filepath.Join(os.Getenv("HOME"), ".claude.json")
}

// File is one of the client's JSON files.
type File struct {
	Path string
	// root is the project that the file must stay inside, if it is a project's.
	root string
}

// Settings returns the settings file of a scope, which holds its hooks.
func Settings(scope Scope, root string) File {
	switch scope {
	case Local:
		return File{filepath.Join(root, ".claude", "settings.local.json"), root}
	case Project:
		return File{filepath.Join(root, ".claude", "settings.json"), root}
	default:
		return File{Path: filepath.Join(Dir(), "settings.json")}
	}
}

func (f File) confined() error {
	if f.root == "" {
		return nil
	}
	if _, err := project.Inside(f.root, f.Path); err != nil {
		return fmt.Errorf("%w: it is, or lies behind, a symbolic link that leads out", err)
	}
	return nil
}

// Read returns the file's content, or nil if it is missing. A project's file
// that links out of the project is refused.
func (f File) Read() ([]byte, error) {
	if err := f.confined(); err != nil {
		return nil, err
	}
	return edit.Read(f.Path)
}

// Update is [edit.Update] under the client's own lock, where it has one.
func (f File) Update(ctx context.Context, change func(old []byte) ([]byte, error)) (changed bool, err error) {
	if err := f.confined(); err != nil {
		return false, err
	}
	if f.Path != stateFile() {
		return edit.Update(ctx, f.Path, 0o644, change)
	}
	unlock, err := lock(ctx, f.Path+".lock")
	if err != nil {
		return false, err
	}
	defer unlock()
	return edit.Update(ctx, f.Path, 0o600, change)
}

// staleLock is the age at which the client takes a lock to be abandoned.
const staleLock = 10 * time.Second

// lock takes the client's lock, which is a folder.
func lock(ctx context.Context, path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*staleLock)
	defer cancel()
	for {
		if err := os.Mkdir(path, 0o700); err == nil {
			return func() { _ = os.Remove(path) }, nil
		} else if !errors.Is(err, fs.ErrExist) {
			return nil, fmt.Errorf("take Claude Code's lock: %w", err)
		}
		if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()) > staleLock && os.Remove(path) == nil {
			continue
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("%s is held by Claude Code: try again: %w", path, ctx.Err())
		case <-time.After(20 * time.Millisecond):
		}
	}
}
