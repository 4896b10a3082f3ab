package undo

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/inuse"
	"plugdeck/plugins/ops-history/internal/past"
	"plugdeck/plugins/ops-history/internal/version"
)

// Why a database is blocked.
const (
	databaseOpen    = "another program has this database open: stop it, and then try again"
	databaseWritten = "the database has been written since, and can only go back whole: force does that, and keeps it as it is for a redo"
)

// joinDatabases makes the files of each SQLite database one thing: they are all put back
// as they were at one moment or none is, and never under a program that has them open.
func (e *Engine) joinDatabases(ctx context.Context, p *Plan, steps stepLists) {
	since := map[string]int64{}
	for _, f := range p.Files {
		mayBe := version.MayBeDatabase(f.Path, f.Current) || version.MayBeDatabase(f.Path, f.Target.State) && f.Target.Size > 0
		differs := mayBe && f.Action != Unchanged && (f.Current.Kind == version.Absent || version.IsDatabase(f.Path))
		if own := steps[f.Path]; own != nil && (differs || wasCheckpointed(f, own[len(own)-1])) {
			since[version.DatabaseFiles(f.Path)[0]] = own[0].Op.At
		}
	}
	if len(since) == 0 {
		return
	}
	var all []string
	for main := range since {
		all = append(all, version.DatabaseFiles(main)...)
	}
	files, open := p.byPath(), inuse.Open(ctx, all)
	for _, main := range slices.Sorted(maps.Keys(since)) {
		paths := version.DatabaseFiles(main)
		var members []*File
		for _, path := range paths {
			if files[path] == nil {
				p.addLaterFile(files, path, path == main, since[main])
			}
			if files[path] != nil {
				members = append(members, files[path])
			}
		}
		isOpen := slices.ContainsFunc(paths, func(path string) bool { return open[path] })
		hasConflict := slices.ContainsFunc(members, func(f *File) bool { return f.conflict != "" })
		if hasConflict && !isOpen && !version.IsGone(main) {
			e.judgeLaterWrites(ctx, p, members, steps)
		}
		p.judgeDatabase(members, isOpen)
		if slices.ContainsFunc(members, func(f *File) bool { return f.Writes() }) {
			p.databases = append(p.databases, paths...)
			writeWhole(members)
		}
	}
	p.setFiles(files)
}

// writeWhole has a rollback write those files of a database too that are already as they were. It then
// keeps all of them, and can be redone after a program has moved the log into the main file.
func writeWhole(members []*File) {
	for _, f := range members {
		if f.Action == Unchanged && f.Current.Read() && f.Current == f.Target.State {
			f.Action = Restore
		}
	}
}

// judgeLaterWrites decides about a database whose files have changed since the steps. A program
// that merely closes it moves the log into the main file, which is no change to what it holds.
func (e *Engine) judgeLaterWrites(ctx context.Context, p *Plan, members []*File, steps stepLists) {
	same := e.holdsWhatWasLeft(ctx, version.DatabaseFiles(members[0].Path), steps)
	for _, f := range members {
		if !planned(f) || f.Action == Move {
			continue
		}
		// What stood in the way between two steps, or makes one doubtful, still does.
		f.conflict = ""
		if own := steps[f.Path]; own != nil {
			rewound, err := e.Rewind(ctx, past.Version{State: own[len(own)-1].After}, own)
			f.conflict, same = rewound.Conflict, same && err == nil
		}
		if !same {
			f.conflict = cmp.Or(f.conflict, databaseWritten)
		}
		p.decide(&f.Verdict, actionFor(f.Current, f.Target.State), f.conflict)
	}
}

// holdsWhatWasLeft reports whether a database is as its last steps left it, once each has its log moved into its main file.
func (e *Engine) holdsWhatWasLeft(ctx context.Context, paths []string, steps stepLists) bool {
	left, leftErr := checkpointed(ctx, paths, func(copied io.Writer, path string) error {
		own := steps[path]
		if own == nil {
			return nil
		}
		return e.Store.WriteContent(ctx, copied, own[len(own)-1].After)
	})
	now, nowErr := checkpointed(ctx, paths, func(copied io.Writer, path string) error {
		file, err := version.Open(path)
		if err != nil {
			return nil // Without a main file it is like no other, and most have no log.
		}
		defer file.Close()
		_, err = io.Copy(copied, file)
		return err
	})
	return leftErr == nil && nowErr == nil && left.Size > 0 && left == now
}

// checkpointed makes a copy of a database's main file and log, and returns the main file's state once SQLite has joined them.
func checkpointed(ctx context.Context, paths []string, fill func(copied io.Writer, path string) error) (state version.State, err error) {
	dir, err := os.MkdirTemp("", "plugdeck-database")
	if err != nil {
		return state, err
	}
	defer os.RemoveAll(dir)
	copies := version.DatabaseFiles(filepath.Join(dir, "copy"))
	for i, path := range paths[:2] {
		file, err := os.Create(copies[i])
		if err != nil {
			return state, err
		}
		if err := errors.Join(fill(file, path), file.Close()); err != nil {
			return state, err
		}
	}
	db, err := sql.Open("sqlite", copies[0])
	if err != nil {
		return state, err
	}
	_, err = db.ExecContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`)
	if err := errors.Join(err, db.Close()); err != nil {
		return state, err
	}
	return version.Identify(copies[0], math.MaxInt64)
}

// wasCheckpointed reports whether a log that a step left is gone. What it held is then in the main file.
func wasCheckpointed(f *File, last history.Step) bool {
	main, isLog := strings.CutSuffix(f.Path, "-wal")
	return isLog && last.After.Size > 0 && f.Current.Size == 0 && version.IsDatabase(main)
}

// addLaterFile plans a database's file that no operation changed, if it was written after a time.
func (p *Plan) addLaterFile(files map[string]*File, path string, isMain bool, since int64) {
	info, err := os.Lstat(path)
	if err != nil || info.ModTime().UnixMicro() < since {
		return
	}
	f := &File{Path: path, Evidence: history.Captured, Root: p.anchors.of(path), Target: past.Version{State: absent}}
	f.conflict, files[path] = databaseWritten, f
	if f.Current, err = version.Identify(path, info.Size()); isMain || err != nil {
		p.refuse(&f.Verdict, "the database has been written since, and its earlier content was not captured")
	} else {
		p.decide(&f.Verdict, Delete, f.conflict)
	}
}

func (p *Plan) judgeDatabase(members []*File, isOpen bool) {
	obstacle, wasThere := "", false
	for _, f := range members {
		// Merely reading a database rewrites its index, and leaves an empty log.
		holdsNothing := strings.HasSuffix(f.Path, "-shm") ||
			f != members[0] && f.Current.Kind == version.File && f.Current.Size+f.Target.Size == 0
		if holdsNothing && planned(f) && f.Action != Move {
			p.decide(&f.Verdict, actionFor(f.Current, f.Target.State), "")
			f.conflict = ""
		}
		if !planned(f) && f.differs() {
			obstacle = "it cannot be restored without " + f.Path
		}
		wasThere = wasThere || f.Target.Kind != version.Absent
	}
	for _, f := range members {
		switch {
		case !f.differs():
		case isOpen && !wasThere:
			f.Verdict = Verdict{Action: Skip, Reason: beingWritten}
		case isOpen:
			p.refuse(&f.Verdict, databaseOpen)
		case obstacle != "" && planned(f):
			p.refuse(&f.Verdict, obstacle)
		}
	}
}
