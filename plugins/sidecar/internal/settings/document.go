package settings

import (
	"encoding/json"
	"errors"
	"fmt"

	"plugdeck/plugins/sidecar/internal/draft"
	"plugdeck/sdk/edit"
)

// Known is the settings that pages look at.
type Known struct {
	Permissions struct {
		Allow                 []string `json:"allow"`
		Ask                   []string `json:"ask"`
		Deny                  []string `json:"deny"`
		DefaultMode           string   `json:"defaultMode"`
		AdditionalDirectories []string `json:"additionalDirectories"`
	} `json:"permissions"`
	Env                        map[string]json.RawMessage   `json:"env"`
	Hooks                      map[string][]json.RawMessage `json:"hooks"`
	DisableAllHooks            bool                         `json:"disableAllHooks"`
	EnableAllProjectMcpServers bool                         `json:"enableAllProjectMcpServers"`
	DisabledMcpjsonServers     []string                     `json:"disabledMcpjsonServers"`
}

// Read returns all that fits, and the first fault of syntax or type.
func Read(document []byte) (known Known, err error) {
	_, err = edit.GetJSON(document, &known)
	var wrong *json.UnmarshalTypeError
	if errors.As(err, &wrong) {
		if wrong.Field == "" {
			return known, errors.New("settings are one JSON object, between { and }")
		}
		return known, fmt.Errorf("%s has a value of the wrong type (%s)", wrong.Field, wrong.Value)
	}
	return known, err
}

// Revise returns document with the changes of an editor, unless they make it unreadable.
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
