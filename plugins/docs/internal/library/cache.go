package library

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"plugdeck/plugins/docs/internal/index"
	"plugdeck/sdk"
	"plugdeck/sdk/sqlite"
)

// keepUnused is how long the cache of a source that nobody asks for is kept.
const keepUnused = 30 * 24 * time.Hour

// usedSuffix ends the name of an empty file whose time is a cache's last use.
const usedSuffix = ".db.used"

func (h *handle) openCache(ctx context.Context, call *sdk.Call) error {
	dir, err := call.DataDir()
	if err != nil {
		return err
	}
	if time.Since(h.touched) > time.Hour {
		// Housekeeping must not stop a search, on a full disk least of all.
		if err := errors.Join(os.WriteFile(filepath.Join(dir, h.id+usedSuffix), nil, 0o600), prune(ctx, call, dir)); err != nil {
			call.Log.Info("cannot tidy the indexes", "error", err)
		}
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

// prune deletes the caches that have gone unused: those of old projects, old
// sources and old manuals.
func prune(ctx context.Context, call *sdk.Call, dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		id, isMarker := strings.CutSuffix(entry.Name(), usedSuffix)
		if !isMarker {
			continue
		}
		if info, err := entry.Info(); err != nil || time.Since(info.ModTime()) < keepUnused {
			continue
		}
		base := filepath.Join(dir, id)
		if err := errors.Join(sqlite.Remove(base+".db"), call.Bucket.Delete(ctx, statusKey(id))); err != nil {
			return err
		}
		for _, suffix := range []string{".db.lock", ".db.update", usedSuffix} {
			_ = os.Remove(base + suffix) // empty, and perhaps never made
		}
	}
	return nil
}
