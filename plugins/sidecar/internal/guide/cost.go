package guide

import (
	"slices"
	"strings"

	"plugdeck/plugins/sidecar/internal/markdown"
)

// Cost is what a file takes of the model's context.
type Cost struct {
	File string `json:"file"`
	Kind Kind   `json:"kind"`
	// Loads is "always", "on demand" or "never".
	Loads string `json:"loads"`
	Lines int    `json:"lines"`
	// Tokens is its size once loaded, at four bytes a token.
	Tokens int `json:"tokens"`
	// StartTokens is what every session pays for it: all of it, its description, or nothing.
	StartTokens int `json:"start_tokens"`
}

// The times at which a file loads.
const (
	Always   = "always"
	OnDemand = "on demand"
	Never    = "never"
)

// MaxDescription is how much of a skill's description Claude Code lists.
const MaxDescription = 1536

// HiddenBy returns the CLAUDE.md that keeps f, an AGENTS.md, from loading, or nothing.
func (f *File) HiddenBy(files []*File) *File {
	if f.Kind != Memory || f.Named("AGENTS.md") == "" || f.isClaude() {
		return nil
	}
	var hider *File
	for _, other := range files {
		if other != f && slices.Contains(other.Imports, f) {
			return nil
		}
		above := other.Base == "." || other.Base == f.Base || strings.HasPrefix(f.Base, other.Base+"/")
		if other.isClaude() && above && (hider == nil || other.Base == f.Base && hider.Base != f.Base) {
			hider = other
		}
	}
	return hider
}

func (f *File) isClaude() bool { return f.Named("CLAUDE.md") != "" || f.Named("CLAUDE.local.md") != "" }

// Costs returns the cost of each file, in the same order, for a session started at the root.
func Costs(files []*File) []Cost {
	always := map[*File]bool{}
	var load func(*File)
	load = func(f *File) {
		if !always[f] {
			always[f] = true
			for _, imported := range f.Imports {
				load(imported)
			}
		}
	}
	for _, f := range files {
		if f.Base == "." && (f.Kind == Memory && f.HiddenBy(files) == nil || f.Kind == Rule && len(f.Header.Paths) == 0) {
			load(f)
		}
	}
	costs := make([]Cost, len(files))
	for i, f := range files {
		text := strings.TrimSpace(markdown.Loaded(f.Source))
		cost := Cost{File: f.Path, Kind: f.Kind, Loads: OnDemand, Lines: strings.Count(text, "\n") + min(len(text), 1), Tokens: tokens(len(text))}
		switch {
		case f.Err != nil, f.Kind == Plan, f.HiddenBy(files) != nil:
			cost.Loads = Never
		case always[f]:
			cost.Loads, cost.StartTokens = Always, cost.Tokens
		case !f.Standing() && f.Base == "." && !f.Header.ByHand():
			cost.StartTokens = tokens(min(len(f.Header.Description)+len(f.Header.WhenToUse), MaxDescription))
		}
		costs[i] = cost
	}
	return costs
}

func tokens(bytes int) int { return (bytes + 3) / 4 }
