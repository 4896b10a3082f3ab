package pages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"html/template"
	"net/url"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar/internal/draft"
	"plugdeck/plugins/sidecar/internal/settings"
	"plugdeck/sdk"
	"plugdeck/sdk/claude"
	"plugdeck/sdk/project"
)

func settingsPage() sdk.Page {
	return sdk.Page{
		Name: "settings", Title: "Settings & Security",
		Description: "Claude Code's three settings files, checked for broad permissions and secrets in the clear.",
		Show:        showSettings, Actions: map[string]sdk.Action{"compare": settingsAction(compareSettings),
			"save":   settingsAction(saveSettings),
			"revoke": settingsAction(revokeRule)},
	}
}

func audit(p place) []settings.Risk {
	_, gitDir := project.GitDirs(p.root)
	name := strings.TrimPrefix(p.file.Path, p.root+"/")
	return settings.Audit(p.document, p.Scope != claude.User && gitDir != "" && !project.NewIgnore(p.root).Ignored(name, false))
}

type scopeTab struct {
	place
	Risks []settings.Risk
}

type settingsView struct {
	Tabs []scopeTab
	scopeTab
	Pager   pager
	Known   settings.Known
	Editor  editor
	Missing bool
	Backups string
}

func showSettings(_ context.Context, call *sdk.Call, query url.Values) (template.HTML, error) {
	var v settingsView
	for _, scope := range settingsScopes(call) {
		p := readSettings(call, scope)
		v.Tabs = append(v.Tabs, scopeTab{p, audit(p)})
	}
	chosen := slices.IndexFunc(v.Tabs, func(t scopeTab) bool { return string(t.Scope) == query.Get("scope") })
	if chosen < 0 {
		chosen = slices.IndexFunc(v.Tabs, func(t scopeTab) bool { return t.document != nil || t.Err != nil })
	}
	v.scopeTab = v.Tabs[max(chosen, 0)]
	v.Risks, v.Pager = paged(v.Risks, query, "rows")
	v.Known, _ = settings.Read(v.document) // the audit reports the fault
	opened, err := draft.Open(v.document)
	v.Err, v.Missing = cmp.Or(v.Err, err), len(v.document) == 0
	if v.Missing {
		opened.Text = "{\n}\n"
	}
	v.Editor = editor{opened, v.Path}
	dir, err := backups(call)
	if err != nil {
		return "", err
	}
	v.Backups = short(call, dir)
	return render("settings.html", v)
}

func compareSettings(_ context.Context, _ *sdk.Call, p place, form url.Values) (sdk.ActionResult, error) {
	if err := draft.Check(form.Get("text")); err != nil {
		return sdk.ActionResult{}, err
	}
	c := compare(p.document, form)
	risks, err := newRisks(p, form.Get("text"))
	if err != nil {
		c.Faults = append(c.Faults, err.Error())
	}
	for _, risk := range risks {
		c.Warnings = append(c.Warnings, risk.Subject+": "+risk.Why)
	}
	return c.result()
}

// newRisks returns the risks that an editor's text would bring into a file.
func newRisks(p place, text string) (risks []settings.Risk, err error) {
	before := audit(p)
	if p.document, err = settings.Revise(p.document, text); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(audit(p), func(risk settings.Risk) bool {
		return slices.ContainsFunc(before, func(old settings.Risk) bool { return old.Subject == risk.Subject })
	}), nil
}

// confirmMistakes names the new settings that would not work, and asks whether to save them.
// It does not refuse them, since a newer Claude Code may know more than plugdeck does.
func confirmMistakes(ctx context.Context, call *sdk.Call, p place, form url.Values) error {
	risks, _ := newRisks(p, form.Get("text")) // Saving reports what cannot be saved.
	var lines []string
	for _, risk := range risks {
		if risk.IsMistake && len(lines) < 10 {
			lines = append(lines, clip(200, risk.Subject)+": "+risk.Why)
		}
	}
	if lines == nil || p.unchanged(form) != nil {
		return nil
	}
	return call.Confirm(ctx, "Save "+p.Path+", although this will not work?\n\n"+strings.Join(lines, "\n\n"))
}

func saveSettings(ctx context.Context, call *sdk.Call, p place, form url.Values) (sdk.ActionResult, error) {
	if err := confirmMistakes(ctx, call, p, form); err != nil {
		return declined(err)
	}
	changed, err := p.save(ctx, call, form, func(old []byte) ([]byte, error) { return settings.Revise(old, form.Get("text")) })
	return sdk.ActionResult{Notice: saved(changed, p.Path), Query: url.Values{"scope": {string(p.Scope)}}}, err
}

// revokeRule is posted by the editor's form, so that it can see an edit that showing the page again would lose.
func revokeRule(ctx context.Context, call *sdk.Call, p place, form url.Values) (sdk.ActionResult, error) {
	if err := p.unchanged(form); err != nil {
		return sdk.ActionResult{}, err
	}
	if form.Has("text") && form.Get("text") != draft.Show(string(p.document)) {
		return sdk.ActionResult{}, errors.New("the editor has changes: save them first, or take the rule out there")
	}
	index := form.Get("rule")
	rule, err := settings.Rule(p.document, index)
	if err != nil {
		return sdk.ActionResult{}, err
	}
	rule = clip(300, rule)
	if err := call.Confirm(ctx, fmt.Sprintf("Remove %s from the allowed rules of %s?\n\nA backup of the file is kept.", rule,
		p.Path)); err != nil {
		return declined(err)
	}
	_, err = p.save(ctx, call, form, func(old []byte) ([]byte, error) { return settings.RemoveRule(old, index) })
	return sdk.ActionResult{Notice: "Removed " + rule + "."}, err
}
