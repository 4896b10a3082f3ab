package capture

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"plugdeck/internal/bom"
	"plugdeck/plugins/internal/rows"
	"plugdeck/plugins/ops-history/internal/diff"
	"plugdeck/plugins/ops-history/internal/transcript"
	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/sdk/project"
	"plugdeck/sdk/sqlite"
)

// BeforeEdit keeps the file that an edit is about to change, wherever it is and whether or not git ignores it.
func (s *Store) BeforeEdit(ctx context.Context, limits Limits, edit Record, path string) error {
	path = project.Resolve(path) // The client writes through links.
	edit.Project = cmp.Or(Holder(project.Worktrees(edit.Project), path), edit.Project)
	edit.Started, edit.Watched = now(), true
	if project.Contains(edit.Project, path) {
		edit.Head = ReadHead(ctx, edit.Project)
	}
	state, kept, err := s.take(ctx, path, limits.Share(), version.Hash{})
	if err != nil {
		return nil // The client cannot read it either, and a record without a capture says enough.
	}
	edit.Changes = []version.Change{{Path: path, Before: state}}
	for dir := filepath.Dir(path); state.Kind == version.Absent; dir = filepath.Dir(dir) {
		if state, _, _ = version.Observe(dir, 0); state.Kind == version.Absent {
			edit.Changes = append(edit.Changes, version.Change{Path: dir, Before: state})
		}
	}
	err = sqlite.Transact(ctx, s.db, func(tx *sql.Tx) error {
		if known, err := selectRecords(ctx, tx, `id = ?`, edit.ID); err != nil || len(known) > 0 {
			return err
		}
		if err := putContents(ctx, tx, kept); err != nil {
			return err
		}
		return edit.save(ctx, tx)
	})
	return errors.Join(err, s.disk.flushNow())
}

// AfterEdit finishes the record that [Store.BeforeEdit] opened. There is none if that hook did not run, or if another
// hook has sent the edit to another file. Unless a scan had seen that file, the transcript is then all the evidence.
func (s *Store) AfterEdit(ctx context.Context, limits Limits, edit Record) error {
	opened, err := s.withChanges(ctx, `id = ?`, edit.ID)
	if err != nil || len(opened) > 0 && opened[0].Ended != 0 {
		return err
	}
	if len(opened) == 0 || opened[0].editedFile() != edit.editedFile() {
		edit.Started, edit.Changes = now()-max(edit.Duration, 0), s.asLastScanned(ctx, edit)
		if edit.Watched = edit.Changes != nil; !edit.Watched {
			edit.Reported, edit.Ended = now(), now()
			return sqlite.Transact(ctx, s.db, func(tx *sql.Tx) error { return edit.save(ctx, tx) })
		}
		opened = []Record{edit}
	}
	record := opened[0]
	var contents []packed
	for i := range record.Changes {
		change := &record.Changes[i]
		var content packed
		change.After, content, _ = s.take(ctx, change.Path, limits.Share(), change.Before.Hash) // The state then says that it was not read.
		contents = append(contents, content)
		if change.After.Kind == version.File && !edit.Failed && s.changedWhileAsking(ctx, change.Before, edit) {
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
		if err := reclaim(ctx, tx, record.Changes, record.Started, record.Ended); err != nil {
			return err
		}
		return record.save(ctx, tx)
	})
}

func (r *Record) editedFile() string {
	return transcript.NewCall(r.Tool, r.Input, r.Cwd).Subject
}

// asLastScanned begins an edit's change from the project's listing, if that has what the client says that it edited.
func (s *Store) asLastScanned(ctx context.Context, edit Record) []version.Change {
	path := project.Resolve(edit.editedFile())
	dir, _ := filepath.Rel(edit.Project, filepath.Dir(path))
	entries, _ := s.storedListing(ctx, edit.Project, dir) // A folder that is not listed, or cannot be read, has no entries.
	before := stateOf(find(entries, filepath.Base(path)))
	if before.Kind != version.File {
		return nil
	}
	if same, _ := s.wasEdited(ctx, before, edit); !same {
		return nil
	}
	return []version.Change{{Path: path, Before: before}}
}

// changedWhileAsking reports whether the client edited something other than what the
// first hook saw. That hook runs before the user is asked, and they may go on typing.
func (s *Store) changedWhileAsking(ctx context.Context, before version.State, edit Record) bool {
	same, known := s.wasEdited(ctx, before, edit)
	return known && !same
}

// wasEdited compares a version with the text that the client says that it edited, which has lost its line ends.
func (s *Store) wasEdited(ctx context.Context, before version.State, edit Record) (same, known bool) {
	op := transcript.Operation{Call: transcript.Call{Tool: edit.Tool}, Outcome: transcript.Outcome{Result: edit.Response}}
	edited := op.Detail().Before
	content, err := s.Content(ctx, before)
	if edited == nil || err != nil || diff.Binary(string(content)) {
		return false, false
	}
	plain := func(text string) string { return strings.ReplaceAll(bom.Decode(text), "\r", "") }
	return plain(*edited) == plain(string(content)), true
}

// reclaim takes an edit's changes away from the scans that saw them first, between two times.
func reclaim(ctx context.Context, tx *sql.Tx, changes []version.Change, started, ended int64) error {
	justNow := ended - slack.Microseconds() // Such a scan may have seen the file half written.
	for _, c := range changes {
		statements := []rows.Statement{rows.Do(`DELETE FROM deltas WHERE time > ? AND path = ?
			AND (before = ? AND after = ? OR time BETWEEN ? AND ? AND after LIKE 'f%')`, started, c.Path, c.Before, c.After, justNow, ended)}
		rivals, err := selectRecords(ctx, tx, `ended > ? AND tool IN (?, ?) AND EXISTS (SELECT 1 FROM changes WHERE capture = id AND path = ?
			AND (before = ? AND after = ? OR ended BETWEEN ? AND ? AND after LIKE 'f%'))`,
			started, transcript.Bash, Outside, c.Path, c.Before, c.After, justNow, ended)
		for _, rival := range rivals {
			statements = append(statements, rows.Do(`DELETE FROM changes WHERE capture = ? AND path = ?`, rival.key, c.Path))
			statements = append(statements, renumber(rival.key)...)
		}
		if err := errors.Join(err, rows.Run(ctx, tx, statements...)); err != nil {
			return err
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
