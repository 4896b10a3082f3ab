package registrybrowser

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"plugdeck/plugins/registry-browser/internal/client"
	"plugdeck/plugins/registry-browser/internal/entry"
	"plugdeck/plugins/registry-browser/internal/plan"
	"plugdeck/plugins/registry-browser/internal/record"
	"plugdeck/sdk"
	"plugdeck/sdk/claude"
	"plugdeck/sdk/fit"
)

// Outcome is install, needs-input, needs-bundle, manual-start or unavailable.
type Outcome = plan.Outcome

// InstallInput is the input of registry_install.
type InstallInput struct {
	Name   string            `json:"name" min:"1" max:"200" jsonschema:"The whole name, as searched"`
	Inputs map[string]string `json:"inputs,omitempty" jsonschema:"Values by input name. Give a secret only as ${VAR}"`
	Via    string            `json:"via,omitempty" max:"30" jsonschema:"One of its ways, such as npm, pypi, oci, nuget or remote"`
	Source string            `json:"source,omitempty" enum:"all,official,smithery" default:"all"`
	Key    string            `json:"key,omitempty" jsonschema:"Its name in mcpServers"`
	Scope  claude.Scope      `json:"scope,omitempty" enum:"user,project,local" default:"user"`
	Apply  bool              `json:"apply,omitempty" jsonschema:"Write it, once the user confirms"`
}

// InstallResult is the result of registry_install.
type InstallResult struct {
	Outcome Outcome      `json:"outcome"`
	Name    string       `json:"name"`
	Version string       `json:"version,omitempty"`
	Via     string       `json:"via,omitempty"`
	Key     string       `json:"key"`
	Scope   claude.Scope `json:"scope"`
	File    string       `json:"file"`
	// Entry is exactly what is written, or nil unless the outcome is install.
	Entry *claude.Server `json:"entry"`
	// Missing are the inputs that need a value.
	Missing []Input `json:"missing"`
	// Variables are what to set in the environment that Claude Code starts in.
	Variables []string `json:"variables"`
	Warnings  []string `json:"warnings"`
	// Replaces is the command or address that the key has now, if it differs.
	Replaces string `json:"replaces,omitempty"`
	// Applied says that the file has the entry, because of this call or already.
	Applied bool   `json:"applied"`
	Backup  string `json:"backup,omitempty"`
	// Note says what to do next.
	Note string `json:"note"`
}

func install(ctx context.Context, call *sdk.Call, in InstallInput) (InstallResult, error) {
	// The index can be a day old, and a server can have been deleted as malware since.
	found, err := lookUp(ctx, call, in.Name, in.Source, in.Apply)
	if err != nil {
		return InstallResult{}, err
	}
	return found.install(ctx, call, in)
}

// install plans, and applies the plan if it is asked to and a person agrees.
func (c candidate) install(ctx context.Context, call *sdk.Call, in InstallInput) (InstallResult, error) {
	if in.Key != "" {
		if err := client.CheckKey(in.Key); err != nil {
			return InstallResult{}, err
		}
	}
	p, err := plan.Make(c.Record, in.Via, in.Inputs)
	if err == nil && p.Outcome == plan.NeedsInput && call.Door == sdk.DoorCommand {
		p, err = askForInputs(ctx, call, c.Record, p, in.Inputs)
	}
	if err != nil {
		return InstallResult{}, err
	}
	scope := client.Open(call, in.Scope)
	entries, err := scope.Entries()
	if err != nil {
		return InstallResult{}, err
	}
	result := InstallResult{
		Outcome: p.Outcome, Name: c.Name, Version: c.Version, Via: p.Via, Key: in.Key, Scope: in.Scope, File: scope.Path,
		Entry: p.Entry, Missing: fit.Rows(p.Missing, 12_000), Variables: p.Variables,
	}
	if result.Key == "" {
		result.Key = chooseKey(c.Record, p, entries)
	}
	warnings := slices.Concat(c.cautions, p.Warnings)
	if p.Entry == nil {
		if result.Warnings, result.Note = brief(warnings), "Nothing can be written."; p.Outcome == plan.NeedsInput {
			result.Note = "Give the missing inputs."
		}
		if in.Apply {
			call.SetExitStatus(1)
		}
		return result, nil
	}

	written, err := encode(p.Entry)
	if err != nil {
		return InstallResult{}, err
	}
	old := entries[result.Key]
	result.Applied = client.Revision(old) == client.Revision(written)
	if old != nil && !result.Applied {
		result.Replaces = summary(old)
		warnings = append([]string{fmt.Sprintf("Replaces the whole entry that %q has now: %s%s", result.Key, result.Replaces, lost(old, *p.Entry))}, warnings...)
	}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if key != result.Key && entry.Target(decode(entries[key])).ID() == entry.Target(*p.Entry).ID() {
			warnings = append(warnings, fmt.Sprintf("This scope already runs it as %q. Give that key to replace it instead.", key))
		}
	}
	warnings = append(warnings, clashes(call, in.Scope, result.Key)...)
	result.Warnings = brief(warnings)
	switch {
	case result.Applied:
		result.Note = "It is already installed."
	case !in.Apply:
		result.Note = "Nothing is written until you apply this plan."
	default:
		heading := fmt.Sprintf("Install %s as %q in %s scope (%s)?", strings.TrimSpace(c.Name+" "+c.Version), result.Key, in.Scope, scope.Path)
		if err := call.Confirm(ctx, question(heading, *p.Entry, warnings, p.Variables)); err != nil {
			return InstallResult{}, err
		}
		// A receipt without its entry is ignored, so it goes first.
		if err := scope.SaveReceipt(ctx, result.Key, entry.Target(*p.Entry), c.Record); err != nil {
			return InstallResult{}, err
		}
		if result.Backup, err = scope.Replace(ctx, result.Key, client.Revision(old), written); err != nil {
			return InstallResult{}, err
		}
		result.Applied, result.Note = true, "Installed. Restart Claude Code to use it."
	}
	return result, nil
}

// encode returns a value's JSON, with & and < as they are.
func encode(value any) (json.RawMessage, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return json.RawMessage(text.String()), err
}

// askForInputs asks at a terminal, and plans again. Elsewhere the plan stands.
func askForInputs(ctx context.Context, call *sdk.Call, r record.Record, p plan.Plan, given map[string]string) (plan.Plan, error) {
	answers := map[string]string{}
	maps.Copy(answers, given)
	for _, in := range p.Missing {
		prompt := in.Name
		if in.Description != "" {
			prompt += " (" + in.Description + ")"
		}
		if len(in.Choices) > 0 {
			prompt += " [" + strings.Join(in.Choices, ", ") + "]"
		}
		answer, err := call.Ask(ctx, prompt+":")
		if errors.Is(err, sdk.ErrNobodyToAsk) {
			return p, nil
		} else if err != nil {
			return p, err
		}
		answers[in.Name] = answer
	}
	return plan.Make(r, p.Via, answers)
}

// chooseKey returns the key under which the server is installed, or else a free one.
func chooseKey(r record.Record, p plan.Plan, entries map[string]json.RawMessage) string {
	target := p.Target
	if p.Entry != nil {
		target = entry.Target(*p.Entry)
	}
	base := plan.Key(r)
	for n, key := 2, base; ; n++ {
		if old, taken := entries[key]; !taken || entry.Target(decode(old)).ID() == target.ID() {
			return key
		}
		key = fmt.Sprint(base, "-", n)
	}
}

// decode reads as much of an entry as has the right types.
func decode(written []byte) claude.Server {
	var server claude.Server
	_ = json.Unmarshal(written, &server) // registry_installed reports a malformed entry
	return server
}

// summary is an entry's command or address, without its secrets.
func summary(written []byte) string {
	masked, _, _ := entry.Redact(written) // it came from a file that parsed
	if server := decode(masked); server.Command != "" || server.URL != "" {
		return fit.Line(entry.Line(server), 1000)
	}
	return fit.Line(string(masked), 200)
}

// lost names the variables and headers of an entry that its replacement lacks or changes.
func lost(old json.RawMessage, next claude.Server) string {
	was := decode(old)
	maps.DeleteFunc(was.Env, func(name, value string) bool { return next.Env[name] == value })
	maps.DeleteFunc(was.Headers, func(name, value string) bool { return next.Headers[name] == value })
	names := append(slices.Sorted(maps.Keys(was.Env)), slices.Sorted(maps.Keys(was.Headers))...)
	if len(names) == 0 {
		return ""
	}
	return " (its values of " + fit.Line(strings.Join(names, ", "), 500) + " go with it)"
}

// clashes says which other scopes have the key, and which of the two Claude Code uses.
func clashes(call *sdk.Call, scope claude.Scope, key string) []string {
	var warnings []string
	winner := "that one"
	for _, other := range claude.Scopes() {
		if other == scope {
			winner = "this one"
		} else if entries, _ := client.Open(call, other).Entries(); entries[key] != nil { // a broken file loads no server
			warnings = append(warnings, fmt.Sprintf("The %s scope also has %q. In this project, Claude Code uses %s.", other, key, winner))
		}
	}
	return warnings
}

// question is what a person reads before an entry is written.
func question(heading string, server claude.Server, warnings, variables []string) string {
	lead := "Claude Code will run this, with your rights:"
	if server.URL != "" {
		lead = "Claude Code will connect to this:"
	}
	text := heading + "\n\n" + lead + "\n  " + strings.Join(entry.Lines(server), "\n  ")
	if len(warnings) > 0 {
		text += "\n\n! " + strings.Join(warnings, "\n! ")
	}
	if len(variables) > 0 {
		text += "\n\n" + setThese(variables)
	}
	return text
}

func setThese(variables []string) string {
	return "Set " + strings.Join(variables, ", ") + " in the environment that Claude Code starts in."
}

// Print shows the plan, or what was done.
func (r InstallResult) Print(t *sdk.Text) {
	t.Styled(sdk.Cyan, "%s", r.Name)
	t.Styled(sdk.Dim, "  %s\n", strings.TrimSpace(r.Version+" via "+cmp.Or(r.Via, "nothing")+": "+string(r.Outcome)))
	if r.Entry != nil {
		t.Printf("%q in %s scope (%s):\n", r.Key, r.Scope, r.File)
		t.Styled(sdk.Bold, "  %s\n", strings.Join(entry.Lines(*r.Entry), "\n  "))
	}
	printWarnings(t, r.Warnings)
	printInputs(t, r.Missing)
	if len(r.Variables) > 0 {
		t.Printf("%s\n", setThese(r.Variables))
	}
	switch {
	case r.Applied:
		t.Styled(sdk.Green, "%s\n", r.Note)
	case r.Entry != nil:
		t.Printf("Nothing was written. Add --apply to install it.\n")
	case len(r.Missing) > 0:
		t.Printf("Give each as -i NAME=VALUE.\n")
	}
	printBackup(t, r.Backup)
}

func printBackup(t *sdk.Text, path string) {
	if path != "" {
		t.Styled(sdk.Dim, "Backup: %s\n", path)
	}
}
