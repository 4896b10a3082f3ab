package claude

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"plugdeck/sdk/edit"
)

// Hook is one handler in a settings file.
type Hook struct {
	Event   string `json:"-"`
	Matcher string `json:"-"`
	// Group and Index are its place: hooks.EVENT[Group].hooks[Index].
	Group int `json:"-"`
	Index int `json:"-"`

	// Type is mostly "command".
	Type    string   `json:"type"`
	Command string   `json:"command,omitempty"`
	Args    []string `json:"args,omitempty"`
	// Timeout is in seconds.
	Timeout float64 `json:"timeout,omitempty"`
	Async   bool    `json:"async,omitempty"`
}

type hookGroup struct {
	Matcher string `json:"matcher,omitempty"`
	Hooks   []Hook `json:"hooks"`
}

// At returns the JSON path of the hook, or of keys inside it, for package edit.
func (h Hook) At(keys ...string) []string {
	return append([]string{"hooks", h.Event, strconv.Itoa(h.Group), "hooks", strconv.Itoa(h.Index)}, keys...)
}

// Hooks lists the hooks of a settings document, by event and then in order.
// An entry of a shape that it does not know is passed over or read in part.
func Hooks(document []byte) ([]Hook, error) {
	var events map[string]json.RawMessage
	if _, err := edit.GetJSON(document, &events, "hooks"); err != nil {
		return nil, err
	}
	var hooks []Hook
	for _, event := range slices.Sorted(maps.Keys(events)) {
		var groups []hookGroup
		_ = json.Unmarshal(events[event], &groups) // Fields of another type are left empty.
		for g, group := range groups {
			for i, hook := range group.Hooks {
				hook.Event = event
				hook.Matcher = group.Matcher
				hook.Group = g
				hook.Index = i
				hooks = append(hooks, hook)
			}
		}
	}
	return hooks, nil
}

// AddHook returns document with the hook in a group of its own.
func AddHook(document []byte, hook Hook) ([]byte, error) {
	return edit.SetJSON(document, hookGroup{hook.Matcher, []Hook{hook}}, "hooks", hook.Event, edit.Append)
}

// RemoveHook returns document without a hook that [Hooks] found in it, and
// without the group and the event that this leaves empty. Later hooks of the
// event move up.
func RemoveHook(document []byte, hook Hook) ([]byte, error) {
	path := hook.At()
	toDelete := len(path)
	// A list with one element goes whole: first the group's hooks, then the event's groups.
	for _, step := range []struct{ list, owner int }{{4, 3}, {2, 2}} {
		var elements []json.RawMessage
		if _, err := edit.GetJSON(document, &elements, path[:step.list]...); err != nil {
			return nil, err
		}
		if len(elements) != 1 {
			break
		}
		toDelete = step.owner
	}
	return edit.DeleteJSON(document, path[:toDelete]...)
}
