package watch

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"plugdeck/plugins/sidecar/internal/drift"
	"plugdeck/plugins/sidecar/internal/workspace"
	"plugdeck/sdk"
	"plugdeck/sdk/sdktest"
)

// saver stores a review's result as the list.
type saver func(*drift.Result) error

// toldAfter reviews a project whose instructions name lib/view.js, lets finish
// interrupt and save that review, and returns what the next hook tells of.
func toldAfter(t *testing.T, finish func(w *workspace.Workspace, result *drift.Result, save saver) error) []string {
	t.Helper()
	type told struct{ Breaks []string }
	interrupted := func(ctx context.Context, call *sdk.Call, _ struct{}) (out told, err error) {
		w, err := workspace.Open(call)
		if err != nil {
			return out, err
		}
		p, err := w.Project(ctx)
		if err != nil {
			return out, err
		}
		defer p.Tree.Close()
		result, err := p.Check(ctx, w.Now)
		if err != nil {
			return out, err
		}
		if err := finish(w, result, func(result *drift.Result) error { return Save(ctx, w, p, result) }); err != nil {
			return out, err
		}
		news, err := Look(ctx, w, "session", AfterTool)
		for _, b := range news.Breaks {
			out.Breaks = append(out.Breaks, b.String())
		}
		return out, err
	}
	host := sdktest.New(t, sdk.Plugin{
		Name: "sidecar", Description: "A review that a command interrupts", Options: workspace.Options{},
		Tools: []sdk.Tool{{Name: "review", Description: "Review", Handler: sdk.Func(interrupted)}},
	})
	host.Write("CLAUDE.md", "Views are in `lib/view.js`.\n")
	host.Write("lib/view.js", "")
	return sdktest.Must[told](host, "review", nil).Breaks
}

// removeView dates the removal itself, since the file system's clock may lag behind the review's.
func removeView(w *workspace.Workspace) error {
	return errors.Join(os.Remove(filepath.Join(w.Root, "lib/view.js")), os.Chtimes(filepath.Join(w.Root, "lib"), w.Now, w.Now.Add(coarseTick)))
}

func TestATargetThatGoesDuringAReviewIsToldOf(t *testing.T) {
	got := toldAfter(t, func(w *workspace.Workspace, result *drift.Result, save saver) error {
		return errors.Join(removeView(w), save(result))
	})
	if len(got) != 1 {
		t.Errorf("the hook told of %q", got)
	}
}

func TestATargetIsToldOfAfterAReviewFoundItNeitherSoundNorStale(t *testing.T) {
	got := toldAfter(t, func(w *workspace.Workspace, result *drift.Result, save saver) error {
		return errors.Join(save(result), removeView(w), save(&drift.Result{}))
	})
	if len(got) != 1 {
		t.Errorf("the hook told of %q", got)
	}
}
