package project

import (
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"plugdeck/internal/gitcmd"
)

// configurations are ways to tell git that ~/rules is the excludes file. Each maps a file below the home folder to its content.
var configurations = []map[string]string{
	{".gitconfig": "[core]\n\texcludesFile = ~/rules ; a comment\n"},
	{".gitconfig": "[CORE] EXCLUDESFILE = \"~/ru\\\nles\" # a comment\r\n[other]\nexcludesfile = ~/none\n"},
	{".gitconfig": "[include]\npath = more\n", "more": "[core]\nexcludesFile = ~/rules\n"},
	{".gitconfig": "[include]\npath = more\n", "more": "[core]\nexcludesFile = ~/none\n"},
	{".config/git/config": "[includeIf \"gitdir:~/p/\"]\npath = ~/more\n", "more": "[core]\nexcludesFile = ~/rules\n"},
	{".gitconfig": "[core]\nexcludesFile = ~/none\n", "p/.git/config": "[core]\nexcludesFile = ../rules\n"},
	{".gitconfig": "[core]\nexcludesFile =\n"},
	{},
}

func TestTheMatcherAgreesWithGitCheckIgnore(t *testing.T) {
	home := sandbox(t)
	root := home + "/p"
	var files []string
	for _, dir := range []string{"", "a/", "a/B/", "b/", "b/a/", "b/a/b/"} {
		for _, name := range []string{"x.log", "Y.LOG", "7z", "é", "ab ", "]", "-", "{x}", `x\`} {
			files = append(files, dir+name)
			write(t, root+"/"+dir+name, "")
		}
	}
	git(t, root, "init", "-q")
	pieces := []string{
		"a", "b", "B", "x", "y", ".log", ".LOG", "z", "é", "*", "*", "?", "??", "/", "/", "/**/", "/**", "/***/", "[a-c]", "[X-Z]",
		"[!a]", "[^x]", "[]-]", "[[:digit:]]", "[[:upper:][:punct:]]", `\ `, " ", `\\`, "{x}", `\]`,
	}
	random := rand.New(rand.NewPCG(19, 20))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	matched := 0
	for range 200 {
		written := map[string]string{}
		configuration := configurations[random.IntN(len(configurations))]
		for _, name := range []string{".gitconfig", ".config/git/config", "more", "p/.git/config"} {
			written[name] = configuration[name]
		}
		written["p/.git/config"] += pick("", "[core]\nignorecase\n", "[core]\nignoreCase = yes # a comment\n", "[core]\nignorecase = off\n")
		for _, name := range []string{"rules", ".config/git/ignore", "p/.git/info/exclude", "p/.gitignore", "p/b/.gitignore"} {
			written[name] = ""
			for range random.IntN(6) {
				tail := pick("", pick(pieces...), pick(pieces...)+pick(pieces...))
				written[name] += pick("", "", "", "!", "**/") + pick(pieces...) + tail + "\n"
			}
		}
		for name, content := range written {
			write(t, home+"/"+name, content)
		}
		output, err := gitcmd.Runner{Dir: root}.Pipe(t.Context(), strings.NewReader(strings.Join(files, "\x00")), "check-ignore", "-z", "--stdin")
		if gitcmd.Status(err) != 0 && gitcmd.Status(err) != 1 {
			t.Fatal(err)
		}
		want, ignore := gitcmd.Entries(output), NewIgnore(root)
		matched += len(want)
		for _, file := range files {
			if got := ignore.Excluded(file, false); got != slices.Contains(want, file) {
				t.Fatalf("%q is ignored: %t, and git disagrees, with %q", file, got, written)
			}
		}
	}
	if matched < 1000 {
		t.Errorf("the patterns matched only %d files, so they test little", matched)
	}
}

func TestANestedRepositoryHasItsOwnRules(t *testing.T) {
	root := sandbox(t) + "/p"
	write(t, root+"/inner/secret", "")
	git(t, root+"/inner", "init", "-q")
	git(t, root+"/inner", "config", "core.ignorecase", "true")
	write(t, root+"/inner/.git/info/exclude", "/SECRET\n")
	if ignore := NewIgnore(root); !ignore.Ignored("inner/secret", false) || ignore.Ignored("secret", false) {
		t.Error("the inner repository's rules do not hold in it alone")
	}
}

func TestGitIsAskedAgainOnlyWhenItsConfigurationChanges(t *testing.T) {
	home := sandbox(t)
	root := home + "/p"
	write(t, root+"/.gitignore", "FILE\n")
	write(t, home+"/.gitconfig", "[core]\nignorecase = true\n")
	if !NewIgnore(root).Excluded("file", false) {
		t.Fatal("core.ignorecase was not read")
	}
	write(t, home+"/bin/git", "#!/bin/sh\necho broken >&2; exit 128\n")
	if err := os.Chmod(home+"/bin/git", 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", home+"/bin")
	walk := func() error { return Walk(t.Context(), root, func(Entry) error { return nil }) }
	if err := walk(); err != nil {
		t.Errorf("git was started again: %v", err)
	}
	write(t, home+"/.gitconfig", "[core]\nignorecase = false\n")
	if err := walk(); err == nil || !strings.Contains(err.Error(), "broken") {
		t.Errorf("a failing git gives %v", err)
	}
	write(t, home+"/.gitconfig", "[user]\nname = test\n")
	if err := walk(); err != nil {
		t.Errorf("git was started for a configuration that says nothing of ignoring: %v", err)
	}
}

func FuzzRule(f *testing.F) {
	for _, seed := range []string{"a/**/b", "[[:alpha:]-]", `[a-\`, `\`, "![!]"} {
		f.Add(seed, "a/b")
	}
	f.Fuzz(func(t *testing.T, line, name string) {
		r, ok := parseRule(line)
		isPlain := !strings.ContainsAny(line, "*?[\\/! \r\n")
		if ok && r.matches(name) != (name == line) && isPlain {
			t.Errorf("the plain pattern %q is wrong about %q", line, name)
		}
	})
}
