package plugin_test

import (
	"database/sql"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/sdk"
	"plugdeck/sdk/sdktest"
)

// hold starts a program that has files open for writing, and returns what ends it.
func (w *world) hold(names ...string) (stop func()) {
	program := exec.Command("sleep", "600")
	for _, name := range names {
		file, err := os.OpenFile(w.path(name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
		w.must(err)
		defer file.Close()
		program.ExtraFiles = append(program.ExtraFiles, file)
	}
	w.must(program.Start())
	stop = func() { _, _ = program.Process.Kill(), program.Wait() }
	w.t.Cleanup(stop)
	return stop
}

func (w *world) undo() error {
	w.Confirm = func(string) bool { return true }
	_, _, err := w.Command("undoOperations", nil)
	return err
}

func TestUndoNeverStepsPastWhatItCannotTakeBack(t *testing.T) {
	for name, obstacle := range map[string]func(w *world){
		"a folder that a tool makes": func(w *world) { w.bash("rm -r node_modules") },
		"a file that was not kept":   func(w *world) { w.bash(hidden("rm big")) },
		"a command without hooks": func(w *world) {
			l := w.log(w.session)
			l.extra = `"timestamp":` + quote(time.Now()) + ","
			l.bash("make clean", "")
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.Options = `{"max_file_mb":1}`
			w.sh("echo node_modules > .gitignore; mkdir node_modules; head -c 2000000 /dev/zero > big")
			w.bash("touch first")
			wanted := w.bash("touch wanted")
			obstacle(w)
			w.contains(w.undo(), "nothing was changed", "plugdeck ops-history undo "+wanted)
			w.equal("the earlier change", w.read("wanted"), "")
			w.rollBack(ops.Target{ID: wanted})
			w.must(w.undo())
			w.lacks(w.tree(), "first")
		})
	}
}

func TestAnInterruptedCommandIsUndoneAndARefusedOneIsNot(t *testing.T) {
	w := newWorld(t)
	w.sh("echo work > work; echo 1 > mine")
	w.bash("touch wanted")
	w.interrupted(hidden("rm work"))
	refused := w.beginBash("make").ToolUseID
	w.Write("mine", "typed while the question was open")
	w.reject(refused, "make", "")
	w.must(w.undo())
	w.equal("the files", w.sh("cat work wanted mine"), "work\ntyped while the question was open")
	w.equal("outside changes", w.outsideChanges(), 1)
}

func TestMonitorIsACommand(t *testing.T) {
	w := newWorld(t)
	w.Write("f", "x")
	event := w.begin("Monitor", `{"command":"rm f"}`)
	again := event
	again.ToolName = "Bash"
	w.hook(again)
	w.sh("rm f")
	event.ToolResponse = []byte(`{"taskId":"b1"}`)
	id := w.end(event)
	w.Write("mine", "x")
	w.bash("true")
	w.equal("its status", w.commands(nil).Commands[1].Status, "background")
	w.rollBack(ops.Target{Since: id})
	w.equal("the files", w.sh("ls"), "f\nmine\n")
}

func TestChangesDuringACommandThatOnlyReadsAreOutside(t *testing.T) {
	w := newWorld(t)
	event := w.beginBash("sleep 5; git status | grep -c modified 2>/dev/null")
	w.Write("mine", "x")
	w.equal("the command's files", w.show(w.end(event)).FileCount, 0)
	w.equal("outside changes", w.outsideChanges(), 1)
}

func TestALongCommandSetsApartWhatItDoesNotName(t *testing.T) {
	w := newWorld(t)
	id := w.bash("mkdir out; touch out/named; " + hidden("touch saved"))
	w.lasted(id, time.Second)
	w.lacks(w.preview(ops.Target{ID: id}).Files, "long command")
	w.lasted(id, time.Minute)
	files := w.preview(ops.Target{ID: id}).Files
	w.equal("the files", []any{files[0].FilePath, files[0].Unnamed, files[1].Unnamed}, []any{w.path("saved"), true, false})
}

func TestALogThatAnotherProgramWritesIsNotTheCommands(t *testing.T) {
	w := newWorld(t)
	w.sh("echo work > work; echo 1 > reopened.log")
	w.hold("dev.log")
	w.bash("rm work; " + hidden("echo GET >> dev.log; echo GET >> reopened.log"))
	w.sh("echo later | tee -a dev.log reopened.log")
	w.must(w.undo())
	w.equal("the files", w.sh("cat work dev.log reopened.log"), "work\nGET\nlater\n1\nGET\nlater\n")
}

// database runs a statement. Unless it closes the database, its files are left as a killed program leaves them.
func (w *world) database(statement string, closes bool) {
	db, err := sql.Open("sqlite", "file:"+w.path("app.db")+"?_pragma=journal_mode(wal)")
	w.must(err)
	_, err = db.Exec(statement)
	w.must(err)
	if !closes {
		w.sh("mkdir ../left; cp app.db* ../left")
		defer w.sh("mv ../left/* .; rmdir ../left")
	}
	w.must(db.Close())
}

func (w *world) rowCount() (rows int) {
	db, err := sql.Open("sqlite", "file:"+w.path("app.db"))
	w.must(err)
	defer db.Close()
	w.must(db.QueryRow(`SELECT count(*) FROM t`).Scan(&rows))
	return rows
}

func TestAChangeToAnOpenDatabaseBelongsToTheCommandThatNamesIt(t *testing.T) {
	w := newWorld(t)
	w.database(`CREATE TABLE t (x); INSERT INTO t VALUES (1)`, true)
	server, err := sql.Open("sqlite", "file:"+w.path("app.db"))
	w.must(err)
	stop := w.hold("app.db")
	aged()
	event := w.beginBash(`python3 -c "connect('app.db').execute('DELETE FROM t')"`)
	_, err = server.Exec(`DELETE FROM t`)
	w.must(err)
	id := w.end(event)
	w.equal("outside changes", w.outsideChanges(), 0)
	w.blocked(ops.Target{ID: id}, "has this database open: stop it")
	stop()
	aged()
	w.must(server.Close()) // This moves the log into the main file.
	done := w.rollBack(ops.Target{ID: id})
	w.lacks(done.Notes, "not taken back")
	w.equal("the rows", w.rowCount(), 1)
	w.rollBack(ops.Target{ID: done.RollbackID})
	w.equal("the rows after the redo", w.rowCount(), 0)
}

func TestReadingARestoredDatabaseDoesNotStopARedo(t *testing.T) {
	w := newWorld(t)
	w.database(`CREATE TABLE t (x); INSERT INTO t VALUES (1)`, true)
	w.database(`INSERT INTO t VALUES (2)`, false)
	event := w.beginBash("migrate")
	w.database(`DELETE FROM t`, false)
	done := w.rollBack(ops.Target{ID: w.end(event)})
	aged()
	w.equal("the rows", w.rowCount(), 2)
	w.rollBack(ops.Target{ID: done.RollbackID})
	w.equal("the rows after the redo", w.rowCount(), 0)
}

func TestTheFilesOfADatabaseAreOneThing(t *testing.T) {
	for _, closes := range []bool{true, false} {
		w := newWorld(t)
		w.Confirm = func(string) bool { return true }
		w.database(`CREATE TABLE t (x); INSERT INTO t VALUES (1), (2), (3)`, true)
		event := w.beginBash("migrate")
		w.database(`DELETE FROM t`, closes)
		id := w.end(event)
		aged()
		w.database(`INSERT INTO t VALUES ('later')`, !closes)
		w.blocked(ops.Target{ID: id}, "app.db: the database has been written since, and can only go back whole: force")
		w.blocked(ops.Target{ID: id, FilePath: "app.db"}, "app.db")

		stop := w.hold("app.db")
		w.blocked(ops.Target{ID: id, Force: true}, "has this database open")
		stop()
		w.rollBack(ops.Target{ID: id, Force: true})
		w.equal("the rows", w.rowCount(), 3)
	}
}

func TestAFormatterHookIsPartOfTheEdit(t *testing.T) {
	for _, next := range []string{"nothing", "a command", "an edit"} {
		w := newWorld(t)
		w.Write("f", "a = 1\n")
		w.bash("true")
		id := w.write("f", "a=2\n")
		w.Write("f", "a = 2\n")
		l := w.log(w.session)
		l.extra = `"timestamp":` + quote(time.Now()) + ","
		l.raw(l.callRecord(id, "Write", `{"file_path":"f"}`) + l.resultRecord(id, "updated", `{"type":"update"}`))
		switch next {
		case "a command":
			w.bash("touch g")
		case "an edit":
			w.write("f", "a = 3\n")
			w.bash("true")
		}
		w.contains(w.show(id).Diff.Unified, "+a = 2")
		w.equal("outside changes", w.outsideChanges(), 0)
		w.rollBack(ops.Target{Since: id})
		w.equal("the file", w.read("f"), "a = 1\n")

		mine := w.write("f", "a=4\n")
		aged()
		w.Write("f", "the user's\n")
		w.blocked(ops.Target{ID: mine}, "has changed since")
	}
}

func TestHistoryFollowsARenamedProject(t *testing.T) {
	for _, renamer := range []string{"the user", "the user, who starts another there", "the agent"} {
		w := newWorld(t)
		if born, _ := w.run("stat -c %W . || stat -f %B ."); strings.HasPrefix(born, "0") {
			t.Skip("this file system does not tell when a folder was made")
		}
		w.Write("ideas", "x")
		w.commit()
		w.log("earlier").bash("from a transcript", "")
		old, id := w.Project, w.bash("git rm -q ideas")
		if renamer == "the agent" {
			w.bash(hidden("mv ../project ../renamed"))
		} else {
			w.sh("mv ../project ../renamed")
		}
		if strings.Contains(renamer, "another") {
			w.must(os.Mkdir(old, 0o755))
			w.window("new").bash("touch theirs")
		}
		w.Project = strings.TrimSuffix(old, "project") + "renamed"
		w.contains(w.commandTexts(`{"scope":"project"}`), "from a transcript")
		w.lacks(w.commandTexts(`{"scope":"project"}`), "theirs")
		w.rollBack(ops.Target{ID: id})
		w.equal("the project", w.sh("git status --short; cat ideas; ls ../project 2>/dev/null | grep -v theirs; true"), "x")
		w.bash("true")
		w.equal("outside changes", w.outsideChanges(), 0)
	}
}

func TestHistoryOutlivesAWorktreeAndNeverRestoresIntoIt(t *testing.T) {
	w := newWorld(t)
	w.Write(".gitignore", ".claude/\n")
	w.commit()
	w.sh("git worktree add -q .claude/worktrees/x")
	tree := w.window("tree")
	tree.Project = w.path(".claude/worktrees/x")
	tree.Write("draft", "first")
	id := tree.write("draft", "an afternoon of work")
	w.sh("git worktree remove --force .claude/worktrees/x")
	w.equal("the file", sdktest.Must[ops.FileVersion](w.Host, "showFileVersion", ops.Moment{ID: id, When: "after"}).Content, "an afternoon of work")
	w.blocked(ops.Target{ID: id}, "is no longer there")
}

func TestTheLastCopyOfADeletedFileOutlastsAFileThatKeepsChanging(t *testing.T) {
	w := newWorld(t)
	w.Options = `{"max_store_mb":2}`
	w.sh("echo work > work; echo 1 > small")
	removal, edit := w.bash("rm work"), w.bash("echo 2 > small")
	var builds []string
	for range 12 {
		builds = append(builds, w.bash("head -c 400000 /dev/urandom > output.bin"))
	}
	w.maintain()
	w.blocked(ops.Target{Since: builds[2]}, "no longer kept")
	for _, id := range []string{builds[11], edit, removal} {
		w.rollBack(ops.Target{ID: id})
	}
	w.sql("captures.db", `PRAGMA wal_checkpoint(TRUNCATE)`)
	if info, err := os.Stat(w.DataDir + "/captures.db"); err != nil || info.Size() > 3<<20 {
		t.Errorf("the store's file has %d bytes, %v", info.Size(), err)
	}
}

func TestTheCopyOfARemovedRepositoryExpires(t *testing.T) {
	w := newRepository(t)
	id := w.bash("rm -rf .git")
	w.maintain()
	w.equal("whether it is blocked", w.preview(ops.Target{ID: id}).Blocked, false)
	w.sql("captures.db", `UPDATE repositories SET seen = 1`)
	w.maintain()
	w.equal("the copies", w.sh("ls '"+w.DataDir+"/repositories'"), "")
	w.blocked(ops.Target{ID: id}, "no longer kept")
}

func TestDoctorFailsOnADamagedDatabaseAndWarnsOfUncapturedCommands(t *testing.T) {
	worst := func(w *world) (status sdk.CheckStatus) {
		checks, err := w.Doctor()
		w.must(err)
		for _, check := range checks {
			status = max(status, check.Status)
		}
		return status
	}
	w := newWorld(t)
	w.equal("a new machine", worst(w), sdk.CheckOK)
	w.log("s").bash("make", "")
	w.equal("after a command without hooks", worst(w), sdk.CheckWarning)
	for _, name := range databases {
		w := newWorld(t)
		w.must(os.MkdirAll(w.DataDir, 0o700))
		w.must(os.WriteFile(w.DataDir+"/"+name, []byte(strings.Repeat("junk", 2000)), 0o600))
		w.equal("with a damaged "+name, worst(w), sdk.CheckFailure)
	}
}

func TestNothingIsReadFromAPipeThatACommandNames(t *testing.T) {
	w := newWorld(t)
	for _, path := range []string{w.path("requests"), filepath.Join(t.TempDir(), "requests")} {
		w.must(syscall.Mkfifo(path, 0o600))
		pipe, err := os.OpenFile(path, os.O_RDWR, 0)
		w.must(err)
		_, err = pipe.WriteString("first\n")
		w.must(err)
		w.bash("echo second > '" + path + "'")
		_, err = pipe.WriteString("third\n") // An empty pipe would block the test.
		w.must(err)
		waiting := make([]byte, 100)
		size, err := pipe.Read(waiting)
		w.must(errors.Join(err, pipe.Close()))
		w.equal("what waits in "+path, string(waiting[:size]), "first\nsecond\nthird\n")
	}
}
