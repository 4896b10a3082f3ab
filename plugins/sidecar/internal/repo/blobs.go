package repo

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

var errMissingObject = errors.New("the repository lacks an object: check it with git fsck")

// maxRestarts bounds how often git is started again after it has died on an object, as it does in a partial clone.
const maxRestarts = 100

// objectReader is one `git cat-file` that answers many questions, since starting git costs more than most answers.
type objectReader struct {
	git    *Git
	option string

	command  *exec.Cmd
	input    io.WriteCloser
	output   *bufio.Reader
	restarts int
}

func (r *objectReader) start(ctx context.Context) (err error) {
	if !r.git.present || r.restarts > maxRestarts {
		return errMissingObject
	}
	command := r.git.runner.Command(ctx, "cat-file", r.option+"=%(objectsize)")
	output, outputErr := command.StdoutPipe()
	r.input, err = command.StdinPipe()
	if err = errors.Join(err, outputErr); err == nil {
		err = command.Start()
	}
	if err == nil {
		r.command, r.output = command, bufio.NewReaderSize(output, 1<<16)
	}
	return err
}

func (r *objectReader) stop() {
	if r.command != nil {
		_ = r.command.Process.Kill() // It has nothing to finish, and may have ended by itself.
		_ = r.command.Wait()
		r.command = nil
	}
}

// each calls visit with the size of each object that the repository has. With --batch, visit must read that many bytes and a line feed.
func (r *objectReader) each(ctx context.Context, ids []string, visit func(id string, size int) error) {
	ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return id == submodule })
	for len(ids) > 0 {
		if r.command == nil {
			if err := r.start(ctx); err != nil {
				r.git.note(ctx, err)
				return
			}
		}
		ids = ids[r.ask(ctx, ids[:min(len(ids), idsAtOnce)], visit):]
	}
}

// idsAtOnce is few enough ids to fit in a pipe, so that writing them never waits for git.
const idsAtOnce = 60

// ask returns how many of the ids it has dealt with.
func (r *objectReader) ask(ctx context.Context, ids []string, visit func(id string, size int) error) int {
	process := r.command.Process
	timeout := time.AfterFunc(gitTimeout, func() { _ = process.Kill() })
	defer timeout.Stop()
	_, _ = io.WriteString(r.input, strings.Join(ids, "\n")+"\n") // If git has died, reading fails too.
	for i, id := range ids {
		header, err := r.output.ReadString('\n')
		if size, sizeErr := strconv.Atoi(strings.TrimSpace(header)); err == nil && sizeErr == nil {
			err = visit(id, size)
		} else {
			r.git.note(ctx, errMissingObject)
		}
		if err != nil {
			r.git.note(ctx, errMissingObject)
			r.stop()
			r.restarts++
			return i + 1
		}
	}
	return len(ids)
}

// Blobs calls visit with the content of each of the ids that the repository has. The bytes are valid only during that call.
func (g *Git) Blobs(ctx context.Context, ids []string, visit func(id string, content []byte)) {
	g.contents.each(ctx, ids, func(id string, size int) error {
		if size > MaxRead {
			_, err := g.contents.output.Discard(size + 1)
			return err
		}
		g.buffer = slices.Grow(g.buffer[:0], size+1)[:size+1]
		_, err := io.ReadFull(g.contents.output, g.buffer)
		if err == nil {
			visit(id, g.buffer[:size])
		}
		return err
	})
}

// Blob returns the content that an id names, and whether it could be read.
// It keeps the last one, since references that follow each other tend to ask about the same file.
func (g *Git) Blob(ctx context.Context, id string) (content string, ok bool) {
	if id != "" && id != g.last.id {
		g.Blobs(ctx, []string{id}, func(_ string, read []byte) { g.last = blob{id, string(read)} })
	}
	if id == "" || id != g.last.id {
		return "", false
	}
	return g.last.content, true
}

// blob is a content of the repository with its id.
type blob struct{ id, content string }

// smallerThan returns those of the ids whose content has fewer bytes than limit.
func (g *Git) smallerThan(ctx context.Context, limit int, ids []string) (small []string) {
	sizes := objectReader{git: g, option: "--batch-check"}
	defer sizes.stop()
	sizes.each(ctx, ids, func(id string, size int) error {
		if size < limit {
			small = append(small, id)
		}
		return nil
	})
	return small
}
