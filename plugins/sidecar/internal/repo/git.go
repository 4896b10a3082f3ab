package repo

import (
	"context"
	"fmt"
	"iter"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"plugdeck/sdk/project"
)

// gitTimeout bounds one git command. What it printed by then is used.
const gitTimeout = 20 * time.Second

// Git asks the git executable about the project. Without git, or where a
// shallow or partial clone lacks an object, an answer is empty or cut short.
type Git struct {
	root    string
	present bool

	mu      sync.Mutex
	answers map[string]func() (string, bool)
}

// Commit is a commit. The zero value stands for the changes not yet committed.
type Commit struct {
	Hash    string
	Time    time.Time
	Subject string
}

// Before names the revision that the commit changed.
func (c Commit) Before() string {
	if c.Hash == "" {
		return "HEAD"
	}
	return c.Hash + "^"
}

func (c Commit) String() string {
	if c.Hash == "" {
		return "the working tree, not yet committed"
	}
	return fmt.Sprintf("%.8s (%s, %q)", c.Hash, c.Time.UTC().Format(time.DateOnly), c.Subject)
}

func newGit(root string) *Git {
	own, _ := project.GitDirs(root)
	return &Git{root: root, present: own != "", answers: map[string]func() (string, bool){}}
}

// run asks each question once. git may neither fetch, nor run the repository's
// helpers, nor follow the settings that change its output.
func (g *Git) run(ctx context.Context, args ...string) (output string, complete bool) {
	if !g.present {
		return "", false
	}
	key := strings.Join(args, "\x00")
	g.mu.Lock()
	answer := g.answers[key]
	if answer == nil {
		answer = sync.OnceValues(func() (string, bool) {
			ctx, cancel := context.WithTimeout(ctx, gitTimeout)
			defer cancel()
			var settings []string
			for _, setting := range []string{"core.fsmonitor=false", "core.quotePath=false", "protocol.allow=never", "color.ui=false",
				"log.showSignature=false", "log.follow=false", "log.showRoot=true", "diff.noprefix=true", "diff.autoRefreshIndex=false",
				"grep.lineNumber=false", "grep.column=false", "submodule.recurse=false"} {
				settings = append(settings, "-c", setting)
			}
			command := exec.CommandContext(ctx, "git", append(settings, args...)...)
			command.Dir = g.root
			command.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "GIT_") }),
				"GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", "GIT_TERMINAL_PROMPT=0")
			output, err := command.Output()
			return string(output), err == nil
		})
		g.answers[key] = answer
	}
	g.mu.Unlock()
	return answer()
}

// log yields commits, newest first, each with what git printed under it.
func (g *Git) log(ctx context.Context, args ...string) iter.Seq2[Commit, string] {
	output, _ := g.run(ctx, append([]string{"log", "--format=%x01%H %ct %s%x02", "--no-renames", "--no-ext-diff", "--no-textconv", "--no-color"}, args...)...)
	return func(yield func(Commit, string) bool) {
		for record := range strings.SplitSeq(output, "\x01") {
			header, body, _ := strings.Cut(record, "\x02")
			fields := strings.SplitN(header, " ", 3)
			if len(fields) < 3 {
				continue
			}
			if seconds, err := strconv.ParseInt(fields[1], 10, 64); err == nil && !yield(Commit{fields[0], time.Unix(seconds, 0), fields[2]}, body) {
				return
			}
		}
	}
}

type staged struct {
	path              string
	submodule, sparse bool
}

func (g *Git) index(ctx context.Context) (files []staged) {
	output, _ := g.run(ctx, "ls-files", "-z", "--stage", "-t")
	for entry := range strings.SplitSeq(output, "\x00") {
		if details, name, ok := strings.Cut(entry, "\t"); ok {
			files = append(files, staged{name, strings.HasPrefix(details[1:], " 160000"), details[0] == 'S'})
		}
	}
	return files
}

// Deep reports whether the project has its whole history.
func (g *Git) Deep(ctx context.Context) bool {
	output, ok := g.run(ctx, "rev-parse", "--is-shallow-repository", "HEAD")
	return ok && strings.HasPrefix(output, "false")
}

// Recent returns the latest commits that changed one of files, or anything if none is given.
func (g *Git) Recent(ctx context.Context, count int, files ...string) (commits []Commit) {
	for commit := range g.log(ctx, append([]string{"-n", strconv.Itoa(count), "--"}, literal(files)...)...) {
		commits = append(commits, commit)
	}
	return commits
}

// AsOf returns the last commit made by a time.
func (g *Git) AsOf(ctx context.Context, when time.Time) (Commit, bool) {
	for commit := range g.log(ctx, "-n", "1", fmt.Sprintf("--before=@%d +0000", when.Unix())) {
		return commit, true
	}
	return Commit{}, false
}

// Show returns a file as it was at a revision, or nothing.
func (g *Git) Show(ctx context.Context, revision, file string) string {
	output, _ := g.run(ctx, "cat-file", "blob", revision+":"+file)
	return output
}

func literal(files []string) (pathspecs []string) {
	for _, file := range files {
		pathspecs = append(pathspecs, ":(literal)"+file)
	}
	return pathspecs
}
