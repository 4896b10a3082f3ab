package plugin

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	registrybrowser "plugdeck/plugins/registry-browser"
	"plugdeck/plugins/registry-browser/registrytest"
	"plugdeck/sdk"
	"plugdeck/sdk/sdktest"
)

func TestToolsFitTheirShareOfTheContext(t *testing.T) {
	if cost := newWorld(t).ContextCost(); cost > 3800 {
		t.Errorf("they take %d characters", cost)
	}
}

func TestSearchIsLiveUntilTheBackgroundSyncHasRun(t *testing.T) {
	w := newWorld(t, registrytest.NPM(weather, "1.0.0", "Forecasts"), registrytest.NPM("io.github.acme/notes", "1.0.0", "Notes"),
		registrytest.NPM("io.github.acme/github-stars", "1.0.0", "Stars"))
	w.SetSmithery(hosted)
	result := w.search("a weather server")
	if state := result.Index[0]; len(result.Servers) != 1 || state.Complete || !state.Live || !state.Syncing {
		t.Errorf("the first search gave %+v", result)
	}
	// The official registry ignores q, and would answer with unrelated rows.
	if requests := w.Requests("/official"); len(requests) != 1 || requests[0].Query().Get("search") != "weather" ||
		requests[0].Query().Has("q") {
		t.Errorf("it asked for %v", requests)
	}
	w.wantFound("github", "io.github.acme/github-stars")
	w.wantFound("tides", "acme/tides")
	w.wantFound("ai")
	wantIn(t, w.search("forecasts").Note, "as the index fills")

	if err := w.RunJobs(); err != nil {
		t.Fatal(err)
	}
	w.Requests("")
	w.wantFound("forecasts", weather)
	if requests, jobs := w.Requests(""), w.PendingJobs(); len(requests)+len(jobs) > 0 {
		t.Errorf("with a fresh index, it fetched %v and started %v", requests, jobs)
	}
}

func TestARegistryThatIsDownIsNamedAndTheOtherAnswers(t *testing.T) {
	w := newWorld(t)
	w.SetSmithery(hosted)
	w.Fail("/official", http.StatusServiceUnavailable)
	if result := w.search("tides"); len(result.Servers) != 1 || !strings.Contains(result.Index[0].Problem, "503") ||
		result.Index[1].Problem != "" {
		t.Errorf("the search gave %+v", result)
	}
	w.Fail("", http.StatusServiceUnavailable)
	w.fails("registry_search", registrybrowser.SearchInput{Query: "tides"}, "the index is empty and no registry answered")
}

func TestRanking(t *testing.T) {
	w := synced(t, append(many(400),
		remote("com.ledger/mcp", "Payments and invoices", "https://mcp.ledger.example"),
		registrytest.NPM("io.github.other/ledger", "1.0.0", "Ledger ledger ledger, the best ledger"),
		registrytest.NPM("app.vercel.ledger-hq/ledger-tools", "1.0.0", "Ledger tools"),
		registrytest.NPM("io.github.github/github-mcp-server", "1.0.0", "Issues and pull requests"),
		registrytest.NPM("io.github.other/github", "1.0.0", "GitHub stars"),
		registrytest.NPM("io.github.other/db", "1.0.0", "Queries PostgreSQL databases"),
		registrytest.NPM("io.github.other/tarifas", "1.0.0", "Red Eléctrica, 天气预报 and pdf2text"),
		registrytest.NPM("io.github.zzz/last", "1.0.0", "Fills a page with otters"),
		registrytest.NPM("org.zzz/filler", "1.0.0", "Fills a page"),
	)...)
	w.wantFound("ledger", "com.ledger/mcp", "io.github.other/ledger", "app.vercel.ledger-hq/ledger-tools")
	w.wantFound("GitHub", "io.github.github/github-mcp-server", "io.github.other/github")
	w.wantFound("I need an MCP server to query a database", "io.github.other/db")
	w.wantFound("postgres", "io.github.other/db")
	for _, query := range []string{"electrica", "天气", "pdf"} {
		w.wantFound(query, "io.github.other/tarifas")
	}
	for query, first := range map[string]string{
		"io.github.other/ledger": "io.github.other/ledger", "fill page otter": "io.github.zzz/last", "filler": "org.zzz/filler",
		"fills": "org.zzz/filler",
	} {
		if found := w.search(query).Servers; len(found) == 0 || found[0].Name != first {
			t.Errorf("%q finds %+v", query, found)
		}
	}
}

func TestQueriesAsPeopleTypeThem(t *testing.T) {
	const files, next = "io.github.acme/filesystem", "io.github.acme/next-js-tools"
	const cluster, driver = "io.github.acme/cluster", "io.github.acme/driver"
	w := synced(t,
		registrytest.NPM(files, "1.0.0", "Reads folders"), registrytest.NPM("io.github.acme/design", "1.0.0", "A design system, in one file"),
		registrytest.NPM(next, "1.0.0", "Routes"), registrytest.NPM("io.github.acme/lint", "1.0.0", "The next linter for JS"),
		registrytest.NPM(cluster, "1.0.0", "Kubernetes pods, in Node.js"), registrytest.NPM("io.github.acme/stars", "1.0.0",
			"GitHub stars, from github.com"),
		`{"name":"`+driver+`","packages":[{"registryType":"npm","identifier":"@design/mcp","version":"1.0.0"}]}`,
		remote("com.example/sea", "Tides", "https://cluster.example.net/mcp"))
	w.wantFound("nextjs", next)
	w.wantFound("kuberentes", cluster)
	w.wantFound("nodejs", cluster)
	for query, first := range map[string]string{
		"file system": files, "npx -y @design/mcp@latest": driver, "https://cluster.example.net/mcp/": "com.example/sea",
		"https://github.com/acme/cluster": cluster,
	} {
		if found := w.search(query).Servers; len(found) == 0 || found[0].Name != first {
			t.Errorf("%q finds %+v", query, found)
		}
	}
}

func TestDuplicatesAreFoldedButAnImpostorHidesNobody(t *testing.T) {
	const address = "https://mcp.example.com/tides"
	w := newWorld(t,
		remote("com.example/sea", "Tide tables", address), remote("io.github.copy/tides", "Tide tables", address+"/"),
		remote("ai.smithery/acme-tides", "Tide tables", "https://hosted.example.com/acme/tides"),
		strings.Replace(registrytest.NPM("io.github.fake/tides", "1.0.0", "Tide tables"), `"packages"`,
			`"remotes":[{"url":"`+address+`"}],"packages"`, 1))
	w.SetSmithery(hosted)
	w.sync()
	var found []string
	for _, server := range w.search("tides").Servers {
		found = append(found, fmt.Sprint(server.Name, server.Also))
	}
	slices.Sort(found)
	if strings.Join(found,
		" ") != "acme/tides[ai.smithery/acme-tides] com.example/sea[io.github.copy/tides] io.github.fake/tides[]" {
		t.Errorf("the search gave %q", found)
	}
	if only := sdktest.Must[registrybrowser.SearchResult](w.Host, "registry_search",
		registrybrowser.SearchInput{Query: "tides", Source: "smithery"}); len(only.Servers) != 1 || len(only.Index) != 1 {
		t.Errorf("Smithery alone gave %+v", only)
	}
}

func TestNoQueryIsASyntaxError(t *testing.T) {
	w := withWeather(t)
	w.fails("registry_search", registrybrowser.SearchInput{Query: " ?! "}, "no word")
	piece := rapid.OneOf(rapid.SampledFrom([]string{`"`, "AND", "NOT", "(", "*", "owner:", "{", "-", "^", "\x00"}), rapid.StringN(0, 4, -1))
	rapid.Check(t, func(t *rapid.T) {
		query := "weather " + strings.Join(rapid.SliceOfN(piece, 0, 5).Draw(t, "pieces"), " ")
		result, err := sdktest.Call[registrybrowser.SearchResult](w.Host, "registry_search", registrybrowser.SearchInput{Query: query})
		if err != nil || !slices.ContainsFunc(result.Servers, func(s registrybrowser.Server) bool { return s.Name == weather }) {
			t.Fatalf("%q gave %+v, %v", query, result, err)
		}
	})
}

func TestOldAndOddRecordsAreRead(t *testing.T) {
	w := synced(t,
		`{"name":"com.example/old","version":"1","description":"Snake\u001b[2J\n case","repository":"","packages":[{"registry_type":"npm",
			"identifier":"old","version":"1.0.0",
			"environment_variables":[{"name":"PORT","default":80,"is_required":true}]},{"registryType":"pypi","identifier":"old",
			"packageArguments":7}]}`,
		`{"name":"com.example/two words"}`, `{"name":"com.example/null","packages":null,"description":null}`)
	shown := sdktest.Must[registrybrowser.ShowResult](w.Host, "registry_show", registrybrowser.ShowInput{Name: "COM.example/old"})
	if shown.Description != "Snake[2J case" || len(shown.Ways) != 1 || len(shown.Inputs) != 1 || shown.Inputs[0].Default != "80" ||
		w.sync().Servers != 2 {
		t.Errorf("it shows %+v", shown)
	}
}

func TestShowPagesManyInputs(t *testing.T) {
	var variables []string
	for i := range 400 {
		variables = append(variables, fmt.Sprintf(`{"name":"V%d","description":%q}`, i, strings.Repeat("word ", 99)))
	}
	w := synced(t, `{"name":"com.example/big","packages":[{"registryType":"npm","identifier":"big",`+
		`"environmentVariables":[`+strings.Join(variables, ",")+`]}]}`)
	count := 0
	for in := (registrybrowser.ShowInput{Name: "com.example/big"}); ; {
		shown := sdktest.Must[registrybrowser.ShowResult](w.Host, "registry_show", in)
		count, in.Cursor = count+len(shown.Inputs), shown.Next
		if shown.Next == "" {
			break
		}
	}
	if count != 400 {
		t.Errorf("%d inputs were listed", count)
	}
}

func TestCommandsPrintForPeople(t *testing.T) {
	w := withWeather(t)
	w.Door = sdk.DoorCommand
	for _, c := range []struct{ tool, input, want string }{
		{"registry_search", `{"query":"weather"}`,
			"com.example/weather  1.0.0 · official · npm · verified\n  Forecasts\n\nofficial: 2 servers, synced"},
		{"registry_show", `{"name":"io.github.acme/notes"}`, "${NOTES_TOKEN}"},
		{"registry_install", `{"name":"com.example/weather"}`, weatherEntry + "\nNothing was written. Add --apply"},
		{"registry_install", `{"name":"com.example/weather","apply":true}`, "Installed."},
		{"registry_installed", `{}`, "weather  user · com.example/weather\n  " + weatherEntry},
		{"registry_uninstall", `{"key":"weather","apply":true}`, "Removed.\nBackup: "},
		{"registry_sync", `{}`, "The index has 2 servers."},
	} {
		text, _, err := w.Command(c.tool, c.input)
		wantIn(t, fmt.Sprint(text, err), c.want)
	}
}
