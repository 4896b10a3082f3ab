package plugin_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"plugdeck/plugins/docs"
	"plugdeck/plugins/docs/internal/plugin"
	"plugdeck/plugins/docs/internal/tools"
	"plugdeck/sdk/sdktest"
)

// pages maps a file's name to its content.
type pages map[string]string

func write(t testing.TB, dir string, files pages) string {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		check(t, os.WriteFile(path, []byte(content), 0o644))
	}
	return dir
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start returns a host whose source d holds the files, and that source's folder.
func start(t testing.TB, files pages) (*sdktest.Host, string) {
	t.Helper()
	host, dir := sdktest.New(t, plugin.New()), write(t, t.TempDir(), files)
	addSource(host, "d", dir)
	return host, dir
}

func addSource(host *sdktest.Host, name, path string) {
	options, _ := host.Options.(tools.Options)
	options.Sources = append(slices.Clip(options.Sources), tools.Source{Name: name, Path: path})
	host.Options = options
}

func search(host *sdktest.Host, source, query string) docs.SearchResult {
	return sdktest.Must[docs.SearchResult](host, "docs_search", docs.SearchInput{Query: query, Source: source})
}

// found returns the paths that a query finds, in order, without the source if one is named.
func found(host *sdktest.Host, source, query string) []string {
	var paths []string
	for _, hit := range search(host, source, query).Results {
		paths = append(paths, strings.TrimPrefix(hit.Path, source+"/"))
	}
	return paths
}

func get(host *sdktest.Host, path, section string) docs.GetResult {
	return sdktest.Must[docs.GetResult](host, "docs_get", docs.GetInput{Path: path, Section: section})
}

func list(host *sdktest.Host, source string) docs.ListResult {
	return sdktest.Must[docs.ListResult](host, "docs_list", docs.ListInput{Source: source})
}

// awaitFound waits until a query finds just these paths, in order.
func awaitFound(t *testing.T, host *sdktest.Host, source, query string, want ...string) {
	t.Helper()
	await(t, query+" to find "+strings.Join(want, ", "), func() bool { return slices.Equal(found(host, source, query), want) })
}

func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain for", what)
		}
	}
}

func wantError(t *testing.T, host *sdktest.Host, tool string, input any, want string) {
	t.Helper()
	if _, err := sdktest.Call[struct{}](host, tool, input); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s %+v: got error %v, want one with %q", tool, input, err, want)
	}
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func TestToolsStayWithinTheirShareOfContext(t *testing.T) {
	if cost := sdktest.New(t, plugin.New()).ContextCost(); cost > 2000 {
		t.Errorf("the tools cost %d characters", cost)
	}
}

func TestTheManualIsBundledAndNamesEveryTool(t *testing.T) {
	host := sdktest.New(t, plugin.New())
	for _, tool := range plugin.New().Tools {
		wantText(t, get(host, "plugdeck/docs.md", "Commands").Content, "plugdeck docs "+tool.Command.Name)
		if !tool.PeopleOnly {
			wantText(t, get(host, "plugdeck/docs.md", "Tools").Content, "`"+tool.Name+"`")
		}
	}
	if paths := found(host, "", "How is MDX converted?"); !slices.Contains(paths, "plugdeck/docs.md") {
		t.Errorf("found %v", paths)
	}
}

func TestCommandsPrintForPeople(t *testing.T) {
	host, _ := start(t, pages{"a.md": "---\ntags: [x]\n---\n# Retries\n\n## Backoff\n\nIt doubles.\n", "b.md": "\x00"})
	addSource(host, "gone", "/no/such/folder")
	for tool, c := range map[string]struct {
		input any
		want  []string
	}{
		"docs_search": {docs.SearchInput{Query: "doubling"}, []string{"d/a.md", "Retries › Backoff\n  It doubles.\n", "Not searched: gone: "}},
		"docs_get":    {docs.GetInput{Path: "d/a.md"}, []string{"---\ntags: [x]\n---\n\n# Retries\n"}},
		"docs_list":   {nil, []string{"d: 1 document, 1 skipped, indexed 2", "d/a.md  Retries\n", "d/b.md  skipped: not text", "does not exist"}},
	} {
		text, _, err := host.Command(tool, c.input)
		check(t, err)
		wantText(t, text, c.want...)
	}
}
