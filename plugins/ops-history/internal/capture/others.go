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

	"plugdeck/plugins/internal/rows"
	"plugdeck/plugins/ops-history/internal/gitstate"
	"plugdeck/plugins/ops-history/internal/shell"
	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/sdk/project"
)

// LongCommand is how long a command has to run for the user to have done something meanwhile.
const LongCommand = 2 * time.Second

// othersGit returns the paths of the changes to git's state that a command cannot have made, although they came
// while it ran. Where it shares a change of the stash with someone, its delta is cut down to its own part.
func (r *Record) othersGit(ctx context.Context, tx *sql.Tx, parsed *shell.Command, deltas []delta) (map[string]bool, error) {
	others, outOfReach := map[string]bool{}, map[string]bool{}
	visited := sync.OnceValue(func() map[string]bool { return r.visitedElsewhere(ctx, parsed) })
	for i, d := range deltas {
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
		others[d.Path] = outOfReach[id] || r.isOthersRef(ctx, parsed, item, d, visited)
		if item != gitstate.Stash || others[d.Path] {
			continue
		}
		own := r.ownStash(ctx, parsed, d)
		if others[d.Path] = own == d.Before.Text; !others[d.Path] {
			deltas[i].After = version.OfItem(own)
		}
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

// ownStash returns the stash after a change, without the new entries that are someone else's: those made in another
// worktree, and any during a long command that does not stash. An entry that wrongly stays costs nothing.
func (r *Record) ownStash(ctx context.Context, parsed *shell.Command, d delta) string {
	var elsewhere []string
	for _, tree := range r.otherWorktrees(parsed) {
		elsewhere = append(elsewhere, ReadHead(ctx, tree).Branch)
	}
	mayStash := !r.isLong() || shell.Resolve(ctx, r.Script(), project.Resolve(r.Cwd), nil).TellsGit("stash")
	var own strings.Builder
	for entry := range strings.Lines(d.After.Text) {
		branch := gitstate.StashedOn(entry)
		if strings.Contains(d.Before.Text, entry) || branch == gitstate.Autostash || mayStash && !slices.Contains(elsewhere, branch) {
			own.WriteString(entry)
		}
	}
	return own.String()
}

// isOthersRef reports whether a branch or a tag that a long command does not name
// was set to a commit at which the HEAD of another worktree arrived meanwhile.
func (r *Record) isOthersRef(ctx context.Context, parsed *shell.Command, item string, d delta, visited func() map[string]bool) bool {
	name := gitstate.ShortName(item)
	if name == "" || d.After.Text == "" || !r.isLong() || name == r.Head.Branch || parsed.TellsGit(name) || len(visited()) == 0 {
		return false
	}
	own, _ := project.GitDirs(r.root)
	return visited()[d.After.Text] || visited()[gitstate.Folder{Dir: own}.CommitOf(ctx, d.After.Text)]
}

// visitedElsewhere returns the commits at which the other worktrees have arrived since the command began.
// One that was added meanwhile does not count, since the command may have added it.
func (r *Record) visitedElsewhere(ctx context.Context, parsed *shell.Command) map[string]bool {
	commits := map[string]bool{}
	for _, tree := range r.otherWorktrees(parsed) {
		own, _ := project.GitDirs(tree)
		log, err := os.Stat(filepath.Join(own, "logs", "HEAD"))
		if own == "" || err != nil || log.ModTime().UnixMicro() < r.Started {
			continue
		}
		// Git writes this file once, when it adds the worktree.
		if added, err := os.Stat(filepath.Join(own, "commondir")); err == nil && added.ModTime().UnixMicro() >= r.Started {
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
