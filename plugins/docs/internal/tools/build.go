package tools

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"

	"plugdeck/internal/paths"
	"plugdeck/plugins/docs"
	"plugdeck/plugins/docs/internal/index"
	"plugdeck/plugins/docs/internal/source"
	"plugdeck/sdk"
	"plugdeck/sdk/edit"
	"plugdeck/sdk/project"
)

// Build writes an index of a folder.
func (t *Tools) Build(ctx context.Context, call *sdk.Call, in docs.BuildInput) (docs.BuildResult, error) {
	dir := project.Resolve(paths.From(call.Dir, in.Dir))
	output := project.Resolve(paths.From(call.Dir, in.Output))
	if err := replaceable(ctx, output); err != nil {
		return docs.BuildResult{}, err
	}
	listing, err := source.Shipped(ctx, dir)
	if err != nil {
		return docs.BuildResult{}, fmt.Errorf("read the folder: %w", err)
	}
	defer listing.Close()

	scratch, unlock, err := workFolder(ctx, call)
	if err != nil {
		return docs.BuildResult{}, err
	}
	defer unlock()
	defer os.RemoveAll(scratch)
	x, err := index.Open(ctx, filepath.Join(scratch, "work.db"))
	if err != nil {
		return docs.BuildResult{}, err
	}
	defer x.Close()
	if _, err := x.Update(ctx, listing, func(done, total int) bool {
		call.Progress(float64(done), float64(total), "Indexing")
		return true
	}); err != nil {
		return docs.BuildResult{}, err
	}
	entries, err := x.Entries(ctx)
	if err != nil {
		return docs.BuildResult{}, err
	}
	result := docs.BuildResult{Output: output, Skipped: skippedOf(entries)}
	if result.FileCount = len(entries) - len(result.Skipped); result.FileCount == 0 {
		return docs.BuildResult{}, fmt.Errorf("%s has no .md or .mdx file that can be read, so nothing was written", dir)
	}
	if result.Bytes, err = publish(ctx, x, filepath.Join(scratch, "done.db"), output); err != nil {
		return docs.BuildResult{}, fmt.Errorf("write %s: %w", output, err)
	}
	return result, nil
}

// workFolder returns an empty folder, which one build has at a time. It is in the
// data folder, so that a build that is killed leaves nothing among the user's files.
func workFolder(ctx context.Context, call *sdk.Call) (dir string, unlock func(), err error) {
	if dir, err = call.DataDir(); err != nil {
		return "", nil, err
	}
	dir = filepath.Join(dir, "build")
	if unlock, err = edit.Lock(ctx, dir+".lock", time.Hour); err != nil {
		return "", nil, err
	}
	if err = errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700)); err != nil {
		unlock()
	}
	return dir, unlock, err
}

// replaceable refuses an output that holds anything but an index of ours.
func replaceable(ctx context.Context, output string) error {
	info, err := os.Stat(output)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a file: give --output a name such as docs.db", output)
	case info.Size() == 0:
		return nil
	}
	x, err := index.OpenShipped(ctx, output)
	switch {
	case errors.Is(err, index.ErrOutdated):
		return nil
	case errors.Is(err, index.ErrForeign), errors.Is(err, index.ErrCmdop):
		return fmt.Errorf("%s exists and is not an index that plugdeck built: remove it, or choose another name", output)
	case err != nil:
		return err
	}
	return x.Close()
}

func publish(ctx context.Context, x *index.Index, temporary, output string) (size int64, err error) {
	if err := x.Export(ctx, temporary); err != nil {
		return 0, err
	}
	file, err := os.Open(temporary)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	dir := filepath.Dir(output)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return 0, err
	}
	pending, err := renameio.NewPendingFile(output, renameio.WithTempDir(dir), renameio.WithPermissions(0o644),
		renameio.WithExistingPermissions())
	if err != nil {
		return 0, err
	}
	defer func() { _ = pending.Cleanup() }() // does nothing after the rename
	if size, err = io.Copy(pending.File, file); err != nil {
		return 0, err
	}
	return size, pending.CloseAtomicallyReplace()
}
