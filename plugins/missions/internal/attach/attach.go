// Package attach reads project files and git diffs for a prompt. It never reads
// what git ignores, or anything outside the project.
package attach

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"plugdeck/sdk/mask"
	"plugdeck/sdk/project"
)

// Limits on all that one mission attaches.
const (
	MaxFiles = 500
	MaxBytes = 2 << 20
)

// Source is a file, or a file's diff, with its secrets masked.
type Source struct {
	// Name is its path from the project's root.
	Name string
	Text string
	Diff bool
}

// Set is what a mission attaches.
type Set struct {
	Sources []Source
	// Skipped are the files that matched and were left out, each with the reason.
	Skipped []string
	root    string
	ignore  project.Ignore
	size    int
}

// Gather reads the files that patterns name, and the diff of a git range. A
// relative pattern starts at dir, or else at the project's root.
func Gather(ctx context.Context, root, dir string, patterns []string, revisions string) (*Set, error) {
	s := &Set{root: root}
	if len(patterns) == 0 && revisions == "" {
		return s, nil
	}
	if err := project.Scannable(root); err != nil {
		return nil, fmt.Errorf("nothing can be attached here: %w", err)
	}
	s.ignore = project.NewIgnore(root)
	for _, pattern := range patterns {
		if err := s.addPattern(ctx, project.Resolve(dir), pattern); err != nil {
			return nil, fmt.Errorf("files: %w", err)
		}
	}
	if revisions != "" {
		if err := s.addDiff(ctx, revisions); err != nil {
			return nil, fmt.Errorf("diff: %w", err)
		}
	}
	return s, nil
}

// Names returns what was attached.
func (s *Set) Names() []string {
	var names []string
	for _, source := range s.Sources {
		if source.Diff {
			source.Name += " (diff)"
		}
		names = append(names, source.Name)
	}
	return names
}

func (s *Set) add(source Source) error {
	if s.size += len(source.Text); s.size > MaxBytes || len(s.Sources) == MaxFiles {
		return tooMuch(source.Name)
	}
	source.Text = mask.Text(strings.ToValidUTF8(strings.ReplaceAll(source.Text, "\r\n", "\n"), "\uFFFD"))
	s.Sources = append(s.Sources, source)
	return nil
}

func tooMuch(name string) error {
	return fmt.Errorf("with %s the attachments pass the limit of %d files or %d bytes: name fewer", name, MaxFiles, MaxBytes)
}

func (s *Set) addPattern(ctx context.Context, dir, pattern string) error {
	if strings.TrimSpace(pattern) == "" { // it would stand for the whole project
		return errors.New("one name is empty: give a path or a glob")
	}
	for _, base := range slices.Compact([]string{dir, s.root}) {
		path := pattern
		if !filepath.IsAbs(path) {
			path = filepath.Join(base, path)
		}
		info, err := os.Stat(path)
		if err == nil && !info.IsDir() {
			return s.addNamed(path)
		}
		glob := "**"
		if err != nil {
			if path, glob = doublestar.SplitPattern(pattern); !filepath.IsAbs(path) {
				path = filepath.Join(base, path)
			}
		}
		if matched, err := s.addMatches(ctx, path, glob); err != nil || matched {
			return err
		}
	}
	return fmt.Errorf("%q matches no file of the project that git does not ignore", pattern)
}

func (s *Set) relative(path string) (string, error) {
	real, err := project.Inside(s.root, path)
	if err != nil {
		return "", err
	}
	return filepath.Rel(s.root, real)
}

func (s *Set) addNamed(path string) error {
	name, err := s.relative(path)
	if err != nil {
		return err
	}
	if s.ignore.Excluded(name, false) {
		return fmt.Errorf("git ignores %s, so it is never sent", name)
	}
	reason, err := s.addFile(name)
	if reason != "" {
		return fmt.Errorf("%s is %s", name, reason)
	}
	return err
}

func (s *Set) addMatches(ctx context.Context, dir, glob string) (matched bool, err error) {
	below, err := s.relative(dir)
	if err != nil {
		return false, err
	}
	if !doublestar.ValidatePattern(glob) {
		return false, fmt.Errorf("%q is neither a file nor a valid glob", glob)
	}
	err = project.Walk(ctx, s.root, func(entry project.Entry) error {
		rest, within := strings.CutPrefix(entry.Path, strings.TrimPrefix(below+"/", "./"))
		if !within || entry.IsDir() || entry.Excluded || !doublestar.MatchUnvalidated(glob, rest) {
			return nil
		}
		reason, err := s.addFile(entry.Path)
		if reason != "" {
			s.Skipped = append(s.Skipped, entry.Path+" ("+reason+")")
		} else {
			matched = true
		}
		return err
	})
	return matched, err
}

// addFile returns a reason if the file is of a kind that is not attached.
func (s *Set) addFile(name string) (reason string, err error) {
	if slices.ContainsFunc(s.Sources, func(source Source) bool { return source.Name == name }) {
		return "", nil
	}
	root, err := os.OpenRoot(s.root)
	if err != nil {
		return "", err
	}
	defer root.Close()
	info, err := root.Lstat(name)
	switch {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "not a regular file", nil
	case info.Size() > MaxBytes:
		return fmt.Sprintf("larger than the limit of %d bytes", MaxBytes), nil
	}
	content, err := root.ReadFile(name)
	if err == nil {
		content, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), content)
	}
	if err != nil {
		return "", err
	}
	if bytes.IndexByte(content, 0) >= 0 {
		return "not text", nil
	}
	return "", s.add(Source{Name: name, Text: string(content)})
}
