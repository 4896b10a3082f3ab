package history

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"plugdeck/plugins/internal/rows"
	"plugdeck/plugins/ops-history/internal/transcript"
	"plugdeck/sdk/edit"
)

// transactionTime is how long one transaction goes on taking batches while no other
// writer waits. Each commit rewrites much of the indexes, so few commits are best.
const transactionTime = time.Second

// source is a transcript with how much of it is indexed.
type source struct {
	transcript.File
	folder string
	from   transcript.Position
}

// parsed is a batch with what can be worked out before its turn to be written.
type parsed struct {
	*transcript.Batch
	folder, project string
	details         [][]byte
}

// Progress hears how many transcripts of how many have been read.
type Progress func(done, total int)

// Sync indexes what is new in the transcripts of some projects, or of all if
// projects is nil. It returns the transcripts that it may not read.
func (x *Index) Sync(ctx context.Context, projects []string, progress Progress) (unreadable []string, err error) {
	if projects == nil {
		// Whoever comes second waits, and then finds nothing left to do.
		unlock, err := edit.Lock(ctx, x.path+".all", time.Hour)
		if err != nil {
			return nil, err
		}
		defer unlock()
	}
	sessions, subagents, err := x.pending(ctx, projects)
	if err != nil {
		return nil, err
	}
	done := 0
	// A subagent belongs to its session's project, so sessions go first.
	for _, sources := range [][]source{sessions, subagents} {
		if len(sources) == 0 {
			continue
		}
		denied, err := x.index(ctx, sources, func() {
			done++
			if progress != nil {
				progress(done, len(sessions)+len(subagents))
			}
		})
		unreadable = append(unreadable, denied...)
		if err != nil {
			return nil, err
		}
	}
	return unreadable, nil
}

// pending returns the transcripts that differ from when they were last read.
func (x *Index) pending(ctx context.Context, projects []string) (sessions, subagents []source, err error) {
	folders, err := transcript.Folders()
	if err != nil {
		return nil, nil, fmt.Errorf("list Claude Code's transcripts: %w", err)
	}
	finder := finder{index: x, projects: projects, roots: map[string]string{}}
	for _, folder := range folders {
		files := finder.files(folder)
		if indexed, ok := x.indexed.Load(folder); len(files) == 0 || ok && slices.Equal(files, indexed.([]transcript.File)) {
			continue
		}
		waiting := len(sessions) + len(subagents)
		known := map[string]source{}
		if err := rows.Each(ctx, x.db, func(s *source) []any {
			return []any{
				&s.Path, &s.Size, &s.Modified,
				&s.from.Offset, &s.from.Tail, &s.from.Session, &s.from.Cwd, &s.from.Born, &s.from.Latest, &s.from.Damaged,
			}
		}, func(s source) error {
			known[s.Path] = s
			return nil
		}, `SELECT path, size, modified, offset, tail, session, cwd, born, latest, damaged FROM sources WHERE folder = ?`, folder); err != nil {
			return nil, nil, err
		}
		for _, file := range files {
			was := known[file.Path]
			switch next := (source{File: file, folder: folder, from: was.from}); {
			case was.Size == file.Size && was.Modified == file.Modified, file.Size == 0:
			case file.Subagent:
				subagents = append(subagents, next)
			default:
				sessions = append(sessions, next)
			}
		}
		if len(sessions)+len(subagents) == waiting {
			x.indexed.Store(folder, files)
		}
	}
	return sessions, subagents, nil
}

// index parses several sources at once, and writes their batches in order.
func (x *Index) index(ctx context.Context, sources []source, finished func()) (unreadable []string, err error) {
	group, ctx := errgroup.WithContext(ctx)
	queue := make(chan source, len(sources))
	batches := make(chan *parsed, 4)
	denied := make(chan string, len(sources))
	for _, s := range sources {
		queue <- s
	}
	close(queue)
	group.Go(func() error {
		defer close(batches)
		readers, ctx := errgroup.WithContext(ctx)
		for range min(runtime.GOMAXPROCS(0), 4, len(sources)) {
			readers.Go(func() error { return parse(ctx, queue, batches, denied) })
		}
		return readers.Wait()
	})
	group.Go(func() error {
		for first := range batches {
			if err := x.add(ctx, func(w *writer) {
				timeUp := time.After(transactionTime)
				for b := first; b != nil && w.err == nil; {
					w.batch(b)
					if b.Last {
						finished()
					}
					if x.wanted() {
						return
					}
					select {
					case b = <-batches:
					case <-time.After(transactionTime / 10): // a reader is in a long stretch with nothing to keep
						return
					case <-timeUp:
						return
					}
				}
			}); err != nil {
				return err
			}
		}
		return nil
	})
	err = group.Wait()
	close(denied)
	for path := range denied {
		unreadable = append(unreadable, path)
	}
	return unreadable, err
}

func parse(ctx context.Context, queue <-chan source, batches chan<- *parsed, denied chan<- string) error {
	reader := transcript.NewReader()
	roots := map[string]string{}
	details := new(packer)
	for s := range queue {
		err := reader.Read(ctx, s.File, s.from, func(batch *transcript.Batch) error {
			b := &parsed{Batch: batch, folder: s.folder, project: rootOf(roots, batch.Cwd)}
			for _, op := range batch.Operations {
				op.Settle()
				b.details = append(b.details, details.pack(op))
			}
			select {
			case batches <- b:
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
		switch {
		case errors.Is(err, fs.ErrPermission):
			denied <- s.Path
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return err
		}
	}
	return nil
}
