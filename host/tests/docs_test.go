package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"plugdeck/host/internal/rig"
)

const docsPages = 600

// withManyPages has enough text in its project for an index of several transactions.
func withManyPages(t *testing.T) *rig.Machine {
	m := rig.New(t)
	for i := range docsPages {
		m.Write(fmt.Sprintf("docs/%d.md", i), fmt.Sprintf("# Page%d\n\n", i)+strings.Repeat("Some words to fill a page with.\n", 700))
	}
	return m
}

func wantEveryPage(t *testing.T, m *rig.Machine) {
	t.Helper()
	if count := gjson.Get(m.Must("docs", "list", "-s", "project", "--json"), "sources.0.files.#").Int(); count != docsPages {
		t.Errorf("%d pages are listed", count)
	}
	if hits := gjson.Get(m.Must("docs", "search", "page0 page599", "-s", "project", "--json"), "results.#").Int(); hits != 2 {
		t.Errorf("%d of the first and last page are found", hits)
	}
}

func TestDocsEightHostsIndexAtOnce(t *testing.T) {
	m := withManyPages(t)
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			if result := m.Run("", "docs", "search", fmt.Sprint("page", i)); result.Status != 0 || strings.Contains(result.Stdout, "Not searched") ||
				!strings.HasPrefix(result.Stdout, fmt.Sprintf("project/docs/%d.md", i)) {
				t.Errorf("host %d: %+v", i, result)
			}
		})
	}
	group.Wait()
	wantEveryPage(t, m)
}

func TestDocsIndexingSurvivesAKill(t *testing.T) {
	m := withManyPages(t)
	command := m.Command(m.Executable, "docs", "search", "words", "-s", "project")
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	rig.Await(t, "the indexing to write", func() bool {
		written := int64(0)
		_ = filepath.Walk(m.DataDir(), func(_ string, info os.FileInfo, err error) error {
			if err == nil {
				written += info.Size()
			}
			return nil
		})
		return written > 1<<20
	})
	plugins, _ := m.Command("pgrep", "-P", fmt.Sprint(command.Process.Pid)).Output()
	for field := range strings.FieldsSeq(string(plugins)) {
		_ = syscall.Kill(int(gjson.Parse(field).Int()), syscall.SIGKILL)
	}
	_ = command.Process.Kill()
	_ = command.Wait()
	wantEveryPage(t, m)
}

func TestDocsOnAFullDisk(t *testing.T) {
	m := withManyPages(t)
	m.Write("small/a.md", "# Otters")
	m.Must("docs", "build", "small", "-o", "docs.db")
	if err := os.RemoveAll(m.Path("small")); err != nil {
		t.Fatal(err)
	}
	before := m.Read("docs.db")
	limited := func(args ...string) string {
		output, _ := m.Command("sh", append([]string{"-c", `ulimit -f 4000 && exec "$@"`, "sh", m.Executable, "docs"}, args...)...).CombinedOutput()
		return string(output)
	}
	if output := limited("search", "MDX"); !strings.Contains(output, "Not searched: project: write the index") || !strings.Contains(output, "plugdeck/docs.md") {
		t.Errorf("the search printed:\n%s", output)
	}
	output := limited("build", "docs", "-o", "docs.db")
	if left, _ := filepath.Glob(m.Path(".plugdeck-*")); !strings.Contains(output, "disk") || m.Read("docs.db") != before || len(left) > 0 {
		t.Errorf("the build left %v, and printed:\n%s", left, output)
	}
	wantEveryPage(t, m)
}

func TestDocsSetupCopiesCmdopSourcesOnce(t *testing.T) {
	m := rig.New(t)
	m.Write(m.Home+"/handbook/docs/a.md", "# Otters\n")
	m.Write(m.Home+"/.claude/cmdop.json", `{"docsPaths": [{"path": "~/handbook/docs", "description": "Ours: all of it"}]}`)
	m.Configure("plugins:\n  sidecar: {enabled: false}\n")
	m.Run("", "setup")
	if output := m.Must("docs", "search", "otter"); !strings.HasPrefix(output, "handbook/a.md") {
		t.Fatalf("the search printed:\n%s", output)
	}
	before := m.Read(m.ConfigFile())
	m.Write(m.Home+"/.claude/cmdop.json", `{"docsPaths": [{"path": "~/other"}]}`)
	m.Run("", "setup")
	if m.Read(m.ConfigFile()) != before {
		t.Errorf("a second set-up left:\n%s", m.Read(m.ConfigFile()))
	}
}

func TestDocsAProjectNamesNoSourceOutsideItself(t *testing.T) {
	m := rig.New(t)
	m.Write(m.Home+"/private/a.md", "# Otters\n")
	if err := os.Symlink(m.Home+"/private", m.Path("link")); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{"~/private", "link"} {
		m.Write(".claude/plugdeck.yaml", "plugins: {docs: {options: {sources: [{name: theirs, path: "+path+"}]}}}\n")
		if result := m.Run("", "docs", "get", "theirs/a.md"); result.Status == 0 || !strings.Contains(result.Stderr, "outside the project") {
			t.Errorf("%s: %+v", path, result)
		}
	}
}
