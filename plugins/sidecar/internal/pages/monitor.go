package pages

import (
	"context"
	"errors"
	"fmt"
	"html/template"
	"net/url"
	"strconv"
	"time"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/review"
	"plugdeck/plugins/sidecar/internal/workspace"
	"plugdeck/sdk"
)

const maxSilence = 3650

func monitorPage() sdk.Page {
	return sdk.Page{
		Name: "monitor", Title: "Sidecar Monitor", Description: "What the last scan found, what sidecar did, and what it spent.",
		Show: withWorkspace(showMonitor), Actions: map[string]sdk.Action{"scan": workspaceAction(scan),
			"acknowledge": workspaceAction(acknowledge)},
	}
}

type monitorView struct {
	Status sidecar.StatusResult
	Review review.Review
	// Tab is findings, suspects, acknowledged or activity.
	Tab      string
	Findings []sidecar.Finding
	Activity []sidecar.Activity
	Chart    chart
	Pager    pager
}

func showMonitor(ctx context.Context, call *sdk.Call, w *workspace.Workspace, query url.Values) (_ template.HTML, err error) {
	v := monitorView{Tab: query.Get("tab")}
	if v.Status, err = review.Status(ctx, w); err != nil {
		return "", err
	}
	if v.Review, err = lastReview(ctx, w); err != nil {
		return "", err
	}
	usage, _ := call.Models.Usage(ctx, chartDays) // a plugin that is not granted models has used none
	v.Chart = spending(usage, time.Now())
	switch v.Tab {
	case "acknowledged":
		v.Findings, v.Pager = paged(v.Review.Silenced, query, "rows")
	case "suspects":
		v.Findings, v.Pager = paged(v.Review.Suspects, query, "rows")
	case "activity":
		if v.Activity, err = w.Activity(ctx, 1000); err != nil {
			return "", err
		}
		v.Activity, v.Pager = paged(v.Activity, query, "rows")
	default:
		v.Tab = "findings"
		v.Findings, v.Pager = paged(v.Review.Findings, query, "rows")
	}
	return render("monitor.html", v)
}

func acknowledge(ctx context.Context, w *workspace.Workspace, form url.Values) (sdk.ActionResult, error) {
	days, err := strconv.Atoi(form.Get("days"))
	if err != nil || days < 0 || days > maxSilence {
		return sdk.ActionResult{}, errors.New("a finding is silenced for 0 to " + strconv.Itoa(maxSilence) + " days")
	}
	_, until, err := review.Acknowledge(ctx, w, form.Get("finding"), days)
	if days == 0 {
		return sdk.ActionResult{Notice: "The finding counts again."}, err
	}
	return sdk.ActionResult{Notice: fmt.Sprintf("The finding is silent until %s.", until.Local().Format(time.DateOnly))}, err
}
