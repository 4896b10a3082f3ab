package pages

import (
	"context"
	"fmt"
	"html/template"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/health"
	"plugdeck/plugins/sidecar/internal/instructions"
	"plugdeck/plugins/sidecar/internal/review"
	"plugdeck/plugins/sidecar/internal/skills"
	"plugdeck/plugins/sidecar/internal/starter"
	"plugdeck/plugins/sidecar/internal/workspace"
	"plugdeck/sdk"
	"plugdeck/sdk/claude"
)

func healthPage() sdk.Page {
	return sdk.Page{
		Name: "health", Title: "Health Auditor", Description: "How true the instructions are, and what they cost in every session.",
		Show: withWorkspace(showHealth), Actions: map[string]sdk.Action{"scan": workspaceAction(scan), "init": workspaceAction(initProject)},
	}
}

// instruction is a file that Claude Code may load.
type instruction struct {
	sidecar.FileCost
	Scope claude.Scope
	file  *instructions.File
}

// instructionFiles returns the project's files and then the user's own.
func instructionFiles(ctx context.Context, call *sdk.Call, w *workspace.Workspace) (all []instruction, err error) {
	p, err := w.Project(ctx)
	if err != nil {
		return nil, err
	}
	defer p.Tree.Close()
	files := instructions.WithAttachments(p.Files)
	for i, cost := range instructions.Costs(files) {
		all = append(all, instruction{cost, claude.Project, files[i]})
	}
	personal := instructions.Personal(claude.Dir(), p.ClientExcludes)
	ownSkills, _ := skills.LocationOf(claude.User, "").List() // Skill Studio says what is wrong
	for _, skill := range ownSkills {
		personal = append(personal, skill.File)
	}
	for i, cost := range instructions.Costs(personal) {
		cost.File = short(call, filepath.Join(claude.Dir(), cost.File))
		all = append(all, instruction{cost, claude.User, personal[i]})
	}
	return all, nil
}

type healthView struct {
	Provider string
	Review   review.Review
	Score    health.Score
	Rules    healthRules
	// NoFiles says that the project has no instruction files, and NoMainFile that it has no CLAUDE.md or AGENTS.md.
	NoFiles, NoMainFile        bool
	StartTokens, Always, Risks int
	Largest                    instruction
	Files                      []instruction
	Pager                      pager
}

type healthRules struct{ High, Medium, Low, MaxForFindings, FullWeight, FreeTokens, TokensPerPoint, MaxForContext int }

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

func showHealth(ctx context.Context, call *sdk.Call, w *workspace.Workspace, query url.Values) (_ template.HTML, err error) {
	v := healthView{Provider: w.Provider(ctx), Rules: healthRules{
		health.High, health.Medium, health.Low, health.MaxForFindings, health.FullWeight,
		health.FreeTokens, health.TokensPerPoint, health.MaxForContext,
	}}
	if v.Review, err = lastReview(ctx, w); err != nil {
		return "", err
	}
	all, err := instructionFiles(ctx, call, w)
	if err != nil {
		return "", err
	}
	v.NoFiles = len(all) == 0 || all[0].Scope == claude.User
	v.NoMainFile = !slices.ContainsFunc(all, func(f instruction) bool {
		return f.Scope == claude.Project && f.file.Kind == instructions.Memory
	})
	slices.SortStableFunc(all, func(a, b instruction) int { return b.StartTokens - a.StartTokens })
	for i, file := range all {
		v.StartTokens += file.StartTokens
		if file.Loads == instructions.Always {
			v.Always++
		}
		if i == 0 {
			v.Largest = file
		}
	}
	for _, scope := range settingsScopes(call) {
		v.Risks += len(audit(readSettings(call, scope)))
	}
	v.Score = health.Rate(v.Review.Findings, v.StartTokens)
	v.Files, v.Pager = paged(all, query, "files")
	return render("health.html", v)
}

func scan(ctx context.Context, w *workspace.Workspace, form url.Values) (sdk.ActionResult, error) {
	made, outcome, err := review.Scan(ctx, w, form.Has("no_model"))
	return sdk.ActionResult{Notice: fmt.Sprintf("%s in %s. Tasks: %d made, %d closed, %d reopened.",
		count(len(made.Findings), "finding"), count(len(made.Files), "file"), len(outcome.Created), len(outcome.Closed),
		len(outcome.Reopened))}, err
}

func initProject(ctx context.Context, w *workspace.Workspace, form url.Values) (sdk.ActionResult, error) {
	result, err := starter.Init(ctx, w, form.Has("no_model"))
	if result.Note != "" {
		return sdk.ActionResult{Notice: result.Note}, err
	} else if result.Created == nil {
		return sdk.ActionResult{Notice: "Already there, and left alone: " + strings.Join(result.Kept, ", ") + "."}, err
	}
	return sdk.ActionResult{Notice: "Wrote " + strings.Join(result.Created, ", ") + "."}, err
}
