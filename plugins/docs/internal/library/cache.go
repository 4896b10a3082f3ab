package library

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"plugdeck/plugins/docs/internal/index"
	"plugdeck/sdk"
	"plugdeck/sdk/sqlite"
)

// keepUnused is how long the cache of a source that nobody asks for is kept.
const keepUnused = 30 * 24 * time.Hour

func (h *handle) openCache(ctx context.Context, call *sdk.Call) error {
	dir, err := call.DataDir()
	if err != nil {
		return err
	}
	if time.Since(h.touched) > time.Hour {
		markUsed(filepath.Join(dir, h.id+".db"))
		prune(ctx, call, dir)
		h.touched = time.Now()
	}
	if h.index == nil {
		h.index, err = index.Open(ctx, filepath.Join(dir, h.id+".db"))
	}
	return err
}

// discard deletes a damaged cache, unless another process has already replaced it.
func (h *handle) discard(call *sdk.Call) error {
	replaced := h.index.Replaced()
	h.close()
	dir, err := call.DataDir()
	if err != nil || replaced {
		return err
	}
	return sqlite.Remove(filepath.Join(dir, h.id+".db"))
}

// prune deletes the caches that have gone unused, with their status: those of old projects, old sources and old manuals.
func prune(ctx context.Context, call *sdk.Call, dir string) {
	removeWhere(dir, func(name string, used time.Time) bool {
		id, rest, isCache := strings.Cut(name, ".db")
		isUnused := isCache && time.Since(used) > keepUnused
		return isUnused && (rest != "" || call.Bucket.Delete(ctx, statusKey(id)) == nil)
	})
}

// markUsed and removeWhere are housekeeping, whose failure must not stop a search.
func markUsed(path string) { _ = os.Chtimes(path, time.Time{}, time.Now()) }

// removeWhere deletes the files that a condition chooses. An index's log and locks go by the time of the index.
func removeWhere(dir string, chosen func(name string, used time.Time) bool) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range slices.Backward(entries) {
		main := entry.Name()
		if base, _, isIndex := strings.Cut(main, ".db"); isIndex {
			main = base + ".db"
		}
		info, err := os.Stat(filepath.Join(dir, main))
		if errors.Is(err, os.ErrNotExist) {
			info, err = entry.Info()
		}
		if err == nil && chosen(entry.Name(), info.ModTime()) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
