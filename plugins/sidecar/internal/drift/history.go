package drift

import (
	"path"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar/internal/instructions"
	"plugdeck/plugins/sidecar/internal/manifest"
	"plugdeck/plugins/sidecar/internal/repo"
)

// formerNames are the names under which a file's text may be in history.
func formerNames(file *instructions.File) []string {
	names := slices.Clone(file.Names)
	if file.Kind == instructions.Memory {
		names = append(names, path.Join(file.Base, "CLAUDE.md"), path.Join(file.Base, "AGENTS.md"))
	}
	others := slices.DeleteFunc(names, func(name string) bool { return name == file.Path })
	slices.Sort(others)
	return append([]string{file.Path}, slices.Compact(others)...)
}

// predates reports whether the line of r was already written when a commit was made.
func (c *checker) predates(r ref, commit repo.Commit) bool {
	for _, name := range formerNames(r.file) {
		if strings.Contains(c.Tree.Git.Show(c.ctx, commit.Before(), name), r.line()) {
			return true
		}
	}
	// It may have been on another branch.
	return slices.ContainsFunc(c.added(r.file), func(a repo.Addition) bool {
		return strings.Contains(a.Text, r.line()) && c.Tree.Git.Lacks(c.ctx, a.Commit, commit)
	})
}

// overtaken reports whether a commit that took r away made its line wrong. A
// line that is older than the commit cannot be telling of it, whatever its words.
func (c *checker) overtaken(r ref, commit repo.Commit) bool {
	return c.predates(r, commit) || r.file.Kind != instructions.Plan && !r.disowned()
}

// outlived reports whether the project had a removed path while r's file named it.
func (c *checker) outlived(r ref, former string) bool {
	return c.predates(r, c.removals().Last[former]) || !r.disowned() && !r.supposed() &&
		slices.ContainsFunc(c.written(r), func(commit repo.Commit) bool { return c.Tree.Git.Had(c.ctx, commit.Hash, former) })
}

// written returns the first and the last commit that put r's text in its file: a name may be
// written down before it exists, and a line may be reworded after it has gone. For text that was
// never committed, it is the last commit before the file was saved.
func (c *checker) written(r ref) (commits []repo.Commit) {
	for _, addition := range c.added(r.file) {
		if repo.IndexWord(addition.Text, r.Text) >= 0 {
			commits = append(commits[:min(len(commits), 1)], addition.Commit)
		}
	}
	if info, err := c.Tree.Stat(r.file.Path); err == nil && commits == nil {
		if commit, ok := c.Tree.Git.AsOf(c.ctx, info.ModTime()); ok {
			return []repo.Commit{commit}
		}
	}
	return commits
}

// declaredThen returns a manifest that passed test when r was written, or does in HEAD, and that revision.
func (c *checker) declaredThen(r ref, test func(*manifest.Manifest) bool) (*manifest.Manifest, string) {
	revisions := []string{"HEAD"}
	for _, commit := range c.written(r) {
		revisions = append(revisions, commit.Hash)
	}
	for _, revision := range revisions {
		if _, read := c.earlier[revision]; !read && len(c.earlier) < maxTraces {
			c.earlier[revision] = c.manifestsAt(revision)
		}
		if i := slices.IndexFunc(c.earlier[revision], test); i >= 0 {
			return c.earlier[revision][i], revision
		}
	}
	return nil, ""
}

// in reads "deleted in COMMIT" well for both kinds of commit.
func in(verb string, commit repo.Commit) string { return verb + " in " + commit.String() }
