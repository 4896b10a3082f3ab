package capture

import (
	"database/sql"
	"os"
	"path/filepath"
	"testing"
	"time"

	"plugdeck/internal/gitcmd"
	"plugdeck/plugins/internal/rows"
	"plugdeck/plugins/ops-history/internal/shell"
	"plugdeck/sdk/sqlite"
)

func TestARecheckSettlesWhatACommandWroteAndRecordsNothing(t *testing.T) {
	store, root := setUp(t, 2)
	ctx := t.Context()
	r := request{key: root, project: root, limits: roomy, hurried: true}
	before := func(id string) {
		_, err := store.BeforeCommand(ctx, roomy, command(id, root), shell.Parse("work", root))
		check(t, err)
	}
	after := func(id string) {
		_, err := store.AfterCommand(ctx, roomy, command(id, root))
		check(t, err)
	}
	value := func(query string) (n int64) {
		check(t, store.db.QueryRowContext(ctx, query).Scan(&n))
		return n
	}
	const lastScan = `SELECT scanned FROM projects`

	before("writes")
	began := value(lastScan)
	check(t, store.recheck(r))
	if value(lastScan) != began {
		t.Error("a recheck scanned under a running command")
	}
	check(t, os.WriteFile(file(root, 0), []byte("the command's"), 0o644))
	after("writes")
	for deadline := time.Now().Add(time.Minute); value(`SELECT count(*) FROM folders WHERE stamp = 0`) > 0; time.Sleep(recheckDelay) {
		check(t, store.recheck(r))
		if time.Now().After(deadline) {
			t.Fatal("the next hook would read the file again")
		}
	}

	check(t, os.WriteFile(file(root, 1), []byte("the user's"), 0o644), store.recheck(r))
	if record := lastRecord(t, store); record.ID != "writes" {
		t.Errorf("a recheck recorded %+v", record)
	}
	before("next")
	if record := lastRecord(t, store); record.Tool != Outside || record.Changes[0].Path != file(root, 1) {
		t.Errorf("the hook after a recheck found %+v", record)
	}

	after("next")
	unlock, err := store.Lock(ctx, root)
	check(t, err, sqlite.Transact(ctx, store.db, func(tx *sql.Tx) error { return rows.Run(ctx, tx, forgetListing(root)...) }))
	unlock()
	check(t, store.recheck(r))
	if value(`SELECT count(*) FROM folders`) > 0 {
		t.Error("a recheck brought back a listing that was purged")
	}
}

func TestARepositoryThatGoesDuringAScanKeepsItsWholeCopy(t *testing.T) {
	store, root := setUp(t, 1)
	ctx := t.Context()
	_, err := gitcmd.Runner{Dir: root}.Output(ctx, "init")
	check(t, err)
	sc, err := store.look(ctx, request{key: root, project: root, limits: roomy, enough: func() bool { return false }})
	check(t, err, os.RemoveAll(filepath.Join(root, ".git")))
	store.updateMirrors(ctx, sc)
	if gap := sc.repositories[0].Gap; gap != "" {
		t.Errorf("the copy is no longer whole: %s", gap)
	}
}
