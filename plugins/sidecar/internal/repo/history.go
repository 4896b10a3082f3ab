package repo

import (
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Removals is every path that history has seen deleted or moved, with its folders.
type Removals struct {
	// Last is the commit that last took something from each path.
	Last map[string]Commit
	Index
	// Unfetched are files of HEAD that a partial clone could not check out.
	Unfetched []string
	// order is 0 for the latest removal.
	order map[string]int
}

// Removals reads them from history and from the working tree.
func (t *Tree) Removals(ctx context.Context) *Removals {
	r := &Removals{Last: map[string]Commit{}, order: map[string]int{}}
	add := func(name string, commit Commit) {
		for ; name != "." && name != "/"; name = path.Dir(name) {
			if _, seen := r.Last[name]; seen {
				return
			}
			r.Last[name], r.order[name] = commit, len(r.order)
		}
	}
	var missing []object
	for o := range t.Git.objects(ctx, "HEAD") {
		if !t.Exists(o.name) {
			missing = append(missing, o)
		}
	}
	for _, o := range missing {
		// A partial clone leaves out a file whose content it lacks. Nobody deleted that.
		if len(missing) <= 50 {
			if _, err := t.Git.ask(ctx, "cat-file", "-e", o.id); err != nil {
				r.Unfetched = append(r.Unfetched, o.name)
				continue
			}
		}
		add(o.name, Commit{})
	}
	for commit, body := range t.Git.log(ctx, "--diff-filter=D", "--name-only", "-z") {
		for name := range strings.SplitSeq(body, "\x00") {
			if name = strings.TrimPrefix(name, "\n"); name != "" {
				add(name, commit)
			}
		}
	}
	r.Index = NewIndex(slices.SortedFunc(maps.Keys(r.order), func(a, b string) int { return r.order[a] - r.order[b] }))
	return r
}

// Successor follows the renames of a removed file or folder to where it is now.
func (t *Tree) Successor(ctx context.Context, r *Removals, name string) (string, bool) {
	for range 10 {
		commit, removed := r.Last[name]
		if !removed {
			break
		}
		if name = t.renamed(ctx, commit, name); t.Listed(name) {
			return name, true
		}
	}
	return "", false
}

// renamed returns the new name of a file, or the one folder that a folder's files went to.
func (t *Tree) renamed(ctx context.Context, commit Commit, name string) string {
	args := []string{"diff-index", "--cached", "HEAD"}
	if commit.Hash != "" {
		args = []string{"diff-tree", "-r", commit.Before(), commit.Hash}
	}
	args = append(args, "-z", "--name-status", "--diff-filter=RD")
	output, ok := t.Git.run(ctx, append(args, "-M")...)
	if !ok { // exact renames need no file content, which a partial clone may lack
		output, _ = t.Git.run(ctx, append(args, "-M100%")...)
	}
	votes, files := map[string]int{}, 0
	for fields := strings.Split(output, "\x00"); len(fields) > 2; {
		status, from, to := fields[0], fields[1], fields[2]
		if fields = fields[2:]; strings.HasPrefix(status, "R") {
			fields = fields[1:]
		}
		if !Below(from, name) {
			continue
		}
		files++
		if folder, same := strings.CutSuffix(to, from[len(name):]); same && status != "D" {
			votes[folder]++
		} else if status != "D" && path.Base(to) == path.Base(from) {
			return "" // the folder was taken apart
		}
	}
	for folder, count := range votes {
		if len(votes) == 1 && 3*count >= 2*files {
			return folder
		}
	}
	if commit.Hash == "" {
		return t.movedByHand(ctx, name)
	}
	return ""
}

// movedByHand finds the one untracked file with the content that name has in HEAD.
func (t *Tree) movedByHand(ctx context.Context, name string) (found string) {
	content := t.Git.Show(ctx, "HEAD", name)
	untracked, _ := t.Git.run(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	for file := range strings.SplitSeq(untracked, "\x00") {
		if info, err := t.Stat(file); content == "" || err != nil || info.Size() != int64(len(content)) {
			continue
		}
		if now, _ := t.Read(file); now == content { // an unreadable file is no match
			if found != "" {
				return ""
			}
			found = file
		}
	}
	return found
}

// Addition is the lines that a commit added to a document.
type Addition struct {
	Commit Commit
	Text   string
}

// Additions returns what commits have added to a document under any of its
// names, and under those that the first had before, oldest first.
func (g *Git) Additions(ctx context.Context, names ...string) (all []Addition) {
	read := func(args ...string) {
		for commit, patch := range g.log(ctx, append([]string{"-p", "-U0"}, args...)...) {
			var added strings.Builder
			for line := range strings.Lines(patch) {
				if line[0] == '+' && !strings.HasPrefix(line, "+++ ") {
					added.WriteString(line[1:])
				}
			}
			all = append(all, Addition{commit, added.String()})
		}
	}
	read(append([]string{"--"}, literal(names)...)...)
	if len(all) > 0 {
		read(append([]string{"--follow", all[len(all)-1].Commit.Hash, "--"}, literal(names[:1])...)...)
	}
	slices.Reverse(all)
	return all
}

// Dropper returns the last commit after a revision that changed how often a file
// holds phrase. If there is none, the change is not yet committed.
func (g *Git) Dropper(ctx context.Context, since, phrase, file string) Commit {
	// The count stays the same when a comment takes the place of the code,
	// and neither search looks into a merge.
	for _, search := range []string{"-S" + phrase, "-G" + regexp.QuoteMeta(phrase), "--merges"} {
		for commit := range g.log(ctx, "-n", "1", "--full-history", search, since+"..HEAD", "--", ":(literal)"+file) {
			return commit
		}
	}
	return Commit{}
}
