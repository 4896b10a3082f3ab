// Package attach reads project files and git diffs for a prompt. It never reads
// what git ignores, or anything outside the project.
package attach

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"plugdeck/internal/bom"
	"plugdeck/internal/paths"
	"plugdeck/sdk/fit"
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
	// Incomplete says that some of those hold text, which a review has therefore missed.
	Incomplete bool
	root       string
	ignore     project.Ignore
	size       int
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

// unsendableError says why a file is not attached. One that was named is refused for it,
// and one that a glob or a diff brought is skipped.
type unsendableError struct {
	reason string
	isText bool
}

func (u unsendableError) Error() string { return u.reason }

func (s *Set) add(source Source) error {
	switch {
	case strings.Contains(source.Text, "\x00"):
		return unsendableError{reason: "not text"}
	case !utf8.ValidString(source.Text):
		return unsendableError{reason: "not UTF-8 text: save it in that encoding", isText: true}
	}
	s.size += len(source.Text)
	if s.size > MaxBytes || len(s.Sources) == MaxFiles {
		return overLimit(source.Name)
	}
	source.Text = mask.Text(strings.ReplaceAll(source.Text, "\r\n", "\n"))
	s.Sources = append(s.Sources, source)
	return nil
}

// addEach attaches the files that it can, and skips those that cannot be sent. To skip them all is an error.
func (s *Set) addEach(names []string, add func(name string) error) error {
	var skipped []string
	for _, name := range names {
		err := add(name)
		if reason, isUnsendable := errors.AsType[unsendableError](err); isUnsendable {
			skipped = append(skipped, fmt.Sprintf("%s (%s)", name, reason))
			s.Incomplete = s.Incomplete || reason.isText
		} else if err != nil {
			return err
		}
	}
	if len(skipped) == len(names) {
		return fmt.Errorf("no file can be sent: %s", fit.Text(strings.Join(skipped, ", "), 1000))
	}
	s.Skipped = append(s.Skipped, skipped...)
	return nil
}

func overLimit(name string) error {
	return fmt.Errorf("with %s the attachments pass the limit of %d files or %d bytes: name fewer", name, MaxFiles, MaxBytes)
}

func (s *Set) addPattern(ctx context.Context, dir, pattern string) error {
	if strings.TrimSpace(pattern) == "" { // it would stand for the whole project
		return errors.New("one name is empty: give a path or a glob")
	}
	for _, base := range slices.Compact([]string{dir, s.root}) {
		path := paths.From(base, pattern)
		info, err := os.Stat(path)
		if err == nil && !info.IsDir() {
			return s.addNamed(ctx, path)
		}
		glob := "**"
		if err != nil {
			path, glob = doublestar.SplitPattern(pattern)
		}
		names, err := s.matches(ctx, paths.From(base, path), glob)
		if err != nil {
			return err
		}
		if len(names) > 0 {
			return s.addEach(names, s.addFile)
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

func (s *Set) addNamed(ctx context.Context, path string) error {
	name, err := s.relative(path)
	if err != nil {
		return err
	}
	ignored, err := s.ignored(ctx, []string{name})
	if err != nil {
		return err
	}
	if ignored[name] {
		return fmt.Errorf("git ignores %s, so it is never sent", name)
	}
	err = s.addFile(name)
	if reason, isUnsendable := errors.AsType[unsendableError](err); isUnsendable {
		return fmt.Errorf("%s is %w", name, reason)
	}
	return err
}

func (s *Set) matches(ctx context.Context, dir, glob string) (names []string, err error) {
	below, err := s.relative(dir)
	if err != nil {
		return nil, err
	}
	if !doublestar.ValidatePattern(glob) {
		return nil, fmt.Errorf("%q is neither a file nor a valid glob", glob)
	}
	err = project.Walk(ctx, s.root, func(entry project.Entry) error {
		rest, within := strings.CutPrefix(entry.Path, strings.TrimPrefix(below+"/", "./"))
		if within && !entry.IsDir() && !entry.Excluded && doublestar.MatchUnvalidated(glob, rest) {
			names = append(names, entry.Path)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	ignored, err := s.ignored(ctx, names)
	return slices.DeleteFunc(names, func(name string) bool { return ignored[name] }), err
}

// startOf returns as much of a file as git reads to tell text from binary, or nothing.
func (s *Set) startOf(name string) []byte {
	file, err := os.OpenInRoot(s.root, name)
	if err != nil {
		return nil
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 8000)) // What could be read is enough.
	return start
}

func isUTF16(start []byte) bool {
	return bytes.HasPrefix(start, []byte("\xff\xfe")) || bytes.HasPrefix(start, []byte("\xfe\xff"))
}

func (s *Set) addFile(name string) error {
	if slices.ContainsFunc(s.Sources, func(source Source) bool { return source.Name == name }) {
		return nil
	}
	root, err := os.OpenRoot(s.root)
	if err != nil {
		return err
	}
	defer root.Close()
	info, err := root.Lstat(name)
	switch {
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return unsendableError{reason: "not a regular file"}
	case info.Size() > MaxBytes:
		return unsendableError{reason: fmt.Sprintf("larger than the limit of %d bytes", MaxBytes), isText: !slices.Contains(s.startOf(name), 0)}
	}
	content, err := root.ReadFile(name)
	if err != nil {
		return err
	}
	return s.add(Source{Name: name, Text: string(bom.Decode(content))})
}
