package attach

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"plugdeck/internal/gitcmd"
)

var errBinary = unsendableError{reason: "binary to git: if it is UTF-16 text, name it in files"}

// comparison is what a diff compares.
type comparison struct {
	git gitcmd.Runner
	// selection is the arguments that tell git.
	selection []string
	// worktree says that the newer side is the working files.
	worktree bool
}

// compare reads a range, such as HEAD or main...topic.
func compare(ctx context.Context, root, revisions string) (comparison, error) {
	c := comparison{git: gitAt(root), selection: []string{"--end-of-options", revisions}}
	c.git.MaxOutput = MaxBytes
	switch {
	case c.git.GitDir == "":
		return c, errors.New("this project is not in git")
	case revisions == "--staged" || revisions == "--cached":
		c.selection = []string{"--cached"}
		return c, nil
	case strings.HasPrefix(revisions, "-") || strings.Contains(revisions, ":"):
		return c, fmt.Errorf("%q is not a git range, such as HEAD, main...HEAD or --staged", revisions)
	}
	_, err := c.git.Output(ctx, "rev-parse", "--quiet", "--verify", revisions)
	c.worktree = err == nil // Git compares a single revision with the working files.
	if beforeFirstCommit := revisions == "HEAD" && gitcmd.Status(err) == 1; beforeFirstCommit {
		emptyTree, err := c.git.Output(ctx, "hash-object", "-t", "tree", "--stdin")
		c.selection, c.worktree = []string{strings.TrimSpace(string(emptyTree))}, true
		return c, err
	}
	return c, nil
}

func (c comparison) diff(ctx context.Context, options []string, paths ...string) ([]byte, error) {
	command := []string{"diff", "--no-color", "--no-renames", "--submodule=short"}
	return c.git.Output(ctx, slices.Concat(command, options, c.selection, []string{"--"}, paths)...)
}

func (c comparison) patch(ctx context.Context, name string) (string, error) {
	// The exclusion keeps a file that became a folder from bringing the folder's files.
	patch, err := c.diff(ctx, nil, ":(literal)"+name, ":(exclude,literal)"+name+"/")
	if errors.Is(err, gitcmd.ErrOutput) {
		err = overLimit("the diff of " + name)
	}
	return string(patch), err
}

// changed returns the tracked files that differ, and why some of them cannot be sent.
func (c comparison) changed(ctx context.Context) (names []string, unsendable map[string]error, err error) {
	listing, err := c.diff(ctx, []string{"--numstat", "-z"})
	if err != nil {
		return nil, nil, err
	}
	unsendable = map[string]error{}
	for _, row := range gitcmd.Entries(listing) {
		added, rest, _ := strings.Cut(row, "\t")
		_, name, _ := strings.Cut(rest, "\t")
		if added == "-" {
			if patch, err := c.patch(ctx, name); err == nil && patch == "" { // It is listed for its time alone.
				continue
			}
			unsendable[name] = errBinary
		}
		names = append(names, name)
	}
	if !c.worktree || len(names) == 0 {
		return names, unsendable, nil
	}
	// No filter is run, so the diff of a file that git stores encrypted would show all of it in the clear.
	attributes, err := c.git.Pipe(ctx, strings.NewReader(strings.Join(names, "\x00")), "check-attr", "-z", "--stdin", "filter")
	for row := range slices.Chunk(strings.Split(string(attributes), "\x00"), 3) {
		if len(row) == 3 && row[2] != "unspecified" && row[2] != "unset" {
			unsendable[row[0]] = unsendableError{reason: "stored through a git filter: to send it, name it in files"}
		}
	}
	return names, unsendable, err
}

// untracked returns the new files that git does not ignore, if the comparison is with the working files.
func (c comparison) untracked(ctx context.Context) ([]string, error) {
	if !c.worktree {
		return nil, nil
	}
	listing, err := c.git.Output(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	return gitcmd.Entries(listing), err
}

// addDiff attaches each file's part of a range, and each untracked file whole.
func (s *Set) addDiff(ctx context.Context, revisions string) error {
	c, err := compare(ctx, s.root, revisions)
	if err != nil {
		return err
	}
	changed, unsendable, err := c.changed(ctx)
	if err != nil {
		return err
	}
	untracked, err := c.untracked(ctx)
	if err != nil {
		return err
	}
	if len(untracked) > MaxFiles {
		return fmt.Errorf("%d files are untracked, and the limit is %d: ignore those that are not yours, or review --staged",
			len(untracked), MaxFiles)
	}
	names := slices.Compact(slices.Sorted(slices.Values(slices.Concat(changed, untracked))))
	if len(names) == 0 {
		return fmt.Errorf("%s has no changes to send", revisions)
	}
	ignored, err := s.ignored(ctx, names)
	if err != nil {
		return err
	}
	return s.addEach(names, func(name string) error {
		switch {
		case strings.HasSuffix(name, "/"):
			return unsendableError{reason: "a repository of its own"}
		case ignored[name]:
			return unsendableError{reason: "ignored by git"}
		case slices.Contains(untracked, name):
			return s.addFile(name)
		case errors.Is(unsendable[name], errBinary) && c.worktree && isUTF16(s.startOf(name)): // Git has no diff of it.
			return s.addFile(name)
		case unsendable[name] != nil:
			return unsendable[name]
		}
		patch, err := c.patch(ctx, name)
		if err != nil {
			return err
		}
		return s.add(Source{Name: name, Text: patch, Diff: true})
	})
}
