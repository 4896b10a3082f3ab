package workspace

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"time"

	"plugdeck/plugins/sidecar/internal/draft"
	"plugdeck/sdk/edit"
	"plugdeck/sdk/project"
)

// Own returns the path, from the root, of something in .sidecar.
func (w *Workspace) Own(names ...string) string {
	return path.Join(w.ClaudeDir, ".sidecar", path.Join(names...))
}

// Place returns the absolute path of a file that we write. A link on the way is
// refused: a cloned repository could aim it at any file, inside the project or out.
func (w *Workspace) Place(name string) (string, error) {
	place := filepath.Join(w.Root, name)
	if project.Resolve(place) != place {
		return "", fmt.Errorf("%s is, or lies behind, a symbolic link, which sidecar does not follow: remove the link", name)
	}
	return place, nil
}

// Read returns a file of ours, or nil.
func (w *Workspace) Read(name string) ([]byte, error) {
	place, err := w.Place(name)
	if err != nil {
		return nil, err
	}
	return edit.Read(place)
}

// Write replaces a file of ours, unless it has that content.
func (w *Workspace) Write(ctx context.Context, name, content string) error {
	place, err := w.Place(name)
	if err == nil {
		_, err = edit.Update(ctx, place, 0o644, func([]byte) ([]byte, error) { return []byte(content), nil })
	}
	return err
}

// Exists reports whether anything has that name, even a broken link.
func (w *Workspace) Exists(name string) bool {
	_, err := os.Lstat(filepath.Join(w.Root, name))
	return err == nil
}

// Create writes a file unless something has its name, and reports whether it did.
func (w *Workspace) Create(ctx context.Context, name, content string) (bool, error) {
	if w.Exists(name) {
		return false, nil
	}
	place, err := w.Place(name)
	if err != nil {
		return false, err
	}
	return edit.Update(ctx, place, 0o644, func(old []byte) ([]byte, error) {
		if old != nil {
			return old, nil
		}
		return []byte(content), nil
	})
}

// IgnoreAll is the .gitignore of a folder that git must not see.
const IgnoreAll = "*\n"

// MakeOwn makes .sidecar, which git must not see.
func (w *Workspace) MakeOwn(ctx context.Context) error {
	_, err := w.Create(ctx, w.Own(".gitignore"), IgnoreAll)
	return err
}

// Lock keeps other windows from one kind of work in this project. It is a file
// Lock and not a lease, so that a killed holder delays nobody.
func (w *Workspace) Lock(ctx context.Context, work string) (unlock func(), err error) {
	place, err := w.DataFile(work + ".lock")
	if err != nil {
		return nil, err
	}
	return edit.Lock(ctx, place, 5*time.Minute)
}

// DataFile returns the path of one of this project's files in the plugin's data folder.
func (w *Workspace) DataFile(name string) (string, error) {
	dir, err := w.Call.DataDir()
	return filepath.Join(dir, w.id+"."+name), err
}

// Digest returns the SHA-256 of text, in hexadecimal.
func Digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

// BackUp copies a file into .sidecar, for its owner alone: it may be a private one.
func (w *Workspace) BackUp(ctx context.Context, file, content string) (string, error) {
	dir, err := w.Place(w.Own("backups"))
	if err = errors.Join(err, w.MakeOwn(ctx)); err != nil {
		return "", err
	}
	name, err := draft.BackUp(dir, filepath.Join(w.Root, file), []byte(content))
	return w.Own("backups", name), err
}
