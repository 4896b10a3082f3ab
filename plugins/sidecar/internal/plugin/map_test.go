package plugin_test

import (
	"strings"
	"testing"

	"plugdeck/plugins/sidecar"
	"plugdeck/sdk/sdktest"
)

// mapOf returns the map of a project with these files.
func mapOf(t *testing.T, files ...string) string {
	b := newBench(t, files...)
	b.updateMap()
	return b.Read(".claude/project-map.md")
}

// initOf returns the CLAUDE.md that init writes for a project with these files.
func initOf(t *testing.T, files ...string) string {
	b := newBench(t, files...)
	sdktest.Must[sidecar.InitResult](b.Host, "sidecar_init", nil)
	return b.Read("CLAUDE.md")
}

func wantNone(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%s", part, text)
		}
	}
}

func TestSiblingsThatAreAlikeShareOneRow(t *testing.T) {
	files := []string{"notify/queue/queue.go", "package queue\n\ntype Queue struct{}\n"}
	for _, name := range []string{"ca", "cb", "cc", "cd", "ce"} {
		files = append(files, "notify/"+name+"/a.go", "package a\n\ntype Sender struct{}\n\ntype Config struct{}\n",
			"parts/"+name+"/"+name+"part.go", "package a\n\ntype Config struct{}\n\ntype "+strings.ToUpper(name)+"Part struct{}\n")
	}
	text := mapOf(t, files...)
	wantText(t, text, "`notify/` — 5 folders, such as ca, cb and cc, that each define Config and Sender.", "`notify/queue/`", "`parts/ce/`")
	wantNone(t, text, "notify/ca")
}

func TestAFolderIsDescribedByWhatWasWrittenInIt(t *testing.T) {
	text := mapOf(t,
		"config/config.go", "package config\n\ntype Config struct{}\n"+strings.Repeat("// More.\n", 20),
		"config/site/site.go", "package site\n\ntype Site struct{}\n"+strings.Repeat("// More.\n", 150),
		"static/js/app.js", strings.Repeat("var a=1;", 5000), "ui/UserCard.vue", "<template/>\n",
		"ui/UserCard.stories.ts", "export const Default = {}\nexport const LongText = {}\n", "spec/app/main.js", "",
		"net/Pool/Pool.cs", "/// <summary>\n/// Keeps each <see cref=\"Socket\"/> for reuse.\n/// </summary>\npublic class Pool {}\n")
	wantText(t, text, "`config/` — Defines Config.", "`ui/` — Defines UserCard.", "Pool: Keeps each Socket for reuse.")
	wantNone(t, text, "static", "Entry Points", "summary")
}

func TestASentenceThatFoldersShareDescribesNone(t *testing.T) {
	const readme = "# Kit\n\nThe official client of the service.\n"
	text := mapOf(t, "mail/README.md", readme, "mail/mailer.rb", "class Mailer\nend\n", "jobs/README.md", readme, "jobs/worker.rb", "class Worker\nend\n",
		"core/README.md", readme, "core/core.gemspec", "s.summary = 'Sends the events'\n", "core/a.rb", "")
	wantText(t, text, "`core/` — Sends the events", "`mail/` — Defines Mailer.")
	wantNone(t, text, "official")
}

func TestAReadmeMustDescribeItsSubject(t *testing.T) {
	long := "Gate is a server " + strings.Repeat("for many sites and ", 12) + "apps."
	for readme, want := range map[string]string{
		"Bad software is everywhere, and we hate it.\n":                                  "",
		"## Needs\n\n- Node\n\n## Working\n\nThe server reloads on each change.\n":       "",
		"You can start a server with the script.\n":                                      "",
		"This is a web project bootstrapped with a generator.\n\nThe fonts load fast.\n": "",
		"Acme Cloud is a host for all models.\n\nGate is a server for your sites.\n":     "Gate is a server for your sites.",
		"# Gate\n\nFeatured sponsor: Acme, the fast host.\n\nA proxy for your sites.":    "A proxy for your sites.",
		long: long,
	} {
		head, _, _ := strings.Cut(initOf(t, "go.mod", "module gate\n", "a.go", "", "README.md", readme), "## Commands")
		equal(t, readme, strings.TrimSpace(strings.TrimPrefix(head, "# gate")), want)
	}
	wantText(t, mapOf(t, "go.mod", "module gate\n", "README.md", long), " sites and for…\n")
}

func TestInitLeavesOutNoMajorPackage(t *testing.T) {
	text := initOf(t, "server/build.gradle", "", "server/BookStore.kt", "class BookStore\n"+strings.Repeat("// More.\n", 50),
		"web/package.json", `{"description": "The pages"}`, "web/a.ts", "", "admin/package.json", `{"description": "The back office"}`, "admin/a.ts", "")
	wantText(t, text, "- `server/`: A package in Kotlin that defines BookStore.", "- `web/`: The pages")
}

func TestInitWritesNoLayoutOfSideFoldersAlone(t *testing.T) {
	text := initOf(t, "go.mod", "module a\n", "a.go", strings.Repeat("// The core.\n", 100),
		"tools/a.go", "// Package tools helps.\npackage tools\n", "notes/a.go", "// Package notes records.\npackage notes\n")
	wantText(t, text, "go test")
	wantNone(t, text, "Layout")
}

func TestInitTakesNoCommandForOnePart(t *testing.T) {
	inCI := func(commands ...string) string {
		return "on: push\njobs: {a: {steps: [{run: " + strings.Join(commands, "}, {run: ") + "}]}}\n"
	}
	const ci = ".github/workflows/ci.yml"
	for want, files := range map[string][]string{
		"cargo build; cargo nextest run --all-features": {
			"Cargo.toml", "", "a.rs", "", ci, inCI("cargo test -p macros", "cargo test --doc", "cargo nextest run --all-features"),
		},
		"go build ./...; go test ./...":                 {"go.mod", "module a\n", "cmd/a/a.go", "", ci, inCI("go test .", "go build ./cmd/a")},
		"bundle exec rails test":                        {"Gemfile", "", "bin/rails", "", "test/test_helper.rb", ""},
		"bundle exec rake test":                         {"Gemfile", "", "a.rb", "", ci, inCI("bundle exec rake test")},
		"uv run pytest":                                 {"pyproject.toml", "", "a.py", "", ci, inCI("uv run mkdocs build", "uv run pytest")},
		"cd src && dotnet build; cd src && dotnet test": {"src/Shop.slnx", "", "src/Shop/Shop.csproj", "", "src/Shop/A.cs", ""},
	} {
		_, list, _ := strings.Cut(initOf(t, files...), "## Commands\n\n- `")
		equal(t, "commands", strings.NewReplacer("`\n- `", "; ", "`\n", "").Replace(list), want)
	}
}
