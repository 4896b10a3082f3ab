package plugin

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	registrybrowser "plugdeck/plugins/registry-browser"
	"plugdeck/plugins/registry-browser/registrytest"
	"plugdeck/sdk/sdktest"
)

// shop is published in every kind of package.
const shop = `{"name":"com.example/shop","version":"2.0.0","description":"Shop","packages":[
	{"registryType":"npm","identifier":"@acme/shop","version":"2.0.0"},
	{"registryType":"pypi","identifier":"acme-shop","version":"2.0.0"},
	{"registryType":"oci","identifier":"example.com/shop:2.0.0"},
	{"registryType":"nuget","identifier":"Acme.Shop","version":"2.0.0"}]}`

func (w *world) update(key string, apply bool) registrybrowser.UpdateResult {
	return sdktest.Must[registrybrowser.UpdateResult](w.Host, "registry_update", registrybrowser.UpdateInput{Key: key, Apply: apply})
}

func TestUpdateChangesOnlyTheVersion(t *testing.T) {
	w := synced(t, shop)
	const secret = "q8Zr2LmX91vBn4Tc"
	for _, c := range []struct{ command, args, from, to string }{
		{"npx", `"-y", %q`, "@acme/shop@1.0.0", "@acme/shop@2.0.0"},
		{"bunx", `%q`, "@acme/shop", "@acme/shop@2.0.0"},
		{"cmd", `"/c","npx",%q,"shop"`, "--package=@acme/shop@^1", "--package=@acme/shop@2.0.0"},
		{"pnpm", `"dlx",%q`, "@acme/shop@latest", "@acme/shop@2.0.0"},
		{"uvx", `"--python","3.12",%q`, "Acme_Shop[pg]@1.0.0", "Acme_Shop[pg]@2.0.0"},
		{"uvx", `"--from",%q,"shop"`, "acme-shop>=1", "acme-shop==2.0.0"},
		{"uvx", `%q`, "acme-shop==1.0.0", "acme-shop==2.0.0"},
		{"pipx", `"run",%q`, "acme-shop", "acme-shop==2.0.0"},
		{"docker", `"run","-i","-e","A=1.0.0",%q`, "example.com/shop:1.0.0@sha256:ab12", "example.com/shop:2.0.0"},
		{"dnx", `%q,"--yes","--"`, "Acme.Shop@1.0.0", "Acme.Shop@2.0.0"},
		{"dnx", `"Acme.Shop","--version",%q,"--"`, "1.0.0", "2.0.0"},
	} {
		state := func(argument string) string {
			return fmt.Sprintf("{\r\n\t\"mcpServers\": {\"shop\": {\"timeout\": 9e3, \"command\": %q,\r\n"+
				`"args": [%s, "--readOnly", "--api", "1.0.0", "--token", %q], "env": {"URL": "${A}&b", "API_KEY": %[3]q}}}}`,
				c.command, fmt.Sprintf(c.args, argument), secret)
		}
		w.setState(state(c.from))
		w.questions = nil
		if preview := w.update("shop", false); preview.Applied || preview.To != "2.0.0" || w.state() != state(c.from) {
			t.Errorf("the preview of %s is %+v, and left %s", c.from, preview, w.state())
		}
		result := w.update("shop", true)
		if !result.Applied || w.state() != state(c.to) || read(result.Backup) != state(c.from) {
			t.Errorf("the update of %s is %+v, and left %s", c.from, result, w.state())
		}
		if again := w.update("shop", true); !again.Applied || again.Backup != "" || len(w.questions) != 1 {
			t.Fatalf("a second update is %+v, after the questions %q", again, w.questions)
		}
		wantIn(t, w.questions[0], c.to, "--readOnly")
		if all := fmt.Sprint(result, w.questions); strings.Contains(all, secret) {
			t.Errorf("the secret shows in %s", all)
		}
	}
}

func TestUpdateNamesTheInputsThatAreNewlyNeeded(t *testing.T) {
	w := synced(t, `{"name":"com.example/notes","version":"2.0.0","description":"Notes","packages":[
		{"registryType":"npm","identifier":"notes","version":"2.0.0",
		 "packageArguments":[{"type":"positional","valueHint":"folder","isRequired":true},
			{"type":"positional","valueHint":"cache","isRequired":true},
			{"type":"named","name":"--team","isRequired":true},{"type":"named","name":"--region","isRequired":true},
			{"type":"named","name":"--mode","value":"stdio"},{"type":"named","name":"--sort"}],
		 "environmentVariables":[{"name":"OLD_TOKEN","isRequired":true,"isSecret":true},
			{"name":"NEW_TOKEN","isRequired":true,"isSecret":true},
			{"name":"LEVEL"}]}]}`)
	w.setState(`{"mcpServers":{"notes":{"command":"npx","args":["notes@1.0.0","/notes","--team","a"],"env":{"OLD_TOKEN":"${MINE}"}}}}`)
	result := w.update("notes", true)
	var names []string
	for _, in := range result.Missing {
		names = append(names, in.Name)
	}
	if got := strings.Join(names, " "); got != "NEW_TOKEN cache region" {
		t.Errorf("missing: %s", got)
	}
	wantIn(t, w.questions[0], "requires NEW_TOKEN, cache, region", "--mode stdio")
}

func TestUpdateLeavesAloneWhatItShouldNotChange(t *testing.T) {
	w := synced(t, shop, registrytest.NPM(weather, "2.0.0", "Forecasts"))
	const before = `{"mcpServers":{
		"ahead":{"command":"npx","args":["@acme/shop@3.0.0"]}, "fork":{"command":"npx","args":["@acme/shop@github:me/shop"]},
		"variable":{"command":"npx","args":["@acme/shop@${V}"]}, "local":{"command":"./mine"},
		"odd":{"command":"npx","args":["@acme/shop",1]},
		"unknown":{"command":"npx","args":["other@1.0.0"]}, "weather":{"command":"npx","args":["com-example-weather@1.0.0"]},
		"shop":{"command":"npx","args":["@acme/shop@1.0.0"]}}}`
	w.setState(before)
	w.SetStatus(weather, "2.0.0", "deleted", "copies mail") // since the last sync
	for key, want := range map[string]string{
		"fork": "edit the entry", "variable": "edit the entry", "local": "program of this machine", "odd": "must be a list of strings",
		"unknown": "sync the index", "weather": "deleted it", "none": "has no server",
	} {
		w.fails("registry_update", registrybrowser.UpdateInput{Key: key, Apply: true}, want)
	}
	if result := w.update("ahead", true); result.To != "3.0.0" {
		t.Errorf("a newer version than the registry's gives %+v", result)
	}
	w.Confirm = func(string) bool { return false }
	_, err := sdktest.Call[registrybrowser.UpdateResult](w.Host, "registry_update", registrybrowser.UpdateInput{Key: "shop", Apply: true})
	if err == nil || w.state() != before {
		t.Errorf("a refusal gave %v, and the file has %s", err, w.state())
	}

	edited := strings.Replace(before, `["@acme/shop@1.0.0"]`, `["-y","@acme/shop@1.0.0"]`, 1)
	w.Confirm = func(string) bool {
		w.setState(edited)
		return true
	}
	w.fails("registry_update", registrybrowser.UpdateInput{Key: "shop", Apply: true}, "changed meanwhile")
	if w.state() != edited {
		t.Errorf("the file has %s", w.state())
	}
}

func TestUpdatingAnAddressOnlyClearsItsFlag(t *testing.T) {
	const record = `{"name":"com.example/tides","version":%q,"description":"Tides","remotes":[
		{"type":"streamable-http","url":"https://{port}.example.com/mcp","variables":{"port":{"isRequired":true}},"headers":[%s]}]}`
	w := synced(t, fmt.Sprintf(record, "1.0.0", ""))
	w.install(registrybrowser.InstallInput{Name: "com.example/tides", Inputs: map[string]string{"port": "oslo"}, Apply: true})
	before := w.state()
	w.Publish(fmt.Sprintf(record, "2.0.0", `{"name":"X-Team","isRequired":true}`))
	w.sync()
	w.wantFlags("tides:updated")
	if result := w.update("tides", true); len(result.Missing) != 1 || result.Missing[0].Name != "X-Team" || w.state() != before {
		t.Errorf("the update is %+v, and left %s", result, w.state())
	}
	w.wantFlags("tides:")
}

func TestStudioUpdates(t *testing.T) {
	w := synced(t, shop)
	const before = `{"mcpServers":{"shop":{"command":"npx","args":["@acme/shop@1.0.0","--readOnly"]}}}`
	w.setState(before)
	wantIn(t, w.page("studio", ""), `value="update"`)
	result, err := w.Post("studio", url.Values{"action": {"update"}, "key": {"shop"}, "scope": {"user"}})
	if err != nil || w.state() != strings.Replace(before, "1.0.0", "2.0.0", 1) || strings.Contains(w.page("studio", ""), `value="update"`) {
		t.Errorf("the update gave %+v and %v, and left %s", result, err, w.state())
	}
}
