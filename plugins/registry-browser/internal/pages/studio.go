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

	registrybrowser "plugdeck/plugins/registry-browser"
	"plugdeck/plugins/registry-browser/internal/client"
	"plugdeck/plugins/registry-browser/internal/tools"
	"plugdeck/sdk"
	"plugdeck/sdk/claude"
)

// studioView is MCP Studio for one query.
type studioView struct {
	registrybrowser.InstalledResult
	Groups []scopeGroup
	// Grave and Minor count the servers by their worst flag.
	Grave, Minor int
	// Editor is nil unless an entry is being added or edited.
	Editor *tools.Edit
}

type scopeGroup struct {
	Scope   claude.Scope
	File    string
	Servers []registrybrowser.Installed
}

// CanUpdate reports whether the registry has a newer version of a server, or one to pin it to.
func (studioView) CanUpdate(s registrybrowser.Installed) bool {
	return s.Name != "" && slices.ContainsFunc(s.Flags, func(f registrybrowser.Flag) bool {
		return f.Kind == registrybrowser.FlagUpdated || f.Kind == registrybrowser.FlagUnpinned
	})
}

// Audited reports whether some registry has been read whole, so that the lack of a flag means something.
func (v studioView) Audited() bool {
	return slices.ContainsFunc(v.Index, func(state registrybrowser.IndexState) bool { return !state.SyncedAt.IsZero() })
}

func (d dashboard) studio(ctx context.Context, call *sdk.Call, query url.Values) (template.HTML, error) {
	listed, err := d.tools.ListInstalled(ctx, call)
	if err != nil {
		return "", err
	}
	v := studioView{InstalledResult: listed}
	for _, scope := range slices.Backward(claude.Scopes()) {
		servers := slices.DeleteFunc(slices.Clone(listed.Servers), func(s registrybrowser.Installed) bool {
			return s.Scope != registrybrowser.Scope(scope)
		})
		v.Groups = append(v.Groups, scopeGroup{scope, client.Open(call, scope).Path, servers})
	}
	for _, server := range listed.Servers {
		if slices.ContainsFunc(server.Flags, registrybrowser.Flag.Grave) {
			v.Grave++
		} else if len(server.Flags) > 0 {
			v.Minor++
		}
	}
	if query.Has("add") || query.Has("edit") {
		if v.Editor, err = d.openEditor(call, query); err != nil {
			v.Problems = append(v.Problems, err.Error())
		}
	}
	return d.render("studio.html", v)
}

func (d dashboard) openEditor(call *sdk.Call, query url.Values) (*tools.Edit, error) {
	scope, err := scopeOf(query)
	if err != nil || query.Has("add") {
		return &tools.Edit{Scope: scope}, err
	}
	return d.tools.OpenEntry(call, scope, query.Get("edit"))
}

func (d dashboard) save(ctx context.Context, call *sdk.Call, form url.Values) (sdk.ActionResult, error) {
	scope, err := scopeOf(form)
	if err != nil {
		return sdk.ActionResult{}, err
	}
	in := tools.Edit{Key: form.Get("edit"), Revision: form.Get("revision"), Text: form.Get("entry"), Scope: scope}
	if in.Revision == "" {
		in.Key = form.Get("key")
	}
	notice, err := d.tools.SaveEntry(ctx, call, in)
	return sdk.ActionResult{Notice: notice, Query: url.Values{}}, err
}

func (d dashboard) update(ctx context.Context, call *sdk.Call, form url.Values) (sdk.ActionResult, error) {
	scope, err := scopeOf(form)
	if err != nil {
		return sdk.ActionResult{}, err
	}
	result, err := d.tools.Update(ctx, call,
		registrybrowser.UpdateInput{Key: form.Get("key"), Scope: registrybrowser.Scope(scope), Apply: true})
	notice := append([]string{result.Key + ": " + result.Note}, result.Warnings...)
	if result.Check != "" {
		notice = append(notice, "Its Check button shows whether it starts.")
	}
	return sdk.ActionResult{Notice: strings.Join(notice, " "), Query: url.Values{}}, err
}

func (d dashboard) check(ctx context.Context, call *sdk.Call, form url.Values) (sdk.ActionResult, error) {
	scope, err := scopeOf(form)
	if err != nil || form.Get("key") == "" {
		return sdk.ActionResult{}, cmp.Or(err, errors.New("the form names no server to check"))
	}
	result, err := d.tools.Check(ctx, call, registrybrowser.CheckInput{Key: form.Get("key"), Scope: registrybrowser.Scope(scope)})
	if err != nil {
		return sdk.ActionResult{}, err
	}
	html, err := d.render("checked", result)
	return sdk.ActionResult{HTML: html}, err
}

func (d dashboard) remove(ctx context.Context, call *sdk.Call, form url.Values) (sdk.ActionResult, error) {
	scope, err := scopeOf(form)
	if err != nil {
		return sdk.ActionResult{}, err
	}
	result, err := d.tools.Uninstall(ctx, call,
		registrybrowser.UninstallInput{Key: form.Get("key"), Scope: registrybrowser.Scope(scope), Apply: true})
	return sdk.ActionResult{Notice: fmt.Sprintf("Removed %s. A backup is in %s.", result.Key, result.Backup), Query: url.Values{}}, err
}
