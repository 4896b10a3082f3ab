package capture

import (
	"os"
	"strings"
	"testing"

	"plugdeck/plugins/ops-history/internal/shell"
)

// A flush cannot be seen, but one that fails can: no file can be opened below the null device.
func TestNothingIsDestroyedBeforeItsCopyIsOnDisk(t *testing.T) {
	store, root := setUp(t, 2)
	ctx := t.Context()
	working := store.disk.log
	broken := os.DevNull + "/log"
	setLog := func(path string) {
		store.disk.mu.Lock()
		defer store.disk.mu.Unlock()
		store.disk.log = path
	}
	before := func(id, script string) error {
		_, err := store.BeforeCommand(ctx, roomy, command(id, root), shell.Parse(script, root))
		return err
	}
	waited := func(what string, err error) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), "write the captures to disk") {
			t.Errorf("%s did not wait for the disk: %v", what, err)
		}
	}
	if _, err := os.Stat(working); err != nil {
		t.Fatalf("the store flushes a file that SQLite does not write: %v", err)
	}

	setLog(broken)
	waited("the first scan", before("first", "work"))
	setLog(working)
	check(t, before("second", "work"))

	setLog(broken)
	check(t, before("nothing new", "work"), os.WriteFile(root+"/new", []byte("the only copy"), 0o644))
	_, err := store.AfterCommand(ctx, roomy, command("nothing new", root))
	check(t, err)
	waited("the command after one that wrote", before("third", "rm new"))
	waited("an edit", store.BeforeEdit(ctx, roomy, Record{ID: "edit", Project: root, Tool: "Write"}, root+"/new"))
	waited("a rollback's journal", store.Save(ctx, &Record{ID: "rollback", Project: root, Tool: Rollback}))
	waited("a snapshot", store.Snapshot(ctx, roomy, root))
}
