package config

import (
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
		{"{\"plugins\": {\n}}\n", "{\"plugins\": {docs: {enabled: false}}}\n"},
	} {
		if got, err := Set(c[0], false, "plugins", "docs", "enabled"); err != nil || got != c[1] {
			t.Errorf("%q became %q (%v), want %q", c[0], got, err, c[1])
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
	for range 200 {
		content := "# head\nplugins: # all\n  # first\n  docs:\n    models: true\n\n  # second\n  sidecar: {prefix: s_}\n# foot\nlog_level: info # loud\n"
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
			if want[name] = prefix; err != nil {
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
	for _, seed := range []string{"", "plugins:\n  docs:\n    a: |\n      # text\n", "plugins: {docs: ~}", "a: 1\rb: 2\u2028plugins: 3", "plugins:\n  ? docs\n  : x"} {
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
