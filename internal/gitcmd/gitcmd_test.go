package gitcmd

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// repository makes an empty home and a new repository, and runs script in the repository.
func repository(t *testing.T, script string) (home, root string) {
	home, root = t.TempDir(), t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", home)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	command := exec.CommandContext(t.Context(), "sh", "-ec", "git init -q\n"+script)
	command.Dir = root
	command.Env = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return home, root
}

func TestGitRunsNoProgramThatARepositoryNames(t *testing.T) {
	home, root := repository(t, `
		echo before > file
		git add .
		git -c user.name=test -c user.email=test@example.com commit -qm first
		echo after > file
		echo 'file filter=a=b diff=own' > .gitattributes
		for key in core.fsmonitor core.pager diff.external diff.own.textconv filter.a=b.clean; do
			git config "$key" "touch '$HOME/ran'; cat"
		done
		git config filter.a=b.required true`)
	t.Setenv("GIT_DIR", home+"/elsewhere")
	for _, args := range [][]string{{"diff", "HEAD"}, {"status", "--short"}, {"log", "-p"}, {"blame", "file"}, {"ls-files", "-m"}} {
		output, err := Runner{Dir: root}.Output(t.Context(), args...)
		if _, missing := os.Stat(home + "/ran"); err != nil || len(output) == 0 || missing == nil {
			t.Fatalf("git %v printed %q (%v), and the marker is: %v", args, output, err, missing)
		}
	}
}

func TestGitNamesTheCauseOfAFailure(t *testing.T) {
	_, root := repository(t, "touch file")
	runner := Runner{Dir: root, MaxOutput: 20}
	_, err := runner.Output(t.Context(), "log", "nowhere", "--")
	if Status(err) != 128 || !strings.Contains(err.Error(), "bad revision") {
		t.Errorf("a bad revision gives %v", err)
	}
	if _, err := runner.Pipe(t.Context(), strings.NewReader("text"), "hash-object", "--stdin"); !errors.Is(err, ErrOutput) {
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
