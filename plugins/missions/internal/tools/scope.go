package tools

import (
	"context"
	"strings"

	"plugdeck/internal/folderid"
	"plugdeck/plugins/missions/internal/archive"
	"plugdeck/sdk"
	"plugdeck/sdk/project"
)

// foldersPrefix starts the keys that hold, for each project's path, the folder that was last seen there.
const foldersPrefix = "folders/"

// scopeOf returns the caller's project and what the caller may see. The worktrees of a
// repository are one project, named for the main one, so that missions outlive a removed worktree.
func scopeOf(ctx context.Context, call *sdk.Call, options Options) archive.Scope {
	scope := archive.Scope{Project: call.Project, All: call.Door != sdk.DoorMCP || options.AllProjects}
	if own, common := project.GitDirs(call.Project); own != common {
		scope.Project = strings.TrimSuffix(common, "/.git")
	}
	var err error
	if scope.Former, err = formerPaths(ctx, call.Bucket, scope.Project); err != nil {
		call.Log.Warn("cannot learn whether the project was moved", "error", err)
	}
	return scope
}

// formerPaths notes which folder is at path, and returns the other paths at which it was the last
// one seen. A path that another project has used since is left out, so that its missions stay its own.
func formerPaths(ctx context.Context, bucket sdk.Bucket, path string) (former []string, err error) {
	id, isNoted := folderid.Of(path), false
	for entry, err := range bucket.All(ctx, sdk.Range{Prefix: foldersPrefix}) {
		switch {
		case err != nil:
			return nil, err
		case string(entry.Value) != id:
		case entry.Key == foldersPrefix+path:
			isNoted = true
		case id != "":
			former = append(former, strings.TrimPrefix(entry.Key, foldersPrefix))
		}
	}
	if !isNoted {
		err = bucket.Put(ctx, foldersPrefix+path, []byte(id))
	}
	return former, err
}
