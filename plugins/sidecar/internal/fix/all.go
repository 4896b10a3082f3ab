package fix

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/checks"
	"plugdeck/plugins/sidecar/internal/finding"
	"plugdeck/plugins/sidecar/internal/review"
	"plugdeck/plugins/sidecar/internal/tasks"
	"plugdeck/plugins/sidecar/internal/workspace"
	"plugdeck/sdk/fit"
)

// previews is what was last shown of all the certain fixes.
type previews []preview

func (previews) RecordVersion() int { return 1 }

const allPreviews = "preview/all"

// All is [Task] for every open task whose finding brings its own edits. It asks no model.
func All(ctx context.Context, w *workspace.Workspace, apply bool) (sidecar.FixResult, error) {
	unlock, err := w.Lock(ctx, "fix")
	if err != nil {
		return sidecar.FixResult{}, err
	}
	defer unlock()
	result, err := all(ctx, w, apply)
	if err != nil {
		return result, w.LogFailure(ctx, "fix", nil, err)
	} else if len(result.TaskIDs) == 0 {
		result.Note = "No open task has a certain fix."
		return result, nil
	}
	detail := strings.Join(result.TaskIDs, ", ") + " previewed"
	if result.Applied {
		detail = strings.Join(result.TaskIDs, ", ") + " applied"
	}
	return result, w.Log(ctx, sidecar.Activity{Action: "fix", Detail: fit.Line(detail, 300)})
}

func all(ctx context.Context, w *workspace.Workspace, apply bool) (result sidecar.FixResult, err error) {
	if err := review.Recheck(ctx, w); err != nil { // What broke since the last review has no task yet.
		return result, err
	}
	p, err := w.Project(ctx)
	if err != nil {
		return result, err
	}
	defer p.Tree.Close()
	plans, ids, err := certainFixes(ctx, w, p)
	if err != nil {
		return result, err
	}
	var changes []change
	for _, plan := range plans {
		change, err := prepare(p, plan)
		if err != nil {
			return result, err
		}
		changes, result.Diff = append(changes, change), result.Diff+change.diff()
	}
	result.TaskIDs = ids
	if !apply {
		return result, workspace.Save(ctx, w, allPreviews, plans)
	}
	shown, err := workspace.Load[previews](ctx, w, allPreviews)
	if err != nil {
		return result, err
	} else if len(shown) > 0 && !reflect.DeepEqual(shown, plans) {
		return result, errProjectChanged
	}
	for _, change := range changes {
		backup, err := change.write(ctx, w)
		if err != nil {
			return result, fmt.Errorf("%d of %d files were changed, and have backups in %s: %w", len(result.Backups), len(changes),
				w.Own("backups"), err)
		}
		result.Backups, result.Applied = append(result.Backups, backup), true
	}
	if err = w.Call.Bucket.Delete(ctx, w.Key(allPreviews)); err == nil && result.Applied {
		err = review.Recheck(ctx, w)
	}
	return result, err
}

// certainFixes returns the edits of the open tasks that are not acknowledged, by file, and those tasks.
func certainFixes(ctx context.Context, w *workspace.Workspace, p *checks.Project) (plans previews, ids []string, err error) {
	findings, _, err := review.Current(ctx, w, p)
	queue, _, listErr := tasks.List(w, "")
	state, stateErr := w.State(ctx)
	if err = errors.Join(err, listErr, stateErr); err != nil {
		return nil, nil, err
	}
	edits := map[string][]sidecar.Edit{}
	for _, f := range findings {
		i := slices.IndexFunc(queue, func(t tasks.Task) bool { return t.SourceItemID == f.ID && t.Status.Open() })
		if i < 0 || f.Edits == nil || w.Silenced(state)(f.ID) {
			continue
		}
		// Of two fixes to the same text, the second waits for the next time.
		joined := slices.Concat(edits[f.File], f.Edits)
		if _, err := finding.Apply(p.File(f.File).Source, joined); err == nil {
			edits[f.File], ids = joined, append(ids, queue[i].ID)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(edits)) {
		plans = append(plans, previewOf(p.File(name), edits[name]))
	}
	slices.Sort(ids)
	return plans, ids, nil
}
