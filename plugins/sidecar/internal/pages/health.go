package pages

import (
	"context"
	"fmt"
	"html/template"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar/internal/guide"
	"plugdeck/plugins/sidecar/internal/health"
	"plugdeck/plugins/sidecar/internal/keeper"
	"plugdeck/plugins/sidecar/internal/skills"
	"plugdeck/sdk"
	"plugdeck/sdk/claude"
)

func healthPage() sdk.Page {
	return sdk.Page{
		Name: "health", Title: "Health Auditor", Description: "How true the instructions are, and what they cost in every session.",
		Show: kept(showHealth), Actions: map[string]sdk.Action{"scan": keptAction(scan), "init": keptAction(initProject)},
	}
}

// instruction is a file that Claude Code may load.
type instruction struct {
	guide.Cost
	Scope claude.Scope
	file  *guide.File
}

// instructions returns the project's files and then the user's own.
func instructions(ctx context.Context, call *sdk.Call, k *keeper.Keeper) (all []instruction, err error) {
	p, err := k.Project(ctx)
	if err != nil {
		return nil, err
	}
	defer p.Tree.Close()
	files := guide.WithAttachments(p.Files)
	for i, cost := range guide.Costs(files) {
		all = append(all, instruction{cost, claude.Project, files[i]})
	}
	personal := guide.Personal(claude.Dir(), p.ClientExcludes)
	shelved, _ := skills.ShelfOf(claude.User, "").List() // Skill Studio says what is wrong
	for _, skill := range shelved {
		personal = append(personal, skill.File)
	}
	for i, cost := range guide.Costs(personal) {
		cost.File = short(call, filepath.Join(claude.Dir(), cost.File))
		all = append(all, instruction{cost, claude.User, personal[i]})
	}
	return all, nil
}

type healthView struct {
	Provider string
	Review   keeper.Review
	Score    health.Score
	Rules    healthRules
	// Bare says that the project has no instruction files, and Unguided that it has no CLAUDE.md or AGENTS.md.
	Bare, Unguided             bool
	StartTokens, Always, Risks int
	Dearest                    instruction
	Files                      []instruction
	Pager                      pager
}

type healthRules struct{ High, Medium, Low, MaxForFindings, FreeTokens, TokensPerPoint, MaxForContext int }

// Tone colours the score.
func (v healthView) Tone() string {
	switch {
	case v.Score.Value >= 85:
		return "ok"
	case v.Score.Value >= 60:
		return "warn"
	}
	return "bad"
}

func showHealth(ctx context.Context, call *sdk.Call, k *keeper.Keeper, query url.Values) (_ template.HTML, err error) {
	v := healthView{Provider: k.Provider(ctx), Rules: healthRules{health.High, health.Medium, health.Low, health.MaxForFindings, health.FreeTokens, health.TokensPerPoint, health.MaxForContext}}
	if v.Review, err = lastReview(ctx, k); err != nil {
		return "", err
	}
	all, err := instructions(ctx, call, k)
	if err != nil {
		return "", err
	}
	v.Bare = len(all) == 0 || all[0].Scope == claude.User
	v.Unguided = !slices.ContainsFunc(all, func(f instruction) bool { return f.Scope == claude.Project && f.Kind == guide.Memory })
	slices.SortStableFunc(all, func(a, b instruction) int { return b.StartTokens - a.StartTokens })
	for i, file := range all {
		if v.StartTokens += file.StartTokens; file.Loads == guide.Always {
			v.Always++
		}
		if i == 0 {
			v.Dearest = file
		}
	}
	for _, scope := range settingsScopes(call) {
		v.Risks += len(audit(readPlace(call, scope)))
	}
	v.Score = health.Rate(v.Review.Findings, v.StartTokens)
	v.Files, v.Pager = paged(all, query, "files")
	return render("health.html", v)
}

func scan(ctx context.Context, k *keeper.Keeper, form url.Values) (sdk.ActionResult, error) {
	review, outcome, err := k.Scan(ctx, form.Has("no_model"))
	return sdk.ActionResult{Notice: fmt.Sprintf("%s in %s. Tasks: %d made, %d closed, %d reopened.",
		count(len(review.Findings), "finding"), count(len(review.Files), "file"), len(outcome.Created), len(outcome.Closed), len(outcome.Reopened))}, err
}

func initProject(ctx context.Context, k *keeper.Keeper, form url.Values) (sdk.ActionResult, error) {
	result, err := k.Init(ctx, form.Has("no_model"))
	if result.Created == nil {
		return sdk.ActionResult{Notice: "Already there, and left alone: " + strings.Join(result.Kept, ", ") + "."}, err
	}
	return sdk.ActionResult{Notice: "Wrote " + strings.Join(result.Created, ", ") + "."}, err
}
