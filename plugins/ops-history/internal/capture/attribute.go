package capture

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"plugdeck/plugins/ops-history/internal/rows"
	"plugdeck/plugins/ops-history/internal/transcript"
	"plugdeck/plugins/ops-history/internal/version"
)

const (
	// longestCommand is more than the client lets a command run. A command that
	// is refused gets no second hook, so one that is open for longer is not running.
	longestCommand = 15 * time.Minute
	// slack covers the time that a hook takes to start.
	slack = 5 * time.Second
)

// attribute decides whose the scan's deltas are. A scan shows only that a file
// changed between two moments, so a delta goes to every command that was running,
// with a doubt where that is more than one session's.
func (sc *scan) attribute(ctx context.Context, tx *sql.Tx, opening *Record) error {
	if err := sc.subtractKnown(ctx, tx); err != nil {
		return err
	}
	open, err := selectRecords(ctx, tx, `ended = 0 AND root = ? AND tool = ?`, sc.root, transcript.Bash)
	if err != nil {
		return err
	}
	claimed, staying := false, false
	for _, command := range open {
		if command.Reported != 0 && command.Reported <= sc.began {
			if err := sc.finish(ctx, tx, &command); err != nil {
				return err
			}
			claimed = claimed || command.Ended == sc.ended
			continue
		}
		// An agent that starts a command is not still waiting for its last one.
		superseded := opening != nil && opening.Session == command.Session && opening.Agent == command.Agent
		claimed = claimed || !superseded && sc.began-command.Started < longestCommand.Microseconds()
		staying = true
	}
	if len(sc.deltas) > 0 && !claimed {
		if err := sc.saveOutside(ctx, tx, sc.deltas); err != nil {
			return err
		}
	}
	if !staying {
		_, err := tx.ExecContext(ctx, `DELETE FROM deltas WHERE root = ?`, sc.root)
		return err
	}
	for _, d := range sc.deltas {
		if _, err := tx.ExecContext(ctx, `INSERT INTO deltas VALUES (?, ?, ?, ?, ?, ?, ?, ?)`, sc.root, d.time, d.Path, d.Before, d.After, d.Doubt, d.From, d.changed); err != nil {
			return err
		}
	}
	return touch(ctx, tx, merge(sc.deltas))
}

func (sc *scan) saveOutside(ctx context.Context, tx *sql.Tx, deltas []delta) error {
	outside := Record{
		ID: NewID(Outside), Root: sc.root, Tool: Outside, Cwd: sc.root, Subject: "Changed outside any recorded operation",
		Started: sc.ended - 1, Ended: sc.ended, Watched: true, Changes: merge(deltas),
	}
	return outside.save(ctx, tx)
}

// subtractKnown takes out of the deltas what edits and rollbacks have recorded
// as their own, and what plugdeck writes in a project.
func (sc *scan) subtractKnown(ctx context.Context, tx *sql.Tx) error {
	if len(sc.deltas) == 0 {
		return nil
	}
	type step struct {
		version.Change
		started, ended int64
	}
	known, moved := map[string][]step{}, map[string]bool{}
	if err := rows.Each(ctx, tx, func(s *step) []any { return append(changeFields(&s.Change), &s.started, &s.ended) }, func(s step) error {
		known[s.Path] = append(known[s.Path], s)
		if s.Before.Inode != 0 || s.After.Inode != 0 {
			moved[s.Path] = true
		}
		return nil
	}, `SELECT `+changeColumns+`, started, ended FROM captures JOIN changes ON capture = id
		WHERE ended >= ? AND tool NOT IN (?, ?) ORDER BY ended`, sc.previous, transcript.Bash, Outside); err != nil {
		return err
	}
	var rest []delta
	for _, d := range sc.deltas {
		if d.After.Kind != version.Absent && ours(strings.TrimPrefix(d.Path, sc.root+"/")) {
			continue
		}
		// A rollback has no record of each file in a folder that it moved whole.
		if at := nearest(moved, d.Path); at != "" && (at != d.Path || !d.After.HasContent()) {
			continue
		}
		explained := false
		for _, step := range known[d.Path] {
			// The last scan may have seen some or all of an edit that had begun by then.
			if !resembles(d.Before, step.Before) && step.started > sc.previousEnd {
				part := d
				part.After, part.From, part.changed = step.Before, "", 0
				rest = append(rest, part)
			}
			d.Before, d.From, explained = step.After, "", true
			// This scan may have seen it half written, and the next one sees the rest.
			if step.ended > sc.began {
				d.After = step.After
			}
		}
		if !explained || !resembles(d.Before, d.After) {
			rest = append(rest, d)
		}
	}
	sc.deltas = rest
	return nil
}

// ours reports whether plugdeck writes the file by itself, at any time.
func ours(name string) bool {
	return strings.HasPrefix(name+"/", ".claude/.sidecar/") || name == ".claude/project-map.md"
}

// finish gives a command the deltas of its time.
func (sc *scan) finish(ctx context.Context, tx *sql.Tx, command *Record) error {
	// If its end is learnt late, a later command's first scan has already seen all of its work.
	if err := tx.QueryRowContext(ctx, `SELECT ifnull(min(started), ?1) FROM captures WHERE (ended > ?2 OR ended = 0) AND started > ?2 AND root = ?3 AND tool = ?4 AND watched`,
		sc.ended, command.Reported+slack.Microseconds(), sc.root, transcript.Bash).Scan(&command.Ended); err != nil {
		return err
	}
	deltas, err := rows.All(ctx, tx, func(d *delta) []any { return append(changeFields(&d.Change), &d.time, &d.changed) },
		`SELECT `+changeColumns+`, time, changed FROM deltas WHERE root = ? AND time > ? ORDER BY time, rowid`, sc.root, command.Started)
	if err != nil {
		return err
	}
	others, err := selectRecords(ctx, tx, `(ended > ?1 OR ended = 0 AND started > ?2) AND started < ?3 AND root = ?4 AND tool = ?5 AND id != ?6 AND watched`,
		command.Started, sc.began-longestCommand.Microseconds(), command.Ended, sc.root, transcript.Bash, command.ID)
	if err != nil {
		return err
	}
	// Within a session the command that ends first takes a change, so that it is undone once.
	deltas = slices.DeleteFunc(append(deltas, sc.deltas...), func(d delta) bool {
		return d.time > command.Ended || slices.ContainsFunc(others, func(other Record) bool {
			return other.Session == command.Session && other.Ended != 0 && other.covers(d)
		})
	})
	var grant []delta
	if i := slices.IndexFunc(deltas, command.granted); i >= 0 {
		grant = append(grant, deltas[i])
		deltas = slices.Delete(deltas, i, i+1)
	}
	for i := range deltas {
		deltas[i].Doubt = cmp.Or(deltas[i].Doubt, doubt(deltas[i], command, others))
	}
	if command.Changes = merge(deltas); len(command.Changes) > 0 {
		command.noteOverlap(others)
	}
	if late := time.Duration(command.Ended-command.Reported) * time.Microsecond; late > slack {
		command.note(fmt.Sprintf("The hook after the command did not run or missed its deadline, and the project was looked at %s later.", late.Round(time.Second)))
	}
	if !sc.listed(".") {
		command.Watched = false
		command.note("Not captured: the project's listing was purged while the command ran.")
	}
	command.note(sc.notes()...)
	// What was taken for an outside change meanwhile turns out to be the command's.
	outside, err := selectRecords(ctx, tx, `ended > ? AND ended <= ? AND root = ? AND tool = ?`, command.Started, command.Ended, sc.root, Outside)
	for i := 0; i < len(outside) && err == nil; i++ {
		err = outside[i].save(ctx, tx)
	}
	if grant != nil && err == nil {
		err = sc.saveOutside(ctx, tx, grant)
	}
	return errors.Join(err, command.save(ctx, tx))
}

// granted reports whether d is the client noting the user's "don't ask again".
// That comes so shortly before the command that the time alone cannot tell.
func (r *Record) granted(d delta) bool {
	const name = "settings.local.json"
	return strings.HasSuffix(d.Path, "/.claude/"+name) && !strings.Contains(r.Input, name) &&
		d.After.Size > d.Before.Size && d.changed < r.Reported-r.Duration
}

// covers reports whether the scan that found d came while the command was running.
func (r *Record) covers(d delta) bool {
	return r.Started < d.time && (r.Ended == 0 || d.time <= r.Ended)
}

func (r *Record) noteOverlap(others []Record) {
	const text = "%s, of %s, ran at the same time and may have made some of these changes."
	if i := slices.IndexFunc(others, func(other Record) bool { return other.Session != r.Session }); i >= 0 {
		r.note(fmt.Sprintf(text, others[i].ID, "another window's session "+others[i].Session))
	}
	if i := slices.IndexFunc(others, func(other Record) bool { return other.Session == r.Session && other.Agent != r.Agent }); i >= 0 {
		r.note(fmt.Sprintf(text, others[i].ID, "another agent in this session"))
	}
}

func doubt(d delta, command *Record, others []Record) string {
	for _, other := range others {
		// What changes during a short command is its work, rather than that of a longer one around it.
		around := other.Started < command.Started && (other.Reported == 0 || other.Reported > command.Reported)
		if other.Session != command.Session && !around && other.covers(d) {
			return "it changed while " + other.ID + ", a command of another window, was running too"
		}
	}
	switch {
	// The hook before a command runs before the user is asked to allow it.
	case command.Duration >= 0 && command.Started < d.changed && d.changed < command.Reported-command.Duration-slack.Microseconds():
		return "it changed while the command was waiting for permission"
	case d.changed > command.Reported+slack.Microseconds():
		return "it changed after the command had ended"
	default:
		return ""
	}
}

// merge turns deltas in time order into one change for each path that differs.
func merge(deltas []delta) []version.Change {
	var changes []version.Change
	index := map[string]int{}
	for _, d := range throughMoves(deltas) {
		i, seen := index[d.Path]
		if !seen {
			index[d.Path], changes = len(changes), append(changes, d.Change)
			continue
		}
		if !resembles(changes[i].After, d.Before) {
			d.Doubt = "another operation changed it meanwhile"
		}
		if d.From != "" || d.After.Kind != d.Before.Kind {
			changes[i].From = d.From
		}
		if changes[i].From == d.Path {
			changes[i].From = ""
		}
		if changes[i].After = d.After; d.Doubt != "" {
			changes[i].Doubt = d.Doubt
		}
	}
	return slices.DeleteFunc(changes, func(c version.Change) bool { return c.Before == c.After && c.Before.Complete() && c.From == "" })
}
