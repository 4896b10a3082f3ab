// Package gitcmd runs git safely, with a limit on what it prints.
package gitcmd

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

const (
	// defaultMaxOutput is the default for [Runner.MaxOutput].
	defaultMaxOutput = 1 << 30
	// maxStderr is how much of git's standard error a [failure] keeps.
	maxStderr = 4 << 10
)

var (
	// ErrNoGit is the cause when no git executable is on the PATH.
	ErrNoGit = errors.New("git is not installed, or is not on the PATH")
	// ErrOutput is the cause when git prints more than [Runner.MaxOutput].
	ErrOutput = errors.New("git printed more than the limit")
)

// Runner runs git on a repository that may be a stranger's. Git then starts none
// of the programs that a configuration can name (a file monitor, hooks, a pager,
// diff drivers, filters), asks nothing, fetches nothing, takes no optional lock
// and writes its messages in English. It reads the user's configuration, but
// not the variables that would point it at another repository.
//
// The first argument of every method is git's subcommand. The context is the only deadline.
type Runner struct {
	// Dir is the folder that git runs in.
	Dir string
	// GitDir is the repository's git folder, absolute or relative to Dir. When it is empty, git looks for one around Dir.
	GitDir string
	// Config holds more settings, each as key=value.
	Config []string
	// Env holds more variables, each as NAME=value.
	Env []string
	// MaxOutput is the most bytes that Output and Pipe read. Zero means 1 GiB.
	MaxOutput int
}

// failure reports a git command that ended with a failure.
type failure struct {
	Subcommand string
	// Status is the exit status, or -1 if a signal ended git.
	Status int
	// Stderr is the start of what git wrote to standard error.
	Stderr string
}

func (e *failure) Error() string {
	if e.Stderr == "" {
		return fmt.Sprintf("git %s ended with status %d", e.Subcommand, e.Status)
	}
	return fmt.Sprintf("git %s ended with status %d: %s", e.Subcommand, e.Status, e.Stderr)
}

// Status returns the exit status that err carries: 0 for nil, and -1 if git did not end by itself.
// Several subcommands say "none" with status 1.
func Status(err error) int {
	if failed, ok := errors.AsType[*failure](err); ok {
		return failed.Status
	}
	if err != nil {
		return -1
	}
	return 0
}

// Output runs git and returns what it printed, also when it failed. The error is
// git's own failure, whose status [Status] gives, or wraps [ErrNoGit], [ErrOutput] or the context's error.
func (g Runner) Output(ctx context.Context, args ...string) ([]byte, error) {
	return g.Pipe(ctx, nil, args...)
}

// Pipe is [Runner.Output] with input as git's standard input.
func (g Runner) Pipe(ctx context.Context, input io.Reader, args ...string) ([]byte, error) {
	running, stop := context.WithCancel(ctx)
	defer stop()
	stdout := &limitedBuffer{limit: defaultMaxOutput, onFull: stop}
	if g.MaxOutput > 0 {
		stdout.limit = g.MaxOutput
	}
	stderr := &limitedBuffer{limit: maxStderr, onFull: func() {}}
	command := g.Command(running, args...)
	command.Stdin = input
	command.Stdout = stdout
	command.Stderr = stderr
	err := command.Run()
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case stdout.full:
		err = fmt.Errorf("%w of %d bytes", ErrOutput, stdout.limit)
	case err != nil && ctx.Err() != nil:
		err = fmt.Errorf("git %s was stopped: %w", args[0], ctx.Err())
	case exited:
		err = &failure{Subcommand: args[0], Status: exit.ExitCode(), Stderr: string(bytes.TrimSpace(stderr.content))}
	}
	return stdout.content, err
}

// Command returns a git command that has not been started, for a caller that
// streams its output. Without git, starting it fails with [ErrNoGit].
func (g Runner) Command(ctx context.Context, args ...string) *exec.Cmd {
	subcommand := args[0]
	line := []string{"--no-pager"}
	if g.GitDir != "" {
		line = append(line, "--git-dir", g.GitDir)
	}
	for _, setting := range append([]string{
		"core.fsmonitor=false", "core.hooksPath=" + os.DevNull, "core.quotePath=false", "color.ui=false",
		"diff.autoRefreshIndex=false", "log.showSignature=false", "submodule.recurse=false",
	}, g.Config...) {
		line = append(line, "-c", setting)
	}
	line = append(line, subcommand)
	switch subcommand {
	case "diff", "diff-files", "diff-index", "diff-tree", "log", "show":
		line = append(line, "--no-ext-diff", "--no-textconv")
	case "blame":
		line = append(line, "--no-textconv")
	}
	command := exec.CommandContext(ctx, "git", append(line, args[1:]...)...)
	command.Dir, command.WaitDelay = g.Dir, time.Second
	command.Env = append(slices.DeleteFunc(os.Environ(), redirectsGit),
		"GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", "LC_ALL=C",
		"GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=") // The second also stops a git that is too old for the first.
	switch {
	case command.Err != nil:
		command.Err = ErrNoGit
	case readsWorktree(args):
		variables, err := g.withoutFilters(ctx)
		command.Env, command.Err = append(command.Env, variables...), err
	}
	command.Env = append(command.Env, g.Env...)
	return command
}

// redirectsGit reports whether an inherited variable is one of git's, other than those that say where git and its configuration are.
func redirectsGit(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	kept := []string{"GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH"}
	return strings.HasPrefix(name, "GIT_") && !slices.Contains(kept, name)
}

// readsWorktree reports whether a command may read the content of working files, which git passes through filters.
func readsWorktree(args []string) bool {
	switch args[0] {
	case "cat-file", "check-attr", "check-ignore", "config", "diff-tree", "for-each-ref", "log", "ls-tree",
		"merge-base", "rev-list", "rev-parse", "show", "symbolic-ref":
		return false
	case "ls-files":
		return slices.Contains(args, "-m") || slices.Contains(args, "--modified")
	}
	return true
}

// withoutFilters returns the variables that switch off every configured filter. Git has no one switch for them.
func (g Runner) withoutFilters(ctx context.Context) ([]string, error) {
	g.MaxOutput = 0
	keys, err := g.Output(ctx, "config", "-z", "--name-only", "--get-regexp", `^filter\..*\.(clean|smudge|process|required)$`)
	if err != nil && Status(err) != 1 {
		return nil, err
	}
	var variables []string
	filters := Entries(keys)
	for i, key := range filters {
		variables = append(variables, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=", i))
	}
	return append(variables, fmt.Sprintf("GIT_CONFIG_COUNT=%d", len(filters))), nil
}

// Entries returns the entries of what git prints with -z.
func Entries(output []byte) []string {
	return strings.FieldsFunc(string(output), func(r rune) bool { return r == 0 })
}

// limitedBuffer keeps the first limit bytes that are written to it, and calls onFull when there are more.
type limitedBuffer struct {
	content []byte
	limit   int
	full    bool
	onFull  func()
}

func (b *limitedBuffer) Write(p []byte) (int, error) {
	room := min(len(p), b.limit-len(b.content))
	b.content = append(b.content, p[:room]...)
	if room < len(p) {
		b.full = true
		b.onFull()
	}
	return len(p), nil
}
