package proto

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
)

// MaxToolName leaves room for "mcp__plugdeck__" in the 64 characters that the
// strictest model APIs allow.
const MaxToolName = 49

// ValidName reports whether name suits a plugin, a command, a job or a page.
// Such names become folders, buckets and addresses.
func ValidName(name string) bool {
	return madeOf(name, 40, "abcdefghijklmnopqrstuvwxyz0123456789-_") && name[0] >= 'a'
}

// ValidToolName reports whether every client passes name on unchanged.
func ValidToolName(name string) bool {
	return madeOf(name, MaxToolName, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_")
}

func madeOf(name string, longest int, alphabet string) bool {
	return name != "" && len(name) <= longest && strings.Trim(name, alphabet) == ""
}

// NameRule and ToolNameRule say in words what ValidName and ValidToolName accept.
const (
	NameRule     = "use at most 40 lower-case letters, digits, - and _, starting with a letter"
	ToolNameRule = "use at most 49 letters, digits, - and _"
)

// Matches reports whether the hook wants an event about tool, which is empty
// for events that concern no tool.
func (h *Hook) Matches(event, tool string) bool {
	if h.GetEvent() != event {
		return false
	}
	if h.GetMatcher() == "" {
		return true
	}
	// Most matchers are lists of names, and compiling one would take a tenth of a millisecond in every hook.
	names := strings.Split(h.GetMatcher(), "|")
	if plain := strings.Join(names, ""); regexp.QuoteMeta(plain) == plain {
		return slices.Contains(names, tool)
	}
	matched, err := regexp.MatchString("^(?:"+h.GetMatcher()+")$", tool)
	return err == nil && matched
}

// Faults lists what is wrong with the manifest apart from its tools.
func (m *Manifest) Faults() []error {
	var faults []error
	named := func(kind string, names ...string) {
		for i, name := range names {
			if !ValidName(name) {
				faults = append(faults, fmt.Errorf("the %s name %q is invalid: %s", kind, name, NameRule))
			} else if slices.Contains(names[:i], name) {
				faults = append(faults, fmt.Errorf("two %ss are named %q", kind, name))
			}
		}
	}
	var commands, topLevel, jobs, pages, prompts []string
	for _, tool := range m.GetTools() {
		if tool.GetCommand() != nil {
			commands = append(commands, tool.GetCommand().GetName())
		}
		if name := tool.GetCommand().GetTopLevel(); name != "" {
			topLevel = append(topLevel, name)
		}
	}
	for _, prompt := range m.GetPrompts() {
		prompts = append(prompts, prompt.GetName())
	}
	for _, job := range m.GetJobs() {
		jobs = append(jobs, job.GetName())
	}
	for _, page := range m.GetPages() {
		pages = append(pages, page.GetName())
	}
	named("plugin", m.GetName())
	named("command", commands...)
	named("job", jobs...)
	named("page", pages...)
	named("top-level command", topLevel...)
	named("prompt", prompts...)
	for _, path := range m.GetWrites() {
		if name := strings.TrimSuffix(path, "/"); !fs.ValidPath(name) || name == "." || strings.ContainsAny(name, "\r\n") {
			faults = append(faults, fmt.Errorf("the written path %q is invalid: name a file or a folder inside the project", path))
		}
	}
	for _, hook := range m.GetHooks() {
		if !madeOf(hook.GetEvent(), 40, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ") {
			faults = append(faults, fmt.Errorf("%q is not the name of a hook event, such as PreToolUse", hook.GetEvent()))
		}
		if _, err := regexp.Compile(hook.GetMatcher()); err != nil {
			faults = append(faults, fmt.Errorf("the matcher of the %s hook: %w", hook.GetEvent(), err))
		}
	}
	return faults
}

// Fault says what is wrong with the tool, if anything.
func (t *Tool) Fault() error {
	if !ValidToolName(t.GetName()) {
		return fmt.Errorf("the tool name %q is invalid: %s", t.GetName(), ToolNameRule)
	}
	var schema struct {
		Type       string                     `json:"type"`
		Properties map[string]json.RawMessage `json:"properties"`
	}
	if err := json.Unmarshal(t.GetInputSchema(), &schema); err != nil || schema.Type != "object" {
		return fmt.Errorf("the input of %s is not a JSON Schema of type object", t.GetName())
	}
	for name := range schema.Properties {
		// Claude Code silently drops a tool that has such a property.
		if !madeOf(name, 64, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.") {
			return fmt.Errorf("the argument name %q of %s is invalid: use letters, digits, dots, - and _", name, t.GetName())
		}
	}
	mentioned := slices.Clone(t.GetCommand().GetArgs())
	for name, letter := range t.GetCommand().GetShort() {
		if len(letter) != 1 {
			return fmt.Errorf("the short flag %q of %s is not one letter", letter, t.GetName())
		}
		mentioned = append(mentioned, name)
	}
	if name := t.GetCommand().GetStdin(); name != "" {
		mentioned = append(mentioned, name)
	}
	for _, name := range mentioned {
		if schema.Properties[name] == nil {
			return fmt.Errorf("the command of %s mentions %q, which is not in its input", t.GetName(), name)
		}
	}
	if t.GetPeopleOnly() && t.GetCommand() == nil {
		return fmt.Errorf("%s is for people only, so it needs a command", t.GetName())
	}
	return nil
}

// CheckArguments says which required argument of the prompt is missing, if one is.
func (p *Prompt) CheckArguments(given map[string]string) error {
	for _, argument := range p.GetArguments() {
		if argument.GetRequired() && given[argument.GetName()] == "" {
			return fmt.Errorf("the prompt %s needs the argument %s", p.GetName(), argument.GetName())
		}
	}
	return nil
}

// NewPromptCall returns the call of a prompt.
func NewPromptCall(name string, arguments map[string]string) *PromptCall {
	call := &PromptCall{Name: name, Arguments: map[string][]byte{}}
	for key, value := range arguments {
		call.Arguments[key] = []byte(value)
	}
	return call
}
