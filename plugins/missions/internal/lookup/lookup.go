// Package lookup finds missions. The bucket holds an entry for each, in the
// order of time, and the data folder a full-text index. Both follow the
// archive's files on each use, so a mission that was killed, or written by
// another program, is found like any other.
package lookup

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"plugdeck/plugins/internal/query"
	"plugdeck/plugins/internal/rows"
	"plugdeck/plugins/missions"
	"plugdeck/plugins/missions/internal/archive"
	"plugdeck/sdk"
)

// Index is the index of one folder, for the length of one call.
type Index struct {
	folder archive.Folder
	call   *sdk.Call
	// prefix starts its keys in the bucket, and path is its full-text index.
	prefix, path string
	db           *sql.DB
	// growing says that a mission was still running when it was indexed.
	growing bool
}

// Use runs do on an index that is up to date. A damaged one is made again.
func Use(ctx context.Context, call *sdk.Call, folder archive.Folder, do func(*Index) error) error {
	dir, err := call.DataDir()
	if err != nil {
		return err
	}
	name := fmt.Sprintf("%.6x", sha256.Sum256([]byte(folder)))
	x := &Index{folder: folder, call: call, prefix: name + "/", path: filepath.Join(dir, name+".db")}
	return x.use(ctx, do)
}

// Filter chooses missions.
type Filter struct {
	Scope archive.Scope
	// Kind is empty for all.
	Kind missions.Kind
	// Text, if set, must occur, in any letter case.
	Text string
	// InAnswers looks in the answers too, and not only in the id, the subject and the prompt.
	InAnswers bool
	// LastTurns leaves out a mission that a later turn follows. It applies only without Text.
	LastTurns bool
}

func (x *Index) entriesPrefix() string { return x.prefix + "m/" }

// Find returns up to limit missions after cursor, newest first, and whether there are more.
func (x *Index) Find(ctx context.Context, filter Filter, cursor string, limit int) (found []missions.Entry, more bool, err error) {
	filter.Text = fold(filter.Text)
	if utf8.RuneCountInString(filter.Text) >= trigram {
		found, err = x.search(ctx, filter, cursor, limit+1)
	} else {
		found, err = x.scan(ctx, filter, cursor, limit+1)
	}
	for i, entry := range found {
		if err == nil {
			err = x.number(ctx, &found[i])
		}
		if entry.Status == missions.Running && !x.folder.Alive(entry.ID) {
			if r, err := x.folder.Load(entry.ID); err == nil {
				found[i].Status = r.Status
			}
		}
	}
	return found[:min(len(found), limit)], len(found) > limit, err
}

// maxTurns is how many of a series' last turns are shown together.
const maxTurns = 200

// Turns returns the ids of the last missions in a series, oldest first.
func (x *Index) Turns(ctx context.Context, series string) ([]string, error) {
	const newest = "SELECT place FROM files WHERE series = ? ORDER BY place DESC LIMIT ?"
	ids, err := rows.All(ctx, x.db, rows.Value[string], newest, series, maxTurns)
	for i, place := range ids {
		ids[i] = path.Base(place)
	}
	slices.Reverse(ids)
	return ids, err
}

// number says which turn of how many a mission is, if its series has several.
func (x *Index) number(ctx context.Context, entry *missions.Entry) error {
	err := x.db.QueryRowContext(ctx, `SELECT count(*) FILTER (WHERE place <= ?1), count(*) FROM files
		WHERE series = (SELECT nullif(series, '') FROM files WHERE name = ?2)`,
		entry.Cursor(), archive.File{Kind: entry.Kind, ID: entry.ID}.Name()).Scan(&entry.Turn, &entry.Turns)
	if entry.Turns < 2 {
		entry.Turn, entry.Turns = 0, 0
	}
	return err
}

// scan walks the bucket. Text that is too short for the full-text index is looked for in the files.
func (x *Index) scan(ctx context.Context, filter Filter, cursor string, limit int) ([]missions.Entry, error) {
	span := sdk.Range{Prefix: x.entriesPrefix(), Reverse: true, Limit: max(min(limit, 1000), 100)}
	if cursor != "" {
		span.After = span.Prefix + cursor
	}
	var found []missions.Entry
	for stored, err := range x.call.Bucket.All(ctx, span) {
		var entry missions.Entry
		if err == nil {
			err = json.Unmarshal(stored.Value, &entry)
		}
		if err != nil {
			return nil, err
		}
		inRange := filter.Scope.Sees(entry.Project) && (filter.Kind == "" || entry.Kind == filter.Kind)
		if !inRange || filter.Text != "" && !x.containsText(entry, filter) {
			continue
		}
		if filter.LastTurns {
			if err := x.number(ctx, &entry); err != nil {
				return nil, err
			}
		}
		if entry.Turn < entry.Turns {
			continue
		}
		if found = append(found, entry); len(found) == limit {
			break
		}
	}
	return found, nil
}

func (x *Index) containsText(entry missions.Entry, filter Filter) bool {
	r, err := x.folder.Read(archive.File{Kind: entry.Kind, ID: entry.ID})
	if err != nil {
		return false
	}
	asked, answered := searchable(r)
	return strings.Contains(asked, filter.Text) || filter.InAnswers && strings.Contains(answered, filter.Text)
}

func (x *Index) search(ctx context.Context, filter Filter, cursor string, limit int) ([]missions.Entry, error) {
	phrase := query.Phrase{Terms: []string{filter.Text}}.FTS()
	if !filter.InAnswers {
		phrase = "asked : " + phrase
	}
	keys, err := rows.All(ctx, x.db, rows.Value[string], `SELECT ?7 || place FROM files WHERE n IN (SELECT rowid FROM texts(?1))
		AND (?2 = '' OR kind = ?2) AND (?3 = '' OR place < ?3) AND (?5 OR project IN (SELECT value FROM json_each(?6)))
		ORDER BY place DESC LIMIT ?4`, phrase, filter.Kind, cursor, limit, filter.Scope.All, rows.List(filter.Scope.Paths()), x.entriesPrefix())
	if err != nil || len(keys) == 0 {
		return nil, err
	}
	stored, err := x.call.Bucket.GetMany(ctx, keys...)
	found := make([]missions.Entry, len(stored))
	for i := range stored {
		err = cmp.Or(err, stored[i].Decode(&found[i]))
	}
	return found, err
}

// Count returns how many missions there are, and why any file was skipped.
func (x *Index) Count(ctx context.Context) (missions int, skipped []string, err error) {
	if err := x.db.QueryRowContext(ctx, "SELECT count(*) FROM files WHERE problem = ''").Scan(&missions); err != nil {
		return 0, nil, err
	}
	skipped, err = rows.All(ctx, x.db, rows.Value[string], "SELECT problem FROM files WHERE problem != '' ORDER BY problem")
	return missions, skipped, err
}

// Rebuild reads every file again, and writes index.jsonl afresh.
func (x *Index) Rebuild(ctx context.Context) error {
	if err := x.sync(ctx, true); err != nil {
		return err
	}
	return x.folder.RebuildIndex(ctx, func() (lines []missions.IndexLine, _ error) {
		if err := x.sync(ctx, false); err != nil { // for missions that began meanwhile
			return nil, err
		}
		entries, err := x.scan(ctx, Filter{Scope: archive.Scope{All: true}}, "", -1)
		for _, entry := range slices.Backward(entries) {
			lines = append(lines, entry.IndexLine)
		}
		return lines, err
	})
}
