package settings

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"plugdeck/internal/bom"
	"plugdeck/plugins/sidecar/internal/draft"
	"plugdeck/sdk/edit"
)

// Known is the settings that pages look at.
type Known struct {
	Permissions struct {
		Allow, Ask, Deny      []string
		DefaultMode           string
		AdditionalDirectories []string
	}
	Env                        map[string]json.RawMessage
	Hooks                      map[string][]json.RawMessage
	DisableAllHooks            bool
	EnableAllProjectMcpServers bool
	DisabledMcpjsonServers     []string
}

// Read returns all that fits, and the first fault of syntax or type. It reads key by key, as
// the client would: decoding into a struct would merge a repeated key, and accept one in any letter case.
func Read(document []byte) (known Known, err error) {
	get := func(value any, path ...string) {
		_, fault := edit.GetJSON(document, value, path...)
		err = cmp.Or(err, fault)
	}
	get(new(map[string]json.RawMessage))
	get(new(map[string]json.RawMessage), "permissions")
	get(&known.Permissions.Allow, "permissions", "allow")
	get(&known.Permissions.Ask, "permissions", "ask")
	get(&known.Permissions.Deny, "permissions", "deny")
	get(&known.Permissions.DefaultMode, "permissions", "defaultMode")
	get(&known.Permissions.AdditionalDirectories, "permissions", "additionalDirectories")
	get(&known.Env, "env")
	get(&known.Hooks, "hooks")
	get(&known.DisableAllHooks, "disableAllHooks")
	get(&known.EnableAllProjectMcpServers, "enableAllProjectMcpServers")
	get(&known.DisabledMcpjsonServers, "disabledMcpjsonServers")
	return known, err
}

// repeatedKey returns the dotted path of the first key that an object has twice, or nothing.
func repeatedKey(document []byte) string {
	text := bytes.NewReader(bom.Decode(document))
	err := jsontext.NewDecoder(text, jsontext.AllowInvalidUTF8(true)).SkipValue()
	if fault, ok := errors.AsType[*jsontext.SyntacticError](err); ok && errors.Is(err, jsontext.ErrDuplicateName) {
		return strings.Join(slices.Collect(fault.JSONPointer.Tokens()), ".")
	}
	return ""
}

// Revise returns document with the changes of an editor, unless they make it unreadable or leave a key in it twice.
func Revise(document []byte, edited string) ([]byte, error) {
	text, err := draft.Merge(string(document), edited)
	if err != nil || text == string(document) {
		return document, err
	}
	var top json.RawMessage
	if _, err := edit.GetJSON([]byte(text), &top); err != nil {
		return nil, err
	} else if len(top) == 0 || top[0] != '{' {
		return nil, errors.New("settings are one JSON object: to have none, save {}")
	}
	if key := repeatedKey([]byte(text)); key != "" {
		return nil, fmt.Errorf("the key %s is there twice, and Claude Code would ignore all that is in the first: merge them", key)
	}
	if _, err := Read(document); err != nil {
		return []byte(text), nil // it can be mended in steps
	}
	_, err = Read([]byte(text))
	return []byte(text), err
}

// Rule returns a rule of permissions.allow, by its index in decimal.
func Rule(document []byte, index string) (rule string, err error) {
	found, err := edit.GetJSON(document, &rule, "permissions", "allow", index)
	if err == nil && !found {
		err = errors.New("permissions.allow has no such rule")
	}
	return rule, err
}

// RemoveRule returns document without that rule.
func RemoveRule(document []byte, index string) ([]byte, error) {
	return edit.DeleteJSON(document, "permissions", "allow", index)
}
