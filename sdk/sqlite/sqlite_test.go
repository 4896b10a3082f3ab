package sqlite

import (
	"bytes"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

var migrations = []string{"CREATE TABLE t (a)", "ALTER TABLE t ADD b DEFAULT 'new'"}

func TestManyOpenOneNewFileAndAllTheirRowsAreMigrated(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a b?é#.db")
	var openers sync.WaitGroup
	for range 8 {
		openers.Go(func() {
			db, err := Format{Migrations: migrations[:1]}.Open(t.Context(), path)
			if err == nil {
				defer db.Close()
				err = Transact(t.Context(), db, func(tx *sql.Tx) error { _, err := tx.Exec("INSERT INTO t VALUES (1)"); return err })
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	openers.Wait()
	db, err := Format{Migrations: migrations}.Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	var rows int
	if err := db.QueryRow("SELECT count(*) FROM t WHERE b = 'new'").Scan(&rows); rows != 8 {
		t.Errorf("%d rows (%v)", rows, err)
	}
	_ = db.Close()

	before, _ := os.ReadFile(path)
	_, err = Format{Migrations: migrations[:1], Cache: true}.Open(t.Context(), path)
	if after, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), "upgrade") || !bytes.Equal(before, after) {
		t.Errorf("an older release gave %v", err)
	}
	if info, _ := os.Stat(path); info.Mode().Perm() != 0o600 {
		t.Errorf("the mode is %s", info.Mode())
	}
}

func TestOnlyADamagedCacheIsReplaced(t *testing.T) {
	for _, cache := range []bool{false, true} {
		path := filepath.Join(t.TempDir(), "x.db")
		garbage := bytes.Repeat([]byte("garbage "), 1000)
		if err := os.WriteFile(path, garbage, 0o600); err != nil {
			t.Fatal(err)
		}
		db, err := Format{Migrations: migrations, Cache: cache}.Open(t.Context(), path)
		if now, _ := os.ReadFile(path); (err == nil) != cache || bytes.Equal(now, garbage) == cache {
			t.Errorf("cache %t: %v", cache, err)
		}
		if err == nil {
			_ = db.Close()
		}
	}
}

func TestAFormatsPragmaReplacesTheDefault(t *testing.T) {
	const normal, full = 1, 2
	for want, pragmas := range map[int][]string{normal: nil, full: {"synchronous(FULL)"}} {
		db, err := Format{Migrations: []string{"CREATE TABLE t (n)"}, Pragmas: pragmas}.Open(t.Context(), t.TempDir()+"/own.db")
		if err != nil {
			t.Fatal(err)
		}
		var got int
		if err := errors.Join(db.QueryRowContext(t.Context(), "PRAGMA synchronous").Scan(&got), db.Close()); err != nil || got != want {
			t.Errorf("with %v, synchronous is %d (%v), want %d", pragmas, got, err, want)
		}
	}
}
