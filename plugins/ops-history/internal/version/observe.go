package version

import (
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// Observe returns what stands at path, following no link at its end. A file of
// more than limit bytes is not read.
func Observe(path string, limit int64) (State, []byte, error) {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return State{Kind: Absent}, nil, nil
	case err != nil:
		return State{}, nil, err
	case info.IsDir():
		return State{Kind: Folder, Mode: info.Mode() & ModeBits}, nil, nil
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(path)
		return Of(Link, 0, []byte(target)), []byte(target), err
	case !info.Mode().IsRegular():
		return State{Kind: Opaque}, nil, nil
	}
	unread := State{Kind: File, Mode: info.Mode() & ModeBits, Size: info.Size()}
	if info.Size() > limit {
		return unread, nil, nil
	}
	file, err := Open(path)
	if err != nil {
		return unread, nil, err
	}
	defer file.Close()
	content := make([]byte, info.Size()+1)
	n, err := io.ReadFull(file, content)
	if err == nil {
		err = errors.New(path + " is being written")
	}
	if !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return unread, nil, err
	}
	return Of(File, info.Mode(), content[:n]), content[:n], nil
}

// Identify is [Observe] without the content, in little memory whatever the size of the file.
func Identify(path string, limit int64) (State, error) {
	state, _, err := Observe(path, -1)
	if err != nil || state.Kind != File || state.Size > limit {
		return state, err
	}
	file, err := Open(path)
	if err != nil {
		return state, err
	}
	defer file.Close()
	sum := sha256.New()
	size, err := io.CopyBuffer(sum, io.LimitReader(file, state.Size+1), make([]byte, min(state.Size+1, 256<<10)))
	if err == nil && size > state.Size {
		err = errors.New(path + " is being written")
	}
	if err == nil {
		state.Size, state.Hash = size, Hash(sum.Sum(nil))
	}
	return state, err
}

// Open opens a file to read it. A link or a pipe that has just taken its place is not followed, and does not hang.
func Open(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
}

// IsGone reports whether nothing stands at path.
func IsGone(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// IdentifyIn is [Identify] for a path below root. Nothing stands below a link or a
// file, so a path that leads through one is absent.
func IdentifyIn(root, path string, limit int64) (State, error) {
	if IsGone(path) || Obstacle(root, path) != "" {
		return State{Kind: Absent}, nil
	}
	return Identify(path, limit)
}

// Obstacle returns the link or file between root and path, or "".
func Obstacle(root, path string) string {
	found := ""
	for dir := range Between(root, path) {
		if info, err := os.Lstat(dir); err == nil && !info.IsDir() {
			found = dir
		}
	}
	return found
}
