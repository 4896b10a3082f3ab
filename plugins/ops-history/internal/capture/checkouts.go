package capture

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sync/errgroup"

	"plugdeck/plugins/ops-history/internal/disposable"
	"plugdeck/plugins/ops-history/internal/gitstate"
	"plugdeck/plugins/ops-history/internal/shell"
	"plugdeck/sdk/project"
)

// checkoutPattern reaches as deep as package managers put a package, as in vendor/acme/pkg or .venv/src/pkg.
const checkoutPattern = "{*,*/*}/.git"

// checkoutsIn returns the repositories that someone has worked in, among the dependencies that
// the command destroys at some paths. No tool makes that work again.
func (g *guard) checkoutsIn(ctx context.Context, paths []string) []string {
	var roots []string
	for _, dir := range paths {
		if g.all.effect(dir) != shell.Destroyed || !isRealFolder(dir) || !g.judge.InFolder(dir) || !disposable.AmongDependencies(dir) {
			continue
		}
		// What a link leads to is not removed with it. The pattern is valid, and errors of reading are passed over.
		found, _ := doublestar.Glob(os.DirFS(dir), checkoutPattern, doublestar.WithNoFollow())
		for _, name := range found {
			roots = append(roots, filepath.Join(dir, filepath.Dir(name)))
		}
	}
	slices.Sort(roots)
	roots = slices.Compact(roots)
	var group errgroup.Group
	group.SetLimit(workers())
	for i, root := range roots {
		group.Go(func() error {
			own, _ := project.GitDirs(root)
			if own == "" || disposable.Scratch(root, g.judge.Root) || (gitstate.Folder{Dir: own, Worktree: root}).IsAsFetched(ctx) {
				roots[i] = ""
			}
			return nil
		})
	}
	_ = group.Wait() // None of them fails.
	return slices.DeleteFunc(roots, func(root string) bool { return root == "" })
}

func isRealFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}
