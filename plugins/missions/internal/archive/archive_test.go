package archive

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"plugdeck/plugins/missions"
)

func TestNamesFollowTheOriginalsRules(t *testing.T) {
	for text, want := range map[string]string{
		"What are the latest security vulnerabilities?": "latest-security-vulnerabilities",
		"one two three four five six seven":             "one-two-three-four-five-six",
		"How can I do that?":                            "how-can-i-do-that",
		"snake_case, Café & 测试!":                        "snake_case-café-测试",
		"Cafe\u0301":                                    "café",
		"?!":                                            "untitled",
		"internationalisation considerations regarding characterisation": "internationalisation-considerations-regarding",
	} {
		if got := Slug(Subject(text)); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func FuzzNames(f *testing.F) {
	for _, seed := range []string{"", "../x", "a:b/c+d %41", strings.Repeat("𠀀", 80), "\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if slug := Slug(Subject(text)); slug == "" || len(slug) > maxSlugBytes || strings.ContainsAny(slug, "/.\x00 ") ||
			!utf8.ValidString(slug) {
			t.Errorf("%q has the slug %q", text, slug)
		}
		if name := fileName(text); strings.Contains(name, "/") || providerOf(name) != text {
			t.Errorf("%q has the file name %q", text, name)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{`{"results":{"a":"text"},"errors":[1]}`,
		`{"format":1,"results":null,"writing":{"a":-1},"status":"running"}`, `{"topic":7}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		r, err := parse([]byte(content), nameOf(missions.Query, "x"), time.Now())
		if err != nil {
			return
		}
		for _, answer := range r.Results {
			if !strings.Contains(r.Markdown(), answer.Content) || r.IndexLine().ID != "x" {
				t.Errorf("%s lost an answer or its name", content)
			}
		}
	})
}

func TestTheTmuxCommandSurvivesBothShells(t *testing.T) {
	dir := t.TempDir()
	path := dir + "/it's $(a) b.md"
	// This tmux runs its first pane's command, and this tail prints its last argument.
	for name, script := range map[string]string{"tmux": `exec /bin/sh -c "$2"`, "tail": `printf %s "$4"`} {
		if err := os.WriteFile(dir+"/"+name, []byte("#!/bin/sh\n"+script+"\n"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	shell := exec.Command("/bin/sh", "-c",
		tmuxCommand(&Record{Providers: []string{"a", "b"}, StreamFiles: map[string]string{"a": path, "b": "other"}}))
	shell.Env = []string{"PATH=" + dir}
	if got, err := shell.Output(); string(got) != path {
		t.Errorf("tail got %q (%v)", got, err)
	}
}
