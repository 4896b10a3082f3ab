package repo

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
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
	// late says that some command ran out of time.
	late atomic.Bool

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

// run asks each question once.
func (g *Git) run(ctx context.Context, args ...string) (output string, complete bool) {
	key := strings.Join(args, "\x00")
	g.mu.Lock()
	answer := g.answers[key]
	if answer == nil {
		answer = sync.OnceValues(func() (string, bool) {
			output, complete := g.output(ctx, "", args...)
			return string(output), complete
		})
		g.answers[key] = answer
	}
	g.mu.Unlock()
	return answer()
}

// output runs git, which may neither fetch, nor run the repository's helpers,
// nor follow the settings that change its output.
func (g *Git) output(ctx context.Context, input string, args ...string) (output []byte, complete bool) {
	if !g.present {
		return nil, false
	}
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	var settings []string
	for _, setting := range []string{"core.fsmonitor=false", "core.quotePath=false", "protocol.allow=never", "color.ui=false",
		"log.showSignature=false", "log.follow=false", "log.showRoot=true", "submodule.recurse=false"} {
		settings = append(settings, "-c", setting)
	}
	command := exec.CommandContext(ctx, "git", append(settings, args...)...)
	command.Dir, command.Stdin = g.root, strings.NewReader(input)
	command.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "GIT_") }),
		"GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", "GIT_TERMINAL_PROMPT=0")
	output, err := command.Output()
	g.late.CompareAndSwap(false, ctx.Err() != nil)
	return output, err == nil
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

// Deep reports whether the project has its whole history, and all that was asked of it was read.
func (g *Git) Deep(ctx context.Context) bool {
	output, ok := g.run(ctx, "rev-parse", "--is-shallow-repository", "HEAD")
	return ok && strings.HasPrefix(output, "false") && !g.late.Load()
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

// Had reports whether a revision has a file or folder.
func (g *Git) Had(ctx context.Context, revision, name string) bool {
	output, _ := g.run(ctx, "ls-tree", revision, "--", ":(literal)"+name)
	return output != ""
}

// Lacks reports whether commit was made without other in its history.
func (g *Git) Lacks(ctx context.Context, commit, other Commit) bool {
	if other.Hash == "" {
		return false
	}
	output, _ := g.run(ctx, "rev-list", "-n", "1", commit.Hash+".."+other.Hash, "--")
	return output != ""
}

type object struct{ name, id string }

func (g *Git) objects(ctx context.Context, revision string) iter.Seq[object] {
	output, _ := g.run(ctx, "ls-tree", "-r", "-z", revision)
	return func(yield func(object) bool) {
		for entry := range strings.SplitSeq(output, "\x00") {
			if details, name, ok := strings.Cut(entry, "\t"); ok && !yield(object{name, details[strings.LastIndexByte(details, ' ')+1:]}) {
				return
			}
		}
	}
}

// Files yields the name and content of each wanted file of a revision.
func (g *Git) Files(ctx context.Context, revision string, wanted func(name string) bool) iter.Seq2[string, string] {
	var names, ids []string
	for o := range g.objects(ctx, revision) {
		if wanted(o.name) {
			names, ids = append(names, o.name), append(ids, o.id)
		}
	}
	return func(yield func(string, string) bool) {
		for i, content := range g.blobs(ctx, ids) {
			if !yield(names[i], string(content)) {
				return
			}
		}
	}
}

// blobs yields the index and content of each of ids that the clone has.
func (g *Git) blobs(ctx context.Context, ids []string) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		output, _ := g.output(ctx, strings.Join(ids, "\n")+"\n", "cat-file", "--buffer", "--batch=%(objectsize)")
		for i := range ids {
			var header []byte
			header, output, _ = bytes.Cut(output, []byte("\n"))
			if size, err := strconv.Atoi(string(header)); err == nil && size < len(output) {
				if !yield(i, output[:size]) {
					return
				}
				output = output[size+1:]
			}
		}
	}
}

func literal(files []string) (pathspecs []string) {
	for _, file := range files {
		pathspecs = append(pathspecs, ":(literal)"+file)
	}
	return pathspecs
}
