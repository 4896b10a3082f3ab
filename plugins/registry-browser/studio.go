package registrybrowser

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"net/url"
	"slices"
	"strings"

	"plugdeck/plugins/registry-browser/internal/audit"
	"plugdeck/plugins/registry-browser/internal/client"
	"plugdeck/plugins/registry-browser/internal/entry"
	"plugdeck/sdk"
	"plugdeck/sdk/claude"
	"plugdeck/sdk/edit"
	"plugdeck/sdk/mask"
)

// maxEdited is the most bytes of an entry typed into MCP Studio.
const maxEdited = 64 << 10

// studioView is MCP Studio for one query.
type studioView struct {
	InstalledResult
	Groups []scopeGroup
	// Grave and Minor count the servers by their worst flag.
	Grave, Minor int
	// Editor is nil unless an entry is being added or edited.
	Editor *editor
}

type scopeGroup struct {
	Scope   claude.Scope
	File    string
	Servers []Installed
}

// editor is the form for one entry. A new one has no revision.
type editor struct {
	Key, Revision, Text string
	Scope               claude.Scope
}

// CanUpdate reports whether the registry has a newer version of a server, or one to pin it to.
func (studioView) CanUpdate(s Installed) bool {
	return s.Name != "" && slices.ContainsFunc(s.Flags, func(f Flag) bool { return f.Kind == audit.Updated || f.Kind == audit.Unpinned })
}

func (d dashboard) studio(ctx context.Context, call *sdk.Call, query url.Values) (template.HTML, error) {
	listed, err := listInstalled(ctx, call, false)
	if err != nil {
		return "", err
	}
	v := studioView{InstalledResult: listed}
	for _, scope := range slices.Backward(claude.Scopes()) {
		servers := slices.DeleteFunc(slices.Clone(listed.Servers), func(s Installed) bool { return s.Scope != scope })
		v.Groups = append(v.Groups, scopeGroup{scope, client.Open(call, scope).Path, servers})
	}
	for _, server := range listed.Servers {
		if slices.ContainsFunc(server.Flags, Flag.Grave) {
			v.Grave++
		} else if len(server.Flags) > 0 {
			v.Minor++
		}
	}
	if query.Has("add") || query.Has("edit") {
		if v.Editor, err = openEditor(call, query); err != nil {
			v.Problems = append(v.Problems, err.Error())
		}
	}
	return d.render("studio.html", v)
}

func openEditor(call *sdk.Call, query url.Values) (*editor, error) {
	scope, err := scopeOf(query)
	if err != nil || query.Has("add") {
		return &editor{Scope: scope}, err
	}
	old, err := entryAt(call, client.Open(call, scope), query.Get("edit"))
	if err != nil {
		return nil, err
	}
	text, err := editable(old)
	return &editor{Key: query.Get("edit"), Revision: client.Revision(old), Text: text, Scope: scope}, err
}

// editable is an entry as the editor shows it, without its secrets.
func editable(written json.RawMessage) (string, error) {
	masked, _, err := entry.Redact(written)
	if err != nil {
		return "", err
	}
	return indented(json.RawMessage(masked))
}

func saveAction(ctx context.Context, call *sdk.Call, form url.Values) (sdk.ActionResult, error) {
	name, err := scopeOf(form)
	if err != nil {
		return sdk.ActionResult{}, err
	}
	scope, revision := client.Open(call, name), form.Get("revision")
	entries, err := scope.Entries()
	if err != nil {
		return sdk.ActionResult{}, err
	}
	key, text := form.Get("edit"), form.Get("entry")
	if len(text) > maxEdited {
		return sdk.ActionResult{}, fmt.Errorf("the entry is over the limit of %d KB", maxEdited>>10)
	}
	if revision == "" {
		if key, text, err = newEntry(strings.TrimSpace(form.Get("key")), text); err != nil {
			return sdk.ActionResult{}, err
		}
	}
	old := entries[key]
	if revision == "" && old != nil {
		return sdk.ActionResult{}, fmt.Errorf("the %s scope already has %q: choose another key, or edit that one", name, key)
	} else if revision != client.Revision(old) {
		return sdk.ActionResult{}, fmt.Errorf("%q changed after this form was opened, and was left as it is: copy your edit, and open it again", key)
	}
	written, err := readEdited(text, old)
	if err != nil {
		return sdk.ActionResult{}, err
	}
	if client.Revision(written) == revision {
		return sdk.ActionResult{Notice: "Nothing changed.", Query: url.Values{}}, nil
	}
	masked, _, _ := entry.Redact(written) // readEdited has parsed it
	server := decode(masked)
	heading := fmt.Sprintf("Save %q in %s scope (%s)?", key, name, scope.Path)
	if err := call.Confirm(ctx, question(heading, server, append(entry.Risks(server), clashes(call, name, key)...), nil)); err != nil {
		return sdk.ActionResult{}, err
	}
	_, err = scope.Replace(ctx, key, revision, written)
	return sdk.ActionResult{Notice: fmt.Sprintf("Saved %s. Restart Claude Code to use it.", key), Query: url.Values{}}, err
}

// newEntry also takes a whole {"mcpServers": …} block of one server, as a README gives it.
func newEntry(key, text string) (string, string, error) {
	var block map[string]json.RawMessage
	if _, err := edit.GetJSON([]byte(text), &block, "mcpServers"); err != nil {
		return "", "", err
	}
	if len(block) > 1 {
		return "", "", fmt.Errorf("this block has %d servers: add one at a time", len(block))
	}
	for name, inner := range block {
		key, text = cmp.Or(key, name), string(inner)
	}
	return key, text, client.CheckKey(key)
}

// readEdited checks an edited entry, and gives it back the secrets that old has.
func readEdited(text string, old json.RawMessage) (json.RawMessage, error) {
	shown, err := editable(old)
	if err == nil { // the host masks the field once more
		text, err = mask.Restore(text, shown)
	}
	if old != nil && err != nil {
		return nil, err
	}
	var written json.RawMessage
	if _, err := edit.GetJSON([]byte(text), &written); err != nil {
		return nil, err
	}
	if written, err = entry.Restore(written, old); err != nil {
		return nil, err
	}
	var server claude.Server
	if err := json.Unmarshal(written, &server); err != nil {
		return nil, fmt.Errorf("the entry must be an object whose args are a list of strings, and whose env and headers have strings as values: %w", err)
	}
	local := server.Type == "" || server.Type == "stdio"
	if local != (server.Command != "") || local == (server.URL != "") {
		return nil, errors.New(`the entry needs either a "command", or a "url" with the "type" http or sse`)
	}
	_, had, _ := entry.Redact(old) // it came from a file that parsed
	_, secrets, err := entry.Redact(written)
	for _, secret := range secrets {
		if !slices.Contains(had, secret) {
			return nil, fmt.Errorf("%s holds a secret in the clear: put it in an environment variable, and write ${NAME} here", secret.Label())
		}
	}
	return written, err
}

func updateAction(ctx context.Context, call *sdk.Call, form url.Values) (sdk.ActionResult, error) {
	scope, err := scopeOf(form)
	if err != nil {
		return sdk.ActionResult{}, err
	}
	result, err := update(ctx, call, UpdateInput{Key: form.Get("key"), Scope: scope, Apply: true})
	notice := append([]string{result.Key + ": " + result.Note}, result.Warnings...)
	return sdk.ActionResult{Notice: strings.Join(notice, " "), Query: url.Values{}}, err
}

func removeAction(ctx context.Context, call *sdk.Call, form url.Values) (sdk.ActionResult, error) {
	scope, err := scopeOf(form)
	if err != nil {
		return sdk.ActionResult{}, err
	}
	result, err := uninstall(ctx, call, UninstallInput{Key: form.Get("key"), Scope: scope, Apply: true})
	return sdk.ActionResult{Notice: fmt.Sprintf("Removed %s. A backup is in %s.", result.Key, result.Backup), Query: url.Values{}}, err
}
