package plan

import (
	"cmp"
	"fmt"
	"slices"

	"plugdeck/plugins/registry-browser/internal/record"
	"plugdeck/sdk/fit"
)

// maxWays is the most ways of a server.
const maxWays = 20

// Way is one package or address of a server.
type Way struct {
	// Via names the way among the server's: its kind, with a number from the second on.
	Via    string
	Target record.Target

	pkg    record.Package
	remote record.Remote
}

// rank orders ways by preference. Pinned packages come first, and those that need Docker or .NET after a remote.
func (w Way) rank() int {
	kind := slices.Index([]string{"npm", "pypi", "remote", "oci", "nuget"}, w.Target.Kind)
	switch {
	case w.Target.Kind == "mcpb":
		return 30
	case kind < 0:
		return 50
	case !w.pkg.Stdio():
		return 40
	case !w.Target.Pinned():
		return 10 + 2*kind
	case w.remote.Type == "sse":
		return 2*kind + 1
	}
	return 2 * kind
}

// Ways lists the ways to install a server, the preferred first.
func Ways(r record.Record) []Way {
	var ways []Way
	for _, p := range r.Packages {
		ways = append(ways, Way{Target: p.Target(), pkg: p})
	}
	for _, remote := range r.Remotes {
		ways = append(ways, Way{Target: record.ParseTarget("remote", remote.URL), remote: remote})
	}
	slices.SortStableFunc(ways, func(a, b Way) int { return cmp.Compare(a.rank(), b.rank()) })
	count := map[string]int{}
	for i := range ways {
		via := cmp.Or(fit.Line(ways[i].Target.Kind, 20), "unknown")
		count[via]++
		if count[via] > 1 {
			via = fmt.Sprint(via, "-", count[via])
		}
		ways[i].Via = via
	}
	return ways[:min(len(ways), maxWays)]
}
