package past

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"plugdeck/internal/gitcmd"
	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/sdk/project"
)

// Patch returns net changes below root as a patch for `git apply`, unmasked,
// and the paths that it lacks because their bytes are not known.
func (r *Reader) Patch(ctx context.Context, root string, nets []*Net) (patch []byte, unknown []string, err error) {
	dir, err := os.MkdirTemp("", "plugdeck-patch")
	if err != nil {
		return nil, nil, err
	}
	defer os.RemoveAll(dir)
	dir = project.Resolve(dir)
	// The two folders' names become the prefixes that git apply expects.
	if err := errors.Join(os.Mkdir(dir+"/a", 0o700), os.Mkdir(dir+"/b", 0o700)); err != nil {
		return nil, nil, err
	}
	for _, n := range nets {
		before, after, err := r.contents(ctx, n.Before, n.After)
		if !n.Known() || errors.Is(err, capture.ErrGone) {
			unknown = append(unknown, n.Path)
			continue
		}
		name := n.Path[len(root):]
		if err := errors.Join(err, lay(dir+"/a"+name, n.Before.State, before), lay(dir+"/b"+name, n.After.State, after)); err != nil {
			return nil, nil, err
		}
	}
	git := gitcmd.Runner{Dir: dir, Config: []string{"core.autocrlf=false", "core.fileMode=true", "core.attributesFile=" + os.DevNull}}
	patch, err = git.Output(ctx, "diff", "--no-index", "--binary", "--no-renames", "--no-color", "--no-prefix", "--unified=3", "a", "b")
	if err != nil && gitcmd.Status(err) != 1 { // Status 1 says that they differ.
		return nil, nil, fmt.Errorf("make the patch with git: %w", err)
	}
	return patch, unknown, nil
}

// lay writes one side of a change.
func lay(path string, state version.State, content string) error {
	if !state.HasContent() {
		return nil
	}
	// A link that was laid earlier must not lead a later file out of the folder.
	if parent := filepath.Dir(path); project.Resolve(parent) != parent {
		return fmt.Errorf("%s lies below a symbolic link", path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if state.Kind == version.Link {
		return os.Symlink(content, path)
	}
	return os.WriteFile(path, []byte(content), 0o600|state.Mode&0o100)
}
