package gitstate

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

// Autostash is the message of an entry that git makes by itself, around a rebase or a merge.
const Autostash = "autostash"

// StashedOn returns the branch on which an entry was made, or [Autostash].
func StashedOn(entry string) string {
	// Git's message begins with "WIP on BRANCH:" or "On BRANCH:".
	start, _, _ := strings.Cut(strings.TrimSpace(entry), ":")
	return start[strings.LastIndexByte(start, ' ')+1:]
}

// StashedFiles returns the files of the entries that only one of two values of the stash has.
func (f Folder) StashedFiles(ctx context.Context, one, other string) (names []string) {
	for entry := range strings.Lines(one + other) {
		if strings.Contains(one, entry) && strings.Contains(other, entry) {
			continue
		}
		// The first parent is where the entry was made. Only one with untracked files has a third.
		commit, _, _ := strings.Cut(entry, " ")
		tracked, _ := f.git().Output(ctx, "diff-tree", "-r", "-z", "--name-only", commit+"^", commit)
		untracked, _ := f.git().Output(ctx, "ls-tree", "-r", "-z", "--name-only", "--full-tree", commit+"^3")
		names = append(names, strings.FieldsFunc(string(tracked)+string(untracked), func(r rune) bool { return r == 0 })...)
	}
	return names
}

// StashWithout returns the stash as it is now with some changes, oldest first, taken out of it.
// What others have stashed or dropped meanwhile stays so.
func StashWithout(now string, changes []Change) string {
	entries := slices.Collect(strings.Lines(now))
	for _, change := range slices.Backward(changes) {
		before := slices.Collect(strings.Lines(change.Before))
		after := slices.Collect(strings.Lines(change.After))
		// Later entries stay on top, and the earlier ones get their old order.
		var restored []string
		for _, entry := range entries {
			if !slices.Contains(before, entry) && !slices.Contains(after, entry) {
				restored = append(restored, entry)
			}
		}
		for _, entry := range before {
			if slices.Contains(entries, entry) || !slices.Contains(after, entry) {
				restored = append(restored, entry)
			}
		}
		entries = restored
	}
	return strings.Join(entries, "")
}

func (f Folder) writeStash(ctx context.Context, entries string) error {
	if _, err := f.git().Output(ctx, "update-ref", "-d", stashRef); err != nil {
		return err
	}
	for _, line := range slices.Backward(slices.Collect(strings.Lines(entries))) {
		commit, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		date, message, _ := strings.Cut(rest, " ")
		git := f.git("GIT_COMMITTER_DATE=@" + date + " +0000")
		if _, err := git.Output(ctx, "update-ref", "--create-reflog", "-m", cmp.Or(message, reason), stashRef, commit); err != nil {
			return err
		}
	}
	return nil
}
