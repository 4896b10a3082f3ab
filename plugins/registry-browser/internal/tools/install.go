package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"plugdeck/internal/rawjson"
	registrybrowser "plugdeck/plugins/registry-browser"
	"plugdeck/plugins/registry-browser/internal/client"
	"plugdeck/plugins/registry-browser/internal/entry"
	"plugdeck/plugins/registry-browser/internal/plan"
	"plugdeck/plugins/registry-browser/internal/record"
	"plugdeck/sdk"
	"plugdeck/sdk/claude"
	"plugdeck/sdk/fit"
)

// Install plans an install, and applies it if it is asked to and a person agrees.
func (t *Tools) Install(ctx context.Context, call *sdk.Call, in registrybrowser.InstallInput) (registrybrowser.InstallResult, error) {
	// The index can be a day old, and a server can have been deleted as malware since.
	found, err := lookUp(ctx, call, in.Name, in.Source, in.Apply)
	if err != nil {
		return registrybrowser.InstallResult{}, err
	}
	return found.install(ctx, call, in)
}

// install plans, and applies the plan if it is asked to and a person agrees.
func (c candidate) install(ctx context.Context, call *sdk.Call, in registrybrowser.InstallInput) (registrybrowser.InstallResult, error) {
	if in.Key != "" {
		if err := client.CheckKey(in.Key); err != nil {
			return registrybrowser.InstallResult{}, err
		}
	}
	p, err := plan.Make(c.Record, in.Via, in.Inputs)
	if err == nil && p.Outcome == registrybrowser.NeedsInput && call.Door == sdk.DoorCommand {
		p, err = askForInputs(ctx, call, c.Record, p, in.Inputs)
	}
	if err != nil {
		return registrybrowser.InstallResult{}, err
	}
	scope := client.Open(call, claude.Scope(in.Scope))
	entries, err := scope.Entries()
	if err != nil {
		return registrybrowser.InstallResult{}, err
	}
	result := registrybrowser.InstallResult{
		Outcome: p.Outcome, Name: c.Name, Version: c.Version, Via: p.Via, Key: in.Key, Scope: in.Scope, File: scope.Path,
		Entry: (*registrybrowser.Entry)(p.Entry), Missing: fit.Rows(p.Missing, 12_000), Variables: p.Variables,
	}
	if result.Key == "" {
		result.Key = chooseKey(c.Record, p, entries)
	}
	warnings := slices.Concat(c.cautions, p.Warnings)
	if p.Entry == nil {
		result.Warnings, result.Note = fitWarnings(warnings), "Nothing can be written."
		if p.Outcome == registrybrowser.NeedsInput {
			result.Note = "Give the missing inputs."
		}
		if in.Apply {
			call.SetExitStatus(1)
		}
		return result, nil
	}

	written := rawjson.Encode("", p.Entry)
	old := client.Entry{Scope: scope, Key: result.Key, Written: entries[result.Key]}
	result.Applied = client.Revision(old.Written) == client.Revision(written)
	if old.Written != nil && !result.Applied {
		result.Replaces = summary(old.Written)
		warnings = append([]string{fmt.Sprintf("Replaces the whole entry that %q has now: %s%s", result.Key, result.Replaces,
			droppedValues(old.Written, *p.Entry))}, warnings...)
	}
	warnings = append(warnings, duplicates(entries, result.Key, *p.Entry)...)
	warnings = append(warnings, clashes(call, scope.Name, result.Key)...)
	result.Warnings = fitWarnings(warnings)
	switch {
	case result.Applied:
		result.Note = "It is already installed."
		result.Check = checkCommand(result.Key, result.Scope)
	case !in.Apply:
		result.Note = "Nothing is written until you apply this plan."
	default:
		heading := fmt.Sprintf("Install %s as %q in %s scope (%s)?", strings.TrimSpace(c.Name+" "+c.Version), result.Key, in.Scope, scope.Path)
		if err := call.Confirm(ctx, question(heading, *p.Entry, warnings, p.Variables)); err != nil {
			return registrybrowser.InstallResult{}, err
		}
		// The receipt is saved first: if the entry then fails, a receipt without one does no harm.
		if err := old.SaveReceipt(ctx, entry.Target(*p.Entry), c.Record); err != nil {
			return registrybrowser.InstallResult{}, err
		}
		if result.Backup, err = old.Replace(ctx, written); err != nil {
			return registrybrowser.InstallResult{}, err
		}
		result.Applied, result.Note = true, "Installed. Restart Claude Code to use it."
		result.Check = checkCommand(result.Key, result.Scope)
	}
	return result, nil
}

// duplicates warns of the other keys that run the same server.
func duplicates(entries map[string]json.RawMessage, key string, server claude.Server) (warnings []string) {
	for _, other := range slices.Sorted(maps.Keys(entries)) {
		if other != key && entry.Target(entry.Decode(entries[other])).ID() == entry.Target(server).ID() {
			warnings = append(warnings, fmt.Sprintf("This scope already runs it as %q. Give that key to replace it instead.", other))
		}
	}
	return warnings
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
		if old, taken := entries[key]; !taken || entry.Target(entry.Decode(old)).ID() == target.ID() {
			return key
		}
		key = fmt.Sprint(base, "-", n)
	}
}

// summary is an entry's command or address, without its secrets.
func summary(written []byte) string {
	masked, _ := entry.Redact(written)
	if server := entry.Decode(masked); server.Command != "" || server.URL != "" {
		return fit.Line(entry.Line(server), 1000)
	}
	return fit.Line(string(masked), 200)
}

// droppedValues names the variables and headers of an entry that its replacement lacks or changes.
func droppedValues(old json.RawMessage, next claude.Server) string {
	was := entry.Decode(old)
	maps.DeleteFunc(was.Env, func(name, value string) bool { return next.Env[name] == value })
	maps.DeleteFunc(was.Headers, func(name, value string) bool { return next.Headers[name] == value })
	names := append(slices.Sorted(maps.Keys(was.Env)), slices.Sorted(maps.Keys(was.Headers))...)
	if len(names) == 0 {
		return ""
	}
	return " (its values of " + fit.Line(strings.Join(names, ", "), 500) + " go with it)"
}

// clashes says which other scopes have the key, and which of the two Claude Code uses.
func clashes(call *sdk.Call, scope claude.Scope, key string) (warnings []string) {
	scopes := claude.Scopes()
	all, _ := client.Entries(call, scopes...) // A broken file loads no server.
	for _, other := range all {
		if other.Key != key || other.Scope.Name == scope {
			continue
		}
		winner := "this one"
		comesFirst := slices.Index(scopes, other.Scope.Name) < slices.Index(scopes, scope)
		if other.Shadows() && (comesFirst || client.Open(call, scope).IsRejected(key)) {
			winner = "that one"
		}
		warnings = append(warnings, fmt.Sprintf("The %s scope also has %q. In this project, Claude Code uses %s.", other.Scope.Name, key, winner))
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
		text += "\n\n" + VariablesNote(variables)
	}
	return text
}

// VariablesNote tells a person which variables to set.
func VariablesNote(variables []string) string {
	return "Set " + strings.Join(variables, ", ") + " in the environment that Claude Code starts in."
}
