package plugin

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	registrybrowser "plugdeck/plugins/registry-browser"
	"plugdeck/plugins/registry-browser/internal/tools"
	"plugdeck/plugins/registry-browser/registrytest"
	"plugdeck/sdk/sdktest"
)

// world is the plugin with both registries on loopback, and a person who agrees to everything.
type world struct {
	*sdktest.Host
	*registrytest.Registry
	t         testing.TB
	questions []string
}

func newWorld(t testing.TB, servers ...string) *world {
	w := &world{Host: sdktest.New(t, New()), Registry: registrytest.New(t), t: t}
	t.Setenv("SMITHERY_API_KEY", "")
	t.Setenv("CLAUDE_CP_SMITHERY_API_KEY", "")
	w.Options = tools.Options{OfficialURL: w.Official, SmitheryURL: w.Smithery}
	w.Confirm = func(question string) bool {
		w.questions = append(w.questions, question)
		return true
	}
	w.Publish(servers...)
	return w
}

func synced(t testing.TB, servers ...string) *world {
	w := newWorld(t, servers...)
	w.sync()
	return w
}

func remote(name, description, address string) string {
	return fmt.Sprintf(`{"name":%q,"version":"1.0.0","description":%q,"remotes":[{"type":"streamable-http","url":%q}]}`, name, description,
		address)
}

func many(n int) []string {
	servers := make([]string, n)
	for i := range servers {
		servers[i] = registrytest.NPM(fmt.Sprintf("io.github.bulk/filler%04d", i), "1.0.0", "Fills a page")
	}
	return servers
}

const (
	weather      = "com.example/weather"
	weatherEntry = "npx -y com-example-weather@1.0.0"

	// notes has a question, a secret and an optional input.
	notes = `{"name":"io.github.acme/notes","version":"2.0.0","title":"Notes","description":"Reads notes <img src=x onerror=alert(1)>",
			"packages":[
		{"registryType":"pypi","identifier":"acme-notes","version":"2.0.0","transport":{"type":"stdio"},
		 "packageArguments":[{"type":"named","name":"--folder","description":"Where the notes are","isRequired":true}],
		 "environmentVariables":[{"name":"NOTES_TOKEN","isRequired":true,"isSecret":true},{"name":"NOTES_SORT","choices":["name","date"]}]}]}`

	hosted = `{"qualifiedName":"acme/tides","displayName":"Tides","description":"Tide tables","useCount":10,"verified":null,"remote":true,
			"connections":[
		{"type":"http","deploymentUrl":"https://tides.example.com","configSchema":{"required":["tidesApiKey","port"],"properties":{
			"tidesApiKey":{"type":"string","x-from":{"header":"x-api-key"}},"port":{"type":"string"},"metric":{"type":"boolean"}}}}]}`
)

func withWeather(t testing.TB) *world {
	return synced(t, registrytest.NPM(weather, "1.0.0", "Forecasts"), notes)
}

func (w *world) sync() registrybrowser.SyncResult {
	return sdktest.Must[registrybrowser.SyncResult](w.Host, "registry_sync", nil)
}

func (w *world) search(query string) registrybrowser.SearchResult {
	return sdktest.Must[registrybrowser.SearchResult](w.Host, "registry_search", registrybrowser.SearchInput{Query: query})
}

func (w *world) wantFound(query string, names ...string) {
	w.t.Helper()
	var found []string
	for _, server := range w.search(query).Servers {
		found = append(found, server.Name)
	}
	if !slices.Equal(found, names) {
		w.t.Errorf("%q finds %q, want %q", query, found, names)
	}
}

func (w *world) install(in registrybrowser.InstallInput) registrybrowser.InstallResult {
	return sdktest.Must[registrybrowser.InstallResult](w.Host, "registry_install", in)
}

func (w *world) installed() registrybrowser.InstalledResult {
	return sdktest.Must[registrybrowser.InstalledResult](w.Host, "registry_installed", nil)
}

// wantFlags takes each server as "key:kind,kind".
func (w *world) wantFlags(want string) {
	w.t.Helper()
	var servers []string
	for _, server := range w.installed().Servers {
		var kinds []string
		for _, flag := range server.Flags {
			kinds = append(kinds, string(flag.Kind))
		}
		servers = append(servers, server.Key+":"+strings.Join(kinds, ","))
	}
	if got := strings.Join(servers, " "); got != want {
		w.t.Errorf("the flags are %q, want %q", got, want)
	}
}

func (w *world) fails(tool string, input any, want string) {
	w.t.Helper()
	if _, err := sdktest.Call[struct{}](w.Host, tool, input); err == nil || !strings.Contains(err.Error(), want) {
		w.t.Errorf("%s gave %v, want an error with %q", tool, err, want)
	}
}

func (w *world) stateFile() string { return filepath.Join(w.Home, ".claude.json") }

func (w *world) setState(content string) { w.put(w.stateFile(), content) }

func (w *world) state() string { return read(w.stateFile()) }

func (w *world) put(path, content string) {
	w.t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		w.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		w.t.Fatal(err)
	}
}

func read(path string) string {
	content, _ := os.ReadFile(path)
	return string(content)
}

func wantIn(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}
