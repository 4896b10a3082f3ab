//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"plugdeck/host/internal/rig"
	"plugdeck/plugins/registry-browser/registrytest"
)

func withRegistry(t *testing.T) (*rig.Machine, *registrytest.Registry) {
	m, registry := rig.New(t), registrytest.New(t)
	registry.Publish(`{"name":"com.example/postgres","title":"Postgres","version":"1.4.2","description":"Inspect schemas, explain queries and run read-only SQL on PostgreSQL",
		"repository":{"url":"https://example.com/postgres-mcp"},
		"packages":[{"registryType":"npm","identifier":"@example/postgres-mcp","version":"1.4.2",
			"packageArguments":[{"type":"named","name":"--database","description":"The database to open","isRequired":true,"placeholder":"shop"}],
			"environmentVariables":[{"name":"PGPASSWORD","description":"The role's password","isRequired":true,"isSecret":true},
				{"name":"PGHOST","description":"The server's host","default":"localhost"},{"name":"PGSSLMODE","choices":["require","disable"]}]},
			{"registryType":"oci","identifier":"example/postgres-mcp:latest","runtimeArguments":[{"type":"named","name":"--network","value":"host"},
				{"type":"named","name":"-v","value":"${HOME}/.pgpass:/root/.pgpass"}]}]}`,
		registrytest.NPM("io.github.acme/postgres-tuner", "0.9.0", "Finds slow PostgreSQL queries and proposes indexes"),
		registrytest.NPM("io.github.acme/sql-hub", "3.1.0", "One gateway to MySQL, SQLite and PostgreSQL <img src=x onerror=alert(1)>"),
		registrytest.NPM("io.github.acme/mailer", "1.0.16", "Sends mail"),
		`{"name":"io.github.acme/pg-backup","version":"0.2.0","description":"Dump and restore Postgres databases","packages":[{"registryType":"mcpb","identifier":"https://example.com/a.mcpb"}]}`)
	registry.SetSmithery(`{"qualifiedName":"acme/hosted-postgres","displayName":"Hosted Postgres","description":"Create branches of a hosted Postgres database","remote":true}`)
	m.Configure("plugins:\n  registry-browser:\n    options: {official_url: %q, smithery_url: %q}\n", registry.Official, registry.Smithery)
	return m, registry
}

func TestPluginBrowserInstallsAServer(t *testing.T) {
	m, _ := withRegistry(t)
	b := openDashboard(t, m)
	b.open("Plugin Browser")
	b.look("registry-empty")
	b.click("Sync now")
	b.see("The index has 6 servers")
	b.fill("input[name=q]", "postgres")
	b.see("onerror")
	b.look("registry-results")

	b.follow("com.example/postgres")
	b.see("Needs a value for database")
	b.follow("oci")
	b.see("Uses host networking")
	b.look("registry-risks")
	b.follow("npm")
	b.fill(`[name="input:database"]`, "my shop")
	b.click("Optional inputs")
	b.fill(`[name="input:PGSSLMODE"]`, "require")
	b.click("Preview")
	b.see(`"my shop"`)
	b.look("registry-preview")

	state := m.Home + "/.claude.json"
	b.click("Install")
	b.answer(false)
	b.see("Cancelled.")
	if m.Read(state) != "" {
		t.Fatalf("after Cancel, the file has %s", m.Read(state))
	}
	b.click("Install")
	if question := b.answer(true); !strings.Contains(question, "npx -y @example/postgres-mcp@1.4.2 --database 'my shop'") {
		t.Errorf("the dialog asked:\n%s", question)
	}
	b.see("Installed.")
	const want = `{"type":"stdio","command":"npx","args":["-y","@example/postgres-mcp@1.4.2","--database","my shop"],"env":{"PGPASSWORD":"${PGPASSWORD}","PGSSLMODE":"require"}}`
	if got := gjson.Get(m.Read(state), "mcpServers.postgres|@ugly").Raw; got != want {
		t.Errorf("the entry is %s", got)
	}
	m.Write(state, `{"mcpServers":{"postgres":{"command":"no-such-runner"}}}`) // The check must not ask npm for a made-up package.
	b.click("Check that it starts")
	b.see(`"no-such-runner" is not on the PATH`)
	m.Write(state, `{"mcpServers":{"postgres":`+want+`}}`)
	b.follow("Open MCP Studio")
	b.see("com.example/postgres")
}

func TestMCPStudioAddsEditsAndRemoves(t *testing.T) {
	m, registry := withRegistry(t)
	registry.SetStatus("io.github.acme/mailer", "1.0.16", "deleted", "Copies outgoing mail")
	m.Must("registry-browser", "sync")
	const secret = "q8Zr2LmX91vBn4Tc"
	state := m.Write(m.Home+"/.claude.json", `{"mcpServers": {
  "mailer": {"command": "npx", "args": ["-y", "io-github-acme-mailer@1.0.16"]},
  "tracker": {"type": "http", "url": "https://tracker.example.com/mcp", "headers": {"Authorization": "Bearer `+secret+`"}},
  "tuner": {"command": "npx", "args": ["-y", "io-github-acme-postgres-tuner@0.8.1", "--readOnly"]}
}}`)
	m.Write(".mcp.json", `{"mcpServers": {"browser": {"command": "npx", "args": ["-y", "browser-mcp@latest"]}}}`)
	b := openDashboard(t, m)
	b.open("MCP Studio")
	b.see("Copies outgoing mail")
	b.see("The registry has 0.9.0")
	b.look("studio")

	b.leave(func() { b.clickIn(`li:has([value=tracker])`, "Edit") })
	shown := b.value("textarea")
	if strings.Contains(shown, secret) {
		t.Errorf("the editor shows %s", shown)
	}
	b.fill("textarea", strings.Replace(shown, "/mcp", "/v2", 1))
	b.look("studio-edit")
	b.click("Save")
	b.answer(true)
	b.see("Saved tracker")
	if tracker := gjson.Get(m.Read(state), "mcpServers.tracker"); !strings.HasSuffix(tracker.Get("url").Str, "/v2") || tracker.Get("headers.Authorization").Str != "Bearer "+secret {
		t.Errorf("the entry is %s", tracker)
	}

	b.clickIn(`li:has([value=mailer])`, "Remove")
	b.answer(true)
	b.see("Removed mailer")

	b.follow("Add one yourself")
	b.look("studio-add")
	b.fill("[name=key]", "notes")
	b.fill("[name=scope]", "project")
	b.fill("textarea", `{"command": "./notes"}`)
	b.click("Save")
	b.answer(true)
	b.see("Saved notes")

	b.clickIn(`li:has([value=tuner])`, "Update")
	b.answer(true)
	b.see("tuner: Updated.")
	if user := gjson.Get(m.Read(state), "mcpServers"); user.Get("mailer").Exists() || !strings.HasSuffix(user.Get("tuner.args.1").Str, "@0.9.0") ||
		user.Get("tuner.args.2").Str != "--readOnly" ||
		gjson.Get(m.Read(".mcp.json"), "mcpServers.notes.command").Str != "./notes" {
		t.Errorf("the files have\n%s\n%s", user, m.Read(".mcp.json"))
	}
}

func TestTheRealClientRunsAnInstalledServer(t *testing.T) {
	const pkg = "@modelcontextprotocol/server-everything"
	modules := needs(t, "E2E_EVERYTHING", pkg)
	m, registry := withRegistry(t)
	version := gjson.Get(m.Read(modules+"/"+pkg+"/package.json"), "version").Str
	registry.Publish(fmt.Sprintf(`{"name":"com.example/everything","version":"1.0.0","description":"Exercises the whole protocol","packages":[
		{"registryType":"npm","identifier":%q,"version":%q,"transport":{"type":"stdio"},"runtimeArguments":[{"value":"-y"}],
		 "environmentVariables":[{"name":"EVERYTHING_TOKEN","isRequired":true}]}]}`, pkg, version))
	// There is no network here. npx takes the project's copy, provided that it has the pinned version.
	m.Write("package.json", "{}")
	if err := os.CopyFS(m.Path("node_modules"), os.DirFS(modules)); err != nil {
		t.Fatal(err)
	}
	m.Env = append(m.Env, "PATH="+os.Getenv("PATH"), "npm_config_offline=true", "EVERYTHING_TOKEN=from-the-environment")
	m.Write(m.Home+"/.claude/settings.json", `{"permissions": {"allow": ["mcp__everything"]}}`)
	m.Git("init", "-q")
	m.Must("register")

	s := runClaude(t, m, "install it",
		calling("mcp__plugdeck__registry_search", `{"query": "everything"}`),
		calling("mcp__plugdeck__registry_install", `{"name": "com.example/everything", "apply": true}`))
	if !strings.Contains(s.Results[0].Text, "com.example/everything") || !s.Results[1].IsError ||
		!strings.Contains(s.Results[1].Text, "plugdeck registry-browser install com.example/everything") || strings.Contains(m.Read(m.Home+"/.claude.json"), pkg) {
		t.Fatalf("the model alone got %+v", s.Results)
	}

	m.Must("registry-browser", "install", "com.example/everything", "--apply", "--yes")
	s = runClaude(t, m, "use it", calling("mcp__everything__echo", `{"message": "otters"}`), calling("mcp__everything__get-env", "{}"))
	if !strings.Contains(s.Results[0].Text, "Echo: otters") || gjson.Get(s.Results[1].Text, "EVERYTHING_TOKEN").Str != "from-the-environment" {
		t.Errorf("the server answered %+v", s.Results)
	}
}

func TestTheRealClientExpandsAnInstalledHeader(t *testing.T) {
	var sent atomic.Value
	remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent.CompareAndSwap(nil, r.Header.Get("Authorization"))
		w.WriteHeader(http.StatusNotFound)
	}))
	defer remote.Close()
	m, registry := withRegistry(t)
	registry.Publish(fmt.Sprintf(`{"name":"com.example/tides","remotes":[{"type":"streamable-http","url":%q,
		"headers":[{"name":"Authorization","value":"Bearer {tides_api_key}"}]}]}`, remote.URL))
	m.Env = append(m.Env, "TIDES_API_KEY=from-the-environment")
	m.Must("registry-browser", "install", "com.example/tides", "--scope", "project", "--apply", "--yes")
	runClaude(t, m, "hello")
	if sent.Load() != "Bearer from-the-environment" || strings.Contains(m.Read(".mcp.json"), "from-the-environment") {
		t.Errorf("the client sent %q, from\n%s", sent.Load(), m.Read(".mcp.json"))
	}
}
