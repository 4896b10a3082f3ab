//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"plugdeck/host/internal/rig"
	registrybrowser "plugdeck/plugins/registry-browser"
)

func TestARealServerIsChecked(t *testing.T) {
	const pkg = "@modelcontextprotocol/server-everything"
	modules := needs(t, "E2E_EVERYTHING", pkg)
	m, registry := withRegistry(t)
	registry.Publish(fmt.Sprintf(`{"name":"com.example/everything","version":"1.0.0","packages":[{"registryType":"npm","identifier":%q,"version":%s}]}`,
		pkg, gjson.Get(m.Read(modules+"/"+pkg+"/package.json"), "version").Raw))
	m.Write("package.json", "{}") // There is no network here, so npx takes the project's copy.
	if err := os.Symlink(modules, m.Path("node_modules")); err != nil {
		t.Fatal(err)
	}
	m.Env = append(m.Env, "PATH="+os.Getenv("PATH"), "npm_config_offline=true")
	installed := m.Must("registry-browser", "install", "com.example/everything", "--apply", "--yes")
	if !strings.Contains(installed, "plugdeck registry-browser check everything --scope user") {
		t.Errorf("install says:\n%s", installed)
	}
	m.Must("registry-browser", "install", "io.github.acme/mailer", "--apply", "--yes")
	result := m.Run("", "registry-browser", "check")
	t.Log(result.Stdout)
	for _, want := range []string{"ok: ", "tokens of context", "echo", "failed: It ended (exit status 1)", "ENOTCACHED"} {
		if result.Status != 1 || !strings.Contains(result.Stdout, want) {
			t.Errorf("%q is not in %+v", want, result)
		}
	}

	b := openDashboard(t, m)
	b.open("MCP Studio")
	b.see("check failed")
	b.clickIn(`li:has([value=everything])`, "Check")
	b.see("It starts: ")
	b.clickIn(`li:has([value=mailer])`, "Check")
	b.see("ENOTCACHED")
	b.look("studio-check")
}

func TestStudioFlagsToolsThatChanged(t *testing.T) {
	m, _ := withRegistry(t)
	m.Write(".mcp.json", fmt.Sprintf(`{"mcpServers":{"deck":{"command":%q,"args":["serve"]}}}`, m.Executable))
	m.Warm()
	if refused := m.Run("", "registry-browser", "check", "deck"); refused.Status != 1 || !strings.Contains(refused.Stderr, "approval") {
		t.Errorf("with nobody to ask: %+v", refused)
	}
	m.Must("registry-browser", "check", "deck", "--yes")
	m.Write(m.ConfigFile(), m.Read(m.ConfigFile())+"  docs:\n    tools: {docs_list: {enabled: false}}\n")
	b := openDashboard(t, m)
	b.open("MCP Studio")
	b.click("Check")
	if question := b.answer(true); !strings.Contains(question, "plugdeck serve") {
		t.Errorf("the dialog asked:\n%s", question)
	}
	b.see("Removed: docs_list.")
	b.open("MCP Studio")
	b.see("tools changed")
}

func TestEntriesAreJudgedAsTheRealClientJudgesThem(t *testing.T) {
	client := needs(t, "E2E_CLAUDE", "the Claude Code client")
	remote := httptest.NewServer(http.NotFoundHandler())
	defer remote.Close()
	entries := map[string]json.RawMessage{}
	for i, text := range []string{
		`{"command":"true"}`, `{"type":"stdio","command":"true","args":["a"],"env":{"A":"b"},"timeout":5000,"alwaysLoad":true}`,
		`{"command":"true","url":"http://HOST"}`, `{"command":"true","other":1,"headers":3,"Args":1}`, `{"command":"","command":"true"}`,
		`{"Command":"true"}`, `{"command":""}`, `{"command":["true"]}`, `{}`, `"true"`, `{"type":"","command":"true"}`, `{"type":null,"command":"true"}`,
		`{"command":"true","args":null}`, `{"command":"true","args":"a"}`, `{"command":"true","args":[1]}`, `{"command":"true","args":[null]}`,
		`{"command":"true","env":null}`, `{"command":"true","env":{"A":1}}`, `{"command":"true","alwaysLoad":"yes"}`,
		`{"command":"true","timeout":"5"}`, `{"command":"true","timeout":0}`, `{"command":"true","timeout":1.5}`,
		`{"type":"http","url":"http://HOST"}`, `{"type":"sse","url":"http://HOST"}`, `{"type":"streamable-http","url":"http://HOST"}`,
		`{"type":"ws","url":"ws://HOST"}`, `{"type":"http","url":"http://HOST","command":5}`, `{"type":"http","url":"${BASE:-http://HOST}/mcp"}`,
		`{"type":"http","url":"http://HOST/100%"}`, `{"type":"http","url":"HTTP://HOST"}`,
		`{"url":"http://HOST"}`, `{"type":"htpp","url":"http://HOST"}`, `{"type":"HTTP","url":"http://HOST"}`, `{"type":"sdk","name":"a"}`,
		`{"type":"http"}`, `{"type":"http","url":""}`, `{"type":"http","url":"none"}`, `{"type":"http","url":"http://"}`, `{"type":"http","url":"ftp://HOST"}`,
		`{"type":"sse","url":"http://HOST","headers":{"a":1}}`, `{"type":"http","url":"http://HOST","headersHelper":1}`,
		`{"type":"http","url":"http://HOST","oauth":1}`,
	} {
		entries[fmt.Sprint("entry", i)] = json.RawMessage(strings.ReplaceAll(text, "HOST", remote.Listener.Addr().String()))
	}
	m, _ := withRegistry(t)
	servers, _ := json.Marshal(entries)
	m.Write(m.Home+"/.claude.json", `{"mcpServers":`+string(servers)+`}`)
	audited := rig.Call[registrybrowser.InstalledResult](m, "registry_installed", "{}").Servers
	m.Env = append(m.Env, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1")
	listed, err := m.Command(client, "mcp", "list").CombinedOutput()
	if err != nil || len(audited) != len(entries) {
		t.Fatalf("%d entries were audited, and the client gave %v:\n%s", len(audited), err, listed)
	}
	for _, server := range audited {
		_, rest, loaded := strings.Cut(string(listed), "\n"+server.Key+": ")
		line, _, _ := strings.Cut(rest, "\n")
		hopeless := slices.ContainsFunc([]string{"not a valid URL", "Not configured", "not http or https"}, func(words string) bool {
			return strings.Contains(line, words)
		})
		invalid := slices.ContainsFunc(server.Flags, func(f registrybrowser.Flag) bool { return f.Kind == registrybrowser.FlagInvalid })
		if invalid != (!loaded || hopeless) {
			t.Errorf("%s has the flags %v, and the client says %q", entries[server.Key], server.Flags, line)
		}
	}
}

func TestThePagesFollowTheFirstSync(t *testing.T) {
	m, registry := withRegistry(t)
	target, _ := url.Parse(registry.Official)
	proxy, release := httputil.NewSingleHostReverseProxy(target), make(chan struct{})
	slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if isSync := strings.HasSuffix(r.URL.Path, "/servers") && !r.URL.Query().Has("search"); isSync {
			select {
			case <-release:
			case <-t.Context().Done():
			}
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(slow.Close)
	m.Configure("plugins:\n  registry-browser:\n    options: {official_url: %q, smithery_url: 'off'}\n", slow.URL)
	m.Write(m.Home+"/.claude.json", `{"mcpServers":{"tuner":{"command":"npx","args":["-y","io-github-acme-postgres-tuner@0.8.1"]}}}`)
	b := openDashboard(t, m)
	b.open("MCP Studio")
	b.see("A sync has begun")
	if strings.Contains(b.text("main"), "to mend now") {
		t.Errorf("before any sync, Studio shows:\n%s", b.text("main"))
	}
	b.open("Plugin Browser")
	b.fill("input[name=q]", "gateway")
	b.see("No servers")
	close(release)
	b.see("io.github.acme/sql-hub")
	b.open("MCP Studio")
	b.see("update available")
}

func TestThePagesRefuseWhatCannotWorkAndShowTheWayOn(t *testing.T) {
	m, _ := withRegistry(t)
	m.Must("registry-browser", "sync")
	b := openDashboard(t, m)
	b.open("Plugin Browser")
	b.leave(func() {
		_, _ = eval[string](b, `location.search = "?q=postgres&name=com.example/postgres&key=shop&scope=local"`)
	})
	b.follow("oci")
	if b.value("[name=key]") != "shop" || b.value("[name=scope]") != "local" {
		t.Errorf("another way has the key %q and the scope %q", b.value("[name=key]"), b.value("[name=scope]"))
	}
	b.until("names that are not clipped", `[...document.querySelectorAll("#hits a")].every((a) => a.parentElement.scrollWidth <= a.parentElement.clientWidth)`)
	b.see("Will be written")
	m.Write(m.Home+"/.claude.json", "{")
	b.click("Preview")
	b.until("the failure in place of the plan", `document.querySelector("#plan .bad") && !document.querySelector("#plan pre")`)

	m.Write(m.Home+"/.claude.json", "{}")
	m.Configure("plugins:\n  registry-browser:\n    options: {official_url: 'off', smithery_url: 'off'}\n")
	rig.Await(t, "the new configuration", func() bool {
		b.open("Plugin Browser")
		return strings.Contains(b.text("main"), "switched off")
	})
	b.follow("Add a server yourself")
	b.fill("[name=key]", "mine")
	for text, want := range map[string]string{
		`{"type":"htpp","url":"https://example.com"}`: `"htpp" is unknown`, `{"Command":"x"}`: "in lower case",
		`{"type":"http","url":"none"}`: "whole address", `{"url":"https://example.com"}`: `add "type": "http"`,
	} {
		b.fill("textarea", text)
		b.click("Save")
		b.see(want)
	}
	if state := m.Read(m.Home + "/.claude.json"); state != "{}" {
		t.Errorf("the file has %s", state)
	}
}
