package fix

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/aymanbagabas/go-udiff"

	"plugdeck/plugins/sidecar/internal/checks"
	"plugdeck/plugins/sidecar/internal/finding"
	"plugdeck/plugins/sidecar/internal/workspace"
	"plugdeck/sdk/edit"
	"plugdeck/sdk/mask"
)

// change is a file's content before and after a preview's edits.
type change struct{ file, before, after string }

func changedSince(file string) error {
	return fmt.Errorf("%s has changed since the preview, so nothing was written: preview the fix again", file)
}

// prepare makes a preview's edits in memory. It refuses a file that is not the one that they were made for.
func prepare(p *checks.Project, plan preview) (change, error) {
	file := p.File(plan.File)
	if file == nil || workspace.Digest(file.Source) != plan.Digest {
		return change{}, changedSince(plan.File)
	}
	after, err := finding.Apply(file.Source, plan.Edits)
	return change{file.Path, file.Source, after}, err
}

func (c change) diff() string {
	return udiff.Unified("a/"+c.file, "b/"+c.file, mask.Text(c.before), mask.Text(c.after))
}

// write makes the change, after a backup whose name it returns.
func (c change) write(ctx context.Context, w *workspace.Workspace) (backup string, err error) {
	if backup, err = w.BackUp(ctx, c.file, c.before); err != nil {
		return "", err
	}
	_, err = edit.Update(ctx, filepath.Join(w.Root, c.file), 0o644, func(old []byte) ([]byte, error) {
		if old == nil || string(old) != c.before {
			return nil, changedSince(c.file)
		}
		return []byte(c.after), nil
	})
	return backup, err
}
