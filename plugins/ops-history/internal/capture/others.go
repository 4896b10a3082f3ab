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

// gitWitness tells which of the changes to git's state that came while a command ran are that command's.
type gitWitness struct {
	*Record
	parsed *shell.Command
	// resolved is the command with the scripts that it runs.
	resolved func() *shell.Command
	// visited are the commits at which other worktrees arrived meanwhile, and branches those on which the command ran.
	visited, branches func() map[string]bool
	// files are those that someone else has staged, merged, stashed or taken from the stash meanwhile.
	files map[string]bool
}

// othersGit returns the paths of the changes to git's state that a command cannot have made, although they came while it
// ran, and of the files that go with them. Where it shares a change of the stash with someone, its delta is cut down to its own part.
// A branch that it shares gets a doubt.
func (r *Record) othersGit(ctx context.Context, tx *sql.Tx, parsed *shell.Command, deltas []delta) (map[string]bool, error) {
	g := &gitWitness{Record: r, parsed: parsed, files: map[string]bool{}}
	g.resolved = sync.OnceValue(func() *shell.Command { return shell.Resolve(ctx, r.Script(), project.Resolve(r.Cwd), nil) })
	g.visited = sync.OnceValue(func() map[string]bool { return r.visitedElsewhere(ctx, parsed) })
	g.branches = sync.OnceValue(func() map[string]bool { return g.ownBranches(ctx) })
	others, repositories, named := map[string]bool{}, map[string]*Repository{}, map[string]bool{}
	for i, d := range deltas {
		id, item, isGit := version.SplitGitPath(d.Path)
		if !isGit {
			continue
		}
		if _, known := repositories[id]; !known {
			repository, err := rows.First(ctx, tx, (*Repository).fields, selectRepositories+`id = ?`, id)
			if err != nil {
				return nil, err
			}
			repositories[id], named[id] = repository, repository == nil || r.namesPartOf(parsed, repository.Dir)
		}
		switch {
		case !named[id] && g.isOutOfReach(item), g.isOthersRef(ctx, item, d):
			others[d.Path] = true
			g.noteFiles(ctx, repositories[id], item, d.Before.Text, d.After.Text)
		case item == gitstate.Stash:
			own := g.ownStash(ctx, d, named[id])
			g.noteFiles(ctx, repositories[id], item, own, d.After.Text)
			if others[d.Path] = own == d.Before.Text; !others[d.Path] {
				deltas[i].After = version.OfItem(own)
			}
		case !named[id] && g.hasOthersCommit(ctx, repositories[id], item, d):
			deltas[i].Doubt = "it got more commits than the command makes, so someone else committed while that ran"
		}
	}
	for _, d := range deltas {
		if g.files[d.Path] && !r.names(parsed, d.Path) {
			others[d.Path] = true
		}
	}
	return others, nil
}

// noteFiles remembers the working files that go with someone else's change of an index entry or of the stash,
// and the folders above them. A command that may run git unseen keeps them.
func (g *gitWitness) noteFiles(ctx context.Context, repository *Repository, item, before, after string) {
	if repository == nil || !g.showsAllItsGit() {
		return
	}
	var names []string
	worktree := repository.Worktree
	if name, isEntry := strings.CutPrefix(item, gitstate.Index); isEntry {
		names = []string{name}
	} else if item == gitstate.Stash {
		names = repository.StashedFiles(ctx, before, after)
		if _, common := project.GitDirs(g.root); project.Resolve(common) == repository.Dir {
			worktree = g.root // All worktrees share the stash.
		}
	}
	for _, name := range names {
		for ; name != "."; name = filepath.Dir(name) {
			g.files[filepath.Join(worktree, name)] = true
		}
	}
}

// showsAllItsGit reports whether a command ran for long, and runs nothing but tests and the like that may use git unseen.
func (g *gitWitness) showsAllItsGit() bool {
	return g.isLong() && !g.resolved().Opaque
}

// isOutOfReach reports whether nothing in the command can change an item. An empty one is the whole repository.
func (g *gitWitness) isOutOfReach(item string) bool {
	if g.parsed.Understood {
		return true
	}
	if item == "" || !g.showsAllItsGit() {
		return false
	}
	name, command := gitstate.ShortName(item), g.resolved()
	return !command.RunsGit || name != "" && command.RefReach < shell.AnyRef && !command.TellsGit(name) && !g.branches()[name]
}

// ownBranches returns those that are checked out where the command ran.
func (g *gitWitness) ownBranches(ctx context.Context) map[string]bool {
	branches := map[string]bool{g.Head.Branch: true}
	for _, dir := range g.resolved().Dirs {
		branches[ReadHead(ctx, project.Root(dir)).Branch] = true
	}
	return branches
}

func (g *gitWitness) hasOthersCommit(ctx context.Context, repository *Repository, item string, d delta) bool {
	return strings.HasPrefix(item, gitstate.Branches) && d.Before.Text != "" && g.showsAllItsGit() &&
		repository.CommitsSince(ctx, item, d.Before.Text) > g.resolved().Commits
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

// ownStash returns the stash after a change, without what is someone else's: the new entries that were made in another worktree,
// and any during a long command that does not stash. An entry that wrongly stays costs nothing. One that
// is gone stays so only if the command surely did not drop it. named says that it names the git folder.
func (g *gitWitness) ownStash(ctx context.Context, d delta, named bool) string {
	var elsewhere []string
	for _, tree := range g.otherWorktrees(g.parsed) {
		elsewhere = append(elsewhere, ReadHead(ctx, tree).Branch)
	}
	mayStash := !g.isLong() || g.resolved().TellsGit("stash")
	var made, kept strings.Builder
	for entry := range strings.Lines(d.After.Text) {
		switch branch := gitstate.StashedOn(entry); {
		case strings.Contains(d.Before.Text, entry):
			kept.WriteString(entry)
		case branch == gitstate.Autostash || mayStash && !slices.Contains(elsewhere, branch):
			made.WriteString(entry)
		}
	}
	if !mayStash && !named && g.showsAllItsGit() && g.resolved().RefReach < shell.AnyRef {
		return made.String() + d.Before.Text
	}
	return made.String() + kept.String()
}

// isOthersRef reports whether a branch or a tag that a long command does not name
// was set to a commit at which the HEAD of another worktree arrived meanwhile.
func (g *gitWitness) isOthersRef(ctx context.Context, item string, d delta) bool {
	name := gitstate.ShortName(item)
	if name == "" || d.After.Text == "" || !g.isLong() || name == g.Head.Branch || g.parsed.TellsGit(name) || len(g.visited()) == 0 {
		return false
	}
	own, _ := project.GitDirs(g.root)
	return g.visited()[d.After.Text] || g.visited()[gitstate.Folder{Dir: own}.CommitOf(ctx, d.After.Text)]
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
