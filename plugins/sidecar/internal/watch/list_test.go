package watch

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"plugdeck/plugins/sidecar/internal/workspace"
	"plugdeck/sdk"
	"plugdeck/sdk/sdktest"
)

func TestATargetThatGoesDuringAReviewIsToldOf(t *testing.T) {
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
		if err := errors.Join(os.Remove(filepath.Join(w.Root, "lib/view.js")), Save(ctx, w, p, result)); err != nil {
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
	if got := sdktest.Must[told](host, "review", nil).Breaks; len(got) != 1 {
		t.Errorf("the hook told of %q", got)
	}
}
