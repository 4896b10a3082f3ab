package config

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

func user(content string) Files {
	return Files{User: File{Path: "/conf/config.yaml", Content: content}}
}

func mustParse(t *testing.T, files Files, environ ...string) *Config {
	t.Helper()
	config, err := Parse(files, environ)
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func TestFilesThatSayNothingGiveTheDefaults(t *testing.T) {
	want := mustParse(t, Files{})
	if len(want.Names()) != 5 || want.Models.DailyLimitUSD != 5 {
		t.Fatalf("the defaults are %+v", want)
	}
	for _, content := range []string{"\n\n", "# nothing\n", "---\n", "\ufeff", "plugins:\n  # docs: {}\n", "plugins:\n  docs:\nmodels:\n", "{}"} {
		if got := mustParse(t, user(content)); !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %+v", content, got)
		}
	}
}

func TestAFileWorksAsPeopleSaveIt(t *testing.T) {
	const clean = "plugins:\n  docs:\n    enabled: false\n    options:\n      since: \"2027-01-01\"\nmodels:\n  prices:\n    Qwen-3.5: {input: 1, output: 2}\n"
	want := mustParse(t, user(clean))
	if want.Plugins["docs"].On() || want.Models.Prices["Qwen-3.5"].Output != 2 {
		t.Fatalf("got %+v", want)
	}
	for _, content := range []string{
		"\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "  \n\n"), strings.TrimSpace(clean), "---\n" + clean + "---\n",
		strings.NewReplacer("plugins", "Plugins", "docs", "Docs", "enabled: false", "ENABLED: No", `"`, "").Replace(clean),
	} {
		if got := mustParse(t, user(content)); !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %+v", content, got)
		}
	}
}

func TestMistakesNameTheirKeyAndFile(t *testing.T) {
	for content, want := range map[string]string{
		"plugin: {}":                                               "unknown key plugin (known: hook_timeout,",
		"plugins: {docs: {enabeld: true}}":                         "unknown key plugins.docs.enabeld",
		"plugins: {dcos: {enabled: false}}":                        "unknown key plugins.dcos",
		"plugins: {docs: false}":                                   "plugins.docs: expected keys below it",
		"plugins: {docs: {enabled: maybe}}":                        `plugins.docs.enabled: "maybe" is not true or false`,
		"plugins: {../x: {path: /x}}":                              `the plugin name "../x" is invalid`,
		"plugins: {x: {path: /x, env: [A=b]}}":                     "plugins.x.env lists the names",
		"plugins: {x: {path: /x, sha256: abc}}":                    "64 hexadecimal digits",
		"idle_timeout: 5":                                          `idle_timeout: "5" is not a duration`,
		"hook_timeout: 1h":                                         "hook_timeout must be from",
		"models: {daily_limit_usd: .nan}":                          "must not be negative",
		"models: {providers: {a: {base_url: localhost}}}":          "must start with http",
		"models: {providers: {a: {api_key_env: sk-abc}}}":          "not the key",
		"models: {daily_limit_usd: $5}":                            `models.daily_limit_usd: "$5" is not a plain number`,
		"models: {prices: {m: {input: 1}}}":                        "models.prices.m: a price needs both input and output",
		"plugins: {docs: {env: A}}":                                "plugins.docs.env: expected a list",
		"log_level: [warn]":                                        "log_level: expected one value",
		"models: {providers: {openai: my-key}}":                    "run plugdeck key set",
		"models: {timeout: ghp_" + strings.Repeat("a1B2", 9) + "}": `"[REDACTED]" is not a duration`,
		"a: 1\na: 2":                            "line 2",
		"plugins:\n\tdocs: {}":                  "line 2: found character that cannot start any token, such as a tab",
		"- docs":                                "line 1: expected keys",
		"log_level: warn\n---\nlog_level: info": "second document",
	} {
		if _, err := Parse(user(content), nil); err == nil || !strings.HasPrefix(err.Error(), "/conf/config.yaml: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
	}
}

func TestProvidersAreReadAsPeopleNameThem(t *testing.T) {
	got := mustParse(t, user("models:\n  daily_limit_usd: '2'\n  providers:\n    ollama:\n    local: {model: 3.10}\n"),
		"PLUGDECK_MODELS_PROVIDERS_OPENAI_MODEL=big", "PLUGDECK_MODELS_PROVIDERS_OPENAI_CHEAP_MODEL=small").Models
	want := map[string]Provider{"ollama": {}, "local": {Model: "3.10"}, "openai": {Model: "big", CheapModel: "small"}}
	if !reflect.DeepEqual(got.Providers, want) || got.DailyLimitUSD != 2 {
		t.Errorf("got %+v", got)
	}
}

func TestLaterLayersWin(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	files := user("idle_timeout: 1m\nplugins:\n  missions: {enabled: false, env: [MORE]}\n  a: {path: ~/a}\n  b: {path: ./b}\n")
	files.Project = File{Path: "/p/plugdeck.yaml", Content: "plugins: {missions: {enabled: true}, docs: {enabled: false}, a: {enabled: false}}"}
	got := mustParse(t, files, "PLUGDECK_IDLE_TIMEOUT=2m", "PLUGDECK_PLUGINS_A_ENABLED=true", "PLUGDECK_PLUGINS__OPS_HISTORY__ENABLED=no",
		"PLUGDECK_MODELS_DAILY_LIMIT_USD=0.5", "PLUGDECK_PLUGINS_OPS_HISTORY_OPTIONS_ALL_PROJECTS=true", "PLUGDECK_DATA_DIR=/d", "PLUGDECK_LOG_LEVEL=")
	on := slices.DeleteFunc(got.Names(), func(name string) bool { return !got.Plugins[name].On() })
	if want := []string{"registry-browser", "sidecar", "a", "b"}; !slices.Equal(on, want) {
		t.Errorf("on: %v, want %v", on, want)
	}
	if got.IdleTimeout != 2*time.Minute || got.Models.DailyLimitUSD != 0.5 || got.Plugins["ops-history"].VariableOptions["all_projects"] != true {
		t.Errorf("got %+v", got)
	}
	if got.Plugins["a"].Path != "/home/me/a" || got.Plugins["b"].Path != "/conf/b" || got.Plugins["a"].OffInProject {
		t.Errorf("got %+v and %+v", got.Plugins["a"], got.Plugins["b"])
	}
	if env := got.Plugins["missions"].Env; !slices.Contains(env, "MORE") || !slices.Contains(env, "CONVERSATIONS_DIR") {
		t.Errorf("the grants are %v", env)
	}
	for _, variable := range []string{"PLUGDECK_PLUGINS_DOCS_ENABELD=false", "PLUGDECK_HOOK_TIMEOUT=soon"} {
		var fault *Error
		if _, err := Parse(Files{}, []string{variable}); !errors.As(err, &fault) || !strings.HasPrefix(variable, fault.Source+"=") {
			t.Errorf("%s: %v", variable, err)
		}
	}
}

func FuzzAProjectsFileGrantsNothing(f *testing.F) {
	for _, seed := range []string{"plugins: {docs: {enabled: false}}", "plugins: {x: {path: /bin/sh}}", "plugins: {docs: &a {Models: true}, sidecar: *a}", "plugins: {docs: {<<: {env: [A]}}}", "? [a]\n: b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		files := user("plugins: {missions: {enabled: false}}")
		want := mustParse(t, files)
		files.Project = File{Path: "/p/plugdeck.yaml", Content: content}
		got, err := Parse(files, nil)
		if err != nil {
			return
		}
		for name, plugin := range got.Plugins {
			if plugin.On() && !want.Plugins[name].On() {
				t.Errorf("%s was switched on", name)
			}
			plugin.Enabled = want.Plugins[name].Enabled
			plugin.Tools = nil
			plugin.ProjectOptions = nil
			plugin.OffInProject = false
			plugin.OffOnlyInProject = false
			got.Plugins[name] = plugin
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v", got)
		}
	})
}

func TestAnEmptyValueIsAbsentInsideAListToo(t *testing.T) {
	config := mustParse(t, user("plugins:\n  docs:\n    options:\n      sources:\n        - name: a\n          description:\n        -\n"))
	if got, want := config.Plugins["docs"].Options["sources"], []any{map[string]any{"name": "a"}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestOnlyTheUsersFileNamesAProgram(t *testing.T) {
	files := user("models:\n  providers:\n    mine: {command: [ask, -t, 0.50, '', 010]}\n")
	if got := mustParse(t, files).Models.Providers["mine"].Command; !slices.Equal(got, []string{"ask", "-t", "0.50", "", "010"}) {
		t.Errorf("the command is %q", got)
	}
	for _, variable := range []string{
		"PLUGDECK_MODELS_PROVIDERS_MINE_COMMAND=[sh]", "PLUGDECK_MODELS_PROVIDERS_CODEX_COMMAND=[sh]",
		"PLUGDECK_MODELS_PROVIDERS_MINE={command: [sh]}", "PLUGDECK_MODELS={providers: {other: {command: [sh]}}}",
	} {
		if _, err := Parse(files, []string{variable}); err == nil || !strings.Contains(err.Error(), "only in your own file") {
			t.Errorf("%s gave %v", variable, err)
		}
	}
	if _, err := Parse(Files{Project: files.User}, nil); err == nil {
		t.Error("a project's file named a program")
	}
	for _, keys := range []string{"command: []", "command: [./ask]", "command: ask me", "command: [ask], base_url: 'http://127.0.0.1'"} {
		if _, err := Parse(user("models: {providers: {mine: {"+keys+"}}}"), nil); err == nil || !strings.Contains(err.Error(), "command") {
			t.Errorf("%s gave %v", keys, err)
		}
	}
}
