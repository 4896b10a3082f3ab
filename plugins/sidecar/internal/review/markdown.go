package review

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/workspace"
	"plugdeck/sdk/fit"
)

// reportMark ends the reviews that we write, to tell them from cmdop-claude's.
const reportMark = "<!-- plugdeck sidecar review, format 1 -->"

// writeMarkdown writes review.md, and the day's file in history/. The last review of a day stands.
func writeMarkdown(ctx context.Context, w *workspace.Workspace, review Review) error {
	text, day := review.markdown(), review.Time.Format(time.DateOnly)
	if err := w.MakeOwn(ctx); err != nil {
		return err
	}
	for _, name := range []string{w.Own("review.md"), w.Own("history", day+".md")} {
		old, err := w.Read(name)
		if err != nil {
			return err
		}
		if old != nil && !strings.Contains(string(old), reportMark) {
			if _, err := w.Create(ctx, w.Own("history", "earlier-"+workspace.Digest(string(old))[:8]+".md"), string(old)); err != nil {
				return err
			}
		}
		if err := w.Write(ctx, name, text); err != nil {
			return err
		}
	}
	pruneHistory(w)
	return nil
}

// keptReviews is how many days' reviews history/ keeps.
const keptReviews = 90

// pruneHistory drops the oldest of our own reviews. What it cannot drop now, it drops next time.
func pruneHistory(w *workspace.Workspace) {
	entries, _ := os.ReadDir(filepath.Join(w.Root, w.Own("history")))
	days := slices.DeleteFunc(entries, func(entry os.DirEntry) bool {
		_, err := time.Parse(time.DateOnly+".md", entry.Name())
		return err != nil
	})
	for _, day := range days[:max(len(days)-keptReviews, 0)] {
		name := w.Own("history", day.Name())
		if text, _ := w.Read(name); strings.HasSuffix(string(text), reportMark+"\n") {
			_ = os.Remove(filepath.Join(w.Root, name))
		}
	}
}

func (r Review) markdown() string {
	var out strings.Builder
	fmt.Fprintf(&out, "# Sidecar Review -- %s\n\n", r.Time.Format(time.RFC3339))
	marks := map[sidecar.Severity]string{sidecar.High: "!", sidecar.Medium: "?", sidecar.Low: "~"}
	for _, section := range []struct {
		category sidecar.Category
		title    string
	}{
		{sidecar.Staleness, "Staleness"}, {sidecar.Contradiction, "Contradictions"}, {sidecar.Gap, "Missing Documentation"},
		{sidecar.AbandonedPlan, "Abandoned Plans"}, {sidecar.Configuration, "Configuration"},
	} {
		heading := "## " + section.title + "\n\n"
		for _, f := range r.Findings {
			if f.Category == section.category {
				fmt.Fprintf(&out, "%s- [%s] %s\n  Files: %s:%d\n  Evidence: %s\n  (id: %s)\n\n",
					heading, marks[f.Severity], f.Message, f.File, f.Line, f.Evidence, f.ID)
				heading = ""
			}
		}
	}
	if len(r.Findings) == 0 {
		out.WriteString("No findings.\n\n")
	}
	if len(r.Suspects) > 0 {
		out.WriteString("## Suspects\n\nNothing proves these stale, so they make no task.\n\n")
		for _, f := range r.Suspects {
			fmt.Fprintf(&out, "- %s:%d: %s (%s)\n", f.File, f.Line, f.Message, f.ID)
		}
		out.WriteString("\n")
	}
	for _, note := range r.Notes {
		fmt.Fprintf(&out, "> %s\n\n", fit.Line(note, 1000))
	}
	if len(r.Files) > 0 {
		out.WriteString("## Context\n\n| File | Loads | Lines | Tokens | At each start |\n|---|---|---|---|---|\n")
	}
	for _, c := range r.Files {
		fmt.Fprintf(&out, "| %s | %s | %d | %d | %d |\n", c.File, c.Loads, c.Lines, c.Tokens, c.StartTokens)
	}
	fmt.Fprintf(&out, "\n---\nModel: %s | Tokens: %d\n%s\n", cmp.Or(r.Spent.Model, "none"), r.Spent.Tokens, reportMark)
	return out.String()
}
