package gitstate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"plugdeck/internal/gitcmd"
	"plugdeck/sdk/project"
)

const (
	// onBranch begins the value of a HEAD that is on a branch.
	onBranch = "ref: "
	stashRef = "refs/stash"
	// reason is what git's own log of a ref says of a rollback.
	reason = "plugdeck: rollback"
)

// ownRefs begin the refs that the user's git commands make. A bisection and filter-branch keep their state in theirs.
var ownRefs = []string{Branches, Tags, "refs/notes/", "refs/replace/", "refs/bisect/", "refs/original/", stashRef}

// pickedRefs name the commit that is being picked, reverted or rebased.
var pickedRefs = []string{"CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD"}

func (f Folder) readRefs(ctx context.Context) (Items, error) {
	output, err := f.git().Output(ctx, append([]string{"for-each-ref", "--format=%(refname) %(objectname) %(symref)"}, ownRefs...)...)
	if err != nil {
		return nil, err
	}
	items := Items{}
	for line := range strings.Lines(string(output)) {
		if fields := strings.Fields(line); len(fields) == 2 { // A third field marks another name for a branch.
			items[fields[0]] = fields[1]
		}
	}
	if items[stashRef] == "" {
		return items, nil
	}
	delete(items, stashRef)
	// The stash is the log of its ref. Its value has a line for each entry, the newest first.
	output, err = f.git().Output(ctx, "log", "--walk-reflogs", "--format=%H %ct %gs", stashRef, "--")
	if len(output) > 0 {
		items[Stash] = string(output)
	}
	return items, err
}

func (f Folder) writeRefs(ctx context.Context, changes []Change) error {
	var deletions, updates strings.Builder
	for _, change := range changes {
		switch {
		case change.Item == Stash:
			if err := f.writeStash(ctx, change.After); err != nil {
				return err
			}
		case change.After == "":
			fmt.Fprintf(&deletions, "delete %s\x00%s\x00", change.Item, change.Before)
		default:
			absent := strings.Repeat("0", len(change.After))
			fmt.Fprintf(&updates, "update %s\x00%s\x00%s\x00", change.Item, change.After, cmp.Or(change.Before, absent))
		}
	}
	// Git checks each old value under its lock. Deleting comes first, since the branch a cannot stand beside a/b.
	for _, commands := range []string{deletions.String(), updates.String()} {
		if commands == "" {
			continue
		}
		if _, err := f.git().Pipe(ctx, strings.NewReader(commands), "update-ref", "-m", reason, "--no-deref", "-z", "--stdin"); err != nil {
			return err
		}
	}
	return nil
}

func (f Folder) readHead(ctx context.Context) (Items, error) {
	names := append([]string{Head}, pickedRefs...)
	output, err := f.git().Pipe(ctx, strings.NewReader(strings.Join(names, "\n")+"\n"), "cat-file", "--batch-check=%(objectname)")
	if err != nil {
		return nil, err
	}
	items := Items{}
	for i, line := range strings.SplitN(strings.TrimSpace(string(output)), "\n", len(names)) {
		if !strings.Contains(line, " ") { // Otherwise git says that it is missing.
			items[names[i]] = line
		}
	}
	branch, err := f.git().Output(ctx, "symbolic-ref", "--quiet", Head)
	if gitcmd.Status(err) == 1 {
		return items, nil
	}
	items[Head] = onBranch + strings.TrimSpace(string(branch))
	return items, err
}

func (f Folder) writeHead(ctx context.Context, changes []Change) error {
	for _, change := range changes {
		arguments := []string{"update-ref", "-m", reason, "--no-deref", change.Item, change.After}
		if ref, symbolic := strings.CutPrefix(change.After, onBranch); symbolic {
			arguments = []string{"symbolic-ref", "-m", reason, change.Item, ref}
		} else if change.After == "" {
			arguments = []string{"update-ref", "--no-deref", "-d", change.Item}
		}
		if _, err := f.git().Output(ctx, arguments...); err != nil {
			return err
		}
	}
	return nil
}

// ShortName returns what a command line calls a branch or a tag, or "" for another item.
func ShortName(item string) string {
	for _, prefix := range []string{Branches, Tags} {
		if name, is := strings.CutPrefix(item, prefix); is {
			return name
		}
	}
	return ""
}

// Resolve returns the branch and the commit of the HEAD among some items. The branch is empty if HEAD is detached.
func (items Items) Resolve() (branch, commit string) {
	ref, symbolic := strings.CutPrefix(items[Head], onBranch)
	if !symbolic {
		return "", ref
	}
	return strings.TrimPrefix(ref, Branches), items[ref]
}

// HeadLog returns the first commit in git's log of HEAD, and whether the last entry is a switch or a checkout.
func (f Folder) HeadLog(ctx context.Context) (first string, switched bool) {
	output, _ := f.git().Output(ctx, "log", "--walk-reflogs", "--format=%H %gs", Head, "--") // Without a log, no commit is known.
	entries := strings.Split(strings.TrimSpace(string(output)), "\n")
	first, _, _ = strings.Cut(entries[len(entries)-1], " ")
	_, last, _ := strings.Cut(entries[0], " ")
	return first, strings.HasPrefix(last, "checkout:")
}

// Visit is HEAD arriving at a commit.
type Visit struct {
	Commit string
	// Second is the Unix time.
	Second int64
}

// Visits returns the latest entries of git's log of HEAD, the newest first.
func (f Folder) Visits(ctx context.Context) (visits []Visit) {
	// Without a log, no visit is known.
	output, _ := f.git().Output(ctx, "log", "--walk-reflogs", "--max-count=1000", "--date=unix", "--format=%H %gd", Head, "--")
	for line := range strings.Lines(string(output)) {
		var visit Visit
		if _, err := fmt.Sscanf(line, "%s HEAD@{%d}", &visit.Commit, &visit.Second); err == nil {
			visits = append(visits, visit)
		}
	}
	return visits
}

// CommitOf returns the commit that the value of a branch or a tag stands for, or "".
func (f Folder) CommitOf(ctx context.Context, value string) string {
	output, _ := f.git().Output(ctx, "rev-parse", "--quiet", "--verify", value+"^{commit}") // A tag may be of something else.
	return strings.TrimSpace(string(output))
}

// CheckedOut returns the worktree that each branch is checked out in, by the name of the branch's item.
func (f Folder) CheckedOut(ctx context.Context) (map[string]string, error) {
	output, err := f.git().Output(ctx, "worktree", "list", "--porcelain")
	places := map[string]string{}
	var worktree string
	for line := range strings.Lines(string(output)) {
		switch key, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " "); key {
		case "worktree":
			worktree = project.Resolve(value)
		case "branch":
			places[value] = worktree
		}
	}
	return places, err
}

// Pushed reports whether a remote has a commit that a branch loses by one of some changes. A branch that only gets another name loses none.
func (f Folder) Pushed(ctx context.Context, change Change, all []Change) bool {
	takesOver := func(other Change) bool {
		return change.After == "" && strings.HasPrefix(other.Item, Branches) && other.After == change.Before
	}
	if !strings.HasPrefix(change.Item, Branches) || change.Before == "" || slices.ContainsFunc(all, takesOver) {
		return false
	}
	count := func(more ...string) string {
		kept := []string{change.After}
		if change.After == "" {
			kept = []string{"--exclude=" + strings.TrimPrefix(change.Item, Branches), "--branches"}
		}
		output, _ := f.git().Output(ctx, slices.Concat([]string{"rev-list", "--count", change.Before, "--not"}, kept, more)...)
		return string(output) // If git fails, it fails both times.
	}
	return count() != count("--remotes")
}

// CommitsSince returns how many commits have been made on a branch since it was at one, by git's log of it.
func (f Folder) CommitsSince(ctx context.Context, branch, since string) (count int) {
	output, _ := f.git().Output(ctx, "log", "--walk-reflogs", "--max-count=1000", "--format=%H %gs", branch, "--")
	for line := range strings.Lines(string(output)) {
		commit, action, _ := strings.Cut(line, " ")
		if commit == since {
			return count
		}
		if strings.HasPrefix(action, "commit") {
			count++
		}
	}
	return 0 // A log that does not reach back so far shows nothing.
}
