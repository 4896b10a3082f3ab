package gitstate

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// The value of an index item has a line for each stage of its path: the mode, the
// object and the stage as `git ls-files --stage` gives them, and then any of these marks.
// It leaves out what stat said, so that `git status` changes no item.
const (
	assumeUnchanged = "assume-unchanged"
	skipWorktree    = "skip-worktree"
	intentToAdd     = "intent-to-add"
)

func (f Folder) readIndex(ctx context.Context) (Items, error) {
	arguments := []string{"ls-files", "--stage", "-v", "-z"}
	// Only --debug shows `git add -N`, and it is much slower. An index of version 2 cannot hold that mark.
	debug := f.indexVersion() > 2
	if debug {
		arguments = append(arguments, "--debug")
	}
	output, err := f.git().Output(ctx, arguments...)
	if err != nil {
		return nil, err
	}
	return parseIndex(string(output), debug), nil
}

func (f Folder) indexVersion() byte {
	var header [8]byte
	if file, err := os.Open(filepath.Join(f.Dir, "index")); err == nil {
		_, _ = io.ReadFull(file, header[:]) // Git will say if it is damaged.
		_ = file.Close()
	}
	return header[7]
}

func parseIndex(output string, debug bool) Items {
	const intentFlag = 1 << 29
	items := make(Items, strings.Count(output, "\x00"))
	for {
		entry, rest, found := strings.Cut(output, "\x00")
		details, path, named := strings.Cut(entry, "\t")
		if !found || !named || len(details) < 2 {
			return items
		}
		tag, value := details[0], details[2:]
		if 'a' <= tag && tag <= 'z' {
			value += " " + assumeUnchanged
		}
		if tag == 'S' || tag == 's' {
			value += " " + skipWorktree
		}
		output = rest
		if debug {
			_, rest, _ = strings.Cut(rest, "flags: ")
			rest, output, _ = strings.Cut(rest, "\n")
			if flags, _ := strconv.ParseUint(rest, 16, 64); flags&intentFlag != 0 {
				value += " " + intentToAdd
			}
		}
		items[Index+path] += value + "\n"
	}
}

func (f Folder) writeIndex(ctx context.Context, changes []Change) error {
	var removals, entries bytes.Buffer
	marked := map[string]string{}
	for _, change := range changes {
		path := strings.TrimPrefix(change.Item, Index)
		object := strings.Fields(change.Before + change.After)[1]
		fmt.Fprintf(&removals, "0 %s\t%s\x00", strings.Repeat("0", len(object)), path)
		for line := range strings.Lines(change.After) {
			fields := strings.Fields(line)
			for _, mark := range fields[3:] {
				marked[mark] += path + "\x00"
			}
			if !f.canIntend(path, line) {
				fmt.Fprintf(&entries, "%s\t%s\x00", strings.Join(fields[:3], " "), path)
			}
		}
	}
	if _, err := f.git().Pipe(ctx, io.MultiReader(&removals, &entries), "update-index", "-z", "--index-info"); err != nil {
		return err
	}
	for _, mark := range []string{intentToAdd, assumeUnchanged, skipWorktree} {
		if err := f.mark(ctx, mark, marked[mark]); err != nil {
			return err
		}
	}
	return nil
}

// canIntend reports whether an entry is one of `git add -N` that git can make again, for which it needs the file.
func (f Folder) canIntend(path, line string) bool {
	if !strings.Contains(line, intentToAdd) {
		return false
	}
	_, err := os.Lstat(filepath.Join(f.Worktree, path))
	return err == nil
}

func (f Folder) mark(ctx context.Context, mark, paths string) error {
	if paths == "" {
		return nil
	}
	arguments := []string{"update-index", "--" + mark, "-z", "--stdin"}
	if mark == intentToAdd {
		arguments = []string{"add", "--intent-to-add", "--force", "--pathspec-from-file=-", "--pathspec-file-nul"}
	}
	_, err := f.git("GIT_LITERAL_PATHSPECS=1").Pipe(ctx, strings.NewReader(paths), arguments...)
	return err
}
