package capture

import (
	"context"
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"plugdeck/plugins/internal/rows"
	"plugdeck/plugins/ops-history/internal/gitstate"
	"plugdeck/plugins/ops-history/internal/shell"
	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/sdk/project"
)

// LongCommand is how long a command has to run for the user to have done something meanwhile.
const LongCommand = 2 * time.Second

// othersGit returns the paths of the changes to git's state that a command cannot have made, although they came while it ran.
func (r *Record) othersGit(ctx context.Context, tx *sql.Tx, parsed *shell.Command, deltas []delta) (map[string]bool, error) {
	others, outOfReach := map[string]bool{}, map[string]bool{}
	visited := sync.OnceValue(func() map[string]bool { return r.visitedElsewhere(ctx, parsed) })
	for _, d := range deltas {
		id, item, isGit := version.SplitGitPath(d.Path)
		if !isGit {
			continue
		}
		if _, known := outOfReach[id]; !known && parsed.Understood {
			repository, err := rows.First(ctx, tx, (*Repository).fields, selectRepositories+`id = ?`, id)
			if err != nil {
				return nil, err
			}
			outOfReach[id] = repository != nil && !r.namesPartOf(parsed, repository.Dir)
		}
		others[d.Path] = outOfReach[id] || item == gitstate.Stash && r.isOthersStash(ctx, parsed, d) || r.isOthersRef(ctx, item, d, visited)
	}
	return others, nil
}

// namesPartOf reports whether the command changes a path in a folder, or a folder above it.
func (r *Record) namesPartOf(parsed *shell.Command, dir string) bool {
	overlaps := func(path string) bool { return project.Contains(dir, path) || project.Contains(path, dir) }
	for path := range r.targets {
		if overlaps(path) {
			return true
		}
	}
	return parsed.Names(dir) || slices.ContainsFunc(parsed.Targets, func(target shell.Target) bool { return overlaps(target.Path) })
}

// isLong reports whether the command ran for so long that the user may well have done something in git meanwhile.
func (r *Record) isLong() bool {
	return r.Duration >= LongCommand.Microseconds()
}

// otherWorktrees returns those of the command's repository in which it does not run.
func (r *Record) otherWorktrees(parsed *shell.Command) []string {
	return slices.DeleteFunc(project.Worktrees(r.root)[1:], func(tree string) bool {
		return slices.ContainsFunc(parsed.Dirs, func(dir string) bool { return project.Root(dir) == tree })
	})
}

// isOthersStash reports whether the stash only gained entries, during a command that does not speak of it and that
// was long, or ran in another worktree than they were made in. An entry that wrongly stays costs nothing.
func (r *Record) isOthersStash(ctx context.Context, parsed *shell.Command, d delta) bool {
	branches := gitstate.StashedOn(d.Before.Text, d.After.Text)
	if len(branches) == 0 || slices.Contains(branches, gitstate.Autostash) || r.namesStash() {
		return false
	}
	if r.isLong() {
		return true
	}
	for _, tree := range r.otherWorktrees(parsed) {
		there := ReadHead(ctx, tree).Branch
		branches = slices.DeleteFunc(branches, func(branch string) bool { return branch == there })
	}
	return len(branches) == 0
}

// namesStash reports whether the command speaks of the stash, or runs a script that does.
func (r *Record) namesStash() bool {
	_, common := project.GitDirs(r.root)
	return strings.Contains(r.Script(), "stash") || r.targets[filepath.Join(project.Resolve(common), shell.StashFile)] > 0
}

// isOthersRef reports whether a branch or a tag that a long command does not name
// was set to a commit at which the HEAD of another worktree arrived meanwhile.
func (r *Record) isOthersRef(ctx context.Context, item string, d delta, visited func() map[string]bool) bool {
	name := gitstate.ShortName(item)
	if name == "" || d.After.Text == "" || !r.isLong() || name == r.Head.Branch || Mentions(r.Script(), name) || len(visited()) == 0 {
		return false
	}
	own, _ := project.GitDirs(r.root)
	return visited()[d.After.Text] || visited()[gitstate.Folder{Dir: own}.CommitOf(ctx, d.After.Text)]
}

// visitedElsewhere returns the commits at which the other worktrees have arrived since the command began.
func (r *Record) visitedElsewhere(ctx context.Context, parsed *shell.Command) map[string]bool {
	commits := map[string]bool{}
	for _, tree := range r.otherWorktrees(parsed) {
		own, _ := project.GitDirs(tree)
		log, err := os.Stat(filepath.Join(own, "logs", "HEAD"))
		if own == "" || err != nil || log.ModTime().UnixMicro() < r.Started {
			continue
		}
		for _, visit := range (gitstate.Folder{Dir: own}).Visits(ctx) {
			if visit.Second >= time.UnixMicro(r.Started).Unix() {
				commits[visit.Commit] = true
			}
		}
	}
	return commits
}

// Mentions reports whether a word of a command's text is the name of a branch or a tag, or ends with it as origin/main does.
func Mentions(script, name string) bool {
	words := strings.FieldsFunc(script, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`"';&|():=`, r) })
	return slices.ContainsFunc(words, func(word string) bool { return word == name || strings.HasSuffix(word, "/"+name) })
}
