package capture

import (
	"context"
	"slices"
	"sync"
	"time"

	"plugdeck/plugins/internal/rows"
)

// recheckDelay is a little more than the usual [tick].
const recheckDelay = 60 * time.Millisecond

// rechecks are the scans that follow a command once the clock has moved on.
//
// A scan cannot trust the stat of what changed within the last tick of the clock, so the next one
// reads those files again, and asks git again. After a commit that takes tens of milliseconds.
// A recheck does it while the model is thinking, which leaves the next hook nothing to do.
type rechecks struct {
	// ctx ends when the store closes.
	ctx    context.Context
	cancel context.CancelFunc
	// running is held for reading by each recheck.
	running sync.RWMutex
}

// end stops the rechecks, and waits for those under way.
func (r *rechecks) end() {
	r.cancel()
	r.running.Lock()
	defer r.running.Unlock()
}

// provisional reports whether the scan saw something too new to trust its stat.
func (sc *scan) provisional() bool {
	return slices.ContainsFunc(sc.folders, func(f *folder) bool { return f.stamp == 0 }) ||
		slices.ContainsFunc(sc.repositories, func(r *repository) bool { return r.changed })
}

// recheckSoon has a project scanned again, unless another scan comes first: see [Store.takeTree].
// Only a process that stays alive has a watcher.
func (s *Store) recheckSoon(r request) {
	if r.tree != nil && r.tree.watcher != nil {
		r.tree.recheck = time.AfterFunc(recheckDelay, func() { _ = s.recheck(r) }) // The next hook meets the same error, and tells it.
	}
}

// recheck stores what a scan finds only if that is nothing new. Changes are left to the
// next hook, since one that is seen half made would be recorded as two.
func (s *Store) recheck(r request) error {
	s.rechecks.running.RLock()
	defer s.rechecks.running.RUnlock()
	ctx, cancel := context.WithTimeout(s.rechecks.ctx, snapshotStep)
	defer cancel()
	if err := ctx.Err(); err != nil {
		return err
	}
	unlock, err := s.Lock(ctx, r.project)
	if err != nil {
		return err
	}
	defer unlock()
	// A command that is running may be half way through destroying the repository, which a scan would copy.
	if open, err := s.watchedCommands(ctx, r.key, longestCommand); err != nil || len(open) > 0 {
		return err
	}
	r.tree = s.takeTree(r)
	defer s.keepTree(r.key, r.tree)
	// Another window's scan has done the work, and a listing that was purged must not come back.
	last, err := rows.First(ctx, s.db, rows.Value[int64], `SELECT scanned FROM projects WHERE root = ?`, r.key)
	if last == nil || *last != r.tree.scanned {
		return err
	}
	r.enough = func() bool { return s.wanted(r.project) }
	sc, err := s.scan(ctx, r)
	if err != nil || len(sc.deltas) > 0 || sc.unfinished() {
		return err
	}
	if err := s.record(ctx, sc); err != nil {
		return err
	}
	s.disk.flushSoon()
	return nil
}
