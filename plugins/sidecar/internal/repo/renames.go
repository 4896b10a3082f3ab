package repo

import (
	"context"
	"path"
	"slices"
	"strings"
)

// Successor follows the renames of a removed file or folder to where it is now. It returns nothing if it was deleted.
func (h *History) Successor(ctx context.Context, name string) string {
	for range 10 {
		commit := h.Removal(name)
		if commit == nil {
			break
		}
		if commit.Hash == "" {
			return h.tree.Git.MovedSince(ctx, "HEAD", name)
		}
		if name = newName(h.tree.Git.moves(ctx, "diff-tree", "-r", commit.Hash+"^", commit.Hash), name); h.tree.Listed(name) {
			return name
		}
	}
	return ""
}

// MovedSince returns where a file or folder of a revision is in the working tree, or nothing.
// It does not matter whether git has been told of the move.
func (g *Git) MovedSince(ctx context.Context, revision, name string) string {
	moves := slices.DeleteFunc(slices.Clone(g.moves(ctx, "diff-index", revision)), func(m move) bool { return !Below(m.from, name) })
	for i, m := range moves {
		if m.to == "" {
			moves[i].to = g.untrackedCopy(ctx, m, m.from != name)
		}
	}
	return newName(moves, name)
}

// AddedSince returns the files of the working tree that a revision lacks, whether or not git has been told of them.
func (g *Git) AddedSince(ctx context.Context, revision string) []string {
	untracked, _ := g.run(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	tracked, _ := g.run(ctx, "diff-index", "-z", "--name-only", "--no-renames", "--diff-filter=A", revision, "--")
	return strings.FieldsFunc(untracked+tracked, func(r rune) bool { return r == 0 })
}

// move is a file that was renamed, or deleted if to is empty. content names what it held.
type move struct{ from, to, content string }

// moves returns the renames and deletions that a diff shows. One reading serves every path that is asked about.
func (g *Git) moves(ctx context.Context, diff ...string) []move {
	key := strings.Join(diff, " ")
	if _, known := g.knownMoves[key]; !known {
		g.knownMoves[key] = g.readMoves(ctx, diff)
	}
	return g.knownMoves[key]
}

func (g *Git) readMoves(ctx context.Context, diff []string) (moves []move) {
	diff = append(diff, "-z", "--raw", "--no-abbrev", "--diff-filter=RD")
	output, ok := g.run(ctx, append(diff, "-M")...)
	if !ok { // Exact renames need no file content, which a partial clone may lack.
		output, _ = g.run(ctx, append(diff, "-M100%")...)
	}
	for fields := strings.Split(output, "\x00"); len(fields) > 2; fields = fields[2:] {
		details := strings.Fields(fields[0])
		if len(details) < 5 {
			break
		}
		m := move{from: fields[1], content: details[2]}
		if details[4] != "D" {
			m.to, fields = fields[2], fields[1:]
		}
		moves = append(moves, m)
	}
	return moves
}

// newName returns the new name of a file, or the one folder that most of a folder's files went to.
func newName(moves []move, name string) string {
	votes, files := map[string]int{}, 0
	for _, m := range moves {
		if !Below(m.from, name) {
			continue
		}
		files++
		if folder, same := strings.CutSuffix(m.to, m.from[len(name):]); same && m.to != "" {
			votes[folder]++
		} else if path.Base(m.to) == path.Base(m.from) {
			return "" // The folder was taken apart.
		}
	}
	for folder, count := range votes {
		if len(votes) == 1 && 3*count >= 2*files {
			return folder
		}
	}
	return ""
}

// maxCopies is the most untracked files that are compared with one deleted file.
const maxCopies = 200

// untrackedCopy finds the one untracked file that is a near copy of a deleted one, or failing that the one exact copy.
func (g *Git) untrackedCopy(ctx context.Context, deleted move, keepsName bool) string {
	content, _ := g.Blob(ctx, deleted.content) // Content that cannot be read matches nothing.
	output, _ := g.run(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	candidates := slices.DeleteFunc(strings.Split(output, "\x00"), func(file string) bool {
		return path.Ext(file) != path.Ext(deleted.from) || keepsName && path.Base(file) != path.Base(deleted.from)
	})
	var near, exact []string
	for _, file := range candidates[:min(len(candidates), maxCopies)] {
		now, err := ReadFile(g.runner.Dir, file)
		if err == nil && min(Shared(content, now), Shared(now, content)) > 0.5 {
			near = append(near, file)
		}
		if err == nil && now == content {
			exact = append(exact, file)
		}
	}
	for _, found := range [][]string{near, exact} {
		if len(found) == 1 && content != "" {
			return found[0]
		}
	}
	return ""
}

// Shared returns how much of a text, by length and from 0 to 1, is in lines that another has too.
func Shared(text, other string) float64 {
	lines := map[string]bool{}
	for line := range strings.Lines(other) {
		lines[strings.TrimSpace(line)] = true
	}
	shared, all := 0, 0
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		all += len(line)
		if lines[line] {
			shared += len(line)
		}
	}
	return float64(shared) / float64(max(all, 1))
}

// Repeats reports whether another text has over half of this one: line for line, or wrapped and worded a little differently.
func Repeats(text, other string) bool {
	return Shared(text, other) > 0.5 || Shared(wordRuns(text), wordRuns(other)) > 0.5
}

// wordRuns puts each run of three words of a text on a line of its own.
func wordRuns(text string) string {
	var runs strings.Builder
	for words := strings.Fields(text); len(words) >= 3; words = words[1:] {
		runs.WriteString(strings.Join(words[:3], " ") + "\n")
	}
	return runs.String()
}
