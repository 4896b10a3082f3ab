package attach

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"plugdeck/sdk/project"
)

// addDiff attaches each file's part of a range, such as HEAD or main...topic.
func (s *Set) addDiff(ctx context.Context, revisions string) error {
	selection := []string{"--end-of-options", revisions}
	switch own, _ := project.GitDirs(s.root); {
	case own == "":
		return errors.New("this project is not in git")
	case revisions == "--staged" || revisions == "--cached":
		selection = []string{"--cached"}
	case strings.HasPrefix(revisions, "-") || strings.Contains(revisions, ":"):
		return fmt.Errorf("%q is not a git range, such as HEAD, main...HEAD or --staged", revisions)
	}
	listing, err := s.gitDiff(ctx, append(append([]string{"--numstat", "-z"}, selection...), "--")...)
	if err != nil {
		return err
	}
	patchOf := func(name string) (string, error) {
		// The exclusion keeps a file that became a folder from bringing the folder's files.
		return s.gitDiff(ctx, append(selection, "--", ":(literal)"+name, ":(exclude,literal)"+name+"/")...)
	}
	var names []string
	binary := map[string]bool{}
	for row := range strings.FieldsFuncSeq(listing, func(r rune) bool { return r == 0 }) {
		added, rest, _ := strings.Cut(row, "\t")
		_, name, _ := strings.Cut(rest, "\t")
		if binary[name] = added == "-"; binary[name] {
			if patch, err := patchOf(name); err == nil && patch == "" { // it is listed for its time alone
				continue
			}
		}
		names = append(names, name)
	}
	if len(names) == 0 {
		return fmt.Errorf("%s has no changes to send (untracked files are in no diff: name them in files)", revisions)
	}
	return s.addEach(names, func(name string) error {
		switch {
		case s.ignore.Excluded(name, false):
			return unfit("ignored by git")
		case binary[name]:
			return unfit("binary to git: if it is UTF-16 text, name it in files")
		}
		patch, err := patchOf(name)
		if err != nil {
			return err
		}
		return s.add(Source{Name: name, Text: patch, Diff: true})
	})
}

// gitDiff runs none of the programs that a repository can name for a diff, and writes nothing in it.
func (s *Set) gitDiff(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	command := exec.CommandContext(ctx, "git", append([]string{
		"-c", "core.fsmonitor=false", "-c", "core.quotePath=false", "-c", "diff.autoRefreshIndex=false",
		"diff", "--no-ext-diff", "--no-textconv", "--no-color", "--no-renames", "--submodule=short",
	}, args...)...)
	var complaint bytes.Buffer
	command.Dir, command.Stderr = s.root, &complaint
	command.Env = append(os.Environ(), "GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1")
	stdout, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return "", fmt.Errorf("run git: %w", err)
	}
	output, _ := io.ReadAll(io.LimitReader(stdout, MaxBytes+1)) // Wait reports what cut it short
	if len(output) > MaxBytes {
		cancel()
		_ = command.Wait()
		return "", tooMuch("the diff")
	}
	if err := command.Wait(); err != nil {
		return "", fmt.Errorf("git: %s (%w)", strings.TrimSpace(complaint.String()), err)
	}
	return string(output), nil
}
