package capture

import (
	"bytes"
	"context"
	"path/filepath"
	"strings"

	"plugdeck/internal/gitcmd"
	"plugdeck/sdk/edit"
	"plugdeck/sdk/project"
)

// Detached is the branch of a HEAD that is on none.
const Detached = "HEAD"

// Head is where git stands. It is empty without git, and Commit is empty before the first one.
type Head struct {
	Branch, Commit string
}

// ReadHead returns the HEAD of the worktree at root. It reads git's files, which
// takes a fraction of the time that starting git does.
func ReadHead(ctx context.Context, root string) Head {
	own, common := project.GitDirs(root)
	if own == "" {
		return Head{}
	}
	head := readTrimmed(filepath.Join(own, "HEAD"))
	ref, symbolic := strings.CutPrefix(head, "ref: ")
	switch {
	case isCommit(head):
		return Head{Branch: Detached, Commit: head}
	case !symbolic || !filepath.IsLocal(ref):
		return Head{}
	case ref == "refs/heads/.invalid": // the refs are in a reftable
		out, _ := gitcmd.Runner{Dir: root, GitDir: own}.Output(ctx, "rev-parse", "HEAD", "--abbrev-ref", "HEAD")
		if fields := strings.Fields(string(out)); len(fields) == 2 {
			return Head{Branch: fields[1], Commit: fields[0]}
		}
		return Head{}
	}
	found := Head{Branch: strings.TrimPrefix(ref, "refs/heads/")}
	commit := readTrimmed(filepath.Join(common, ref))
	if commit == "" {
		packed, _ := edit.Read(filepath.Join(common, "packed-refs")) // a new repository has none
		if before, _, ok := bytes.Cut(packed, []byte(" "+ref+"\n")); ok {
			commit = string(before[bytes.LastIndexByte(before, '\n')+1:])
		}
	}
	if isCommit(commit) {
		found.Commit = commit
	}
	return found
}

func readTrimmed(path string) string {
	content, _ := edit.Read(path) // what cannot be read says nothing
	return string(bytes.TrimSpace(content))
}

func isCommit(text string) bool {
	return (len(text) == 40 || len(text) == 64) && strings.Trim(text, "0123456789abcdef") == ""
}
