package repo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"strconv"
	"strings"
	"time"

	"plugdeck/plugins/sidecar/internal/lazy"
)

var errMissingObject = errors.New("the repository lacks an object: check it with git fsck")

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

// log yields commits, newest first, each with what git printed under it.
func (g *Git) log(ctx context.Context, args ...string) iter.Seq2[Commit, string] {
	output, _ := g.run(ctx, append([]string{"log", "--format=%x01%H %ct %s%x02", "--no-renames", "--no-color"}, args...)...)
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
	return ok && strings.HasPrefix(output, "false") && g.Err() == nil
}

// citation matches a commit as [Commit.String] writes it.
var citation = lazy.Regexp(`\b([0-9a-f]{8}) \(\d{4}-\d\d-\d\d, "`)

// Lost reports whether text cites a commit whose changes can no longer be read, since history has been cut short or removed.
func (g *Git) Lost(ctx context.Context, text string) bool {
	match := citation().FindStringSubmatch(text)
	if match == nil || g.Deep(ctx) {
		return false
	}
	_, err := g.ask(ctx, "rev-parse", "-q", "--verify", match[1]+"^")
	return err != nil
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

// noSuchPath matches what git says of a path that a revision lacks, and of the first commit's parent.
var noSuchPath = lazy.Regexp(`(?i)fatal: (path '|invalid object name|not a valid object name)`)

// Show returns a file as it was at a revision, or nothing.
func (g *Git) Show(ctx context.Context, revision, file string) string {
	output, err := g.ask(ctx, "cat-file", "blob", revision+":"+file)
	if err != nil && !noSuchPath().MatchString(err.Error()) {
		g.note(ctx, err)
	}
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
		output, err := g.pipe(ctx, strings.Join(ids, "\n")+"\n", "cat-file", "--buffer", "--batch=%(objectsize)")
		g.note(ctx, err)
		for i := range ids {
			var header []byte
			header, output, _ = bytes.Cut(output, []byte("\n"))
			size, err := strconv.Atoi(string(header))
			if err != nil || size >= len(output) {
				g.note(ctx, errMissingObject)
				continue
			}
			if !yield(i, output[:size]) {
				return
			}
			output = output[size+1:]
		}
	}
}

func literal(files []string) (pathspecs []string) {
	for _, file := range files {
		pathspecs = append(pathspecs, ":(literal)"+file)
	}
	return pathspecs
}
