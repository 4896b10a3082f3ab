package register

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"plugdeck/sdk/claude"
	"plugdeck/sdk/project"
)

// step is a change to one file.
type step struct {
	file   claude.File
	what   string
	change func(old []byte) ([]byte, error)
}

// try finds what would change. A file that cannot be edited is thus found before any other is.
func try(steps []step) ([]Edit, error) {
	var edits []Edit
	for _, s := range steps {
		old, err := s.file.Read()
		if err != nil {
			return nil, err
		}
		edited, err := s.change(old)
		if err != nil {
			return nil, fmt.Errorf("%s was left as it is: %w", s.file.Path, err)
		}
		if bytes.Equal(old, edited) {
			continue
		}
		if err := writable(project.Resolve(s.file.Path)); err != nil {
			return nil, fmt.Errorf("%s cannot be changed: %w", s.file.Path, err)
		}
		edits = append(edits, Edit{s.file.Path, s.what})
	}
	return edits, nil
}

func writable(path string) error {
	if info, err := os.Stat(path); err == nil && info.Mode()&0o222 == 0 {
		return errors.New("it is read-only")
	}
	for dir := filepath.Dir(path); ; dir = filepath.Dir(dir) {
		switch info, err := os.Stat(dir); {
		case err == nil && !info.IsDir():
			return fmt.Errorf("%s is not a folder", dir)
		case err == nil && unix.Access(dir, unix.W_OK) != nil:
			return fmt.Errorf("the folder %s is read-only", dir)
		case err == nil || dir == filepath.Dir(dir):
			return nil
		}
	}
}

func apply(ctx context.Context, steps []step) ([]Edit, error) {
	var edits []Edit
	for _, s := range steps {
		if needed, err := try([]step{s}); err != nil {
			return edits, err
		} else if len(needed) == 0 {
			continue
		}
		if _, err := s.file.Update(ctx, s.change); err != nil {
			return edits, err
		}
		edits = append(edits, Edit{s.file.Path, s.what})
	}
	return edits, nil
}
