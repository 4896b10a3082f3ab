package gitstate

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var objectID = regexp.MustCompile(`\b[0-9a-f]{40}(?:[0-9a-f]{24})?\b`)

// neededBy returns the objects that the After values of some changes name, one on each line.
func neededBy(changes []Change) string {
	var list strings.Builder
	add := func(text string) {
		if id := objectID.FindString(text); id != "" {
			list.WriteString(id + "\n")
		}
	}
	for _, change := range changes {
		switch {
		case change.Item == Operation:
			files := operationOf(change.After)
			for _, name := range []string{"MERGE_HEAD", "MERGE_AUTOSTASH", "rebase-merge/orig-head", "rebase-merge/onto", "rebase-merge/autostash"} {
				add(string(files[name]))
			}
		case slices.Contains(singleFiles, change.Item), strings.HasPrefix(change.Item, Worktrees), strings.HasPrefix(change.Item, Config):
		case !strings.HasPrefix(change.After, onBranch):
			for line := range strings.Lines(change.After) {
				// A submodule's commit is in another repository, and a sparse or intended file may have no object here.
				if !strings.HasPrefix(line, "160000 ") && !strings.Contains(line, skipWorktree) && !strings.Contains(line, intentToAdd) {
					add(line)
				}
			}
		}
	}
	return list.String()
}

// unreferenced lists the objects that some changes need and that no ref leads to. It fails if one is
// neither in the repository nor in one of the spare object folders.
func (f Folder) unreferenced(ctx context.Context, changes []Change, spare []string) ([]byte, error) {
	needed := neededBy(changes)
	if needed == "" {
		return nil, nil
	}
	if f.common != "" {
		f = Folder{Dir: f.common}
	}
	return f.git(alternates(spare)).Pipe(ctx, strings.NewReader(needed),
		"rev-list", "--objects", "--no-object-names", "--missing=allow-promisor", "--stdin", "--not", "--all")
}

func alternates(folders []string) string {
	quoted := make([]string, len(folders))
	for i, folder := range folders {
		quoted[i] = folder
		if strings.Contains(folder, ":") {
			quoted[i] = strconv.Quote(folder)
		}
	}
	return "GIT_ALTERNATE_OBJECT_DIRECTORIES=" + strings.Join(quoted, ":")
}

// Check returns an error unless the repository, with the spare object folders, has all that some changes need.
func (f Folder) Check(ctx context.Context, changes []Change, spare []string) error {
	_, err := f.unreferenced(ctx, changes, spare)
	return err
}

// Fetch brings back from the spare object folders what some changes need and git has pruned.
func (f Folder) Fetch(ctx context.Context, changes []Change, spare []string) error {
	if f.Check(ctx, changes, nil) == nil {
		return nil
	}
	objects, err := f.unreferenced(ctx, changes, spare)
	if err != nil {
		return fmt.Errorf("find the pruned objects of %s: %w", f.Dir, err)
	}
	packs, err := f.git().Output(ctx, "rev-parse", "--git-path", "objects/pack/pack")
	if err == nil {
		_, err = f.git(alternates(spare)).Pipe(ctx, bytes.NewReader(objects), "pack-objects", "--quiet", strings.TrimSuffix(string(packs), "\n"))
	}
	return err
}

// Needs returns changes that name the objects which a linked worktree needs although no
// branch may lead to them: those of its index, and of its HEAD if that is detached.
func (f Folder) Needs(ctx context.Context) ([]Change, error) {
	items, err := f.readIndex(ctx)
	if err != nil {
		return nil, err
	}
	// Git does not give a HEAD whose commit it has pruned.
	head, err := os.ReadFile(filepath.Join(f.Dir, Head))
	items[Head] = string(head)
	return Diff(nil, items), err
}

// IsAsFetched reports whether a repository is known to hold nothing but what came from a remote:
// no commit or stash entry of its own, and no changed or new file.
func (f Folder) IsAsFetched(ctx context.Context) bool {
	own, err := f.git().Output(ctx, "rev-list", "--max-count=1", "--all", "--not", "--remotes", "--tags")
	if err != nil || len(own) > 0 {
		return false
	}
	changed, err := f.git().Output(ctx, "status", "--porcelain", "--untracked-files=normal")
	return err == nil && len(changed) == 0
}
