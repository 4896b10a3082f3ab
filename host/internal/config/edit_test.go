package config

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestSetChangesOnlyItsEntry(t *testing.T) {
	const added = "plugins:\n  docs:\n    enabled: false\n"
	for _, c := range [][2]string{
		{"", added},
		{"# mine", "# mine\n" + added},
		{"plugins:   # none yet\n\n# end\n", "plugins: # none yet\n  docs:\n    enabled: false\n\n# end\n"},
		{"\ufeffplugins:\r\n    # why\r\n    Docs:\r\n        enabled: true # for now\r\n\r\nlog_level:   info", "\ufeffplugins:\r\n    # why\r\n    Docs:\r\n        enabled: false # for now\r\n\r\nlog_level:   info"},
		{"plugins:\n  a:   {path: x}\n\n  # more later\nlog_level: info\n", "plugins:\n  a:   {path: x}\n  docs:\n    enabled: false\n\n  # more later\nlog_level: info\n"},
		{"plugins:\n  docs: {prefix: d_} # short\n  # next\n  a: {path: x}\n", "plugins:\n  docs: {prefix: d_, enabled: false} # short\n  # next\n  a: {path: x}\n"},
		{"{\"plugins\": {\n}}\n", "{\"plugins\": {\"docs\": {\"enabled\":false}\n}}\n"},
		{"{\r\n  \"plugins\": {\r\n    \"docs\": {\r\n      \"prefix\": \"\\\"}\"\r\n    }\r\n  }\r\n}", "{\r\n  \"plugins\": {\r\n    \"docs\": {\r\n      \"prefix\": \"\\\"}\",\r\n      \"enabled\": false\r\n    }\r\n  }\r\n}"},
		{"plugins: {\n  # it's, }\n  é: {path: 'it''s, {'}, docs: { enabled: yes }, # why\n}\n", "plugins: {\n  # it's, }\n  é: {path: 'it''s, {'}, docs: { enabled: false }, # why\n}\n"},
		{"plugins:\n  docs: &d {env: [\n    A,  # one\n    B ]}\n", "plugins:\n  docs: &d {env: [\n    A,  # one\n    B ], enabled: false}\n"},
		{"plugins:\n  sidecar: &same {prefix: x}\n  docs: *same # too\n", "plugins:\n  sidecar: &same {prefix: x}\n  docs: # too\n    <<: *same\n    enabled: false\n"},
		{"---\nlog_level: info\n...\n", "---\nlog_level: info\n" + added + "...\n"},
	} {
		if got, err := Set(c[0], false, "plugins", "docs", "enabled"); err != nil || got != c[1] {
			t.Errorf("%q became %q (%v), want %q", c[0], got, err, c[1])
		}
	}
}

func TestAnEntryAddedInBracesGoesWithoutATrace(t *testing.T) {
	for _, content := range []string{
		"plugins: {}\n", "plugins: { docs: {} }\n", "plugins: {docs: {},}\n", "plugins: {\n  docs: {}, # why\n}\n", "{\n\t\"plugins\": {\n\t\t\"docs\": {}\n\t}\n}",
	} {
		added, err := Set(content, "/my apps/a, b", "plugins", "hello", "path")
		if err == nil {
			added, err = Set(added, []string{"A", "B"}, "plugins", "hello", "env")
		}
		if err != nil || json.Valid([]byte(added)) != json.Valid([]byte(content)) {
			t.Fatalf("%q became %q (%v)", content, added, err)
		}
		if got, err := Set(added, nil, "plugins", "hello"); got != content {
			t.Errorf("%q became %q, and then %q (%v)", content, added, got, err)
		}
	}
}

func TestSetRefusesWhatItCannotDoCleanly(t *testing.T) {
	for _, content := range []string{"plugins: [", "plugins:\n  docs: &same\n    prefix: x\n  sidecar: *same\n", "\xff\xfep\x00"} {
		if got, err := Set(content, false, "plugins", "docs", "enabled"); err == nil {
			t.Errorf("%q became %q", content, got)
		}
	}
}

func TestAnySeriesOfEditsKeepsTheComments(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for round := range 200 {
		content := []string{
			"# head\nplugins: # all\n  # first\n  docs:\n    models: true\n\n  # second\n  sidecar: {prefix: s_}\n# foot\nlog_level: info # loud\n",
			"# head\nplugins: { # all\n  # first\n  docs: {models: true},\n  sidecar: {prefix: s_} # second\n}\n# foot\nlog_level: info # loud\n",
		}[round%2]
		want := map[string]string{"sidecar": "s_"}
		for step := range 8 {
			name, prefix := []string{"docs", "sidecar", "missions"}[random.IntN(3)], fmt.Sprint(step)
			var err error
			switch random.IntN(3) {
			case 0:
				content, err = Set(content, nil, "plugins", name)
				prefix = ""
			case 1:
				content, err = Set(content, nil, "plugins", name, "prefix")
				prefix = ""
			default:
				content, err = Set(content, prefix, "plugins", name, "prefix")
			}
			want[name] = prefix
			if err != nil {
				t.Fatal(err)
			}
		}
		for name, plugin := range mustParse(t, user(content)).Plugins {
			if plugin.Prefix != want[name] {
				t.Fatalf("%s has the prefix %q, want %q, in:\n%s", name, plugin.Prefix, want[name], content)
			}
		}
		for _, comment := range []string{"# head", "# all", "# first", "# second", "# foot", "info # loud"} {
			if strings.Count(content, comment) != 1 {
				t.Fatalf("%q is not once in:\n%s", comment, content)
			}
		}
	}
}

func FuzzSet(f *testing.F) {
	for _, seed := range []string{"", "plugins:\n  docs:\n    a: |\n      # text\n", "plugins: {docs: ~}", "{plugins: {a: 'b', # c\n docs: {d: [\"e\"]}}}", "a: 1\rb: 2\u2028plugins: 3", "plugins:\n  ? docs\n  : x"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		once, err := Set(content, false, "plugins", "docs", "enabled")
		if err != nil {
			return
		}
		keys, err := parseFile(File{Content: once})
		if err != nil || keys["plugins"].(layer)["docs"].(layer)["enabled"] != false {
			t.Errorf("%q became %q (%v)", content, once, err)
		}
	})
}
