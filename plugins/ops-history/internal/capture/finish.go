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
	"time"

	"plugdeck/plugins/internal/rows"
	"plugdeck/plugins/ops-history/internal/inuse"
	"plugdeck/plugins/ops-history/internal/shell"
	"plugdeck/plugins/ops-history/internal/transcript"
	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/plugins/ops-history/internal/wording"
	"plugdeck/sdk/project"
)

// finish gives a command the deltas of its time that are its own, and ends its record.
func (sc *scan) finish(ctx context.Context, tx *sql.Tx, command *Record) error {
	// If its end is learnt late, a later command's first scan has already seen all of its work.
	if err := tx.QueryRowContext(ctx, `SELECT ifnull(min(started), ?1) FROM captures
		WHERE (ended > ?2 OR ended = 0) AND started > ?2 AND root = ?3 AND tool = ?4 AND watched`,
		sc.ended, command.Reported+slack.Microseconds(), sc.key, transcript.Bash).Scan(&command.Ended); err != nil {
		return err
	}
	if parsed := command.parse(); !parsed.ReadOnly {
		if err := sc.claim(ctx, tx, command, parsed); err != nil {
			return err
		}
		if err := command.addRootMode(ctx, tx); err != nil {
			return err
		}
		command.note(sc.notes()...)
	}
	if late := time.Duration(command.Ended-command.Reported) * time.Microsecond; late > slack && len(command.Changes) > 0 {
		command.note(fmt.Sprintf("The hook after the command did not run or missed its deadline, and the project was looked at %s later.",
			late.Round(time.Second)))
	}
	if !sc.listed(".") {
		command.Watched = false
		command.note("Not captured: the project's listing was purged while the command ran.")
	}
	return command.save(ctx, tx)
}

func (sc *scan) claim(ctx context.Context, tx *sql.Tx, command *Record, parsed *shell.Command) error {
	deltas, err := rows.All(ctx, tx, func(d *delta) []any { return append(changeFields(&d.Change), &d.time, &d.changed) },
		`SELECT `+changeColumns+`, time, changed FROM deltas WHERE root = ? AND time > ? ORDER BY time, rowid`, sc.key, command.Started)
	if deltas = append(deltas, sc.deltas...); err != nil || len(deltas) == 0 {
		return err
	}
	others, err := selectRecords(ctx, tx, `(ended > ?1 OR ended = 0 AND started > ?2) AND started < ?3
		AND root = ?4 AND tool = ?5 AND id != ?6 AND watched AND NOT refused`,
		command.Started, sc.began-longestCommand.Microseconds(), command.Ended, sc.key, transcript.Bash, command.key)
	if err != nil {
		return err
	}
	others = slices.DeleteFunc(others, func(other Record) bool { return other.parse().ReadOnly })
	// Within a session the command that ends first takes a change, so that it is undone once.
	deltas = slices.DeleteFunc(deltas, func(d delta) bool {
		return d.time > command.Ended || command.replacesGap(d) || slices.ContainsFunc(others, func(other Record) bool {
			return other.Session == command.Session && other.Ended != 0 && other.covers(d)
		})
	})
	if err := sc.withdrawOutside(ctx, tx, deltas); err != nil {
		return err
	}
	othersGit, err := command.othersGit(ctx, tx, parsed, deltas)
	if err != nil {
		return err
	}
	busy := writtenByOthers(ctx, deltas)
	own, foreign := deltas[:0], []delta(nil)
	for _, d := range deltas {
		named := func() bool { return d.IsGit() && parsed.RunsGit || command.names(parsed, d.Path) }
		suspect := busy[d.Path] || command.Refused || d.changed > command.Reported+slack.Microseconds()
		if command.granted(d) || othersGit[d.Path] || suspect && !named() {
			foreign = append(foreign, d)
			continue
		}
		d.Doubt = cmp.Or(d.Doubt, doubt(d, command, others))
		own = append(own, d)
	}
	command.noteBusyDatabases(foreign, busy)
	if command.Changes = merge(own); len(command.Changes) > 0 {
		command.noteOverlap(others)
	}
	return sc.saveOutside(ctx, tx, foreign)
}

// noteBusyDatabases names the databases that a migration may have changed under a running server.
func (r *Record) noteBusyDatabases(foreign []delta, busy map[string]bool) {
	var names []string
	for _, d := range foreign {
		if main := version.DatabaseFiles(d.Path)[0]; busy[d.Path] && version.IsDatabase(d.Path) && !slices.Contains(names, main) {
			names = append(names, main)
		}
	}
	if len(names) > 0 {
		r.note("Changed meanwhile, and recorded as an Outside change since another program has it open: " + wording.Some(names) + ".")
	}
}

// names reports whether the command's text names a file, or the database that the file is part of.
func (r *Record) names(parsed *shell.Command, path string) bool {
	// A program's text, as in python -c, has a database's name inside one of its arguments.
	isNamed := func(file string) bool {
		return parsed.Names(file) || version.IsDatabase(file) && (parsed.MindsDatabase || strings.Contains(r.Script(), filepath.Base(file)))
	}
	return !parsed.Guessed && r.targets.effect(path) > 0 || slices.ContainsFunc(version.DatabaseFiles(path), isNamed)
}

// replacesGap reports whether d only says that a folder which is too large has changed, while the
// command names files in that folder. Those are captured by name.
func (r *Record) replacesGap(d delta) bool {
	if d.After.Kind != version.Uncaptured {
		return false
	}
	for path := range r.targets {
		if path != d.Path && project.Contains(d.Path, path) {
			return true
		}
	}
	return false
}

// writtenByOthers returns the files of some deltas that another program has open for
// writing, now that the command has ended. The files of a database go together.
func writtenByOthers(ctx context.Context, deltas []delta) map[string]bool {
	var paths []string
	for _, d := range deltas {
		if d.After.Kind == version.File {
			paths = append(paths, d.Path)
		}
	}
	busy := map[string]bool{}
	for path := range inuse.Writing(ctx, paths) {
		busy[path] = true
		if version.IsDatabase(path) {
			for _, file := range version.DatabaseFiles(path) {
				busy[file] = true
			}
		}
	}
	return busy
}

// withdrawOutside takes deltas out of the outside changes that earlier scans made of
// them, when they did not know that the command was still running.
func (sc *scan) withdrawOutside(ctx context.Context, tx *sql.Tx, deltas []delta) error {
	if len(deltas) == 0 {
		return nil
	}
	outside, err := selectRecords(ctx, tx, `ended BETWEEN ? AND ? AND root = ? AND tool = ?`, deltas[0].time, sc.began, sc.key, Outside)
	var statements []rows.Statement
	for _, record := range outside {
		for _, d := range deltas {
			if d.time == record.Ended {
				statements = append(statements, rows.Do(`DELETE FROM changes WHERE capture = ? AND path = ?`, record.key, d.Path))
			}
		}
		statements = append(statements, renumber(record.key)...)
	}
	return errors.Join(err, rows.Run(ctx, tx, statements...))
}

// granted reports whether d is the client noting the user's "don't ask again".
// That comes so shortly before the command that the time alone cannot tell.
func (r *Record) granted(d delta) bool {
	const name = "settings.local.json"
	isSettings := strings.HasSuffix(d.Path, "/.claude/"+name) && !strings.Contains(r.Input, name)
	return isSettings && d.After.Size > d.Before.Size && d.changed < r.Reported-r.Duration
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
