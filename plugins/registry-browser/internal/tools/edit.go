package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"plugdeck/internal/rawjson"
	"plugdeck/plugins/registry-browser/internal/client"
	"plugdeck/plugins/registry-browser/internal/entry"
	"plugdeck/sdk"
	"plugdeck/sdk/claude"
	"plugdeck/sdk/edit"
	"plugdeck/sdk/mask"
)

// maxEdited is the most bytes of an entry typed into MCP Studio.
const maxEdited = 64 << 10

// editable is an entry as the editor shows it, without its secrets.
func editable(written json.RawMessage) string {
	masked, _ := entry.Redact(written)
	return Indented(json.RawMessage(masked))
}

// Edit is an entry as a person typed it. A new one has no revision.
type Edit struct {
	Key, Revision, Text string
	Scope               claude.Scope
}

// OpenEntry returns an installed entry for editing.
func (t *Tools) OpenEntry(call *sdk.Call, scope claude.Scope, key string) (*Edit, error) {
	old, err := client.Find(call, scope, key)
	if err != nil {
		return nil, err
	}
	return &Edit{Key: key, Revision: client.Revision(old.Written), Text: editable(old.Written), Scope: scope}, nil
}

// SaveEntry writes an edited entry once a person agrees, and says what it did.
func (t *Tools) SaveEntry(ctx context.Context, call *sdk.Call, in Edit) (notice string, err error) {
	name := in.Scope
	key := in.Key
	text := in.Text
	revision := in.Revision
	if len(text) > maxEdited {
		return "", fmt.Errorf("the entry is over the limit of %d KB", maxEdited>>10)
	}
	if revision == "" {
		if key, text, err = newEntry(strings.TrimSpace(key), text); err != nil {
			return "", err
		}
	}
	old, err := client.Open(call, name).Entry(key)
	if err != nil {
		return "", err
	}
	if revision == "" && old.Written != nil {
		return "", fmt.Errorf("the %s scope already has %q: choose another key, or edit that one", name, key)
	} else if revision != client.Revision(old.Written) {
		return "", fmt.Errorf("%q changed after this form was opened, and was left as it is: copy your edit, and open it again", key)
	}
	written, err := readEdited(text, old.Written)
	if err != nil {
		return "", err
	}
	if client.Revision(written) == revision {
		return "Nothing changed.", nil
	}
	masked, _ := entry.Redact(written)
	server := entry.Read(masked)
	heading := fmt.Sprintf("Save %q in %s scope (%s)?", key, name, old.Scope.Path)
	if err := call.Confirm(ctx, question(heading, server, append(entry.Risks(server), clashes(call, name, key)...), nil)); err != nil {
		return "", err
	}
	_, err = old.Replace(ctx, written)
	return fmt.Sprintf("Saved %s. Restart Claude Code to use it.", key), err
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
	text, err := mask.Restore(text, editable(old)) // The host masks the field once more.
	if err != nil {
		return nil, err
	}
	var written json.RawMessage
	if _, err := edit.GetJSON([]byte(text), &written); err != nil {
		return nil, err
	}
	_, had := entry.Redact(old)
	_, typed := entry.Redact(written)
	if written, err = entry.Restore(written, old); err != nil {
		return nil, err
	}
	for _, secret := range typed {
		if !slices.Contains(had, secret) {
			return nil, fmt.Errorf("%s holds a secret in the clear: put it in an environment variable, and write ${NAME} here", secret.Label())
		}
	}
	return written, entry.Validate(written)
}

// Indented returns an entry as indented JSON.
func Indented(value any) string { return strings.TrimSpace(string(rawjson.Encode("  ", value))) }
