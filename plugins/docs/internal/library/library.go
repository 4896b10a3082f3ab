// Package library keeps the indexes of sources open and fresh, and searches
// several as one.
package library

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"plugdeck/plugins/docs/internal/index"
	"plugdeck/plugins/docs/internal/source"
	"plugdeck/sdk"
	"plugdeck/sdk/project"
	"plugdeck/sdk/sqlite"
)

// Kind is how a source comes to be.
type Kind string

// The kinds.
const (
	Manual     Kind = "manual"
	Project    Kind = "project"
	Configured Kind = "configured" // a folder or a database, whichever the path names
)

// Source is a named set of documents.
type Source struct {
	Name, Description string
	Kind              Kind
	// Path is absolute, or empty for the manual.
	Path string
	// Generated are the paths that plugins write in a project. A folder's ends in a slash.
	Generated []string
	// Fault, if set, is why the source cannot be used.
	Fault error
}

// Library is safe for concurrent use.
type Library struct {
	manual  func() (source.Listing, error)
	mutex   sync.Mutex
	handles map[string]*handle
}

// New returns a library whose bundled source is these files.
func New(manual fs.FS) *Library {
	return &Library{
		manual:  sync.OnceValues(func() (source.Listing, error) { return source.Bundle(manual) }),
		handles: map[string]*handle{},
	}
}

// handle is one source's index in this process.
type handle struct {
	id string
	// lock guards the rest. Unlike a mutex, it can be waited for with a context.
	lock  *semaphore.Weighted
	index *index.Index
	// shipped says that index is the source itself, and not a cache of it.
	shipped bool
	// stamp is that of the source's database when its layout was found out.
	stamp string
	// layout is that of the source's database, unless it is shipped.
	layout     source.Layout
	freshUntil time.Time
	// touched is when the cache was last marked as in use.
	touched time.Time
}

// id names a source's cache and its key in the bucket. It does not depend on
// the source's name, and two builds with different manuals do not share one.
func (l *Library) id(s Source) string {
	place := s.Path
	if s.Kind == Manual {
		if listing, err := l.manual(); err == nil { // refresh reports the error
			place = listing.Fingerprint()
		}
	}
	return fmt.Sprintf("%s-%.8x", s.Kind, sha256.Sum256([]byte(place)))
}

func (l *Library) handle(s Source) *handle {
	id := l.id(s)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.handles[id] == nil {
		l.handles[id] = &handle{id: id, lock: semaphore.NewWeighted(1)}
	}
	return l.handles[id]
}

// Close closes the indexes that are not in use.
func (l *Library) Close() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, h := range l.handles {
		if h.lock.TryAcquire(1) {
			h.close()
			h.lock.Release(1)
		}
	}
}

func (h *handle) close() {
	if h.index != nil {
		_ = h.index.Close() // every write was committed or rolled back
	}
	h.index = nil
	h.shipped = false
	h.stamp = ""
	h.freshUntil = time.Time{}
}

// Use brings a source's index up to date and lends it to do. If a cache turns
// out to be damaged, it is rebuilt and do runs again.
func (l *Library) Use(ctx context.Context, call *sdk.Call, s Source, do func(*index.Index) error) error {
	return l.use(ctx, call, s, &visit{}, do)
}

// Progress is how far a source's indexing is.
type Progress struct {
	Source      string
	Done, Total int
}

// Prepare indexes the sources until the deadline. It returns nil if nothing is
// left to do. A source's error is left for its next use to report.
func (l *Library) Prepare(ctx context.Context, call *sdk.Call, sources []Source, deadline time.Time) *Progress {
	for _, s := range sources {
		v := &visit{deadline: deadline}
		if err := l.use(ctx, call, s, v, func(*index.Index) error { return nil }); errors.Is(err, index.ErrPaused) {
			return &v.progress
		}
	}
	return nil
}

// visit holds the options of one use of a source.
type visit struct {
	// again says that the same call has just looked at the source.
	again bool
	// deadline, if set, is when indexing pauses, and progress how far it got.
	deadline time.Time
	progress Progress
}

func (l *Library) use(ctx context.Context, call *sdk.Call, s Source, v *visit, do func(*index.Index) error) error {
	if s.Fault != nil {
		return s.Fault
	}
	h := l.handle(s)
	if err := h.lock.Acquire(ctx, 1); err != nil {
		return err
	}
	defer h.lock.Release(1)
	attempt := func() error {
		if h.index == nil || !v.again && time.Now().After(h.freshUntil) {
			if err := l.refresh(ctx, call, s, h, v); err != nil {
				return err
			}
		}
		return do(h.index)
	}
	err := attempt()
	if !sqlite.Damaged(err) || h.index == nil {
		return err
	} else if h.shipped {
		return fmt.Errorf("%s is damaged: fetch or build it again: %w", s.Path, err)
	}
	call.Log.Warn("rebuilding a damaged index", "source", s.Name, "error", err)
	if err := h.discard(call); err != nil {
		return err
	}
	return attempt()
}

func (l *Library) refresh(ctx context.Context, call *sdk.Call, s Source, h *handle, v *visit) error {
	if h.index != nil && h.index.Replaced() {
		h.close()
	}
	began := time.Now()
	listing, err := l.list(ctx, s, h)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s does not exist: restore it, or correct the source's path in the configuration", s.Path)
	} else if err != nil {
		return err
	}
	freshUntil := source.FreshUntil(began)
	if listing == nil {
		h.freshUntil = freshUntil
		return nil
	}
	defer listing.Close()
	if err := h.openCache(ctx, call); err != nil {
		return err
	}
	changed, err := h.index.Update(ctx, listing, func(done, total int) bool {
		v.progress = Progress{Source: s.Name, Done: done, Total: total}
		call.Progress(float64(done), float64(total), "Indexing "+s.Name)
		return v.deadline.IsZero() || time.Now().Before(v.deadline)
	})
	if err != nil {
		return err
	}
	h.freshUntil = freshUntil
	if changed {
		return h.record(ctx, call)
	}
	return nil
}

// list returns what the source holds now, or nil if it is a current index of ours, which it opens.
func (l *Library) list(ctx context.Context, s Source, h *handle) (source.Listing, error) {
	switch s.Kind {
	case Manual:
		return l.manual()
	case Project:
		return source.Project(ctx, s.Path, s.Generated)
	}
	place := project.Resolve(s.Path)
	info, err := os.Stat(place)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		if h.shipped {
			h.close()
		}
		return source.Folder(ctx, place)
	case !info.Mode().IsRegular() || source.IsDocument(place):
		return nil, fmt.Errorf("%s is neither a folder nor a .db index: name its folder, %s", s.Path, filepath.Dir(s.Path))
	}
	stamp, err := source.Stamp(place)
	if err != nil {
		return nil, err
	}
	if stamp != h.stamp {
		h.close()
		h.index, err = index.OpenShipped(ctx, place)
		switch {
		case errors.Is(err, index.ErrOutdated):
			h.layout = source.Outdated
		case errors.Is(err, index.ErrCmdop):
			h.layout = source.Cmdop
		case err != nil:
			return nil, err
		}
		h.stamp, h.shipped = stamp, err == nil
	}
	if h.shipped {
		return nil, nil
	}
	return source.Database(place, stamp, h.layout), nil
}
