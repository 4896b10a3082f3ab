package instructions

import (
	"cmp"
	"strings"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/markdown"
)

// The times at which a file loads.
const (
	Always   = "always"
	OnDemand = "on demand"
	Never    = "never"
)

// MaxDescription is how much of a skill's description Claude Code lists.
const MaxDescription = 1536

// Costs returns the cost of each file, in the same order, for a session started at the root.
func Costs(files []*File) []sidecar.FileCost {
	loads := loadTimes(files)
	costs := make([]sidecar.FileCost, len(files))
	for i, f := range files {
		text := strings.TrimSpace(markdown.Loaded(f.Source))
		cost := sidecar.FileCost{
			File: f.Path, Kind: string(f.Kind), Loads: cmp.Or(loads[f], Never),
			Lines: strings.Count(text, "\n") + min(len(text), 1), Tokens: tokens(len(text)),
		}
		isListed := !f.DescribesProject() && f.Base == "." && !f.Header.ByHand() && !f.Header.Paths.Scoped()
		switch {
		case cost.Loads == Always:
			cost.StartTokens = cost.Tokens
		case cost.Loads == OnDemand && isListed:
			firstLine, _, _ := strings.Cut(text, "\n") // stands in for a description
			cost.StartTokens = tokens(min(len(cmp.Or(f.Header.Description, firstLine))+len(f.Header.WhenToUse), MaxDescription))
		}
		costs[i] = cost
	}
	return costs
}

// loadTimes has Always or OnDemand for each file that can load.
func loadTimes(files []*File) map[*File]string {
	loads := map[*File]string{}
	var load func(f *File, when string)
	load = func(f *File, when string) {
		if f.Err != nil || f.Excluded || loads[f] == Always || loads[f] == when {
			return
		}
		loads[f] = when
		for _, imported := range f.Imports {
			load(imported, when)
		}
	}
	for _, f := range files {
		switch {
		case f.Kind == Imported, f.Kind == Plan, f.Excluded, f.Misplaced() != "", f.HiddenBy(files) != nil:
		case f.Base != "." || !f.DescribesProject():
			load(f, OnDemand)
		case f.Kind == Rule && f.Header.Paths.Scoped():
			load(f, OnDemand)
			// A rule's paths do not hold for what it imports.
			for _, imported := range f.Imports {
				if !imported.Header.Paths.Scoped() {
					load(imported, Always)
				}
			}
		default:
			load(f, Always)
		}
	}
	return loads
}

func tokens(bytes int) int { return (bytes + 3) / 4 }
