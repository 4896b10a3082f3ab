package undo

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"

	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/inuse"
	"plugdeck/plugins/ops-history/internal/past"
	"plugdeck/plugins/ops-history/internal/version"
)

const databaseOpen = "another program has this database open: stop it first"

// joinDatabases makes the files of each SQLite database one thing: they are all put back
// as they were at one moment or none is, and never under a program that has them open.
func (p *Plan) joinDatabases(ctx context.Context, steps map[string][]history.Step) {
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
		p.judgeDatabase(members, slices.ContainsFunc(paths, func(path string) bool { return open[path] }))
		if slices.ContainsFunc(members, func(f *File) bool { return f.Writes() }) {
			p.databases = append(p.databases, paths...)
		}
	}
	p.setFiles(files)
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
	f.conflict, files[path] = "the database has been written since", f
	if f.Current, err = version.Identify(path, info.Size()); isMain || err != nil {
		p.refuse(&f.Verdict, f.conflict)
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
		if !planned(f) && f.Action != Unchanged && f.Action != "" {
			obstacle = "it cannot be restored without " + f.Path
		}
		wasThere = wasThere || f.Target.Kind != version.Absent
	}
	for _, f := range members {
		switch {
		case f.Action == Unchanged || f.Action == "":
		case isOpen && !wasThere:
			f.Verdict = Verdict{Action: Skip, Reason: beingWritten}
		case isOpen:
			p.refuse(&f.Verdict, databaseOpen)
		case obstacle != "" && planned(f):
			p.refuse(&f.Verdict, obstacle)
		}
	}
}
