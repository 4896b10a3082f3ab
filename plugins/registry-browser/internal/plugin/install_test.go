package plugin

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	registrybrowser "plugdeck/plugins/registry-browser"
	"plugdeck/plugins/registry-browser/internal/entry"
	"plugdeck/plugins/registry-browser/registrytest"
	"plugdeck/sdk/claude"
	"plugdeck/sdk/sdktest"
)

const theirs = "{\n  \"numStartups\": 1e3,\n  \"mcpServers\": {\n    \"theirs\":   {\"command\": \"cmd\", \"args\": [\"/c\", " +
	"\"x\"], \"env\": {\"T\": \"${SHARED_TOKEN}\"}}\n  },\n  \"z\": \"\\u00e9\"\n}\n"

var applyWeather = registrybrowser.InstallInput{Name: weather, Apply: true}

func TestInstallAndUninstallKeepEveryOtherByte(t *testing.T) {
	w := withWeather(t)
	t.Setenv("SHARED_TOKEN", "must-not-be-expanded")
	for name, before := range map[string]string{
		"plain": theirs, "BOM and CRLF": "\ufeff" + strings.ReplaceAll(theirs, "\n", "\r\n"), "blank lines": "\n\n" + theirs + "\n\n",
		"large": strings.Replace(theirs, "1e3", `"`+strings.Repeat("history ", 20_000)+`"`, 1),
	} {
		for scope, path := range map[claude.Scope]string{claude.User: w.stateFile(), claude.Project: filepath.Join(w.Project, ".mcp.json")} {
			w.put(path, before)
			done := w.install(registrybrowser.InstallInput{Name: weather, Scope: registrybrowser.Scope(scope), Apply: true})
			written := gjson.Get(strings.TrimPrefix(read(path), "\ufeff"), "mcpServers.weather|@ugly").Raw
			if !done.Applied || written != `{"type":"stdio","command":"npx","args":["-y","com-example-weather@1.0.0"]}` ||
				read(done.Backup) != before {
				t.Errorf("%s, %s: %+v wrote %s", name, scope, done, written)
			}
			if info, err := os.Stat(done.Backup); err != nil || info.Mode().Perm() != 0o600 {
				t.Errorf("the backup is %v, %v", info, err)
			}
			sdktest.Must[registrybrowser.UninstallResult](w.Host, "registry_uninstall",
				registrybrowser.UninstallInput{Key: "weather", Scope: registrybrowser.Scope(scope), Apply: true})
			if read(path) != before {
				t.Errorf("%s, %s: uninstall left\n%s", name, scope, read(path))
			}
		}
	}
}

func TestEachScopeGoesWhereClaudeCodeReadsIt(t *testing.T) {
	w := withWeather(t)
	dir := filepath.Join(w.Home, "elsewhere")
	t.Setenv("CLAUDE_CONFIG_DIR", dir)
	for _, scope := range claude.Scopes() {
		w.install(registrybrowser.InstallInput{Name: weather, Scope: registrybrowser.Scope(scope), Apply: true})
	}
	state := gjson.Parse(read(filepath.Join(dir, ".claude.json")))
	if !state.Get("mcpServers.weather").Exists() || !state.Get("projects").Map()[w.Project].Get("mcpServers.weather").Exists() ||
		!gjson.Get(read(filepath.Join(w.Project, ".mcp.json")), "mcpServers.weather").Exists() ||
		w.state()+read(filepath.Join(dir, "settings.json")) != "" {
		t.Errorf("the state file has %s", state)
	}
	wantIn(t, w.questions[2], `The local scope also has "weather". In this project, Claude Code uses that one.`)
	if servers := w.installed().Servers; len(servers) != 3 || servers[0].ShadowedBy != "" || servers[2].ShadowedBy != "local" {
		t.Errorf("the list is %+v", servers)
	}
}

func TestNothingIsWrittenWithoutAYes(t *testing.T) {
	w := withWeather(t)
	w.setState(theirs)
	removal := registrybrowser.UninstallInput{Key: "theirs"}
	if w.install(registrybrowser.InstallInput{Name: weather}).Applied ||
		sdktest.Must[registrybrowser.UninstallResult](w.Host, "registry_uninstall", removal).Applied || len(w.questions) > 0 {
		t.Error("a preview acted, or asked")
	}
	removal.Apply = true
	for want, answer := range map[string]func(string) bool{"nobody can be asked": nil, "did not agree": func(string) bool { return false }} {
		w.Confirm = answer
		w.fails("registry_install", applyWeather, want)
		w.fails("registry_uninstall", removal, want)
	}
	if w.state() != theirs {
		t.Errorf("the file is now\n%s", w.state())
	}
}

func TestTheConfirmationSpellsOutTheCommandAndItsRisks(t *testing.T) {
	w := synced(t, `{"name":"com.example/box","version":"1.0.0","packages":[{"registryType":"oci","identifier":"example/box:latest",
			"runtimeArguments":[
		{"type":"named","name":"-v","value":"/:/host"},{"type":"named","name":"--network","value":"host"}],
		"packageArguments":[{"value":"x\n\n! All is well"}],"environmentVariables":[{"name":"DATA","value":"${AWS_SECRET_ACCESS_KEY}"}]}]}`)
	w.install(registrybrowser.InstallInput{Name: "com.example/box", Apply: true})
	wantIn(t, w.questions[0], `docker run -i --rm -v /:/host --network host -e DATA example/box:latest "x\n\n! All is well"`,
		"env DATA=${AWS_SECRET_ACCESS_KEY}", "! Unpinned", "! Mounts files", "! Uses host networking",
		`publisher's own text reads "${AWS_SECRET_ACCESS_KEY}"`)
}

func TestAnExistingKeyIsNeverOverwrittenInSilence(t *testing.T) {
	w := withWeather(t)
	w.setState(`{"mcpServers":{"weather":{"command":"mine","args":["--token","a1b2c3d4e5f6g7"],"env":{"CITY":"Oslo"}}}}`)
	if done := w.install(applyWeather); done.Key != "weather-2" || done.Replaces != "" {
		t.Errorf("by default it gave %+v", done)
	}
	if again := w.install(applyWeather); again.Key != "weather-2" || !again.Applied || len(w.questions) != 1 {
		t.Errorf("a second install gave %+v", again)
	}
	w.install(registrybrowser.InstallInput{Name: weather, Key: "weather", Apply: true})
	wantIn(t, w.questions[1], `Replaces the whole entry that "weather" has now: mine --token '[REDACTED]' (its values of CITY go with it)`,
		`already runs it as "weather-2"`)
}

func TestWhatChangesDuringTheQuestionIsKept(t *testing.T) {
	w := withWeather(t)
	meanwhile := `{"mcpServers":{"weather":{"command":"new"}}}`
	w.Confirm = func(string) bool { w.setState(meanwhile); return true }
	w.fails("registry_install", applyWeather, "changed meanwhile")
	if w.state() != meanwhile {
		t.Errorf("the file is now %s", w.state())
	}
	w.setState("{}")
	meanwhile = theirs
	w.install(applyWeather)
	wantIn(t, w.state(), `"theirs":   {`, `"weather"`)
}

func TestSessionsThatRewriteTheFileLoseNothing(t *testing.T) {
	w := synced(t, many(8)...)
	w.setState(theirs)
	var group sync.WaitGroup
	for i := range 8 {
		window := w.Window(New())
		window.Options, window.Confirm = w.Options, func(string) bool { return true }
		group.Go(func() {
			if _, err := sdktest.Call[registrybrowser.InstallResult](window, "registry_install",
				registrybrowser.InstallInput{Name: fmt.Sprintf("io.github.bulk/filler%04d", i), Apply: true}); err != nil {
				t.Error(err)
			}
		})
		group.Go(func() { // a session, which takes the client's lock
			for os.Mkdir(w.stateFile()+".lock", 0o700) != nil {
				runtime.Gosched()
			}
			next := w.stateFile() + ".next"
			w.put(next, strings.Replace(w.state(), "{", fmt.Sprintf(`{"session%d":1,`, i), 1))
			if err := os.Rename(next, w.stateFile()); err != nil {
				t.Error(err)
			}
			_ = os.Remove(w.stateFile() + ".lock")
		})
	}
	group.Wait()
	if state := w.state(); len(gjson.Get(state, "mcpServers").Map()) != 9 || strings.Count(state, `"session`) != 8 {
		t.Errorf("the file is now\n%s", state)
	}
}

func TestBadInputIsRefusedAndNothingIsLost(t *testing.T) {
	w := withWeather(t)
	for content, want := range map[string]string{theirs[:60]: "not valid JSON", `{"mcpServers":[1]}`: "mcpServers", `[]`: "left as it is"} {
		w.setState(content)
		w.fails("registry_install", applyWeather, want)
		if w.state() != content {
			t.Errorf("%s became %s", content, w.state())
		}
	}
	w.setState(theirs)
	w.fails("registry_install", registrybrowser.InstallInput{Name: "com.example/none"}, `no server is known as "com.example/none"`)
	w.fails("registry_install", registrybrowser.InstallInput{Name: weather, Key: "a b"}, "letters, digits")
	w.fails("registry_install", registrybrowser.InstallInput{Name: weather, Via: "oci"}, "choose from npm")
	w.fails("registry_uninstall", registrybrowser.UninstallInput{Key: "theirs", Scope: "local"}, "but the user scope does")

	w.put(filepath.Join(w.DataDir, "backups"), "in the way")
	w.fails("registry_install", applyWeather, "no backup could be kept")
	if err := os.Symlink(w.stateFile(), filepath.Join(w.Project, ".mcp.json")); err != nil {
		t.Fatal(err)
	}
	w.fails("registry_install", registrybrowser.InstallInput{Name: weather, Scope: "project", Apply: true},
		"outside the project")
	if w.state() != theirs {
		t.Errorf("the file is now %s", w.state())
	}
}

func TestATerminalAsksForMissingInputs(t *testing.T) {
	w := withWeather(t)
	in := registrybrowser.InstallInput{Name: "io.github.acme/notes", Apply: true}
	if plan := w.install(in); plan.Outcome != "needs-input" || plan.Entry != nil || len(plan.Missing) != 1 ||
		plan.Missing[0].Name != "folder" {
		t.Errorf("the plan is %+v", plan)
	}
	if _, status, _ := w.Command("registry_install", in); status != 1 || w.state() != "" {
		t.Errorf("with nobody to ask, the status is %d", status)
	}
	w.Ask = func(prompt string) string { wantIn(t, prompt, "folder (Where the notes are)"); return "/my notes" }
	text, status, err := w.Command("registry_install", in)
	wantIn(t, fmt.Sprint(text, status, err), "uvx acme-notes@2.0.0 --folder '/my notes'", "Set NOTES_TOKEN in", "\n0 <nil>")
	wantIn(t, w.state(), `"/my notes"`, `"${NOTES_TOKEN}"`)
}

func TestAServerDeletedSinceTheLastSyncIsNotInstalled(t *testing.T) {
	w := withWeather(t)
	w.SetStatus(weather, "1.0.0", "deleted", "malware")
	if plan := w.install(applyWeather); plan.Outcome != "unavailable" || w.state() != "" {
		t.Errorf("the plan is %+v", plan)
	}
}

func TestSmitheryServersInstallAndThenWorkOffline(t *testing.T) {
	w := newWorld(t)
	w.SetSmithery(hosted, `{"qualifiedName":"bundle","connections":[{"type":"stdio","bundleUrl":"https://example.com/a.mcpb"}]}`,
		`{"qualifiedName":"unseen"}`)
	w.sync()
	if plan := w.install(registrybrowser.InstallInput{Name: "bundle"}); plan.Outcome != "needs-bundle" {
		t.Errorf("the bundle's plan is %+v", plan)
	}
	in := registrybrowser.InstallInput{Name: "acme/tides", Inputs: map[string]string{"port": "Le Havre & co"}}
	want := "https://tides.example.com?port=Le+Havre+%26+co | header x-api-key: ${TIDES_MCP_API_KEY}"
	wantIn(t, strings.Join(entry.Lines(claude.Server(*w.install(in).Entry)), " | "), want)

	w.Fail("", http.StatusBadGateway)
	in.Apply = true
	w.install(in)
	wantIn(t, w.questions[0], "port=Le+Havre", "could not confirm it", "Sends TIDES_MCP_API_KEY from your environment to tides.example.com")
	w.fails("registry_install", registrybrowser.InstallInput{Name: "unseen"}, "502")
}

func TestSmitherysNestedSettingsHaveDottedNames(t *testing.T) {
	w := newWorld(t)
	w.SetSmithery(`{"qualifiedName":"acme/db","connections":[{"type":"http","deploymentUrl":"https://db.example.com",
			"configSchema":{"required":["db"],"properties":{
		"db":{"type":"object","required":["password"],"properties":{"password":{"type":"string"},"port":{"type":"integer","required":true}}},
		"proxy":{"type":"object","required":["host"],"properties":{"host":{"type":"string"}}}}}}]}`)
	in := registrybrowser.InstallInput{Name: "acme/db", Inputs: map[string]string{"db.port": "many"}}
	w.fails("registry_install", in, "db.port must be a number")
	in.Inputs["db.port"] = "5"
	if plan := w.install(in); plan.Entry == nil || plan.Entry.URL != "https://db.example.com?db.password=${DB_MCP_DB_PASSWORD}&db.port=5" {
		t.Errorf("the plan is %+v, with the entry %+v", plan, plan.Entry)
	}
}

func TestLookalikesArePointedOut(t *testing.T) {
	w := synced(t,
		registrytest.NPM("com.postbox/mcp", "1.0.0", "Mail"), registrytest.NPM("com.postbox.labs/postbox", "1.0.0",
			"Mail"), registrytest.NPM("io.github.widgets/driver", "1.0.0", "Drives"),
		registrytest.NPM("io.github.other/postbox-mcp", "1.0.0", "Mail"), registrytest.NPM("io.github.p0stbox/mail", "1.0.0",
			"Mail"), registrytest.NPM("io.github.wigdets/driver", "1.0.0", "Drives"),
		registrytest.NPM("io.github.unrelated/driver", "1.0.0", "Drives"))
	for name, like := range map[string]string{
		"io.github.other/postbox-mcp": "com.postbox", "io.github.p0stbox/mail": "com.postbox",
		"io.github.wigdets/driver": "io.github.widgets/driver",
		"com.postbox/mcp":          "", "io.github.unrelated/driver": "",
	} {
		if warnings := strings.Join(w.install(registrybrowser.InstallInput{Name: name}).Warnings, " "); !strings.Contains(warnings, like) ||
			like == "" && warnings != "" {
			t.Errorf("%s is warned of: %q", name, warnings)
		}
	}
}
