package capture

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"plugdeck/plugins/internal/rows"
	"plugdeck/plugins/ops-history/internal/inuse"
	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/sdk/sqlite"
)

const (
	// Files are read and stored in chunks of at most this many bytes or files,
	// so that no transaction keeps other windows waiting.
	chunkSize  = 8 << 20
	chunkFiles = 512
	// maxBusyFile is the largest file, databases aside, that is read again and again while another program writes it.
	maxBusyFile = 1 << 20
)

// read stores the contents of the files that the walk asked for, until the scan is told to stop.
func (s *Store) read(ctx context.Context, sc *scan) error {
	queue, err := s.queue(ctx, sc)
	if err != nil {
		return err
	}
	for first := true; len(queue) > 0 && (first || !sc.enough()); first = false {
		n := 0
		for size := int64(0); n < min(len(queue), chunkFiles) && (n == 0 || size+queue[n].entry.Size <= chunkSize); n++ {
			size += queue[n].entry.Size
		}
		if err := s.readChunk(ctx, sc, queue[:n]); err != nil {
			return err
		}
		queue = queue[n:]
	}
	sc.waiting += len(queue)
	return nil
}

// queue returns the files to read in the order of their worth, and notes why the others are not read.
func (s *Store) queue(ctx context.Context, sc *scan) ([]unread, error) {
	restoring := map[string]bool{}
	if len(sc.unread) > 0 {
		if err := rows.Each(ctx, s.db, rows.Value[string], func(path string) error {
			restoring[path] = true
			return nil
		}, `SELECT path FROM captures JOIN changes ON capture = id WHERE ended = 0 AND tool = ?`, Rollback); err != nil {
			return nil, err
		}
	}
	var mayBeBusy []string
	queue := slices.DeleteFunc(sc.unread, func(file unread) bool {
		path := sc.absolute(file.path)
		if file.entry.Size > maxBusyFile && !file.named && !version.IsDatabase(path) {
			mayBeBusy = append(mayBeBusy, path)
		}
		return file.backlog && !sc.backlog || restoring[path] && !file.named
	})
	busy := inuse.Writing(ctx, mayBeBusy)
	// Small files come first: they are the most for the time, and the likeliest to be someone's work.
	slices.SortFunc(queue, func(a, b unread) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(a.entry.Size, b.entry.Size))
	})
	var named int64
	return slices.DeleteFunc(queue, func(file unread) bool {
		size := file.entry.Size
		switch {
		case busy[sc.absolute(file.path)]:
			sc.unkept[file.path] = "another program is writing it"
		case file.named && named+size <= sc.limits.Share():
			named += size
			return false
		case file.named, sc.covered+size > sc.limits.Share():
			sc.unkept[file.path] = "it does not fit in half of max_store_mb"
		case file.ignored && sc.ignoredCovered+size > sc.limits.IgnoredSize:
			sc.unkept[file.path] = "it does not fit in max_ignored_mb"
		default:
			sc.covered += size
			if file.ignored {
				sc.ignoredCovered += size
			}
			return false
		}
		return true
	}), nil
}

// rank puts first what a command is about to destroy, then what has changed, and ignored folders last.
func (file unread) rank() int {
	switch {
	case file.named:
		return 0
	case file.ignored:
		return 3
	case file.backlog:
		return 2
	default:
		return 1
	}
}

func (s *Store) readChunk(ctx context.Context, sc *scan, files []unread) error {
	// Copying a large file has to end while a hook can still record what it has.
	copying := ctx
	if deadline, ok := ctx.Deadline(); ok && sc.hurried {
		var cancel context.CancelFunc
		copying, cancel = context.WithDeadline(ctx, deadline.Add(-reserve/2))
		defer cancel()
	}
	contents, failures := make([]packed, len(files)), make([]error, len(files))
	var group errgroup.Group
	group.SetLimit(workers())
	for i, file := range files {
		group.Go(func() error {
			var state version.State
			e := file.entry
			state, contents[i], failures[i] = s.take(copying, sc.absolute(file.path), max(e.Size, sc.limits.FileSize), file.known)
			e.Hash = (version.Hash{})
			if failures[i] == nil && state.Kind == e.Kind && state.Read() {
				e.State, e.recent = state, e.changed > sc.began*1000-tick(e.changed)
			}
			return nil
		})
	}
	_ = group.Wait() // Each file has its own failure. Such a file stays unread, and is tried again next time.
	for i, failure := range failures {
		if errors.Is(failure, context.DeadlineExceeded) {
			sc.waiting++
		} else if failure != nil {
			sc.unkept[files[i].path] = "it could not be kept: " + failure.Error()
		}
	}
	if !slices.ContainsFunc(contents, func(p packed) bool { return p.stored != 0 }) {
		return nil
	}
	sc.stored = true
	return sqlite.Transact(ctx, s.db, func(tx *sql.Tx) error { return putContents(ctx, tx, contents...) })
}
