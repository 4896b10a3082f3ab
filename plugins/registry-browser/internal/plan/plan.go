// Package plan turns a registry's record into an entry for Claude Code. It
// reads no file and fetches nothing.
package plan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	registrybrowser "plugdeck/plugins/registry-browser"
	"plugdeck/plugins/registry-browser/internal/entry"
	"plugdeck/plugins/registry-browser/internal/record"
	"plugdeck/sdk/claude"
	"plugdeck/sdk/fit"
)

const (
	// maxEntry is the most bytes of JSON in an entry, which a person has to read.
	maxEntry = 8 << 10
	// maxInputs is the most inputs of a way.
	maxInputs = 500
	maxKey    = 24
)

// Plan is one way to install a server, with the user's inputs.
type Plan struct {
	Way
	Outcome registrybrowser.Outcome
	// Entry is set if the outcome is Install.
	Entry  *claude.Server
	Inputs []registrybrowser.Input
	// Missing are the inputs that need a value.
	Missing []registrybrowser.Input
	// Variables are what the user has to set in Claude Code's environment.
	Variables []string
	// Warnings have the risks first, and then the repairs.
	Warnings []string

	// draft is the entry with <NAME> in the place of each missing input.
	draft claude.Server
}

// Key proposes the server's key in mcpServers. It is short, since it is part of every tool's name.
func Key(r record.Record) string {
	key := r.Subject()
	if len(key) > maxKey {
		if key = key[:maxKey+1]; strings.Contains(key, "-") {
			return key[:strings.LastIndexByte(key, '-')]
		}
		return key[:maxKey]
	}
	return key
}

// Make plans an install. Without via, it takes the first way that works and has
// the given inputs. An error is the caller's; a fault of the record is an outcome.
func Make(r record.Record, via string, given map[string]string) (Plan, error) {
	ways := Ways(r)
	switch {
	case !r.Status.Listed():
		return Plan{Outcome: registrybrowser.Unavailable, Warnings: []string{StatusNote(r)}}, nil
	case len(ways) == 0:
		return Plan{Outcome: registrybrowser.Unavailable, Warnings: []string{"The record names no package and no address."}}, nil
	case via != "":
		i := slices.IndexFunc(ways, func(w Way) bool { return strings.EqualFold(w.Via, via) })
		if i < 0 {
			var names []string
			for _, way := range ways {
				names = append(names, way.Via)
			}
			return Plan{}, fmt.Errorf("%s cannot be installed via %q: choose from %s", r.Name, via, strings.Join(names, ", "))
		}
		ways = ways[i : i+1]
	}
	var fallback *Plan
	var refusal error
	for _, way := range ways {
		p, err := build(r, way, given)
		switch {
		case err != nil:
			refusal = cmp.Or(refusal, err)
		case p.Outcome == registrybrowser.Install || p.Outcome == registrybrowser.NeedsInput:
			return p, nil
		case fallback == nil:
			fallback = &p
		}
	}
	if refusal != nil {
		return Plan{}, refusal
	}
	return *fallback, nil
}

// StatusNote says what the registry has done to a record that is not active.
func StatusNote(r record.Record) string {
	text := "The registry has marked it " + fit.Line(string(r.Status), 20)
	if r.Status == record.Deleted {
		text = "The registry has deleted it, which usually means spam or malware"
	}
	if r.StatusMessage != "" {
		return fmt.Sprintf("%s: %q.", text, r.StatusMessage)
	}
	return text + "."
}

func build(r record.Record, way Way, given map[string]string) (Plan, error) {
	f := newForm(Key(r), given)
	server, outcome := f.server(way)
	p := Plan{Way: way, Outcome: outcome, Inputs: f.inputs, draft: server}
	if outcome == registrybrowser.Install {
		if err := f.check(); err != nil {
			return Plan{}, fmt.Errorf("%s via %s: %w", r.Name, way.Via, err)
		}
		if encoded, _ := json.Marshal(server); len(encoded) > maxEntry || len(f.inputs) > maxInputs { // strings always encode
			reason := fmt.Sprintf("The entry is over the limit of %d KB or of %d inputs.", maxEntry>>10, maxInputs)
			return Plan{Way: way, Outcome: registrybrowser.Unavailable, Warnings: []string{reason}}, nil
		}
		p.Missing = slices.DeleteFunc(slices.Clone(f.inputs), func(in registrybrowser.Input) bool { return !f.missing[in.Name] })
		p.Warnings, p.Variables = f.risks(server), variables(server)
		if len(p.Missing) > 0 {
			p.Outcome = registrybrowser.NeedsInput
		} else {
			p.Entry = &server
		}
	}
	if r.Status != record.Active {
		p.Warnings = append([]string{StatusNote(r)}, p.Warnings...)
	}
	p.Warnings = append(p.Warnings, f.notes...)
	return p, nil
}

// server builds a way's entry. Any outcome but Install leaves a note that says why.
func (f *form) server(way Way) (claude.Server, registrybrowser.Outcome) {
	p := way.pkg
	runner, runnable := entry.RunnerFor(way.Target.Kind)
	switch {
	case way.Target.Kind == "remote":
		return f.remote(way.remote)
	case way.Target.Kind == "mcpb":
		f.note("This is an MCPB bundle, whose command is in its own manifest. Download %s, unpack it, and add that command.",
			fit.Line(p.Identifier, 300))
		if p.FileSHA256 != "" {
			f.note("Check that its SHA-256 is %s.", fit.Line(p.FileSHA256, 64))
		}
		return claude.Server{}, registrybrowser.NeedsBundle
	case way.Target.Kind == "" || way.Target.Name == "":
		f.note("The record gives this package no registryType or no identifier.")
		return claude.Server{}, registrybrowser.Unavailable
	case !runnable:
		f.note("A %s package has no runner. Install %s yourself, and add its executable.", fit.Line(way.Target.Kind, 20),
			fit.Line(way.Target.String(), 300))
		return claude.Server{}, registrybrowser.Unavailable
	case !wellFormed(way.Target):
		f.note("%q is not the name and version of a package.", fit.Line(way.Target.String(), 300))
		return claude.Server{}, registrybrowser.Unavailable
	}
	server := f.command(runner, p)
	if !p.Stdio() {
		f.notes = nil
		f.note("This package is a local HTTP server, which Claude Code does not start. Run `%s`, then add the address %s.",
			fit.Line(entry.Line(server), 1000), fit.Line(f.localAddress(p.Transport.URL), 300))
		return server, registrybrowser.ManualStart
	}
	return server, registrybrowser.Install
}

// risks adds to an entry's own risks those that come from who wrote each part of it.
func (f *form) risks(server claude.Server) []string {
	risks := entry.Risks(server)
	for _, name := range entry.Variables(server) {
		if !f.referenced[name] {
			risks = append(risks, fmt.Sprintf("The publisher's own text reads %q from your environment.", "${"+name+"}"))
		}
	}
	if slices.ContainsFunc(entry.References(server.Args...), func(name string) bool { return f.secret[name] }) {
		risks = append(risks, "A secret is passed as an argument, which other programs on this machine can see.")
	}
	encoded, _ := json.Marshal(server) // strings always encode
	if _, secrets := entry.Redact(encoded); len(secrets) > 0 {
		risks = append(risks, "The record itself holds what looks like a secret. It is shown masked, and written as published.")
	}
	return risks
}

// variables lists what an entry refers to, less what has a default or is set in every shell.
func variables(server claude.Server) []string {
	texts := entry.Texts(server)
	all := strings.Join(texts, " ")
	return slices.DeleteFunc(slices.Sorted(slices.Values(entry.References(texts...))), func(name string) bool {
		hasDefault := !strings.Contains(all, "${"+name+"}")
		isAlwaysSet := slices.Contains([]string{"HOME", "PATH", "PWD", "USER"}, name)
		return hasDefault || isAlwaysSet || !shellName.MatchString(name)
	})
}
