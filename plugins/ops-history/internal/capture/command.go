package capture

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"plugdeck/plugins/ops-history/internal/rows"
	"plugdeck/plugins/ops-history/internal/transcript"
	"plugdeck/sdk/project"
	"plugdeck/sdk/sqlite"
)

const (
	// reserve is the part of a hook's time that is left for recording.
	reserve = 900 * time.Millisecond
	// slice is how long a snapshot reads before it stores its listing.
	slice = 10 * time.Second
)

// SessionRoot returns the project to capture for a session whose hook ran in
// root. A command that moves into a subfolder or a nested repository is still in
// the project that the session began in.
func (s *Store) SessionRoot(ctx context.Context, session, root string) (string, error) {
	first, err := rows.First(ctx, s.db, rows.Value[string], `SELECT root FROM sessions WHERE id = ?`, session)
	switch {
	case err != nil:
		return "", err
	case first == nil:
		_, err = s.db.ExecContext(ctx, `INSERT OR IGNORE INTO sessions VALUES (?, ?, ?)`, session, root, now())
		return root, err
	case *first == root || !project.Contains(*first, root) || project.Scannable(*first) != nil,
		slices.Contains(project.Worktrees(*first), root), project.NewIgnore(*first).Ignored(root[len(*first)+1:], true):
		return root, nil
	default:
		return *first, nil
	}
}

// BeforeCommand brings the project's listing up to date and opens the command's
// record. It reports whether files are left for [Store.Snapshot] to read.
func (s *Store) BeforeCommand(ctx context.Context, limits Limits, command Record) (more bool, err error) {
	command.Watched, command.Head = true, ReadHead(ctx, command.Root)
	more, err = s.look(ctx, command.Root, limits, hookTime(ctx), true, &command)
	if errors.Is(err, errTooLarge) {
		return false, nil // the hook after the command says so on its record
	}
	return more, err
}

// AfterCommand finishes the command's record with what changed since
// [Store.BeforeCommand]. If it runs out of time, the next scan does.
func (s *Store) AfterCommand(ctx context.Context, limits Limits, command Record) (more bool, err error) {
	opened, err := selectRecords(ctx, s.db, `id = ?`, command.ID)
	if err != nil || len(opened) > 0 && opened[0].Ended != 0 {
		return false, err
	}
	command.Reported = cmp.Or(command.Reported, now())
	if len(opened) == 0 {
		return s.unwatched(ctx, limits, command)
	}
	if _, err := s.db.ExecContext(ctx, `UPDATE captures SET reported = ?, duration = ?, failed = ?, response = ? WHERE id = ? AND reported = 0`,
		command.Reported, command.Duration, command.Failed, command.Response, command.ID); err != nil {
		return false, err
	}
	more, err = s.look(ctx, opened[0].Root, limits, hookTime(ctx), false, nil)
	if errors.Is(err, errTooLarge) {
		return s.unwatched(ctx, limits, command)
	}
	return more, err
}

// OpenCommands returns the commands whose first hook ran and whose second has not finished.
func (s *Store) OpenCommands(ctx context.Context) ([]Record, error) {
	return selectRecords(ctx, s.db, `ended = 0 AND tool = ? ORDER BY started`, transcript.Bash)
}

// unwatched records a command whose changes are not known. They are recorded as
// outside ones if the project can be scanned.
func (s *Store) unwatched(ctx context.Context, limits Limits, command Record) (more bool, err error) {
	command.Started, command.Ended = command.Reported-max(command.Duration, 0), command.Reported
	var count int
	err = s.db.QueryRowContext(ctx, `SELECT count(*) FROM projects WHERE root = ? AND too_large >= ?`, command.Root, limits.Files).Scan(&count)
	if count > 0 {
		command.note(fmt.Sprintf("Not captured: the project has more than %d files (max_files).", limits.Files))
	} else {
		command.note("Not captured: the hook before the command did not run, or missed its deadline. What changed is recorded as an Outside operation, if the project was seen before.")
	}
	if err = errors.Join(err, s.Save(ctx, &command)); err != nil || count > 0 {
		return false, err
	}
	if more, err = s.look(ctx, command.Root, limits, hookTime(ctx), false, nil); errors.Is(err, errTooLarge) {
		return false, nil
	}
	return more, err
}

// Snapshot reads whatever of a project has not been read, giving way to hooks.
func (s *Store) Snapshot(ctx context.Context, limits Limits, root string) error {
	for {
		began := time.Now()
		more, err := s.look(ctx, root, limits, func() bool { return time.Since(began) > slice || s.wanted(root) }, true, nil)
		if errors.Is(err, errTooLarge) {
			return nil
		} else if err != nil || !more {
			return err
		}
		time.Sleep(10 * time.Millisecond) // longer than a waiting hook sleeps
	}
}

// hookTime tells when a hook has to stop reading.
func hookTime(ctx context.Context) func() bool {
	deadline, ok := ctx.Deadline()
	if !ok {
		deadline = time.Now().Add(time.Minute)
	}
	return func() bool { return time.Until(deadline) < reserve }
}

// look scans a project, and gives what changed to the commands that were
// running. opening, if set, is a command that starts from this scan.
func (s *Store) look(ctx context.Context, root string, limits Limits, enough func() bool, backlog bool, opening *Record) (more bool, err error) {
	unlock, err := s.Lock(ctx, root)
	if err != nil {
		return false, err
	}
	defer unlock()
	sc, err := s.scan(ctx, root, limits, enough, backlog)
	if err != nil {
		return false, err
	}
	return sc.waiting > 0, sqlite.Transact(ctx, s.db, func(tx *sql.Tx) error {
		if err := errors.Join(sc.commit(ctx, tx), sc.attribute(ctx, tx, opening)); err != nil || opening == nil {
			return err
		}
		if known, err := selectRecords(ctx, tx, `id = ?`, opening.ID); err != nil || len(known) > 0 {
			return err
		}
		if opening.Started = sc.ended; sc.waiting > 0 {
			opening.note(fmt.Sprintf("Not covered: %d files had not been read when the command began.", sc.waiting))
		}
		return opening.save(ctx, tx)
	})
}
