package project

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
)

func TestGitRunsNoProgramThatARepositoryNames(t *testing.T) {
	home := sandbox(t)
	root := home + "/p"
	write(t, root+"/file", "before\n")
	git(t, root, "init", "-q")
	git(t, root, "add", ".")
	git(t, root, "commit", "-q", "-m", "first")
	write(t, root+"/file", "after\n")
	write(t, root+"/.gitattributes", "file filter=a=b diff=own\n")
	for _, key := range []string{"core.fsmonitor", "core.pager", "diff.external", "diff.own.textconv", "filter.a=b.clean"} {
		git(t, root, "config", key, "touch "+home+"/ran; cat")
	}
	git(t, root, "config", "filter.a=b.required", "true")
	t.Setenv("GIT_DIR", home+"/elsewhere")
	for _, args := range [][]string{{"diff", "HEAD"}, {"status", "--short"}, {"log", "-p"}, {"blame", "file"}, {"ls-files", "-m"}} {
		output, err := Git{Dir: root}.Output(t.Context(), args...)
		if _, missing := os.Stat(home + "/ran"); err != nil || len(output) == 0 || missing == nil {
			t.Fatalf("git %v printed %q (%v), and the marker is: %v", args, output, err, missing)
		}
	}
}

func TestGitNamesTheCauseOfAFailure(t *testing.T) {
	root := sandbox(t) + "/p"
	write(t, root+"/file", "")
	git(t, root, "init", "-q")
	runner := Git{Dir: root, MaxOutput: 20}
	_, err := runner.Output(t.Context(), "log", "nowhere", "--")
	if GitStatus(err) != 128 || !strings.Contains(err.Error(), "bad revision") {
		t.Errorf("a bad revision gives %v", err)
	}
	if _, err := runner.Pipe(t.Context(), strings.NewReader("text"), "hash-object", "--stdin"); !errors.Is(err, ErrGitOutput) {
		t.Errorf("long output gives %v", err)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := runner.Output(ended, "log"); !errors.Is(err, context.Canceled) {
		t.Errorf("an ended context gives %v", err)
	}
	t.Setenv("PATH", root)
	if _, err := runner.Output(t.Context(), "status"); !errors.Is(err, ErrNoGit) {
		t.Errorf("a missing git gives %v", err)
	}
}
