package plugin_test

import (
	"bytes"
	"crypto/rand"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gofrs/flock"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/sdk"
	"plugdeck/sdk/sdktest"
)

var databases = []string{"history.db", "captures.db"}

// sql changes a database behind the plugin's back.
func (w *world) sql(name, statement string, args ...any) {
	w.t.Helper()
	db, err := sql.Open("sqlite", "file:"+filepath.Join(w.DataDir, name)+"?_pragma=busy_timeout(10000)")
	w.must(err)
	defer db.Close()
	_, err = db.Exec(statement, args...)
	w.must(err)
}

func (w *world) maintain() {
	w.hook(sdk.Event{Name: "Stop"})
	w.must(w.RunJobs())
}

func (w *world) purge(in ops.PurgeInput) string {
	w.t.Helper()
	w.Confirm = func(string) bool { return true }
	text, _, err := w.Command("purgeHistory", in)
	w.must(err)
	return text
}

func TestVersionsExpireByAgeAndTheHistoryStays(t *testing.T) {
	w := newWorld(t)
	w.sh("echo old > f; echo idle > idle")
	old := w.bash("echo middle > f")
	w.sql("captures.db", `UPDATE versions SET used = ?`, time.Now().AddDate(0, 0, -91).UnixMicro())
	recent := w.bash("echo new > f")
	w.maintain()

	w.rollBack(ops.Target{ID: recent})
	w.blocked(ops.Target{ID: old}, "no longer kept")
	w.contains(w.show(old).Diff.Unified, "no longer kept")
	w.rollBack(ops.Target{ID: w.bash("rm idle")})
	w.equal("a file that had not changed for longer", w.read("idle"), "idle\n")
}

func TestTheOldestVersionsGoWhenTheStoreIsFull(t *testing.T) {
	w := newWorld(t)
	w.Options = `{"max_store_mb":1}`
	var ids []string
	for range 6 {
		noise := make([]byte, 300_000)
		_, _ = rand.Read(noise)
		event := w.beginBash("noise")
		w.Write("f", string(noise))
		ids = append(ids, w.end(event))
	}
	w.maintain()
	w.blocked(ops.Target{Since: ids[2]}, "no longer kept")
	w.equal("a recent rollback", w.rollBack(ops.Target{Since: ids[5]}).Applied, true)
}

func TestPurgeForgetsForGood(t *testing.T) {
	for name, in := range map[string]ops.PurgeInput{
		"a project": {Project: "."}, "a session": {Session: "main"}, "a period": {Since: "2026-03-01T12:00:04Z"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.logIn("/another/project", "kept").bash("kept", "")
			l := w.log("main")
			l.prompt("zebraprompt")
			l.bash("zebracommand", "")
			w.Write("f", "zebracontent")
			w.bash("rm f")
			w.maintain()
			_, _, err := w.Command("purgeHistory", in)
			w.contains(err, "nobody")
			w.contains(w.purge(in), "Forgot 2 operations and 1 prompt.")

			// The transcript comes back under another name, as a fork or a restored backup would.
			text, err := os.ReadFile(l.path)
			w.must(err)
			w.log("fork").raw(strings.ReplaceAll(string(text), `"main"`, `"fork"`))
			w.maintain()
			w.Door = sdk.DoorCommand
			w.equal("the commands", w.commandTexts(`{"scope":"all"}`), []string{"kept"})
			w.equal("the sessions", sdktest.Must[ops.Sessions](w.Host, "listSessions", `{"scope":"all"}`).TotalCount, 1)
			w.lacks(w.sh("cat '"+w.DataDir+"'/*.db*"), "zebra")
			w.bash("echo later")
			w.equal("what happens later", w.commandTexts(nil), []string{"echo later"})
		})
	}
}

func TestPurgeNeedsASelectionAndAllLeavesNoFileBehind(t *testing.T) {
	w := newWorld(t)
	w.Write("f", "zebracontent")
	w.bash("true")
	_, _, err := w.Command("purgeHistory", nil)
	w.contains(err, "say what to forget")
	w.purge(ops.PurgeInput{All: true})
	w.lacks(w.sh("cat '"+w.DataDir+"'/*.db*"), "zebra")
}

func TestAPurgedEditDoesNotComeBackAsAnOutsideChange(t *testing.T) {
	w := newWorld(t)
	other := w.window("other")
	other.bash("true")
	w.write("f", "x")
	w.purge(ops.PurgeInput{Session: "main"})
	other.bash("true")
	w.equal("what has the file", sdktest.Must[ops.SearchResult](w.Host, "searchOperations", `{"tool":"Outside"}`).TotalCount, 0)
}

func TestEightWindowsLoseNothing(t *testing.T) {
	w := newWorld(t)
	for n := range 20 {
		w.log(fmt.Sprint("old", n)).bash("old", "")
	}
	w.Write("shared", "x")
	var group sync.WaitGroup
	for n := range 8 {
		window := w.window(fmt.Sprint("window", n))
		window.count = new(1000 * (n + 1))
		group.Go(func() {
			for round := range 4 {
				window.write(fmt.Sprint(n, "-", round), "x")
				window.bash("true")
				window.commands(nil)
			}
		})
	}
	group.Wait()
	w.equal("the commands", w.commands(nil).TotalCount, 20+32)
	var blamed []string
	changes := sdktest.Must[ops.FileChanges](w.Host, "listFileChanges", nil)
	for _, row := range changes.Operations {
		if row.Tool != "Write" {
			blamed = append(blamed, w.show(row.ID).Diff.Unified+row.Doubt)
		}
	}
	w.equal("the changes, and those blamed on commands", []any{changes.TotalCount, blamed}, []any{32, []string(nil)})
	for n := range 8 {
		w.rollBack(ops.Target{Since: fmt.Sprint("toolu_", 1000*(n+1)+1)})
	}
	w.equal("the project", w.sh("ls -A"), "shared\n")
}

func TestAProjectsQueryDoesNotWaitForTheOthers(t *testing.T) {
	w := newWorld(t)
	w.must(os.MkdirAll(w.DataDir, 0o700))
	indexing := flock.New(filepath.Join(w.DataDir, "history.db.all"))
	w.must(indexing.Lock())
	defer indexing.Close()
	w.logIn("/other", "other").bash("zebra", "")
	w.log("s").bash("mine", "")
	w.equal("the commands", w.commandTexts(`{"session":"s"}`), []string{"mine"})
	w.lacks(w.sh("cat '"+w.DataDir+"'/*.db*"), "zebra")
}

func TestANewerOrDamagedStoreIsRefusedUntouched(t *testing.T) {
	for _, name := range databases {
		for want, spoil := range map[string]func(w *world, path string){
			"upgrade plugdeck": func(w *world, _ string) { w.sql(name, `PRAGMA journal_mode = WAL; PRAGMA user_version = 99`) },
			"is damaged":       func(w *world, path string) { w.must(os.WriteFile(path, bytes.Repeat([]byte("junk"), 2000), 0o600)) },
		} {
			w := newWorld(t)
			path := filepath.Join(w.DataDir, name)
			w.must(os.MkdirAll(w.DataDir, 0o700))
			spoil(w, path)
			before := w.sh("cksum '" + path + "'")
			w.fails("listBashHistory", nil, name, want)
			event := sdk.Event{Name: "PreToolUse", SessionID: "s", ToolName: "Bash", ToolUseID: "a"}
			first, _ := w.Hook(event)
			second, _ := w.Hook(event)
			w.equal("the notices", []bool{strings.Contains(first.Notice, want), second.Notice != ""}, []bool{name == "captures.db", false})
			w.equal("the file", w.sh("cksum '"+path+"'"), before)
		}
	}
}

func TestADamagedVersionIsNeverWritten(t *testing.T) {
	w := newWorld(t)
	w.sh("echo a > a; echo b > b")
	id := w.bash("rm a b")
	w.sql("captures.db", `UPDATE contents SET data = (SELECT data FROM contents ORDER BY n LIMIT 1)`)
	w.blocked(ops.Target{ID: id}, "is damaged")
}
