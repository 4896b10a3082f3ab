// Package settings reads, audits and changes the documents that hold Claude
// Code's settings. A change keeps every byte that it is not about.
package settings

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"plugdeck/plugins/sidecar/internal/draft"
	"plugdeck/sdk/claude"
	"plugdeck/sdk/edit"
	"plugdeck/sdk/mask"
)

// The limits of a hook's form.
const (
	MaxHookText = 64 << 10
	MaxTimeout  = 86400
)

// Hook is a handler of any type.
type Hook struct {
	claude.Hook
	// Runs is its command, prompt or URL, or the server and tool that it calls.
	Runs string
}

// ID is the hook's place, which holds only for one revision of its file.
func (h Hook) ID() string { return fmt.Sprintf("%s/%d/%d", h.Event, h.Group, h.Index) }

// Line is what the hook runs, with its arguments, masked.
func (h Hook) Line() string {
	return draft.Show(strings.TrimSpace(h.Runs + " " + strings.ReplaceAll(showArgs(h.Args), "\n", " ")))
}

// HookTypes are the types whose handler is one text.
func HookTypes() []string { return []string{"command", "prompt", "agent", "http"} }

// runsKey returns the key that says what a type of hook runs, or nothing.
func runsKey(hookType string) string {
	return map[string]string{"command": "command", "prompt": "prompt", "agent": "prompt", "http": "url"}[hookType]
}

// Hooks lists a document's hooks, in the order of their events in a session.
func Hooks(document []byte) ([]Hook, error) {
	found, err := claude.Hooks(document)
	if err != nil {
		return nil, err
	}
	var all map[string][]struct {
		Hooks []struct{ Prompt, URL, Server, Tool string }
	}
	_, _ = edit.GetJSON(document, &all, "hooks") // it fills in all that fits
	hooks := make([]Hook, len(found))
	for i, hook := range found {
		hooks[i] = Hook{hook, hook.Command}
		if groups := all[hook.Event]; hook.Type != "command" && hook.Group < len(groups) && hook.Index < len(groups[hook.Group].Hooks) {
			more := groups[hook.Group].Hooks[hook.Index]
			hooks[i].Runs = map[string]string{"prompt": more.Prompt, "url": more.URL,
				"": cmp.Or(hook.Command, strings.TrimSpace(more.Server+" "+more.Tool))}[runsKey(hook.Type)]
		}
	}
	slices.SortStableFunc(hooks, func(a, b Hook) int { return CompareEvents(a.Event, b.Event) })
	return hooks, nil
}

// FindHook returns the hook with an id.
func FindHook(document []byte, id string) (Hook, error) {
	hooks, err := Hooks(document)
	if i := slices.IndexFunc(hooks, func(h Hook) bool { return h.ID() == id }); i >= 0 {
		return hooks[i], nil
	}
	return Hook{}, cmp.Or(err, errors.New("that hook is no longer there"))
}

// HookForm is a hook as its fields show it. Args has one on each line.
type HookForm struct {
	Event, Matcher, Type, Runs, Args, Timeout string
	Async                                     bool
}

// Form returns the hook with its secrets masked.
func (h Hook) Form() HookForm {
	form := HookForm{Event: h.Event, Matcher: draft.Show(h.Matcher), Type: h.Type, Runs: draft.Show(h.Runs), Args: showArgs(h.Args),
		Async: h.Async}
	if h.Timeout != 0 {
		form.Timeout = strconv.FormatFloat(h.Timeout, 'f', -1, 64)
	}
	return form
}

// AddHook returns document with one more hook.
func AddHook(document []byte, form HookForm) ([]byte, error) {
	if runsKey(form.Type) == "" {
		return nil, fmt.Errorf("a hook's type is one of %s", strings.Join(HookTypes(), ", "))
	}
	if err := errors.Join(checkEvent(form.Event), checkMatcher(form.Matcher), checkRuns(form)); err != nil {
		return nil, err
	}
	document, err := claude.AddHook(document, claude.Hook{Event: form.Event, Matcher: form.Matcher, Type: form.Type})
	if err != nil {
		return nil, err
	}
	var groups []json.RawMessage
	if _, err := edit.GetJSON(document, &groups, "hooks", form.Event); err != nil {
		return nil, err
	}
	return ChangeHook(document, Hook{Hook: claude.Hook{Event: form.Event, Matcher: form.Matcher, Type: form.Type, Group: len(groups) - 1}},
		form)
}

// ChangeHook writes the fields in which form differs from the hook's own. The type stays.
func ChangeHook(document []byte, hook Hook, form HookForm) (_ []byte, err error) {
	if len(form.Runs)+len(form.Args)+len(form.Matcher) > MaxHookText {
		return nil, fmt.Errorf("a hook has at most %d KiB of text: put the rest in a script", MaxHookText>>10)
	}
	old := hook.Form()
	form.Type = hook.Type
	if host := mask.NewHost(old.Runs+"\n"+old.Args, form.Runs+"\n"+form.Args); host != "" && keepsSecret(document, hook, form) {
		return nil, fmt.Errorf("this hook's masked secret could then be sent to %s: "+
			"make the change under Settings & Security, and type the real value in place of the marker", host)
	}
	set := func(key string, value any, keep bool, fault error) {
		err = cmp.Or(err, fault)
		switch {
		case err == nil && keep:
			document, err = edit.SetJSON(document, value, hook.At(key)...)
		case err == nil:
			document, err = edit.DeleteJSON(document, hook.At(key)...)
		}
	}
	if key := runsKey(hook.Type); key != "" && form.Runs != old.Runs {
		runs, fault := draft.Merge(hook.Runs, form.Runs)
		set(key, strings.TrimSpace(runs), true, cmp.Or(fault, checkRuns(form)))
	}
	if form.Args != old.Args {
		args, fault := readArgs(hook, form.Args)
		set("args", args, args != nil, fault)
	}
	if form.Timeout != old.Timeout {
		seconds, fault := readTimeout(form.Timeout)
		set("timeout", seconds, seconds > 0, fault)
	}
	if form.Async != old.Async {
		set("async", true, form.Async, nil)
	}
	if err != nil || form.Event == old.Event && form.Matcher == old.Matcher {
		return document, err
	}
	return moveHook(document, hook, form)
}

// keepsSecret reports whether a hook would still have a secret that its form did not show.
func keepsSecret(document []byte, hook Hook, form HookForm) bool {
	var headers json.RawMessage
	_, _ = edit.GetJSON(document, &headers, hook.At("headers")...) // The hook was read from this document.
	return strings.Contains(form.Runs+form.Args+mask.Text(string(headers)), mask.Marker)
}

// moveHook gives a hook another event or matcher. Those that shared its group keep theirs.
func moveHook(document []byte, hook Hook, form HookForm) ([]byte, error) {
	matcher, err := draft.Merge(hook.Matcher, form.Matcher)
	err = cmp.Or(err, checkMatcher(matcher))
	if form.Event != hook.Event {
		err = cmp.Or(err, checkEvent(form.Event))
	}
	if err != nil {
		return nil, err
	}
	var group json.RawMessage
	var members []json.RawMessage
	groupPath := hook.At()[:3]
	_, groupErr := edit.GetJSON(document, &group, groupPath...)
	if _, err := edit.GetJSON(group, &members, "hooks"); cmp.Or(groupErr, err) != nil || hook.Index >= len(members) {
		return nil, errors.New("the hook's entry has an unusual shape: change it under Settings & Security")
	}
	withMatcher := func(document []byte, path ...string) ([]byte, error) {
		if matcher == "" {
			return edit.DeleteJSON(document, path...)
		}
		return edit.SetJSON(document, matcher, path...)
	}
	if len(members) == 1 && form.Event == hook.Event {
		return withMatcher(document, append(groupPath, "matcher")...)
	}
	if group, err = edit.SetJSON(group, members[hook.Index:hook.Index+1], "hooks"); err != nil {
		return nil, err
	}
	if group, err = withMatcher(group, "matcher"); err != nil {
		return nil, err
	}
	if document, err = edit.SetJSON(document, group, "hooks", form.Event, edit.Append); err != nil {
		return nil, err
	}
	return claude.RemoveHook(document, hook.Hook)
}

func readTimeout(text string) (float64, error) {
	if text = strings.TrimSpace(text); text == "" {
		return 0, nil
	}
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && seconds > 0 && seconds <= MaxTimeout {
		return seconds, nil
	}
	return 0, fmt.Errorf("the timeout is a number of seconds, above 0 and at most %d", MaxTimeout)
}
