package review

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/checks"
	"plugdeck/plugins/sidecar/internal/finding"
	"plugdeck/plugins/sidecar/internal/instructions"
	"plugdeck/plugins/sidecar/internal/manifest"
	"plugdeck/plugins/sidecar/internal/modelcheck"
	"plugdeck/plugins/sidecar/internal/repo"
	"plugdeck/sdk/fit"
)

// fail notes something that should have been checked and was not.
func (r *Review) fail(format string, args ...any) {
	r.Incomplete = true
	r.note(format, args...)
}

func (r *Review) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// noteLimits says what kept the checks from seeing everything.
func (r *Review) noteLimits(ctx context.Context, p *checks.Project) {
	_, whole := p.Tree.Git.Head(ctx)
	switch err := p.Tree.Git.Err(); {
	case err != nil:
		r.fail("Git failed, so not everything was checked, and no task was closed: %s", fit.Line(err.Error(), 500))
	case len(p.Files) == 0:
		r.Notes = append(r.Notes, "The project has no instruction files: sidecar_init writes the first.")
		return
	case !whole:
		r.Notes = append(r.Notes, "Git history is missing or shallow, so fewer stale references can be proved.")
	}
	if len(p.Files) >= instructions.MaxFiles {
		r.fail("Only the first %d instruction files were read: leave some out with the exclude option.", instructions.MaxFiles)
	}
	if broken := brokenManifest(p); broken != nil {
		r.fail("%s does not parse, so scripts and dependencies are not fully checked: mend it, or name it in the exclude option.",
			broken.File)
	}
}

func brokenManifest(p *checks.Project) *manifest.Manifest {
	for _, m := range p.Manifests {
		// A test's or a template's may be broken on purpose.
		isSample := repo.IsTest(m.File) || repo.Within(m.File, func(folder string) bool { return strings.HasPrefix(folder, "template") })
		if m.Broken && !isSample && !p.Excludes(m.File) {
			return m
		}
	}
	return nil
}

// keepUnchecked adds the earlier findings that this review could neither repeat nor disprove.
func (r *Review) keepUnchecked(ctx context.Context, p *checks.Project, unknown *finding.List, earlier []sidecar.Finding) {
	kept := 0
	for _, f := range earlier {
		repeated := slices.ContainsFunc(r.Findings, func(other sidecar.Finding) bool { return other.ID == f.ID })
		if !repeated && (unknown.Has(f.ID) || unchecked(ctx, p, f)) {
			r.Findings, kept = append(r.Findings, f), kept+1
		}
	}
	if kept > 0 {
		r.fail("Findings that could not be checked again, and stand as they were: %d.", kept)
	}
}

// unchecked reports whether something that a finding rests on could not be read.
func unchecked(ctx context.Context, p *checks.Project, f sidecar.Finding) bool {
	source, err := p.Tree.Read(f.File)
	switch {
	case !p.Tree.Exists(f.File), p.Excludes(f.File):
		return false
	case err != nil, strings.Contains(source, "\x00"), len(p.Files) >= instructions.MaxFiles && p.File(f.File) == nil:
		return true
	case f.Check == modelcheck.Check, f.Reference != f.File && !strings.Contains(source, f.Reference):
		return false
	}
	readsManifests := slices.Contains([]string{"target", "dependency", "version", "argument"}, f.Check)
	return p.Tree.Git.Err() != nil || readsManifests && brokenManifest(p) != nil || p.Tree.Git.Lost(ctx, f.Evidence)
}
