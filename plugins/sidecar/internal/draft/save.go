package draft

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"plugdeck/sdk/claude"
)

// ErrChanged means that a file is no longer the one that the page showed.
var ErrChanged = errors.New("it has changed since this page was loaded, so nothing was written: copy what you typed, and " +
	"load the page again")

// Save changes a file that is still at revision, after copying it into the
// folder backups. It reports whether there was anything to change.
func Save(ctx context.Context, file claude.File, revision, backups string, change func(old []byte) ([]byte, error)) (bool, error) {
	return file.Update(ctx, func(old []byte) ([]byte, error) {
		if Revision(old) != revision {
			return nil, ErrChanged
		}
		updated, err := change(bytes.Clone(old))
		if err != nil || len(old) == 0 || bytes.Equal(updated, old) {
			return updated, err
		}
		if _, err := BackUp(backups, file.Path, old); err != nil {
			return nil, fmt.Errorf("it was left as it is, since no backup could be made: %w", err)
		}
		return updated, nil
	})
}
