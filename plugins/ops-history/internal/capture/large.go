package capture

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"plugdeck/plugins/ops-history/internal/version"
)

// largeSize is the most bytes of a content that the database holds. A larger one is
// copied as it is to a file of its own, which takes neither memory nor the database's lock.
const largeSize = 20 << 20

func (s *Store) largeFolder() string {
	return filepath.Join(s.dir, "versions")
}

func (s *Store) largeFile(hash version.Hash) string {
	return filepath.Join(s.largeFolder(), hex.EncodeToString(hash[:]))
}

// takeLarge copies the file at path, whose state is not read yet, and returns once the copy is on disk.
func (s *Store) takeLarge(ctx context.Context, path string, unread version.State) (version.State, packed, error) {
	source, err := version.Open(path)
	if err != nil {
		return unread, packed{}, err
	}
	defer source.Close()
	if err := os.MkdirAll(s.largeFolder(), 0o700); err != nil {
		return unread, packed{}, err
	}
	copied, err := os.CreateTemp(s.largeFolder(), "partial-")
	if err != nil {
		return unread, packed{}, err
	}
	defer os.Remove(copied.Name())
	defer copied.Close()

	state, sum := unread, sha256.New()
	for state.Size = 0; err == nil; {
		var n int64
		n, err = io.CopyN(io.MultiWriter(copied, sum), source, chunkSize)
		state.Size += n
		err = errors.Join(err, ctx.Err())
	}
	if !errors.Is(err, io.EOF) {
		return unread, packed{}, err
	}
	if state.Size != unread.Size {
		return unread, packed{}, errors.New(path + " is being written")
	}
	state.Hash = version.Hash(sum.Sum(nil))
	if err := errors.Join(copied.Sync(), os.Rename(copied.Name(), s.largeFile(state.Hash))); err != nil {
		return unread, packed{}, err
	}
	if folder, err := os.Open(s.largeFolder()); err == nil {
		_, _ = folder.Sync(), folder.Close() // Not every file system can flush a folder.
	}
	return state, packed{hash: state.Hash, stored: state.Size}, nil
}

func (s *Store) writeLarge(w io.Writer, hash version.Hash) error {
	file, err := os.Open(s.largeFile(hash))
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: %s is missing", ErrGone, s.largeFile(hash))
	} else if err != nil {
		return err
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(io.MultiWriter(w, sum), file); err != nil {
		return err
	}
	if version.Hash(sum.Sum(nil)) != hash {
		return damaged(hash, file.Name())
	}
	return nil
}
