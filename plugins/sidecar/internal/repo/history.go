package repo

import (
	"context"
	"iter"
	"maps"
	"path"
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
	head, _ := t.Git.run(ctx, "ls-tree", "-r", "-z", "HEAD")
	var missing, objects []string
	for entry := range strings.SplitSeq(head, "\x00") {
		if details, name, ok := strings.Cut(entry, "\t"); ok && !t.Exists(name) {
			missing, objects = append(missing, name), append(objects, details[strings.LastIndexByte(details, ' ')+1:])
		}
	}
	for i, name := range missing {
		// A partial clone leaves out a file whose content it lacks. Nobody deleted that.
		if len(missing) <= 20 {
			if _, held := t.Git.run(ctx, "cat-file", "-e", objects[i]); !held {
				r.Unfetched = append(r.Unfetched, name)
				continue
			}
		}
		add(name, Commit{})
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

// renamed returns the new name of a file, or the folder that most files of a folder went to.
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
		}
	}
	for folder, count := range votes {
		if 2*count > files {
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

// Change is a line that a commit added to a file or took from it.
type Change struct {
	Commit Commit
	File   string
	Added  bool
	Line   string
}

// Changes yields the changed lines of the files that pathspecs match, newest
// first, starting with those not yet committed.
func (g *Git) Changes(ctx context.Context, pathspecs ...string) iter.Seq[Change] {
	return func(yield func(Change) bool) {
		pending, _ := g.run(ctx, append([]string{"diff-index", "-p", "-U0", "--no-prefix", "--no-ext-diff", "--no-textconv", "HEAD", "--"}, pathspecs...)...)
		if !changedLines(Commit{}, pending, yield) {
			return
		}
		for commit, patch := range g.log(ctx, append([]string{"-p", "-U0", "--no-prefix", "--"}, pathspecs...)...) {
			if !changedLines(commit, patch, yield) {
				return
			}
		}
	}
}

func changedLines(commit Commit, patch string, yield func(Change) bool) bool {
	file, inHunk := "", false
	for line := range strings.Lines(patch) {
		line = strings.TrimRight(line, "\t\r\n")
		switch {
		case strings.HasPrefix(line, "diff "):
			inHunk = false
		case strings.HasPrefix(line, "@@"):
			inHunk = true
		case line == "" || line[0] != '+' && line[0] != '-':
		case inHunk:
			if !yield(Change{commit, file, line[0] == '+', line[1:]}) {
				return false
			}
		case len(line) > 4 && line[4:] != "/dev/null":
			file = line[4:]
		}
	}
	return true
}

// Added returns the lines that commits have added to files, newest first.
func (g *Git) Added(ctx context.Context, files ...string) (added []Change) {
	for change := range g.Changes(ctx, literal(files)...) {
		if change.Added && change.Commit.Hash != "" {
			added = append(added, change)
		}
	}
	return added
}

// Holders returns, for each phrase, the files whose code held it at a revision.
func (g *Git) Holders(ctx context.Context, revision string, phrases []string) map[string][]string {
	args := []string{"grep", "-I", "-F", "-z", "--no-color", "--no-textconv"}
	for _, phrase := range phrases {
		args = append(args, "-e", phrase)
	}
	output, _ := g.run(ctx, append(args, revision, "--", ":!*.md", ":!*.lock")...)
	holders := map[string][]string{}
	for match := range strings.Lines(output) {
		file, line, _ := strings.Cut(strings.TrimPrefix(match, revision+":"), "\x00")
		if !Searched(file) || IsComment(line) {
			continue
		}
		for _, phrase := range phrases {
			if IndexWord(line, phrase) >= 0 && !slices.Contains(holders[phrase], file) {
				holders[phrase] = append(holders[phrase], file)
			}
		}
	}
	return holders
}

// Dropper returns the last commit after a revision that changed how often files hold phrase.
func (g *Git) Dropper(ctx context.Context, since, phrase string, files []string) (Commit, bool) {
	for commit := range g.log(ctx, append([]string{"-n", "1", "-S" + phrase, since + "..HEAD", "--"}, literal(files[:min(len(files), 50)])...)...) {
		return commit, true
	}
	return Commit{}, false
}
