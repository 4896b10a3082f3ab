// Package checks reviews a project's instruction files without a model. It has the checks of
// how the files load and of plans, and runs those of package drift on their references.
package checks

import (
	"context"
	"slices"
	"time"

	"plugdeck/plugins/sidecar/internal/drift"
	"plugdeck/plugins/sidecar/internal/finding"
	"plugdeck/plugins/sidecar/internal/instructions"
	"plugdeck/plugins/sidecar/internal/manifest"
	"plugdeck/plugins/sidecar/internal/repo"
)

// Project is what the checks look at.
type Project struct {
	Tree      *repo.Tree
	Manifests []*manifest.Manifest
	Files     []*instructions.File
	instructions.Layout
}

// Load reads the instruction files and manifests of a tree.
func Load(tree *repo.Tree, layout instructions.Layout) *Project {
	return &Project{tree, manifest.Load(tree), instructions.Find(tree, layout), layout}
}

// File returns the instruction file whose real place is name, or nil.
func (p *Project) File(name string) *instructions.File {
	if i := slices.IndexFunc(p.Files, func(f *instructions.File) bool { return f.Path == name }); i >= 0 {
		return p.Files[i]
	}
	return nil
}

// Check looks at the references in all instruction files, at how the files load, and at plans.
func (p *Project) Check(ctx context.Context, now time.Time) (*drift.Result, error) {
	// A finished plan is a record of the past.
	current := slices.DeleteFunc(slices.Clone(p.Files), func(f *instructions.File) bool {
		return f.Kind == instructions.Plan && !unfinished(f)
	})
	result, err := p.CheckFiles(ctx, current...)
	if err != nil {
		return nil, err
	}
	c := &checker{p, ctx, &result.Findings, &result.Suspects}
	c.loading()
	c.hooks()
	c.plans(now)
	return result, ctx.Err()
}

// CheckFiles looks at the references in files, which need not be on disk.
func (p *Project) CheckFiles(ctx context.Context, files ...*instructions.File) (*drift.Result, error) {
	return drift.Check(ctx, p.Tree, p.Manifests, files)
}

// checker is one run of this package's own checks.
type checker struct {
	*Project
	ctx              context.Context
	found, suspected *finding.List
}

// whyMissing says that history removed a path, or else returns otherwise.
func (c *checker) whyMissing(name, otherwise string) string {
	if commit := c.Tree.History(c.ctx).Removal(name); commit != nil && name != "." && !c.Tree.Exists(name) {
		return name + " was removed in " + commit.String()
	}
	return otherwise
}
