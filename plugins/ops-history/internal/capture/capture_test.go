package capture

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"slices"
	"strings"
	"testing"
	"time"

	"plugdeck/plugins/ops-history/internal/gitstate"
	"plugdeck/plugins/ops-history/internal/shell"
	"plugdeck/plugins/ops-history/internal/transcript"
	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/sdk/project"
	"plugdeck/sdk/sqlite"
)

var roomy = Limits{FileSize: 1 << 20, IgnoredFileSize: 1 << 20, Files: 1 << 20, StoreSize: 1 << 30, Keep: time.Hour}

func check(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// setUp returns a store, and a project of files that grow with their number, 20 to a folder.
func setUp(t testing.TB, files int) (store *Store, root string) {
	base := project.Resolve(t.TempDir())
	t.Setenv("HOME", filepath.Join(base, "home"))
	t.Setenv("XDG_CONFIG_HOME", "")
	root = filepath.Join(base, "project")
	for n := range files {
		check(t, os.MkdirAll(filepath.Dir(file(root, n)), 0o755), os.WriteFile(file(root, n), []byte(fmt.Sprint(n, strings.Repeat("x", n%1000))), 0o644))
	}
	store, err := Open(t.Context(), base)
	check(t, err)
	t.Cleanup(func() { _ = store.Close() })
	return store, root
}

func file(root string, n int) string {
	return fmt.Sprintf("%s/pkg%d/file%d.go", root, n/20, n)
}

func command(id, root string) Record {
	return Record{ID: id, Project: root, Session: "s", Tool: transcript.Bash, Input: `{"command":"work"}`, Duration: -1}
}

func lastRecord(t *testing.T, store *Store) Record {
	records, _, err := store.Since(t.Context(), Mark{})
	check(t, err)
	return records[len(records)-1]
}

// hurried has no time left to read in, but does not end.
type hurried struct{ context.Context }

func (hurried) Deadline() (time.Time, bool) { return time.Now(), true }

func TestAHookShortOfTimeReadsSmallFilesAndLeavesTheRest(t *testing.T) {
	store, root := setUp(t, chunkFiles+88)
	ctx := t.Context()
	coverage, err := store.BeforeCommand(hurried{ctx}, roomy, command("first", root), shell.Parse("work", root))
	check(t, err, os.Remove(file(root, 0)), os.Remove(file(root, 599)))
	_, err = store.AfterCommand(ctx, roomy, command("first", root))
	check(t, err)
	record := lastRecord(t, store)
	if !coverage.Unfinished || !strings.Contains(record.Notes, "88 files had not been read") || !record.Changes[0].Before.Read() || record.Changes[1].Before.Read() {
		t.Fatalf("more is %t, and the record %+v", coverage.Unfinished, record)
	}

	check(t, store.Snapshot(ctx, roomy, root))
	coverage, err = store.BeforeCommand(hurried{ctx}, roomy, command("second", root), shell.Parse("work", root))
	check(t, err, os.Remove(file(root, 598)))
	_, err = store.AfterCommand(ctx, roomy, command("second", root))
	check(t, err)
	if record = lastRecord(t, store); coverage.Unfinished || record.Seq != 2 || record.Notes != "" || !record.Changes[0].Before.Read() {
		t.Fatalf("after the snapshot, more is %t, and the record %+v", coverage.Unfinished, record)
	}
}

func TestTheNextScanFinishesACommandWhoseHookCouldNot(t *testing.T) {
	store, root := setUp(t, 2)
	_, err := store.BeforeCommand(t.Context(), roomy, command("late", root), shell.Parse("work", root))
	check(t, err, os.Remove(file(root, 1)))
	unlock, err := store.Lock(t.Context(), root)
	check(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		for reported := []Record(nil); len(reported) == 0 && ctx.Err() == nil; time.Sleep(time.Millisecond) {
			reported, _ = selectRecords(ctx, store.db, `reported > 0`)
		}
	}()
	if _, err := store.AfterCommand(ctx, roomy, command("late", root)); !errors.Is(err, context.Canceled) {
		t.Fatalf("behind a lock, the hook gave %v", err)
	}
	unlock()
	check(t, store.Snapshot(t.Context(), roomy, root))
	if record := lastRecord(t, store); record.ID != "late" || len(record.Changes) != 1 || record.Changes[0].Type() != version.Delete {
		t.Fatalf("the record is %+v", record)
	}
}

// An edit can end before, during or after the scan that sees its file half written.
func TestAHalfWrittenEditIsNobodyElsesChange(t *testing.T) {
	for _, ends := range []string{"before the scan", "before its commit", "after its commit"} {
		t.Run(ends, func(t *testing.T) {
			store, root := setUp(t, 2)
			ctx, edited := t.Context(), file(root, 0)
			edit := Record{ID: "edit", Project: root, Session: "s", Agent: "other", Tool: "Write", Duration: -1}
			reach := func(moment string) {
				if moment == ends {
					check(t, os.WriteFile(edited, []byte("half and whole"), 0o644), store.AfterEdit(ctx, roomy, edit))
				}
			}
			_, err := store.BeforeCommand(ctx, roomy, command("beside", root), shell.Parse("work", root))
			check(t, err, os.Remove(file(root, 1)), store.BeforeEdit(ctx, roomy, edit, edited), os.WriteFile(edited, []byte("half"), 0o644))

			reach("before the scan")
			sc, err := store.scan(ctx, hookRequest(ctx, roomy, &Record{root: root}))
			check(t, err)
			reach("before its commit")
			check(t, sqlite.Transact(ctx, store.db, func(tx *sql.Tx) error { return errors.Join(sc.commit(ctx, tx), sc.attribute(ctx, tx)) }))
			reach("after its commit")
			_, err = store.AfterCommand(ctx, roomy, command("beside", root))
			check(t, err, store.Snapshot(ctx, roomy, root))

			records, _, err := store.Since(ctx, Mark{})
			check(t, err)
			var got []string
			for _, record := range records {
				for _, change := range record.Changes {
					got = append(got, record.ID+" "+change.Path)
				}
			}
			slices.Sort(got)
			if !slices.Equal(got, []string{"beside " + file(root, 1), "edit " + edited}) {
				t.Errorf("the changes are %q", got)
			}
		})
	}
}

func FuzzListing(f *testing.F) {
	f.Add(encodeListing([]entry{{name: "a\xff", State: version.Of(version.File, 0o644, []byte("x")), modified: -1, inode: 1 << 63, recent: true}, {name: "b"}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		entries, err := decodeListing(data)
		if err != nil {
			return
		}
		if again, err := decodeListing(encodeListing(entries)); err != nil || !slices.Equal(entries, again) {
			t.Fatalf("%+v came back as %+v, %v", entries, again, err)
		}
	})
}

// BenchmarkCommand is the work of both hooks around a command that changes one file.
func BenchmarkCommand(b *testing.B) {
	for _, files := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(files, "files"), func(b *testing.B) {
			store, root := setUp(b, files)
			began := time.Now()
			check(b, store.Snapshot(b.Context(), roomy, root))
			snapshot := time.Since(began)
			check(b, store.Snapshot(b.Context(), roomy, root)) // the last files were too new to trust
			var held [1]metrics.Sample
			held[0].Name = "/gc/heap/live:bytes"
			var most uint64
			runtime.GC()
			for n := 0; b.Loop(); n++ {
				id := fmt.Sprint(n)
				_, err := store.BeforeCommand(b.Context(), roomy, command(id, root), shell.Parse("work", root))
				check(b, err, os.WriteFile(file(root, 0), []byte(id), 0o644))
				_, err = store.AfterCommand(b.Context(), roomy, command(id, root))
				check(b, err)
				metrics.Read(held[:]) // as the last collection found it, which was during a scan
				most = max(most, held[0].Value.Uint64())
			}
			b.ReportMetric(float64(most)/1e6, "MB-live")
			b.ReportMetric(snapshot.Seconds(), "s/first-snapshot")
		})
	}
}

func FuzzItems(f *testing.F) {
	f.Add(encodeItems(gitstate.Items{"HEAD": "ref: refs/heads/main", "config/a": "\x00\xff"}))
	f.Fuzz(func(t *testing.T, data []byte) {
		items, err := decodeItems(data)
		if err != nil {
			return
		}
		if again, err := decodeItems(encodeItems(items)); err != nil || !maps.Equal(items, again) {
			t.Fatalf("%q came back as %q, %v", items, again, err)
		}
	})
}
