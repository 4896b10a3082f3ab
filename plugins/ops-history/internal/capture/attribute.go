package capture

import (
	"context"
	"database/sql"
	"errors"
	"math"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"plugdeck/plugins/internal/rows"
	"plugdeck/plugins/ops-history/internal/transcript"
	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/sdk/project"
)

const (
	// longestCommand is more than the client lets a command run. A command that
	// is refused gets no second hook, so one that is open for longer is not running.
	longestCommand = 15 * time.Minute
	// slack covers the time that a hook takes to start.
	slack = 5 * time.Second
	// With more than manyDeltas, the deltas are most of the heap.
	manyDeltas = 20_000
)

// CollectOften trades some time for memory until the returned function is called. It is for work
// that holds every change of an operation at once, where by default the heap would grow to twice that.
func CollectOften() (restore func()) {
	const often, usual = 25, 100
	debug.SetGCPercent(often)
	return func() { debug.SetGCPercent(usual) }
}

// attribute decides whose the scan's deltas are. A scan shows only that a file
// changed between two moments, so a delta goes to every command that was running
// and can write, with a doubt where that is more than one session's.
func (sc *scan) attribute(ctx context.Context, tx *sql.Tx) error {
	if len(sc.deltas) > manyDeltas {
		defer CollectOften()()
	}
	if err := sc.subtractKnown(ctx, tx); err != nil {
		return err
	}
	open, err := selectRecords(ctx, tx, `ended = 0 AND root = ? AND tool = ? AND watched`, sc.key, transcript.Bash)
	if err != nil {
		return err
	}
	claimed, staying := false, false
	for _, command := range open {
		writes := len(sc.deltas) > 0 && !command.parse().ReadOnly
		if command.Reported != 0 && command.Reported <= sc.began {
			if err := sc.finish(ctx, tx, &command); err != nil {
				return err
			}
			claimed = claimed || writes && command.Ended == sc.ended
			continue
		}
		claimed = claimed || writes && sc.mayBeRunning(&command)
		staying = true
	}
	if !claimed {
		if err := sc.saveOutside(ctx, tx, sc.deltas); err != nil {
			return err
		}
	}
	if staying {
		return sc.keepDeltas(ctx, tx)
	}
	if sc.named() && sc.opening == nil {
		return rows.Run(ctx, tx, forgetListing(sc.key)...)
	}
	return rows.Run(ctx, tx, rows.Do(`DELETE FROM deltas WHERE root = ?`, sc.key))
}

// mayBeRunning judges a command that has not been reported. An agent that starts a command is not still waiting for its last one.
func (sc *scan) mayBeRunning(command *Record) bool {
	superseded := sc.opening != nil && sc.opening.Session == command.Session && sc.opening.Agent == command.Agent
	return !superseded && sc.began-command.Started < longestCommand.Microseconds()
}

// keepDeltas stores the deltas for the commands that are still running.
func (sc *scan) keepDeltas(ctx context.Context, tx *sql.Tx) error {
	statements := make([]rows.Statement, len(sc.deltas))
	for i, d := range sc.deltas {
		statements[i] = rows.Do(`INSERT INTO deltas VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
			sc.key, d.time, d.Path, d.Before, d.After, d.Doubt, d.From, d.changed)
	}
	return errors.Join(rows.Run(ctx, tx, statements...), touch(ctx, tx, merge(sc.deltas)))
}

func (sc *scan) saveOutside(ctx context.Context, tx *sql.Tx, deltas []delta) error {
	outside := Record{
		ID: NewID(Outside), Project: sc.project, root: sc.key, Tool: Outside, Cwd: sc.project, Subject: "Changed outside any recorded operation",
		Started: sc.ended - 1, Ended: sc.ended, Watched: true, Changes: merge(deltas),
	}
	if len(outside.Changes) == 0 {
		return nil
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
	}, `SELECT `+changeColumns+`, started, iif(ended = 0, ?1, ended) AS until FROM captures JOIN changes ON capture = id
		WHERE (ended >= ?2 OR ended = 0 AND tool = ?3) AND tool NOT IN (?4, ?5) ORDER BY until`,
		math.MaxInt64, sc.previous, Rollback, transcript.Bash, Outside); err != nil {
		return err
	}
	// One command can change every file of a project. Only a known step makes two deltas of one, so the list can mostly be used again.
	rest := sc.deltas[:0]
	if len(known) > 0 {
		rest = make([]delta, 0, len(sc.deltas))
	}
	for _, d := range sc.deltas {
		if sc.isOwnWrite(d) {
			continue
		}
		// A rollback has no record of each file in a folder that it moved whole.
		if at := version.Nearest(moved, d.Path); at != "" && (at != d.Path || !d.After.HasContent()) {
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

// isOwnWrite reports whether d is plugdeck writing one of its files. It does that under a
// temporary name, a dot, the file's name and a random number, and removes nothing else.
func (sc *scan) isOwnWrite(d delta) bool {
	const fewestDigits = 9
	name := filepath.Base(d.Path)
	if bare := strings.TrimRight(name, "0123456789"); strings.HasPrefix(name, ".") && len(name)-len(bare) >= fewestDigits {
		return sc.limits.IsOwn(sc.root, filepath.Join(filepath.Dir(d.Path), bare[1:]))
	}
	return d.After.Kind != version.Absent && sc.limits.IsOwn(sc.root, d.Path)
}

// IsOwn reports whether plugdeck writes a file of the project at root by itself.
func (l Limits) IsOwn(root, path string) bool {
	return slices.ContainsFunc(l.Own, func(own string) bool { return project.Contains(filepath.Join(root, own), path) })
}

// merge turns deltas in time order into one change for each path that differs.
func merge(deltas []delta) []version.Change {
	changes := make([]version.Change, 0, len(deltas))
	index := make(map[string]int, len(deltas))
	// A database's file that stayed as it was is kept with those that changed.
	companions := map[string]bool{}
	for _, d := range throughMoves(deltas) {
		if d.Before == d.After && d.Before.Read() && d.From == "" {
			companions[d.Path] = true
		}
		i, seen := index[d.Path]
		if !seen {
			index[d.Path], changes = len(changes), append(changes, d.Change)
			continue
		}
		if !resembles(changes[i].After, d.Before) && d.Before.Complete() {
			d.Doubt = "another operation changed it meanwhile"
		}
		if d.From != "" || d.After.Kind != d.Before.Kind {
			changes[i].From = d.From
		}
		if changes[i].From == d.Path {
			changes[i].From = ""
		}
		changes[i].After = d.After
		if d.Doubt != "" {
			changes[i].Doubt = d.Doubt
		}
	}
	return slices.DeleteFunc(changes, func(c version.Change) bool {
		return c.Before == c.After && c.Before.Complete() && c.From == "" && !companions[c.Path]
	})
}
