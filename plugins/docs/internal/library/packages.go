package library

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"plugdeck/plugins/docs/internal/dependency"
	"plugdeck/plugins/docs/internal/reference"
	"plugdeck/plugins/docs/internal/source"
	"plugdeck/sdk"
	"plugdeck/sdk/sqlite"
)

// Packages keeps the indexes of installed packages open. An index is named for the content
// of its package, so all projects share it. The zero value is ready, and safe for concurrent use.
type Packages struct {
	// handles has a *packageHandle for each key, and names a nameList.
	handles, names sync.Map
	tidied         sync.Once
}

// packageHandle is one installed package in this process.
type packageHandle struct {
	// lock guards the rest. Unlike a mutex, it can be waited for with a context.
	lock  *semaphore.Weighted
	index *reference.Index
	path  string
	// stamp is the package's when the index was opened. A working copy is not checked again before freshUntil.
	stamp      string
	freshUntil time.Time
}

// keyOf tells installed packages apart. Those of one Python environment share a folder.
func keyOf(p dependency.Package) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(p.Dir+"\x00"+p.Name)))
}

// Use lends do the indexes of some packages, in their order. It builds those that do not
// exist. If one turns out to be damaged, they are rebuilt and do runs again.
func (ps *Packages) Use(ctx context.Context, call *sdk.Call, packages []dependency.Package, do func([]reference.Package) error) error {
	handles := map[string]*packageHandle{}
	// The locks are taken in one order, so that two calls never wait for each other.
	byKey := func(a, b dependency.Package) int { return cmp.Compare(keyOf(a), keyOf(b)) }
	for _, p := range slices.SortedFunc(slices.Values(packages), byKey) {
		if handles[keyOf(p)] != nil {
			continue
		}
		stored, _ := ps.handles.LoadOrStore(keyOf(p), &packageHandle{lock: semaphore.NewWeighted(1)})
		h := stored.(*packageHandle)
		if err := h.lock.Acquire(ctx, 1); err != nil {
			return err
		}
		defer h.lock.Release(1)
		handles[keyOf(p)] = h
	}
	attempt := func() error {
		var open []reference.Package
		for _, p := range packages {
			h := handles[keyOf(p)]
			if err := ps.refresh(ctx, call, p, h); err != nil {
				return fmt.Errorf("index %s: %w", p.ID(), err)
			}
			open = append(open, reference.Package{Package: p, Index: h.index})
		}
		return do(open)
	}
	err := attempt()
	if !sqlite.Damaged(err) {
		return err
	}
	call.Log.Warn("rebuilding a damaged index", "package", packages[0].ID(), "error", err)
	for _, h := range handles {
		h.close()
		if h.path == "" {
			continue
		}
		if err := sqlite.Remove(h.path); err != nil {
			return err
		}
	}
	return attempt()
}

func (ps *Packages) refresh(ctx context.Context, call *sdk.Call, p dependency.Package, h *packageHandle) error {
	began := time.Now()
	if h.index != nil && p.Local && began.Before(h.freshUntil) {
		return nil
	}
	stamp, err := p.Stamp(ctx)
	h.freshUntil = source.FreshUntil(began)
	if err != nil || h.index != nil && stamp == h.stamp {
		return err
	}
	h.close()
	files, err := p.Open(ctx)
	if err != nil {
		return err
	}
	defer files.Close()
	digest, err := files.Digest(ctx)
	if err != nil {
		return err
	}
	dir, err := ps.dir(call)
	if err != nil {
		return err
	}
	name := fmt.Sprintf("%d-%s.db", reference.Version, digest)
	if p.Local { // Each edit of a working copy would otherwise leave an index behind.
		name = keyOf(p) + "-" + name
		removeWhere(dir, func(old string, _ time.Time) bool {
			return strings.HasPrefix(old, keyOf(p)+"-") && !strings.HasPrefix(old, name)
		})
	}
	h.path, h.stamp = filepath.Join(dir, name), stamp
	h.index, err = reference.Open(ctx, h.path, files, func(done, total int) {
		call.Progress(float64(done), float64(total), "Indexing "+p.ID())
	})
	markUsed(h.path)
	return err
}

func (h *packageHandle) close() {
	if h.index != nil {
		_ = h.index.Close() // It was only read since it was built.
	}
	h.index = nil
}

// Close closes the indexes that are not in use.
func (ps *Packages) Close() {
	for _, stored := range ps.handles.Range {
		h := stored.(*packageHandle)
		if h.lock.TryAcquire(1) {
			h.close()
			h.lock.Release(1)
		}
	}
}

// dir returns the folder of the packages' indexes. At its first use it deletes those that have gone unused.
func (ps *Packages) dir(call *sdk.Call) (string, error) {
	dir, err := call.DataDir()
	if err != nil {
		return "", err
	}
	dir = filepath.Join(dir, "packages")
	ps.tidied.Do(func() { removeWhere(dir, func(_ string, used time.Time) bool { return time.Since(used) > keepUnused }) })
	return dir, os.MkdirAll(dir, 0o700)
}
