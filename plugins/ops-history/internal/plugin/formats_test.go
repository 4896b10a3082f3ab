package plugin_test

import (
	"bytes"
	"compress/gzip"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"plugdeck/plugins/internal/rows"
	ops "plugdeck/plugins/ops-history"
	"plugdeck/sdk/sdktest"
)

var update = flag.Bool("update", false, "write the fixture of the current format, if there is none")

// The fixtures were written by the release that introduced each format, and must always open.
func TestStoresOfFormat1AreRead(t *testing.T) {
	w := newWorld(t)
	w.must(os.MkdirAll(w.DataDir, 0o700))
	for _, name := range databases {
		packed, err := os.ReadFile("testdata/format1/" + name + ".gz")
		w.must(err)
		reader, err := gzip.NewReader(bytes.NewReader(packed))
		w.must(err)
		content, err := io.ReadAll(reader)
		w.must(err)
		w.must(os.WriteFile(filepath.Join(w.DataDir, name), content, 0o600))
	}
	w.sql("captures.db", `UPDATE projects SET root = ?1; UPDATE folders SET root = ?1`, w.Project)
	w.Options = `{"all_projects":true}`
	w.equal("the commands", w.commandTexts(`{"scope":"all"}`), []string{"echo two > f", "make"})
	found := sdktest.Must[ops.SearchResult](w.Host, "searchOperations", `{"query":"missing target","scope":"all"}`).Operations[0]
	w.contains(w.show(found.ID).Bash.Stderr, "missing target")
	w.contains(w.show("toolu_0005").Diff.Unified, "-one\n+two\n")

	// The listing knows a file that this project lacks.
	w.bash("true")
	w.rollBack(ops.Target{ID: sdktest.Must[ops.SearchResult](w.Host, "searchOperations", `{"tool":"Outside"}`).Operations[0].ID})
	w.equal("the file", w.read("f"), "two\n")
}

func TestStoresOfFormat2AreReadAndUndoneFrom(t *testing.T) {
	archive, err := filepath.Abs("testdata/format2/store.tar.gz")
	if _, missing := os.Stat(archive); *update && missing != nil {
		writeFixture(newWorld(t), archive)
	}
	w := newWorld(t)
	w.must(errors.Join(err, os.MkdirAll(w.DataDir, 0o700)))
	w.sh(fmt.Sprintf("tar xzf %q -C %q", archive, w.DataDir))
	w.replaceInStores("/demo", w.Project)

	prompts := w.prompts(`{"session":"main"}`)
	w.equal("the prompts", []string{prompts[0].Text, prompts[1].Text}, []string{"start afresh", "tidy up"})
	w.contains(sdktest.Must[ops.Recall](w.Host, "searchConversations", `{"query":"afresh"}`).Results, prompts[0].ID)
	w.rollBack(ops.Target{Prompt: prompts[0].ID})
	w.equal("the large file and the repository", w.sh("wc -c < big | tr -d ' '; git log --format=%s; cat f"), "22000000\nwork\ntwo\n")
	w.rollBack(ops.Target{Prompt: prompts[1].ID})
	w.equal("the pruned branch and the file", w.sh("git show spike:f; cat f; git fsck --no-dangling --no-reflogs"), "spike\none\n")
}

// writeFixture packs a data folder with all that the format has: both databases, a large version, a repository and its pruned objects.
func writeFixture(w *world, archive string) {
	w.sh(`echo one > f; git init -q -b main --template= .; git add f; git commit -qm work
		git switch -qc spike; echo spike > f; git commit -qam spike; git switch -q main; head -c 22000000 /dev/zero > big`)
	w.ask("tidy up")
	w.bash("echo two > f; git branch -D spike; git reflog expire --expire=now --all; git gc -q --prune=now")
	w.ask("start afresh")
	w.bash("rm -rf .git big f")
	w.maintain()
	w.replaceInStores(w.Project, "/demo")
	w.sql("history.db", `UPDATE sources SET folder = 'demo', path = '/demo/main.jsonl'`)
	for _, name := range databases {
		w.sql(name, `VACUUM INTO ?`, w.path(name))
	}
	w.must(os.MkdirAll(filepath.Dir(archive), 0o755))
	w.sh(fmt.Sprintf("tar czf %q --numeric-owner *.db -C %q versions repositories", archive, w.DataDir))
}

// replaceInStores replaces a text in every column of both databases.
func (w *world) replaceInStores(old, replacement string) {
	for _, name := range databases {
		db, err := sql.Open("sqlite", "file:"+filepath.Join(w.DataDir, name)+"?_pragma=busy_timeout(10000)")
		w.must(err)
		statements, err := rows.All(w.t.Context(), db, rows.Value[string], `SELECT format(
			'UPDATE "%w" SET "%w" = replace("%w", ?1, ?2) WHERE typeof("%w") = ''text'' AND instr("%w", ?1)', t.name, c.name, c.name, c.name, c.name)
			FROM pragma_table_list t, pragma_table_info(t.name) c WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite%'`)
		w.must(errors.Join(err, db.Close()))
		for _, statement := range statements {
			w.sql(name, statement, old, replacement)
		}
	}
}
