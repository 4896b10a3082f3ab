package plugin

import (
	"context"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize/english"

	"plugdeck/plugins/sidecar/internal/review"
	"plugdeck/plugins/sidecar/internal/workspace"
	"plugdeck/sdk"
	"plugdeck/sdk/project"
)

// tile gives the open findings of the last scan. It makes no new one.
func tile(ctx context.Context, call *sdk.Call, request sdk.TileRequest) (sdk.Tile, error) {
	if project.Scannable(call.Project) != nil {
		return sdk.Tile{}, nil
	}
	w, err := workspace.Open(call)
	if err != nil {
		return sdk.Tile{}, err
	}
	state, err := w.State(ctx)
	if err != nil {
		return sdk.Tile{}, err
	}
	t := sdk.Tile{Title: "Instructions", Page: "health"}
	switch last, err := review.Last(ctx, w); {
	case errors.Is(err, review.ErrNoReview):
		t.Summary = "No scan has checked the instruction files against the code yet."
	case err != nil:
		return t, err
	case len(last.Files) == 0:
		t.Summary = "The last scan found no CLAUDE.md. plugdeck sidecar init writes a first one."
		return t, nil
	case len(last.Findings) == 0:
		t.Summary = "The last scan found nothing stale."
	default:
		t.Status = sdk.CheckWarning
		t.Summary = "The last scan left " + english.Plural(len(last.Findings), "open finding", "") + "."
		for _, finding := range last.Findings {
			t.Rows = append(t.Rows, sdk.TileRow{Text: finding.Message, Detail: fmt.Sprintf("%s:%d", finding.File, finding.Line), Link: "Mend"})
		}
	}
	if state.Enabled && request.Hooked {
		t.Summary += " Claude is told when its work makes a line untrue."
	} else {
		t.Summary += " To have it watched while Claude works, run plugdeck setup."
	}
	return t, nil
}
