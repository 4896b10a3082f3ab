package capture

import (
	"context"
	"errors"
	"time"

	"plugdeck/plugins/internal/rows"
)

// snapshotStep is how long a snapshot reads before it stores its listing.
const snapshotStep = 10 * time.Second

func markPending(root string) rows.Statement {
	return rows.Do(`INSERT INTO projects VALUES (?, 0, 0, 0, 0, 1) ON CONFLICT DO UPDATE SET pending = 1`, root)
}

// RequestSnapshot notes that the project at root is to be read by the next [Store.Snapshots].
func (s *Store) RequestSnapshot(ctx context.Context, root string) error {
	return s.run(ctx, markPending(root))
}

// Snapshots reads whatever hooks have left unread, in any project.
func (s *Store) Snapshots(ctx context.Context, limits Limits) error {
	roots, err := rows.All(ctx, s.db, rows.Value[string], `SELECT root FROM projects WHERE pending ORDER BY scanned DESC`)
	for _, root := range roots {
		err = errors.Join(err, s.Snapshot(ctx, limits, root))
	}
	return err
}

// Snapshot reads whatever of a project has not been read, giving way to hooks.
func (s *Store) Snapshot(ctx context.Context, limits Limits, root string) error {
	r := request{key: root, project: root, limits: limits, backlog: true}
	if r.named() {
		parts, err := selectRecords(ctx, s.db, `root = ? AND ended = 0`, root)
		if err != nil || len(parts) == 0 {
			return err
		}
		r.project = parts[0].Project
	}
	for {
		began := time.Now()
		r.enough = func() bool { return time.Since(began) > snapshotStep || s.wanted(r.project) }
		sc, err := s.look(ctx, r)
		if err != nil || !sc.unfinished() {
			return ignoreTooLarge(err)
		}
		time.Sleep(10 * time.Millisecond) // This is longer than a waiting hook sleeps.
	}
}
