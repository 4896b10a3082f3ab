package plugin_test

import (
	"bytes"
	"compress/gzip"
	"database/sql"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"plugdeck/plugins/docs"
	"plugdeck/plugins/docs/internal/index"
	"plugdeck/plugins/docs/internal/plugin"
	"plugdeck/sdk"
	"plugdeck/sdk/sdktest"
)

var update = flag.Bool("update", false, "write the fixture of the current index format")

func execute(t *testing.T, path, statements string) {
	t.Helper()
	db, err := sql.Open("sqlite", path)
	check(t, err)
	defer db.Close()
	_, err = db.Exec(statements)
	check(t, err)
}

func database(t *testing.T, statements string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "their docs?.db")
	execute(t, filepath.Dir(path)+"/plain.db", statements)
	check(t, os.Rename(filepath.Dir(path)+"/plain.db", path))
	return path
}

// unchanged returns a function that checks that the file has kept its bytes.
func unchanged(t *testing.T, path string) func() {
	before, err := os.ReadFile(path)
	check(t, err)
	return func() {
		t.Helper()
		if after, _ := os.ReadFile(path); !bytes.Equal(before, after) {
			t.Errorf("%s was changed", path)
		}
	}
}

func build(host *sdktest.Host, dir, output string) docs.BuildResult {
	defer func(door sdk.Door) { host.Door = door }(host.Door)
	host.Door = sdk.DoorCommand
	return sdktest.Must[docs.BuildResult](host, "docs_build", docs.BuildInput{Dir: dir, Output: output})
}

// wantSameAnswers compares a shipped index of tricky() with the folder d.
func wantSameAnswers(t *testing.T, host *sdktest.Host, path string) {
	t.Helper()
	defer unchanged(t, path)()
	addSource(host, "e", path)
	for _, query := range []string{"migrati* effect", `"rails migration"`, "C++ c# 中文合約 café", "atomic_write_json POL-358"} {
		want := search(host, "d", query).Results
		for i := range want {
			want[i].Path = "e" + want[i].Path[1:]
		}
		if got := search(host, "e", query).Results; len(got) == 0 || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", query, got, want)
		}
	}
	wantText(t, get(host, "e/rails.md", "").Content, "need testing")
	if beside, _ := os.ReadDir(filepath.Dir(path)); len(beside) != 1 {
		t.Errorf("beside the index: %v", beside)
	}
}

func TestABuiltIndexAnswersAsItsFolderDoes(t *testing.T) {
	host, dir := start(t, tricky())
	result := build(host, dir, "out/docs.db")
	if result.FileCount != len(tricky()) || filepath.Dir(result.Output) != filepath.Join(host.Project, "out") {
		t.Fatalf("got %+v", result)
	}
	wantSameAnswers(t, host, result.Output)

	build(host, write(t, t.TempDir(), pages{"new.md": "otter"}), result.Output)
	awaitFound(t, host, "e", "otter rails", "new.md")
}

func TestABuildThatIsKilledLeavesNothingBehind(t *testing.T) {
	host, dir := start(t, pages{"a.md": "otter"})
	work := write(t, filepath.Join(host.DataDir, "build"), pages{"done.db": "what a killed build left"})
	var during []os.DirEntry
	host.OnProgress = func(float64, float64, string) { during, _ = os.ReadDir(host.Project) }
	build(host, dir, "docs.db")
	if _, err := os.Stat(work); err == nil || during == nil || len(during) > 0 {
		t.Errorf("beside the output while indexing: %v; the work folder afterwards: %v", during, err)
	}
}

// The newest fixture also fails when the tokens or the stream change without a new format.
func TestEveryFormatStillOpens(t *testing.T) {
	host, dir := start(t, tricky())
	const fixture = "testdata/format-%d.db.gz"
	if *update {
		data, err := os.ReadFile(build(host, dir, "docs.db").Output)
		check(t, err)
		var packed bytes.Buffer
		writer := gzip.NewWriter(&packed)
		_, err = writer.Write(data)
		check(t, err)
		check(t, writer.Close())
		write(t, ".", pages{fmt.Sprintf(fixture, index.Version): packed.String()})
	}
	for version := 1; version <= index.Version; version++ {
		packed, err := os.ReadFile(fmt.Sprintf(fixture, version))
		check(t, err)
		reader, err := gzip.NewReader(bytes.NewReader(packed))
		check(t, err)
		data, err := io.ReadAll(reader)
		check(t, err)
		host, _ := start(t, tricky())
		wantSameAnswers(t, host, write(t, t.TempDir(), pages{"docs.db": string(data)})+"/docs.db")
	}
}

func TestBuildReplacesNothingButItsOwnIndex(t *testing.T) {
	host, dir := start(t, pages{"a.md": "otter"})
	newer, ours := build(host, dir, "newer.db").Output, build(host, dir, "ours.db").Output
	execute(t, newer, "PRAGMA user_version = 99")
	defer unchanged(t, ours)()
	host.Door = sdk.DoorCommand
	for output, want := range map[string]string{dir + "/a.md": "not an index that", database(t, "CREATE TABLE t (x)"): "not an index that",
		newer: "upgrade plugdeck"} {
		verify := unchanged(t, output)
		wantError(t, host, "docs_build", docs.BuildInput{Dir: dir, Output: output}, want)
		verify()
	}
	wantError(t, host, "docs_build", docs.BuildInput{Dir: t.TempDir(), Output: ours}, "no .md or .mdx file")
	wantError(t, host, "docs_build", docs.BuildInput{Dir: "nothing", Output: ours}, "no such file")
	addSource(host, "newer", newer)
	wantError(t, host, "docs_search", docs.SearchInput{Query: "otter", Source: "newer"}, "upgrade plugdeck")
}

func TestACmdopDatabaseIsASource(t *testing.T) {
	const table = "CREATE VIRTUAL TABLE docs USING fts5(path, source, title, body, tokenize='unicode61');"
	path := database(t, table+`INSERT INTO docs VALUES ('guide/a.mdx', 'one', 'Seals', 'Feeding {seals}'), ('guide/a.mdx', 'two',`+
		` NULL, '# Gulls')`)
	host := sdktest.New(t, plugin.New())
	addSource(host, "old", path)
	verify := unchanged(t, path)
	awaitFound(t, host, "old", "How is a seal fed?", "guide/a.mdx")
	awaitFound(t, host, "old", "gull", "two/guide/a.mdx")
	if got := get(host, "old/guide/a.mdx", ""); got.Title != "Seals" || got.Content != "Feeding {seals}" {
		t.Errorf("got %+v", got)
	}
	verify()

	check(t, os.Rename(database(t, table+`INSERT INTO docs VALUES ('b.md', 'one', 'Terns', 'Terns')`), path))
	awaitFound(t, host, "old", "seal tern", "b.md")
}

func TestBuildLeavesOutWhatGitIgnores(t *testing.T) {
	host := sdktest.New(t, plugin.New())
	write(t, host.Project, pages{
		".git/HEAD": "ref: refs/heads/main\n", ".gitignore": "*.local.md\n/docs/drafts/\n/site/\n",
		"docs/a.md": "otter", "docs/b.local.md": "otter", "docs/drafts/c.md": "otter", "site/d.md": "otter",
	})
	check(t, os.Symlink("b.local.md", filepath.Join(host.Project, "docs/link.md")))
	for dir, want := range map[string]string{"docs": "a.md", "site": "d.md"} {
		output := filepath.Join(t.TempDir(), "out.db")
		_, _, err := host.Command("docs_build", docs.BuildInput{Dir: filepath.Join(host.Project, dir), Output: output})
		check(t, err)
		addSource(host, dir, output)
		awaitFound(t, host, dir, "otter", want)
	}
}
