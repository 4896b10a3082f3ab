package capture

import (
	"context"
	"database/sql"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"plugdeck/plugins/ops-history/internal/diff"
	"plugdeck/plugins/ops-history/internal/rows"
	"plugdeck/plugins/ops-history/internal/transcript"
	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/sdk/project"
	"plugdeck/sdk/sqlite"
)

// BeforeEdit keeps the file that an edit is about to change, ignored or not.
// A file outside the project and its worktrees is not read.
func (s *Store) BeforeEdit(ctx context.Context, limits Limits, edit Record, path string) error {
	path = project.Resolve(path) // the client writes through links
	root := Holder(project.Worktrees(edit.Root), path)
	if root == "" {
		return nil
	}
	edit.Root, edit.Started, edit.Watched, edit.Head = root, now(), true, ReadHead(ctx, root)
	state, content, err := version.Observe(path, limits.FileSize)
	if err != nil {
		return nil // the client cannot read it either, and a record without a capture says enough
	}
	edit.Changes = []version.Change{{Path: path, Before: state}}
	for dir := filepath.Dir(path); state.Kind == version.Absent && len(dir) > len(root); dir = filepath.Dir(dir) {
		if state, _, _ = version.Observe(dir, 0); state.Kind == version.Absent {
			edit.Changes = append(edit.Changes, version.Change{Path: dir, Before: state})
		}
	}
	kept := s.pack(edit.Changes[0].Before, content)
	return sqlite.Transact(ctx, s.db, func(tx *sql.Tx) error {
		if known, err := selectRecords(ctx, tx, `id = ?`, edit.ID); err != nil || len(known) > 0 {
			return err
		}
		if err := putContents(ctx, tx, kept); err != nil {
			return err
		}
		return edit.save(ctx, tx)
	})
}

// AfterEdit finishes the record that [Store.BeforeEdit] opened. Without one, the
// edit is recorded as not watched, and its transcript is all the evidence.
func (s *Store) AfterEdit(ctx context.Context, limits Limits, edit Record) error {
	opened, err := s.withChanges(ctx, `id = ?`, edit.ID)
	if err != nil || len(opened) > 0 && opened[0].Ended != 0 {
		return err
	}
	if len(opened) == 0 {
		edit.Started, edit.Reported, edit.Ended = now()-max(edit.Duration, 0), now(), now()
		return s.Save(ctx, &edit)
	}
	record := opened[0]
	var contents []packed
	for i := range record.Changes {
		change := &record.Changes[i]
		var content []byte
		change.After, content, _ = version.Observe(change.Path, limits.FileSize) // the state then says that it was not read
		contents = append(contents, s.pack(change.After, content))
		if change.After.Kind == version.File && !edit.Failed && s.overtaken(ctx, change.Before, edit) {
			change.Doubt = "it changed while the edit was waiting for permission"
		}
		if !change.Before.Complete() || !change.After.Complete() {
			record.note(fmt.Sprintf("Not covered, being over the size limit or unreadable: %s.", change.Path))
		}
	}
	if edit.Failed {
		record.Failed, record.Response = true, edit.Response
		// An edit fails when someone else has changed the file, and that change is theirs.
		record.Changes = slices.DeleteFunc(record.Changes, func(c version.Change) bool { return c.After.Size > 0 || c.Before == c.After })
	}
	return sqlite.Transact(ctx, s.db, func(tx *sql.Tx) error {
		record.Reported, record.Ended = now(), now()
		if err := putContents(ctx, tx, contents...); err != nil {
			return err
		}
		if err := record.reclaim(ctx, tx); err != nil {
			return err
		}
		return record.save(ctx, tx)
	})
}

// overtaken reports whether the client edited something other than what the
// first hook saw. That hook runs before the user is asked, and they may go on typing.
func (s *Store) overtaken(ctx context.Context, before version.State, edit Record) bool {
	op := transcript.Operation{Call: transcript.Call{Tool: edit.Tool}, Outcome: transcript.Outcome{Result: edit.Response}}
	edited := op.Detail().Before
	content, err := s.Content(ctx, before)
	if edited == nil || err != nil || diff.Binary(string(content)) {
		return false
	}
	plain := strings.NewReplacer("\r", "", "\ufeff", "")
	return plain.Replace(*edited) != plain.Replace(string(content))
}

// reclaim takes the edit's change away from scans that ran during it and saw it first.
func (r *Record) reclaim(ctx context.Context, tx *sql.Tx) error {
	justNow := r.Ended - slack.Microseconds() // such a scan may have seen the file half written
	for _, c := range r.Changes {
		if _, err := tx.ExecContext(ctx, `DELETE FROM deltas WHERE root = ? AND time > ? AND path = ? AND (before = ? AND after = ? OR time > ? AND after LIKE 'f%')`,
			r.Root, r.Started, c.Path, c.Before, c.After, justNow); err != nil {
			return err
		}
		rivals, err := selectRecords(ctx, tx, `ended > ? AND tool IN (?, ?) AND EXISTS (
			SELECT 1 FROM changes WHERE capture = id AND path = ? AND (before = ? AND after = ? OR ended > ? AND after LIKE 'f%'))`,
			r.Started, transcript.Bash, Outside, c.Path, c.Before, c.After, justNow)
		if err != nil {
			return err
		}
		for _, rival := range rivals {
			// A new number has the history read the record again.
			if err := rows.Run(ctx, tx, rows.Do(`DELETE FROM changes WHERE capture = ? AND path = ?`, rival.ID, c.Path),
				rows.Do(`UPDATE counter SET seq = seq + 1`), rows.Do(`UPDATE captures SET seq = (SELECT seq FROM counter) WHERE id = ?`, rival.ID)); err != nil {
				return err
			}
		}
	}
	return nil
}

// Holder returns the innermost of the roots that path lies below, or "".
func Holder(roots []string, path string) string {
	holder := ""
	for _, root := range roots {
		if root != path && project.Contains(root, path) && len(root) > len(holder) && project.Scannable(root) == nil {
			holder = root
		}
	}
	return holder
}
