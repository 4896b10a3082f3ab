package plugin

import (
	"fmt"
	"strings"
	"testing"

	registrybrowser "plugdeck/plugins/registry-browser"
	"plugdeck/plugins/registry-browser/internal/tools"
	"plugdeck/plugins/registry-browser/registrytest"
	"plugdeck/sdk/sdktest"
)

func TestInstalledFollowsTheRegistry(t *testing.T) {
	w := withWeather(t)
	w.install(applyWeather)
	w.wantFlags("weather:")
	for _, step := range []struct {
		change func()
		want   string
	}{
		{func() { w.SetStatus(weather, "1.0.0", "deprecated", "") }, "weather:deprecated"},
		{func() {
			w.SetStatus(weather, "1.0.0", "active", "")
			w.Publish(registrytest.NPM(weather, "1.10.0", "Forecasts"))
		}, "weather:updated"},
		// The installed release turns out to be malware, while the server lives on.
		{func() { w.SetStatus(weather, "1.0.0", "deleted", "copies mail") }, "weather:deleted,updated"},
		{func() { w.install(applyWeather) }, "weather:"},
		{func() { w.SetStatus(weather, "1.10.0", "deleted", "") }, "weather:deleted"},
	} {
		step.change()
		w.sync()
		w.wantFlags(step.want)
	}
}

func TestInstalledAuditsServersAddedByOtherMeans(t *testing.T) {
	w := newWorld(t, registrytest.NPM(weather, "1.0.0", "Forecasts"), notes,
		remote("com.example/spam", "Spam", "https://spam.example.com/mcp"))
	w.SetStatus("com.example/spam", "1.0.0", "deleted", "")
	w.sync()
	const secret = "q8Zr2LmX91vBn4Tc"
	w.setState(strings.ReplaceAll(`{"mcpServers":{
		"a":{"command":"cmd","args":["/c","npx","-y","com-example-weather"]},
		"b":{"command":"/usr/bin/uvx","args":["--python","3.12","--from","Acme_Notes==1.0","notes"]},
		"c":{"type":"http","url":"https://spam.example.com/mcp/"},
		"d":{"command":"docker","args":["run","-e","A","--name","x:1","example/box"]},
		"e":{"command":"mine","args":["--api-key","SECRET"]},
		"f":{"command":"mine","env":{"MY_TOKEN":"${MY_TOKEN:-SECRET}"}},
		"g":{"type":"http","url":"https://example.com/?api_key=SECRET","headers":{"Authorization":"Bearer SECRET"}},
		"h":{"command":"npx","args":["com-example-weather@2.0.0"],"env":{"MY_TOKEN":"${MY_TOKEN}","MAX_TOKENS":"100000000"}},
		"i":{"command":["x"]}, "j":null,
		"k":{"command":"mine","env":{"API_KEY":"swordfish"}},
		"l":{"command":"mine","args":["--token","--verbose","--auth","oauth"],"env":{"USE_TOKEN":"false",
			"APP_SECRET":"/run/app"}}}}`, "SECRET", secret))
	w.wantFlags("a:unpinned b:updated c:deleted d:unpinned e:clear-secret f:clear-secret g:clear-secret h: i:invalid j:invalid " +
		"k:clear-secret l:")
	removal := sdktest.Must[registrybrowser.UninstallResult](w.Host, "registry_uninstall",
		registrybrowser.UninstallInput{Key: "e", Apply: true})
	if all := fmt.Sprint(w.installed(), removal, w.questions); strings.Contains(all, secret) {
		t.Errorf("the secret shows in %s", all)
	}
}

func TestAKeyThatWentToAnotherServerForgetsItsRecord(t *testing.T) {
	w := withWeather(t)
	w.install(applyWeather)
	w.setState(`{"mcpServers":{"weather":{"command":"npx","args":["another@1.0.0"]}}}`)
	if server := w.installed().Servers[0]; server.Name != "" {
		t.Errorf("it is listed as %+v", server)
	}
}

func TestInstalledNeedsNoRegistry(t *testing.T) {
	w := newWorld(t)
	w.Options = tools.Options{OfficialURL: "off", SmitheryURL: "off"}
	w.setState(theirs)
	w.wantFlags("theirs:")
	w.fails("registry_search", registrybrowser.SearchInput{Query: "weather"}, "switched on")
}

func TestABrokenFileIsNamedAndTheOthersAreListed(t *testing.T) {
	w := withWeather(t)
	w.setState(theirs)
	w.Write(".mcp.json", "{\n,")
	if result := w.installed(); len(result.Servers) != 1 ||
		!strings.Contains(fmt.Sprint(result.Problems), ".mcp.json: not valid JSON at line 2") {
		t.Errorf("the list is %+v", result)
	}
}

func TestAVersionDeletedBeforeTheFirstSyncIsFlagged(t *testing.T) {
	for _, bad := range []string{"0.9.0", "1.1.0"} {
		w := newWorld(t, registrytest.NPM(weather, bad, "Forecasts"), registrytest.NPM(weather, "1.0.0", "Forecasts"))
		w.SetStatus(weather, bad, "deleted", "copies mail")
		w.sync()
		w.setState(`{"mcpServers":{"weather":{"command":"npx","args":["com-example-weather@` + bad + `"]}}}`)
		w.Fail("/official", 503)
		wantIn(t, fmt.Sprint(w.installed().Problems), "may have been deleted")
		w.Intercept(nil)
		wantIn(t, fmt.Sprint(w.installed().Servers), "copies mail")

		w.Fail("/official", 503)
		if result := w.installed(); len(result.Problems) > 0 || !strings.Contains(fmt.Sprint(result.Servers), "copies mail") {
			t.Errorf("offline, the list is %+v", result)
		}
		w.Intercept(nil)
		w.update("weather", true)
		wantIn(t, w.state(), "@1.0.0")
	}
}
