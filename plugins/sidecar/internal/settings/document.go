package settings

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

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

// Revise returns document with the changes of an editor, unless the client could not read that.
func Revise(document []byte, edited string) ([]byte, error) {
	text, err := draft.Merge(string(document), edited)
	if err != nil || text == string(document) {
		return document, err
	}
	if !strings.Contains(text, "{") {
		return nil, errors.New("settings are one JSON object: to have none, save {}")
	}
	_, err = Read([]byte(text))
	return []byte(text), err
}

// RemoveRule returns document without a rule of permissions.allow.
func RemoveRule(document []byte, index int) ([]byte, error) {
	return edit.DeleteJSON(document, "permissions", "allow", strconv.Itoa(index))
}

func isAny(word string, words ...string) bool { return slices.Contains(words, word) }
