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

	"github.com/aymanbagabas/go-udiff"

	"plugdeck/plugins/sidecar/internal/draft"
	"plugdeck/sdk"
	"plugdeck/sdk/claude"
	"plugdeck/sdk/edit"
	"plugdeck/sdk/mask"
	"plugdeck/sdk/project"
)

// scopes returns those that the call has. A home folder's .claude is the user's.
func scopes(call *sdk.Call) []claude.Scope {
	if project.Scannable(call.Project) != nil {
		return []claude.Scope{claude.User}
	}
	return claude.Scopes()
}

// repository is the main worktree's local scope, whose settings also hold in a linked one.
const repository claude.Scope = "repository"

// settingsScopes returns those whose settings hold for the call.
func settingsScopes(call *sdk.Call) []claude.Scope {
	all := scopes(call)
	if len(all) > 1 && claude.MainWorktree(call.Project) != call.Project {
		return slices.Insert(all, slices.Index(all, claude.Local)+1, repository)
	}
	return all
}

func scopeOf(among []claude.Scope, form url.Values) (claude.Scope, error) {
	scope := claude.Scope(form.Get("scope"))
	if !slices.Contains(among, scope) {
		return "", fmt.Errorf("there is no scope %q here", scope)
	}
	return scope, nil
}

// place is a scope's settings file, as it is now.
type place struct {
	Scope claude.Scope
	// Path is short, and Whom says whom the scope is for.
	Path, Whom, Revision string
	// Err is why the file cannot be used.
	Err      error
	root     string
	file     claude.File
	document []byte
}

func readSettings(call *sdk.Call, scope claude.Scope) place {
	root := call.Project
	file := claude.Settings(scope, root)
	if scope == repository {
		root = claude.MainWorktree(root)
		file = claude.Settings(claude.Local, root)
	}
	p := place{Scope: scope, root: root, file: file, Path: short(call, file.Path), Whom: map[claude.Scope]string{
		claude.Local: "you, in this project", claude.Project: "everyone in this project", claude.User: "you, in every project",
		repository: "you, in every worktree",
	}[scope]}
	if p.document, p.Err = file.Read(); len(p.document) > draft.MaxFile {
		p.document, p.Err = nil, draft.Check(string(p.document))
	}
	p.Revision = draft.Revision(p.document)
	return p
}

// short returns a path from the project or from the home folder.
func short(call *sdk.Call, path string) string {
	if rest, ok := strings.CutPrefix(path, call.Project+"/"); ok && project.Scannable(call.Project) == nil {
		return rest
	} else if rest, ok := strings.CutPrefix(path, os.Getenv("HOME")+"/"); ok {
		return "~/" + rest
	}
	return path
}

// backups returns the folder for files as they were. It is outside the project, since they may hold secrets.
func backups(call *sdk.Call) (string, error) {
	dir, err := call.DataDir()
	return filepath.Join(dir, "backups"), err
}

// editor is a file in a text area.
type editor struct {
	draft.Draft
	Label string
}

// Rows fits the text area to the text.
func (e editor) Rows() int { return min(max(strings.Count(e.Text, "\n")+2, 10), 30) }

// Masked reports whether the text hides a secret.
func (e editor) Masked() bool { return strings.Contains(e.Text, mask.Marker) }

// comparison is what saving an editor would do.
type comparison struct {
	Diff template.HTML
	// Stale says that the file has changed under the editor.
	Stale bool
	// Faults keep it from being saved, and Warnings do not.
	Faults, Warnings []string
}

func compare(current []byte, form url.Values) comparison {
	return comparison{
		Diff:  sdk.DiffHTML(udiff.Unified("saved", "yours", draft.Show(string(current)), mask.Text(form.Get("text")))),
		Stale: draft.Revision(current) != form.Get("revision"),
	}
}

func (c comparison) result() (sdk.ActionResult, error) { return fragment("comparison", c) }

func fragment(name string, view any) (sdk.ActionResult, error) {
	html, err := render(name, view)
	return sdk.ActionResult{HTML: html}, err
}

// saved words the end of a save.
func saved(changed bool, what string) string {
	if changed {
		return "Saved " + what + "."
	}
	return "There was nothing to change."
}

// save changes a file that is still at the form's revision, and keeps a backup.
func save(ctx context.Context, call *sdk.Call, file claude.File, form url.Values, change func(old []byte) ([]byte, error)) (bool, error) {
	dir, err := backups(call)
	if err != nil {
		return false, err
	}
	return draft.Save(ctx, file, form.Get("revision"), dir, change)
}

// save also keeps a new file of local settings from git, as Claude Code does when it makes one.
func (p place) save(ctx context.Context, call *sdk.Call, form url.Values, change func(old []byte) ([]byte, error)) (bool, error) {
	changed, err := save(ctx, call, p.file, form, change)
	const name = ".claude/settings.local.json"
	_, gitDir := project.GitDirs(p.root)
	isNewAndLocal := changed && p.document == nil && p.file.Path == filepath.Join(p.root, name)
	if !isNewAndLocal || gitDir == "" || project.NewIgnore(p.root).Ignored(name, false) {
		return changed, err
	}
	_, err = edit.Update(ctx, filepath.Join(gitDir, "info", "exclude"), 0o644, func(old []byte) ([]byte, error) {
		return fmt.Appendf(old, "\n/%s\n", name), nil
	})
	if err != nil {
		return true, fmt.Errorf("%s was saved, but git could not be told to ignore it: %w", p.Path, err)
	}
	return true, nil
}

// declined ends an action whose question was not answered with yes. It is an
// error, so that the page keeps what was typed.
func declined(err error) (sdk.ActionResult, error) {
	if errors.Is(err, sdk.ErrDeclined) {
		err = errors.New("nothing was changed")
	}
	return sdk.ActionResult{}, err
}

// settingsAction gives an action the settings of the form's scope.
func settingsAction(act func(context.Context, *sdk.Call, place, url.Values) (sdk.ActionResult, error)) sdk.Action {
	return func(ctx context.Context, call *sdk.Call, form url.Values) (sdk.ActionResult, error) {
		scope, err := scopeOf(settingsScopes(call), form)
		if err != nil {
			return sdk.ActionResult{}, err
		}
		p := readSettings(call, scope)
		if p.Err != nil {
			return sdk.ActionResult{}, fmt.Errorf("%s: %w", p.Path, p.Err)
		}
		return act(ctx, call, p, form)
	}
}

// unchanged is for asking no question about a file that save would then refuse.
func (p place) unchanged(form url.Values) error {
	if p.Revision != form.Get("revision") {
		return fmt.Errorf("%s: %w", p.Path, draft.ErrChanged)
	}
	return nil
}
