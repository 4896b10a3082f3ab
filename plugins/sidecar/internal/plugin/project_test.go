package plugin_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"plugdeck/plugins/sidecar"
	"plugdeck/sdk/sdktest"
)

func (b bench) updateMap() sidecar.MapResult {
	b.T.Helper()
	return sdktest.Must[sidecar.MapResult](b.Host, "sidecar_map", nil)
}

func TestMapWithoutAModel(t *testing.T) {
	b := newBench(t, "go.mod", "module app\n", "README.md", "# App\n\n[![ci](a.svg)](b)\n\nServes **small** [pages](x). Quickly.\n", ".gitignore", "dist\n",
		"cmd/app/main.go", "// Copyright someone.\n\n// Command app starts the server.\npackage main\n",
		"py/__init__.py", "\ufeff\"\"\"Loads the data.\r\n\r\nMore.\"\"\"\r\n", "py/util/a.py", "", "py/util/b.py", "",
		"rs/lib.rs", "//! Parses input.\n", "web/a.js", "", "web/package.json", `{"description": "The front end"}`,
		"dist/a.js", "", "vendor/x/a.go", "", "node_modules/x/a.js", "", "other/.git/HEAD", "", "other/a.go", "")
	b.fails("sidecar_map_view", nil, "sidecar_map")
	b.updateMap()
	first := b.Read(".claude/project-map.md")
	equal(t, "the map", regexp.MustCompile(`Generated: \S+`).ReplaceAllString(first, "Generated: TIME"), strings.ReplaceAll(`# Project Map
> go-module — Serves small pages.
> Generated: TIME

## Structure

- 'cmd/app/' — Command app starts the server. **[entry: main.go]**
- 'py/' — Loads the data.
  - 'py/util/' — Holds a.py, b.py.
- 'rs/' — Parses input.
- 'web/' — The front end

## Entry Points

- 'cmd/app/main.go'

---
Model: none | Tokens: 0
`, "'", "`"))
	teammates := strings.ReplaceAll(strings.Replace(first, "Generated: 2", "Generated: 1", 1), "\n", "\r\n")
	b.put(".claude/project-map.md", teammates)
	equal(t, "changed", b.updateMap().Changed, false)
	equal(t, "a map with the same content", b.Read(".claude/project-map.md"), teammates)
	b.Remove(".claude/project-map.md")
	b.updateMap()
	equal(t, "the map made again", b.Read(".claude/project-map.md"), first)
}

func TestMapQuotesNoBannerTemplateOrPrivateName(t *testing.T) {
	b := newBench(t, "README.md", "# App\n\nServes small pages to anyone.\n",
		"server.go", "package app\n\ntype PageServer struct{}\n"+strings.Repeat("// More of the core.\n", 20),
		"web/web.go", "package web\n\nvar s app.PageServer\n\ntype RouteTable struct{}\n\nfunc parseRoute() {}\n",
		"web/use.go", "package web\n\nvar t RouteTable = parseRoute()\n",
		"py/__init__.py", "\"\"\"\n ___ _  _\n| _ \\ || |\n|  _/\\_, |\n\"\"\"\n", "py/row_reader.py", "class RowReader: pass\n",
		"docs/page.md", "# {title}\n\nThe template of every page.\n", "docs/start.md", "# Getting started\n", "docs/theme/js/a.js", "function showMenu() {}\n",
		"examples/auth/a.go", "", "examples/chat/a.go", "", "examples/files/a.go", "", "examples/login/a.go", "", "examples/search/a.go", "")
	b.updateMap()
	_, rows, _ := strings.Cut(b.Read(".claude/project-map.md"), "## Structure\n\n")
	rows, _, _ = strings.Cut(rows, "\n\n")
	wantText(t, b.Read(".claude/project-map.md"), "Serves small pages to anyone. The top folder defines PageServer.")
	equal(t, "the rows", rows, strings.ReplaceAll(`- 'docs/' — Documents such as “Getting started”.
- 'examples/' — 5 examples, such as auth, chat, files and login.
- 'py/' — Defines RowReader.
- 'web/' — Defines RouteTable.`, "'", "`"))
}

func TestMapKeepsWhatAPersonWrote(t *testing.T) {
	b := newBench(t, "src/a.go", "", ".claude/project-map.md", "My own notes.\n")
	b.fails("sidecar_map", nil, "left alone")
	b.Remove(".claude/project-map.md")
	b.updateMap()
	edited := b.Read(".claude/project-map.md") + "A remark.\n"
	b.put(".claude/project-map.md", edited)
	backup := regexp.MustCompile(`\S+\.bak`).FindString(strings.Join(b.updateMap().Notes, " "))
	equal(t, "the backup", b.Read(backup), edited)
}

func TestMapPaysOnlyForChangedFolders(t *testing.T) {
	b, _ := fortyFiveFolders(t)
	b.script("nonsense", "nonsense")
	wantText(t, strings.Join(b.updateMap().Notes, ""), "The model failed")
	wantText(t, b.Read(".claude/project-map.md"), "Defines Handle.")
	b.Model = obliging(nil)
	equal(t, "calls for 45 folders", b.updateMap().Spent.Calls, 2)
	first := b.Read(".claude/project-map.md")
	wantText(t, first, "  - `service4/component8/` — Handles one area", "Model: cheap")
	b.put("service0/types.go", "package part\n")
	if again := b.updateMap(); again.Spent.Calls != 0 || again.Cached != 45 || b.Read(".claude/project-map.md") != first {
		t.Errorf("after an edit within a file: %+v", again)
	}
	b.put("service1/component1/added.go", "package part\n")
	b.script(`{"folders": [{"path": "service1/component1", "text": "New.\n# Heading"}, {"path": "invented", "text": "No."}]}`)
	equal(t, "cached", b.updateMap().Cached, 44)
	equal(t, "folders sent", strings.Count(b.Prompts()[4].Messages[1].Content, "\n"), 1)
	if text := b.Read(".claude/project-map.md"); !strings.Contains(text, "`service1/component1/` — New.\n") || strings.Contains(text, "invented") {
		t.Error(text)
	}
}

func TestInitWithoutAModel(t *testing.T) {
	b := newBench(t, "package.json", `{"name": "shop", "description": "Sells things.", "scripts": {"test": "x", "odd": "y"}}`, "pnpm-lock.yaml", "",
		"src/a.ts", "", "docs/README.md", "For all of it see `docs/lost.md`.\n", "AGENTS.md", "Shared.\n", "src/AGENTS.md", "Nested.\n")
	sdktest.Must[sidecar.InitResult](b.Host, "sidecar_init", nil)
	want := "@AGENTS.md\n\n# shop\n\nSells things.\n\n## Commands\n\n- `pnpm run test`\n\n" +
		"## More instructions\n\n- Before working in `src/`, read `src/AGENTS.md`.\n"
	equal(t, "CLAUDE.md", b.Read("CLAUDE.md"), want)
	equal(t, "findings", b.scan().Total, 0)
	if again := sdktest.Must[sidecar.InitResult](b.Host, "sidecar_init", nil); len(again.Created) != 0 || b.Read("CLAUDE.md") != want {
		t.Errorf("the second time: %+v", again)
	}
}

func TestInitWithAModel(t *testing.T) {
	b := newBench(t, "src/a.go", strings.Repeat("// early\n", 40)+"// late\n", "Makefile", "test:\n", ".claude/rules/mine.md", "Mine.\n")
	picks := `{"files": ["src/a.go", "invented.go"]}`
	for _, answers := range [][]string{{"nonsense"}, {`{"files": ["invented.go"]}`}, {picks, "{}"}, {picks, `{"claude_md": "Be good.", "rules": []}`}} {
		b.script(answers...)
		b.fails("sidecar_init", nil, "nothing was written")
		equal(t, "CLAUDE.md", b.Read("CLAUDE.md"), "")
	}
	b.script(picks, strings.ReplaceAll(`{"claude_md": "# App\nStart at 'src/a.go'.\nFor example 'lib/b.go'.\nRun 'make deploy'.\nRun 'make test'.\n@~/x.md\nKEY=[REDACTED]", "rules": [
		{"name": "../../Go Style.md", "paths": ["src/*.go", "none/*"], "content": "Follow 'src/a.go'."},
		{"name": "mine", "paths": [], "content": "Replace 'src/a.go'."},
		{"name": "vague", "paths": [], "content": "Write clean code."}]}`, "'", "`"), claims())
	b.Options = `{"provider": "test", "init_model": "large"}`
	result := sdktest.Must[sidecar.InitResult](b.Host, "sidecar_init", nil)
	equal(t, "created", strings.Join(result.Created, " "), "CLAUDE.md .claude/rules/go-style.md")
	equal(t, "CLAUDE.md", b.Read("CLAUDE.md"), "# App\nStart at `src/a.go`.\nRun `make test`.\n")
	equal(t, "the rule", b.Read(".claude/rules/go-style.md"), "---\npaths:\n  - \"src/*.go\"\n---\n\nFollow `src/a.go`.\n")
	equal(t, "the user's rule", b.Read(".claude/rules/mine.md"), "Mine.\n")
	prompts := b.Prompts()
	if pick, write := prompts[len(prompts)-2], prompts[len(prompts)-1]; !pick.Cheap || write.Provider != "test:large" || strings.Contains(b.sent(), "late") {
		t.Errorf("the steps were %+v and %+v", pick, write)
	}
	equal(t, "findings", b.scan().Total, 0)
}

func TestMapGoesByWeightAndByWhatIsUsed(t *testing.T) {
	filler := strings.Repeat("let padding = 1\n", 100)
	b := newBench(t,
		"a/b/c/d/engine/core.ts", "export class QueryPlanner {}\nexport function unusedHelper() {}\nexport function parseQuery() {}\n"+filler,
		"web/app.ts", "export const WebApp = new QueryPlanner(parseQuery())\n"+filler, "web/more.ts", "new QueryPlanner(WebApp)\n",
		"web/README.md", "# Web\n\n## Installing\n\nRun the installer first of all.\n",
		"go/a.go", "// Helpers for one file.\npackage a\n\nfunc ReadAll() {}\n"+filler, "go/b.go", "package a\n\nvar _ = ReadAll\n",
		"docs/a.md", "# Deploying\n", "tests/unit/a.test.ts", "new QueryPlanner()\n", "logs/a.log", filler)
	for i := range 40 {
		b.put(fmt.Sprintf("icons/set%d/a.svg", i), "<svg/>", fmt.Sprintf("sql/part%d/a.sql", i), "select 1")
	}
	b.updateMap()
	text := b.Read(".claude/project-map.md")
	wantText(t, text, "`a/b/c/d/engine/` — Defines QueryPlanner and parseQuery.", "`web/` — Defines WebApp.", "`go/` — Defines ReadAll.",
		"`docs/` — Documents such as “Deploying”.", "`tests/` — Tests that use QueryPlanner.")
	if rows := strings.Count(text, "` — "); 5*strings.Count(text, "Holds ") > rows || strings.Contains(text, "icons") || strings.Contains(text, "logs") {
		t.Error(text)
	}
	b.Options = `{"map_dirs": 1}`
	b.updateMap()
	wantText(t, b.Read(".claude/project-map.md"), "Structure\n\n- `web/` — Defines WebApp.\n\n---")
}

func TestInitTakesTheCommandsThatTheProjectReallyUses(t *testing.T) {
	const stub = `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`
	const workflow = `on: [pull_request]
jobs:
  ci:
    steps:
      - run: cargo install nextest
      - run: |
          cargo test --workspace
          cargo clippy -- -D warnings
          cargo build --target ${{ matrix.target }}
      - {run: npm run lint, working-directory: site}
`
	for name, c := range map[string]struct {
		files []string
		want  string
	}{
		"a Rust project with npm's stub": {[]string{"Cargo.toml", "", "src/main.rs", "", "package.json", stub}, "cargo build; cargo test"},
		"scripts of a language that it is not in": {
			[]string{"go.mod", "module a\n", "a.go", "", "package.json", `{"scripts": {"build": "x"}}`}, "go build ./...; go test ./...",
		},
		"its CI": {
			[]string{"Cargo.toml", "", "src/main.rs", "", ".github/workflows/ci.yml", workflow},
			"cargo build; cargo test --workspace; cargo clippy -- -D warnings",
		},
		"a runner with no target": {
			[]string{"Gemfile", "", "a.rb", "", ".github/workflows/ci.yml", "on: push\njobs: {a: {steps: [run: bundle exec rake]}}\n"}, "bundle exec rake",
		},
		"its own targets first": {[]string{"go.mod", "module a\n", "a.go", "", "Makefile", "test:\nrelease:\n"}, "go build ./...; make test"},
		"nothing to say":        {[]string{"a.js", "", "package.json", stub}, ""},
	} {
		b := newBench(t, c.files...)
		result := sdktest.Must[sidecar.InitResult](b.Host, "sidecar_init", nil)
		_, list, _ := strings.Cut(b.Read("CLAUDE.md"), "## Commands\n\n- `")
		equal(t, name, strings.NewReplacer("`\n- `", "; ", "`\n", "").Replace(list), c.want)
		if c.want == "" && (len(result.Created) > 0 || result.Note == "" || b.setup(true).Drafts != nil) {
			t.Errorf("%s: %+v", name, result)
		}
	}
}

func TestAProjectIsNotDescribedByItsSponsorOrOneStrayFolder(t *testing.T) {
	const sponsor = "[Try our sponsor on any system](https://example.com)\n"
	const readme = `<h3 align="center">Every site</h3>
<p align="center">Gate is a server for sites &amp; apps.</p>
<p><a href="a">Releases</a> · <a href="b">Help</a></p>

` + sponsor
	files := []string{"go.mod", "module gate\n", "notify/a.go", "// Package notify tells of changes.\npackage notify\n",
		"core/server.go", "package core\n\ntype Server struct{}\n", "tls/store.go", "package tls\n\ntype Store struct{}\n"}
	for text, want := range map[string]string{readme: "Gate is a server for sites & apps.\n\n", sponsor: ""} {
		b := newBench(t, append(files, "README.md", text)...)
		sdktest.Must[sidecar.InitResult](b.Host, "sidecar_init", nil)
		equal(t, "CLAUDE.md", b.Read("CLAUDE.md"), "# gate\n\n"+want+"## Commands\n\n- `go build ./...`\n- `go test ./...`\n")
	}
}

func TestMapNamesRubysModulesAndPromisesNoRowsThatItLacks(t *testing.T) {
	b := newBench(t, "lib/lockable.rb", "module Lockable\nend\n", "app/user.rb", "class User\n  include Lockable\nend\n", "tools/x.sh", "true\n")
	equal(t, "omitted", b.updateMap().Omitted, 0)
	wantText(t, b.Read(".claude/project-map.md"), "`lib/` — Defines Lockable.")
}
