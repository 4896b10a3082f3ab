package repo

import (
	"context"
	"strconv"
	"strings"

	"plugdeck/plugins/sidecar/internal/lazy"
)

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

// objects maps each file of a revision to the id of its content.
func (g *Git) objects(ctx context.Context, revision string) map[string]string {
	output, _ := g.run(ctx, "ls-tree", "-r", "-z", revision)
	ids := map[string]string{}
	for entry := range strings.SplitSeq(output, "\x00") {
		if details, name, ok := strings.Cut(entry, "\t"); ok {
			fields := strings.Fields(details)
			ids[name] = contentID(fields[0], fields[len(fields)-1])
		}
	}
	return ids
}

// dirty returns the files of HEAD that the working tree may have changed or lost.
func (g *Git) dirty(ctx context.Context) map[string]bool {
	output, _ := g.run(ctx, "diff-index", "--name-only", "-z", "--no-renames", "HEAD", "--")
	files := map[string]bool{}
	for name := range strings.SplitSeq(output, "\x00") {
		files[name] = true
	}
	return files
}

// Head returns the hash of the latest commit, or nothing, and whether the history before it is whole.
func (g *Git) Head(ctx context.Context) (hash string, whole bool) {
	output, ok := g.run(ctx, "rev-parse", "--is-shallow-repository", "HEAD")
	if shallow, hash, _ := strings.Cut(strings.TrimSpace(output), "\n"); ok {
		return hash, shallow == "false"
	}
	return "", false
}

// citation matches a commit as [Commit.String] writes it.
var citation = lazy.Regexp(`\b([0-9a-f]{8}) \(\d{4}-\d\d-\d\d, "`)

// Lost reports whether text cites a commit whose changes can no longer be read, since history has been cut short or removed.
func (g *Git) Lost(ctx context.Context, text string) bool {
	match := citation().FindStringSubmatch(text)
	if _, whole := g.Head(ctx); match == nil || whole {
		return false
	}
	_, err := g.ask(ctx, "rev-parse", "-q", "--verify", match[1]+"^")
	return err != nil
}

// Subjects returns the first lines of the latest commits' messages.
func (g *Git) Subjects(ctx context.Context, count int) []string {
	output, _ := g.run(ctx, "log", "-n", strconv.Itoa(count), "--format=%s", "--")
	return strings.Split(strings.TrimSpace(output), "\n")
}
