package capture

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"plugdeck/plugins/internal/rows"
	"plugdeck/plugins/ops-history/internal/gitstate"
	"plugdeck/plugins/ops-history/internal/shell"
	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/sdk/project"
)

// othersGit returns the paths of the changes to git's state that a command cannot have made, although they came while it ran.
func (r *Record) othersGit(ctx context.Context, tx *sql.Tx, parsed *shell.Command, deltas []delta) (map[string]bool, error) {
	others, outOfReach := map[string]bool{}, map[string]bool{}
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
		others[d.Path] = outOfReach[id] || item == gitstate.Stash && r.wasStashedElsewhere(ctx, parsed, d)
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

// wasStashedElsewhere reports whether the stash only gained entries that were made in other worktrees,
// during a command that does not speak of it. All worktrees share one stash.
func (r *Record) wasStashedElsewhere(ctx context.Context, parsed *shell.Command, d delta) bool {
	branches := gitstate.StashedOn(d.Before.Text, d.After.Text)
	if len(branches) == 0 || strings.Contains(r.Script(), "stash") {
		return false
	}
	for _, tree := range project.Worktrees(r.root)[1:] {
		if !slices.ContainsFunc(parsed.Dirs, func(dir string) bool { return project.Root(dir) == tree }) {
			there := ReadHead(ctx, tree).Branch
			branches = slices.DeleteFunc(branches, func(branch string) bool { return branch == there })
		}
	}
	return len(branches) == 0
}
