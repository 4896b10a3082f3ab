package plugin_test

import (
	"encoding/json"
	"slices"
	"testing"

	"plugdeck/plugins/docs/internal/plugin"
	"plugdeck/plugins/docs/internal/tools"
	"plugdeck/sdk"
	"plugdeck/sdk/sdktest"
)

func TestSetupProposesCmdopSources(t *testing.T) {
	host := sdktest.New(t, plugin.New())
	run := func() sdk.SetupResult {
		result, err := host.Setup(sdk.SetupRequest{})
		check(t, err)
		return result
	}
	if result := run(); len(result.Options)+len(result.Notes) > 0 {
		t.Errorf("with no cmdop.json: %+v", result)
	}

	write(t, host.Home, pages{".claude/cmdop.json": `{"docsPaths": [`})
	if result := run(); len(result.Options) > 0 || len(result.Notes) != 1 {
		t.Errorf("with a broken cmdop.json: %+v", result)
	}

	write(t, host.Home, pages{".claude/cmdop.json": "\ufeff{\r\n" + `"docsPaths": [{"path": "/src/My App/docs/", "description": "Guides"},
		{"path": "/other/my-app.db"}, "~/project", "/src/My App/docs", "guides", {"path": ""}]}`})
	var got []tools.Source
	check(t, json.Unmarshal(run().Options["sources"].(json.RawMessage), &got))
	want := []tools.Source{
		{Name: "my-app", Path: "/src/My App/docs", Description: "Guides"}, {Name: "my-app-2", Path: "/other/my-app.db"},
		{Name: "project-2", Path: "~/project"}, {Name: "guides", Path: host.Project + "/guides"},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}
