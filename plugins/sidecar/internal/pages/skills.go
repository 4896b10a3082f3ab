package pages

import (
	"context"
	"errors"
	"fmt"
	"html/template"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/draft"
	"plugdeck/plugins/sidecar/internal/instructions"
	"plugdeck/plugins/sidecar/internal/skills"
	"plugdeck/sdk"
	"plugdeck/sdk/claude"
	"plugdeck/sdk/project"
)

func skillsPage() sdk.Page {
	return sdk.Page{
		Name: "skills", Title: "Skill Studio", Description: "Instructions that Claude loads only when a task calls for them.",
		Show: showSkills, Actions: map[string]sdk.Action{
			"create": skillAction(createSkill), "compare": skillAction(compareSkill), "save": skillAction(saveSkill),
			"import": skillAction(importSkills), "delete": skillAction(deleteSkill), "restore": skillAction(restoreSkill),
		},
	}
}

// locations returns the project's, if there is a project, and the user's.
func locations(call *sdk.Call) (all []skills.Location) {
	for _, scope := range scopes(call) {
		if scope != claude.Local {
			all = append(all, skills.LocationOf(scope, call.Project))
		}
	}
	return all
}

func skillAction(act func(context.Context, *sdk.Call, skills.Location, url.Values) (sdk.ActionResult, error)) sdk.Action {
	return func(ctx context.Context, call *sdk.Call, form url.Values) (sdk.ActionResult, error) {
		scope, err := scopeOf(scopes(call), form)
		if err != nil {
			return sdk.ActionResult{}, err
		}
		return act(ctx, call, skills.LocationOf(scope, call.Project), form)
	}
}

// trashOf returns the folder for the deleted skills of one location.
func trashOf(call *sdk.Call, location skills.Location) (string, error) {
	dir, err := backups(call)
	return filepath.Join(dir, "skills-"+draft.Revision([]byte(location.Dir))[:12]), err
}

type skillCard struct {
	skills.Skill
	Cost sidecar.FileCost
}

// Fatal reports whether the skill does not work.
func (c skillCard) Fatal() bool { return len(c.Problems) > 0 && c.Problems[0].Fatal }

// cardOf also says which of two skills of one name Claude Code uses.
func cardOf(call *sdk.Call, skill skills.Skill) skillCard {
	for _, location := range locations(call) {
		if twin, err := location.Get(skill.Name); err != nil || twin.Scope == skill.Scope || twin.File.Err != nil || skill.File.Err != nil {
			continue
		}
		text := "your own skill of this name wins, so Claude Code does not use this one for you"
		if skill.Scope == claude.User {
			text = "it wins over this project's skill of the same name, which Claude Code then does not use"
		}
		after := len(slices.DeleteFunc(slices.Clone(skill.Problems), func(p skills.Problem) bool { return !p.Fatal }))
		skill.Problems = slices.Insert(skill.Problems, after, skills.Problem{Text: text})
	}
	return skillCard{skill, instructions.Costs([]*instructions.File{skill.File})[0]}
}

type deletedSkill struct {
	skills.Deleted
	Scope claude.Scope
}

type skillsView struct {
	Search    string
	Locations []skills.Location
	Cards     []skillCard
	Pager     pager
	Deleted   []deletedSkill
	Problems  []string
}

type skillView struct {
	skillCard
	Path   string
	Editor editor
	Others []string
}

func showSkills(_ context.Context, call *sdk.Call, query url.Values) (template.HTML, error) {
	v := skillsView{Search: query.Get("q"), Locations: locations(call)}
	if query.Has("new") {
		return render("new skill", v)
	} else if query.Has("import") {
		return render("import skills", v)
	}
	for _, location := range v.Locations {
		if name := query.Get("name"); name != "" && query.Get("scope") == string(location.Scope) {
			skill, err := location.Get(name)
			if err == nil {
				return showSkill(call, location, skill)
			}
			v.Problems = append(v.Problems, err.Error())
		}
		list, err := location.List()
		if err != nil {
			v.Problems = append(v.Problems, err.Error())
		}
		for _, skill := range list {
			if matches(v.Search, skill.Name, skill.File.Header.Description) {
				v.Cards = append(v.Cards, cardOf(call, skill))
			}
		}
		trash, err := trashOf(call, location)
		if err != nil {
			return "", err
		}
		for _, deleted := range skills.InTrash(trash) {
			v.Deleted = append(v.Deleted, deletedSkill{deleted, location.Scope})
		}
	}
	slices.SortFunc(v.Deleted, func(a, b deletedSkill) int { return b.Time.Compare(a.Time) })
	v.Deleted = v.Deleted[:min(len(v.Deleted), perPage)]
	v.Cards, v.Pager = paged(v.Cards, query, "rows")
	return render("skills.html", v)
}

func showSkill(call *sdk.Call, location skills.Location, skill skills.Skill) (template.HTML, error) {
	opened, err := draft.Open([]byte(skill.File.Source))
	if err != nil {
		return "", err
	}
	return render("skill", skillView{cardOf(call, skill), short(call, filepath.Join(location.Dir, skill.Name)), editor{opened, skills.Main},
		location.Others(skill.Name, 50)})
}

func createSkill(_ context.Context, _ *sdk.Call, location skills.Location, form url.Values) (sdk.ActionResult, error) {
	name := strings.TrimSpace(form.Get("name"))
	return sdk.ActionResult{Notice: "Made the skill " + name + ".", Query: url.Values{"scope": {string(location.Scope)}, "name": {name}}},
		location.Create(name, form.Get("description"), form.Get("instructions"))
}

func compareSkill(_ context.Context, _ *sdk.Call, location skills.Location, form url.Values) (sdk.ActionResult, error) {
	skill, err := location.Get(form.Get("name"))
	if err == nil {
		err = errors.Join(skill.File.Err, draft.Check(form.Get("text")))
	}
	if err != nil {
		return sdk.ActionResult{}, err
	}
	c := compare([]byte(skill.File.Source), form)
	if _, err := skills.Revise(skill.Name, skill.File.Source, form.Get("text")); err != nil {
		c.Faults = append(c.Faults, err.Error())
	}
	for _, problem := range skills.Check(skill.Name, form.Get("text")) {
		if !slices.Contains(c.Faults, problem.Text) {
			c.Warnings = append(c.Warnings, problem.Text)
		}
	}
	return c.result()
}

func saveSkill(ctx context.Context, call *sdk.Call, location skills.Location, form url.Values) (sdk.ActionResult, error) {
	file, err := location.File(form.Get("name"))
	if err != nil {
		return sdk.ActionResult{}, err
	}
	changed, err := save(ctx, call, file, form, func(old []byte) ([]byte, error) {
		revised, err := skills.Revise(form.Get("name"), string(old), form.Get("text"))
		return []byte(revised), err
	})
	return sdk.ActionResult{Notice: saved(changed, form.Get("name"))}, err
}

func importSkills(ctx context.Context, call *sdk.Call, location skills.Location, form url.Values) (sdk.ActionResult, error) {
	dir := strings.Trim(form.Get("folder"), " \t\"'")
	switch rest, fromHome := strings.CutPrefix(dir+"/", "~/"); {
	case dir == "":
		return sdk.ActionResult{}, errors.New("name the folder to import")
	case fromHome:
		dir = filepath.Join(os.Getenv("HOME"), rest)
	case !filepath.IsAbs(dir):
		dir = filepath.Join(call.Project, dir)
	}
	// The user may name any folder, but one that looks to be the project's must be so.
	if dir = filepath.Clean(dir); project.Contains(call.Project, dir) && project.Scannable(call.Project) == nil {
		if _, err := project.Inside(call.Project, dir); err != nil {
			return sdk.ActionResult{}, fmt.Errorf("%w, through a symbolic link: to import it, give its real path", err)
		}
	}
	call.Progress(0, 0, "copying")
	names, err := location.Import(ctx, dir)
	notice := "Imported " + clip(300, strings.Join(names, ", ")) + "."
	if links := skills.LinksIn(dir); links != nil {
		skipped := "These are symbolic links, and were left out: " + clip(300, strings.Join(links, ", ")) + ". To import one, give its own path."
		notice += " " + skipped
		if err != nil {
			err = fmt.Errorf("%w. %s", err, skipped)
		}
	}
	return sdk.ActionResult{Notice: notice, Query: url.Values{}}, err
}

func deleteSkill(ctx context.Context, call *sdk.Call, location skills.Location, form url.Values) (sdk.ActionResult, error) {
	skill, err := location.Get(form.Get("name"))
	trash, trashErr := trashOf(call, location)
	if err = errors.Join(err, trashErr); err != nil {
		return sdk.ActionResult{}, err
	}
	question := fmt.Sprintf("Delete the %s skill %s?\n\nIts folder is kept in %s, and this page can restore it.", location.Scope,
		skill.Name, short(call, trash))
	if skill.Link != "" {
		question = fmt.Sprintf("Delete the %s skill %s?\n\nOnly the link goes: %s stays as it is.", location.Scope, skill.Name, skill.Link)
	}
	if err := call.Confirm(ctx, question); err != nil {
		return declined(err)
	}
	return sdk.ActionResult{Notice: "Deleted " + skill.Name + ".", Query: url.Values{}}, location.Delete(ctx, skill.Name, trash)
}

func restoreSkill(ctx context.Context, call *sdk.Call, location skills.Location, form url.Values) (sdk.ActionResult, error) {
	trash, err := trashOf(call, location)
	if err != nil {
		return sdk.ActionResult{}, err
	}
	name, err := location.Restore(ctx, form.Get("deleted"), trash)
	return sdk.ActionResult{Notice: "Restored " + name + "."}, err
}
