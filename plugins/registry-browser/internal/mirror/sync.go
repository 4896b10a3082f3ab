package mirror

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"plugdeck/plugins/registry-browser/internal/record"
	"plugdeck/plugins/registry-browser/internal/registry"
	"plugdeck/sdk"
)

const (
	// overlap is how far each pass reaches into the last, for changes that a registry's cache showed late.
	overlap = 10 * time.Minute
	// maxRows ends a pass through a list that never does.
	maxRows = 2_000_000
)

// lockFile is locked by the one process that syncs. Unlike a lease, it is free the moment that its holder is killed.
func (m *Mirror) lockFile() string { return filepath.Join(m.dir, "sync.lock") }

// Sync brings the index up to date, after any sync that is running, and
// returns how many rows it fetched. Unless forced, it passes over a registry
// that is not due. A registry's failure is no error: it shows in [IndexState].
func (m *Mirror) Sync(ctx context.Context, force bool) (fetched int, err error) {
	lock := flock.New(m.lockFile())
	defer lock.Close()
	if err := m.await(ctx, lock); err != nil {
		return 0, err
	}
	for _, source := range m.sources("") {
		c, err := m.load(ctx, source)
		if err != nil {
			return fetched, err
		}
		if force || c.due() {
			w := walk{Mirror: m, source: source, checkpoint: c, before: fetched}
			if err := w.run(ctx); err != nil {
				return fetched, err
			}
			fetched += w.fetched
		}
	}
	return fetched, nil
}

// await takes the lock, showing the progress of whoever has it.
func (m *Mirror) await(ctx context.Context, lock *flock.Flock) error {
	for {
		if held, err := lock.TryLock(); held || err != nil {
			return err
		}
		count, err := m.Count(ctx, record.Official)
		if err != nil {
			return err
		}
		m.call.Progress(0, 0, fmt.Sprintf("another sync is running: %d servers so far", count))
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// walk is the sync of one registry.
type walk struct {
	*Mirror
	checkpoint
	source record.Source
	// fetched counts this walk's rows, and before those of the registries before it.
	fetched, before int
}

// run stores each page and then moves the checkpoint past it, so a kill costs one page at most.
func (w *walk) run(ctx context.Context) error {
	client := w.clients[w.source]
	client.OnWait = func(wait time.Duration) { w.progress(fmt.Sprintf("is busy: waiting %s", wait)) }
	resumed := w.Pass.Cursor != ""
	w.Failure = failure{}
	for {
		page, err := w.fetch(ctx, client)
		if code := registry.Status(err); resumed && (code == http.StatusBadRequest || code == http.StatusUnprocessableEntity) {
			w.Pass, resumed = pass{}, false // the cursor has expired
			continue
		} else if err != nil {
			return w.fail(ctx, err)
		}
		resumed = false
		if w.Pass.ID == 0 {
			w.Pass = pass{ID: time.Now().UnixNano(), Began: page.At}
		}
		if err := w.Put(ctx, w.Pass.ID, page.Records); err != nil {
			return err
		}
		for _, r := range page.Records {
			if r.Updated.After(w.Pass.Newest) {
				w.Pass.Newest = r.Updated
			}
		}
		w.fetched += len(page.Records)
		w.Pass.Rows += len(page.Records)
		w.Pass.Cursor, w.Total = page.Next, max(page.Total, 0)
		w.progress(fmt.Sprintf("records read: %d", w.Pass.Rows))
		if page.Next == "" {
			return w.finish(ctx)
		}
		if err := w.save(ctx); err != nil {
			return err
		}
	}
}

func (w *walk) fetch(ctx context.Context, client registry.Client) (page registry.Page, err error) {
	if w.source == record.Smithery {
		return registry.Smithery{Client: client}.List(ctx, w.Pass.Cursor)
	}
	official := registry.Official{Client: client}
	if page, err = official.List(ctx, w.Since, w.Pass.Cursor); err != nil {
		return page, err
	}
	if page.Next != "" && (page.Next == w.Pass.Cursor || w.Pass.Rows > maxRows) {
		w.Pass = pass{}
		return page, errors.New("its list does not end")
	}
	// When the version in the index is deleted, an older one can become the latest without showing as changed.
	for _, r := range page.Records {
		if r.Status != record.Deleted || !r.Superseded {
			continue
		}
		if stored, _ := w.indexed(ctx, r.Name, record.Official); stored.Version != r.Version { // Put reports a broken index
			continue
		}
		if latest, err := official.Get(ctx, r.Name); err == nil {
			page.Records = append(page.Records, latest)
		} else if registry.Status(err) != http.StatusNotFound {
			return page, err
		}
	}
	return page, nil
}

func (w *walk) finish(ctx context.Context) error {
	if w.Since.IsZero() { // the pass was through the whole list
		seen, err := w.Seen(ctx, w.source, w.Pass.ID)
		if err != nil {
			return err
		}
		if w.Partial = seen < w.Total; !w.Partial {
			if err := w.Sweep(ctx, w.source, w.Pass.ID); err != nil {
				return err
			}
		}
	}
	if w.source == record.Official && !w.Pass.Newest.IsZero() {
		// A row that was already passed may have changed while the pass ran.
		w.Since = slices.MinFunc([]time.Time{w.Pass.Newest, w.Pass.Began}, time.Time.Compare).Add(-overlap)
	}
	w.Synced, w.Pass = time.Now().UTC().Truncate(time.Second), pass{}
	return w.save(ctx)
}

func (w *walk) fail(ctx context.Context, cause error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	wait := retryAfter
	if refusal, ok := errors.AsType[*registry.StatusError](cause); ok {
		wait = max(wait, refusal.RetryAfter)
	}
	keyless := w.source == record.Smithery && registry.WantsKey(cause) && w.clients[w.source].Key == ""
	if keyless {
		wait = maxAge
	}
	w.Failure = failure{Message: w.explain(w.source, cause), Retry: time.Now().Add(wait), Keyless: keyless}
	return w.save(ctx)
}

func (w *walk) save(ctx context.Context) error {
	return sdk.Save(ctx, w.call.Bucket, checkpointKey(w.source), w.checkpoint)
}

func (w *walk) progress(message string) {
	total := 0
	if w.Total > 0 {
		total = w.before + w.fetched + max(w.Total-w.Pass.Rows, 0)
	}
	w.call.Progress(float64(w.before+w.fetched), float64(total), string(w.source)+" "+message)
}
