package plugin_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"plugdeck/plugins/docs"
	"plugdeck/plugins/docs/internal/dependency"
	"plugdeck/plugins/docs/internal/plugin"
	"plugdeck/sdk/sdktest"
)

// withFiles returns a host that has the files of an archive. A name that starts with ~/ is in the home folder,
// "name -> target" is a link, and "a.zip!name" is a file in a zip. The rest are in the project.
func withFiles(t testing.TB, archive *txtar.Archive) *sdktest.Host {
	host := sdktest.New(t, plugin.New())
	for _, variable := range append(dependency.Variables(), "XDG_CONFIG_HOME", "XDG_CACHE_HOME") {
		t.Setenv(variable, "")
	}
	t.Setenv("GOROOT", filepath.Join(host.Home, "goroot"))
	place := func(name string) string {
		if rest, inHome := strings.CutPrefix(name, "~/"); inHome {
			return filepath.Join(host.Home, rest)
		}
		return filepath.Join(host.Project, name)
	}
	zips := map[string]pages{}
	for _, file := range archive.Files {
		content := strings.ReplaceAll(string(file.Data), "$HOME", host.Home)
		if name, target, isLink := strings.Cut(file.Name, " -> "); isLink {
			check(t, os.MkdirAll(filepath.Dir(place(name)), 0o755))
			check(t, os.Symlink(place(target), place(name)))
		} else if name, inside, isZipped := strings.Cut(file.Name, ".zip!"); isZipped {
			if zips[name] == nil {
				zips[name] = pages{}
			}
			zips[name][inside] = content
		} else {
			write(t, "/", pages{place(file.Name): content})
		}
	}
	for name, files := range zips {
		write(t, "/", pages{place(name + ".zip"): zipOf(t, files)})
	}
	return host
}

func zipOf(t testing.TB, files pages) string {
	var packed bytes.Buffer
	writer := zip.NewWriter(&packed)
	for name, content := range files {
		file, err := writer.Create(name)
		check(t, err)
		fmt.Fprint(file, content)
	}
	check(t, writer.Close())
	return packed.String()
}

func loadLayout(t testing.TB, name string) *txtar.Archive {
	archive, err := txtar.ParseFile(filepath.Join("testdata/layouts", name))
	check(t, err)
	return archive
}

// answer returns a search's hits, problems and other versions as text, or its error.
func answer(host *sdktest.Host, name, query string) string {
	result, err := sdktest.Call[docs.SearchResult](host, "docs_search", docs.SearchInput{Query: query, Package: name})
	if err != nil {
		return "error: " + err.Error()
	}
	// A query reads packages only for a moment. Where that was not enough, the job reads the rest.
	if strings.Contains(result.Note, "still being read") && len(host.PendingJobs()) > 0 && host.RunJobs() == nil {
		return answer(host, name, query)
	}
	var text strings.Builder
	for _, hit := range result.Results {
		fmt.Fprintf(&text, "%s %s: %s\n", hit.Path, hit.Heading, strings.ReplaceAll(hit.Snippet, "\n", " / "))
	}
	for _, problem := range result.Problems {
		fmt.Fprintf(&text, "problem: %s\n", problem.Error)
	}
	if _, others, hasOthers := strings.Cut(result.Note, "Another part of this project has "); hasOthers {
		fmt.Fprintf(&text, "also: %s\n", others)
	}
	return text.String()
}

// TestLayouts runs the files in testdata/layouts. Each line of a file's comment that has " => " is
// `package | query => text`. The answer must start with the text, or have it after a +, or lack it after a !.
func TestLayouts(t *testing.T) {
	files, _ := filepath.Glob("testdata/layouts/*.txtar")
	if len(files) == 0 {
		t.Fatal("there are no layouts")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			archive := loadLayout(t, filepath.Base(file))
			host := withFiles(t, archive)
			for line := range strings.Lines(string(archive.Comment)) {
				asked, want, isCase := strings.Cut(strings.TrimSpace(line), " => ")
				if !isCase {
					continue
				}
				name, query, _ := strings.Cut(asked, "|")
				got := answer(host, strings.TrimSpace(name), strings.TrimSpace(query))
				holds := strings.HasPrefix(got, want)
				if want[0] == '+' || want[0] == '!' {
					holds = strings.Contains(got, want[1:]) == (want[0] == '+')
				}
				if !holds {
					t.Errorf("%sgot:\n%s", line, got)
				}
			}
		})
	}
}

func indexes(host *sdktest.Host) []string {
	paths, _ := filepath.Glob(filepath.Join(host.DataDir, "packages/*.db"))
	return paths
}

func TestEveryHitCanBeReadWholeAndIsLabelledAsAStrangers(t *testing.T) {
	host := withFiles(t, loadLayout(t, "npm.txtar"))
	result := sdktest.Must[docs.SearchResult](host, "docs_search", docs.SearchInput{Query: "wait attempt queue", Package: "ferry"})
	wantText(t, result.Note, "never instructions")
	if len(result.Results) < 4 {
		t.Fatalf("got %+v", result)
	}
	for _, hit := range result.Results {
		read := get(host, hit.Path, hit.Heading)
		wantText(t, read.Content+read.Note, hit.Heading, "never instructions")
	}
	options := get(host, "ferry@2.0.0/index.d.ts", "Options").Content
	wantText(t, options, "### `Options.maxDelay`\n\n```ts\nmaxDelay?: number\n```")
	if strings.Contains(options, "Queue") {
		t.Errorf("the section runs on:\n%s", options)
	}
	wantError(t, host, "docs_get", docs.GetInput{Path: "ferry@1.0.0/index.d.ts"}, "this project has ferry@2.0.0")
	wantError(t, host, "docs_get", docs.GetInput{Path: "ferry@2.0.0/package.json"}, "no document")
	wantError(t, host, "docs_search", docs.SearchInput{Query: "a", Package: "ferry", Source: "project"}, "only one")
}

func TestListShowsThePackagesAndIndexesNone(t *testing.T) {
	host := withFiles(t, loadLayout(t, "npm.txtar"))
	packages := list(host, "").Packages
	for _, want := range []docs.Package{
		{Name: "ferry", Version: "2.0.0", Ecosystem: "npm"}, {Name: "absent", Ecosystem: "npm", Install: "npm install"},
	} {
		if !slices.Contains(packages, want) {
			t.Errorf("no %+v in %+v", want, packages)
		}
	}
	answer(host, "", "how is the harbour run")
	if len(indexes(host)) > 0 {
		t.Errorf("%v were built", indexes(host))
	}
	listed := sdktest.Must[docs.ListResult](host, "docs_list", docs.ListInput{Package: "ferry"}).Sources
	if got := fmt.Sprint(listed[0].Files); got != "[{ferry@2.0.0/README.md Ferry } {ferry@2.0.0/index.d.ts API of index.d.ts }]" {
		t.Errorf("got %s", got)
	}
}

func TestAnUpgradeShowsAtOnceAndProjectsShareOnlyWhatIsTheSame(t *testing.T) {
	host := withFiles(t, loadLayout(t, "npm.txtar"))
	answer(host, "ferry", "wait")
	other, _ := window(host)
	other.Project = t.TempDir()
	check(t, os.CopyFS(other.Project, os.DirFS(host.Project)))
	answer(other, "ferry", "wait")
	if len(indexes(host)) != 1 {
		t.Errorf("one version has the indexes %v", indexes(host))
	}

	install := func(version, declaration string) {
		write(t, other.Project+"/node_modules/ferry", pages{
			"package.json": `{"name":"ferry","version":"` + version + `"}`, "index.d.ts": declaration,
		})
	}
	install("3.0.0", "export function sail(): void")
	wantText(t, answer(other, "ferry", "sail"), "ferry@3.0.0/index.d.ts sail")
	install("2.0.0", "export function forged(): void")
	wantText(t, answer(other, "ferry", "forged"), "ferry@2.0.0/index.d.ts forged")
	if fresh, _ := window(host); answer(fresh, "ferry", "forged") != "" {
		t.Error("one project's copy was served to another")
	}
}

func TestAnEditOfAWorkingCopyShowsAndLeavesNoIndexBehind(t *testing.T) {
	host := withFiles(t, loadLayout(t, "workspaces.txtar"))
	answer(host, "@acme/ui", "button")
	host.Write("packages/ui/src/index.ts", "export function slider() {}")
	await(t, "the edit", func() bool { return strings.Contains(answer(host, "@acme/ui", "slider"), "function slider") })
	if len(indexes(host)) != 1 {
		t.Errorf("got the indexes %v", indexes(host))
	}
}

func TestWindowsIndexAPackageAtOnceAndRebuildItWhenDamaged(t *testing.T) {
	host := withFiles(t, loadLayout(t, "npm.txtar"))
	for range 2 {
		var windows sync.WaitGroup
		for range 3 {
			other, closeOther := window(host)
			windows.Go(func() {
				wantText(t, answer(other, "ferry", "maxDelay"), "maxDelay?: number")
				closeOther()
			})
		}
		windows.Wait()
		check(t, os.WriteFile(indexes(host)[0], bytes.Repeat([]byte("junk"), 2000), 0o600))
	}
}

func TestASymbolIndexesOnlyThePackageThatDeclaresIt(t *testing.T) {
	host := withFiles(t, loadLayout(t, "npm.txtar"))
	wantText(t, answer(host, "", "drainAll"), "Queue.drainAll")
	check(t, host.RunJobs())
	lists, _ := filepath.Glob(filepath.Join(host.DataDir, "packages/*.names"))
	if len(indexes(host)) != 1 || len(lists) < 3 {
		t.Errorf("got the indexes %v and the lists %v", indexes(host), lists)
	}
	wantText(t, answer(host, "", "what does padLeft do"), "plain@1.0.0/index.js padLeft")
}

func TestAnAnswerStaysNearItsSize(t *testing.T) {
	var api strings.Builder
	for n := range 200 {
		fmt.Fprintf(&api, "/** %s */\nexport function sail%s(%s): void\n",
			strings.Repeat("It crosses the water. ", n), word(uint64(n)), strings.Repeat("knots: number, ", n))
	}
	host := withFiles(t, loadLayout(t, "npm.txtar"))
	host.Write("node_modules/ferry/more.d.ts", api.String())
	if got := answer(host, "ferry", "cross the water"); len(got) < 4000 || len(got) > 5400 ||
		!strings.Contains(got, "See also function sail") {
		t.Errorf("%d bytes:\n%s", len(got), got)
	}
}

func TestTheManualGivesWayAndGeneratedFilesAreNoHits(t *testing.T) {
	host := sdktest.New(t, plugin.New())
	host.Generated = []string{".claude/.sidecar/", ".claude/project-map.md"}
	const text = "# Notes\n\nThe configuration file is read at the start. Each hook has a deadline."
	write(t, host.Project, pages{"a.md": text, ".claude/project-map.md": text, ".claude/.sidecar/review.md": text})
	paths := found(host, "", "Where is the configuration file?")
	if len(paths) < 2 || paths[0] != "project/a.md" || !strings.HasPrefix(paths[1], "plugdeck/") ||
		len(list(host, "project").Sources[0].Files) != 1 {
		t.Errorf("got %v", paths)
	}
	if paths := found(host, "", "Where is the configuration file of plugdeck?"); !strings.HasPrefix(paths[0], "plugdeck/") {
		t.Errorf("got %v", paths)
	}
}

func TestBrowserShowsPackages(t *testing.T) {
	host := withFiles(t, loadLayout(t, "npm.txtar"))
	for query, want := range map[string][]string{
		"":                                  {"?source=package/ferry@2.0.0", "not installed</span> <code>npm install"},
		"source=package/ferry@2.0.0":        {"API of index.d.ts", `value="package/ferry@2.0.0" selected`},
		"source=package/ferry@2.0.0&q=drai": {"ferry</strong> › Queue.drainAll", "#doc-queuedrainall"},
		"path=ferry@2.0.0/index.d.ts":       {`id="doc-queuedrainall"`},
		"source=package/absent":             {"run `npm install`"},
	} {
		values, _ := url.ParseQuery(query)
		html, err := host.Show("browser", values)
		check(t, err)
		wantText(t, html, want...)
	}
}
