package gitstate

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

// Autostash is the message of an entry that git makes by itself, around a rebase or a merge.
const Autostash = "autostash"

// StashedOn returns the branch on which each new entry was made, if the stash went from before to after only by gaining some.
// For an entry that git made by itself, it returns [Autostash].
func StashedOn(before, after string) (branches []string) {
	added, onlyGained := strings.CutSuffix(after, before)
	if !onlyGained {
		return nil
	}
	for entry := range strings.Lines(added) {
		// Git's message begins with "WIP on BRANCH:" or "On BRANCH:".
		start, _, _ := strings.Cut(strings.TrimSpace(entry), ":")
		branches = append(branches, start[strings.LastIndexByte(start, ' ')+1:])
	}
	return branches
}

// StashWithout returns the stash as it is now with some changes taken out of it. target is what it was before them.
// What others have stashed or dropped meanwhile stays so.
func StashWithout(now, target string, changes []Change) string {
	added, dropped := map[string]bool{}, map[string]bool{}
	for _, change := range changes {
		for entry := range strings.Lines(change.After) {
			added[entry] = added[entry] || !strings.Contains(change.Before, entry)
		}
		for entry := range strings.Lines(change.Before) {
			dropped[entry] = dropped[entry] || !strings.Contains(change.After, entry)
		}
	}
	var entries strings.Builder
	for entry := range strings.Lines(now) {
		if !added[entry] && !strings.Contains(target, entry) {
			entries.WriteString(entry)
		}
	}
	for entry := range strings.Lines(target) {
		if dropped[entry] || strings.Contains(now, entry) {
			entries.WriteString(entry)
		}
	}
	return entries.String()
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
