package record

import (
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"plugdeck/sdk/fit"
)

// smitheryMirror is the namespace under which Smithery lists other people's servers in the official registry.
const smitheryMirror = "ai.smithery/"

// Publisher is who holds a server's namespace.
type Publisher struct {
	// Owner is the account, or the domain without its suffix: stripe for com.stripe, ann for io.github.ann.
	Owner string
	// Labels are the owner and any subdomains.
	Labels string
	// Domain is the owner with its suffix, or empty on Smithery.
	Domain string
	// Verified says that the namespace is a domain of its own, or that Smithery vouches for the server.
	Verified bool
}

// Publisher reads the namespace.
func (r Record) Publisher() Publisher {
	namespace, _, _ := strings.Cut(strings.ToLower(r.Name), "/")
	if r.Source == Smithery {
		namespace = strings.TrimPrefix(namespace, "@")
		return Publisher{Owner: namespace, Labels: namespace, Verified: r.Vetted}
	}
	if strings.HasPrefix(r.Name, smitheryMirror) {
		return Publisher{}
	}
	labels := strings.Split(namespace, ".")
	slices.Reverse(labels)
	domain := strings.Join(labels, ".")
	suffix, icann := publicsuffix.PublicSuffix(domain)
	own, below := strings.CutSuffix(domain, "."+suffix)
	owner := own[strings.LastIndexByte(own, '.')+1:]
	return Publisher{Owner: owner, Labels: own, Domain: owner + "." + suffix, Verified: icann && below}
}

// Short is the name without its namespace.
func (r Record) Short() string { return r.Name[strings.IndexByte(r.Name, '/')+1:] }

// Subject is what the name says the server is for, in lower case with dashes:
// pvpc for io.github.ann/pvpc-mcp-server, and stripe for com.stripe/mcp.
func (r Record) Subject() string {
	for _, text := range []string{r.Short(), r.Publisher().Owner} {
		words := strings.FieldsFunc(strings.ToLower(text), func(c rune) bool { return (c < 'a' || c > 'z') && (c < '0' || c > '9') })
		if words = slices.DeleteFunc(words, func(w string) bool { return w == "mcp" || w == "server" }); len(words) > 0 {
			return strings.Join(words, "-")
		}
	}
	return "server"
}

// Runs lists how the server can run: its package types, and "remote".
func (r Record) Runs() []string {
	var kinds []string
	for _, p := range r.Packages {
		if kind := fit.Line(p.RegistryType, 20); !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	if len(r.Remotes) > 0 || r.Hosted {
		return append(kinds, "remote")
	}
	if r.Source == Smithery && len(kinds) == 0 {
		return []string{"mcpb"}
	}
	return kinds
}

// Targets lists the packages and addresses that the server runs from.
func (r Record) Targets() []Target {
	var targets []Target
	for _, p := range r.Packages {
		targets = append(targets, p.Target())
	}
	for _, remote := range r.Remotes {
		targets = append(targets, ParseTarget("remote", remote.URL))
	}
	return slices.DeleteFunc(targets, func(t Target) bool { return t.Name == "" })
}

// Identities lists marks that two records share only if they are one server.
// They must run from all the same places: sharing one address would let a
// record with a package of its own stand in for another publisher's.
func (r Record) Identities() []string {
	marks := []string{"name:" + strings.ToLower(r.Name)}
	var places []string
	for _, target := range r.Targets() {
		places = append(places, target.ID())
	}
	slices.Sort(places)
	// A templated address, such as {base}/mcp, is anybody's.
	if all := strings.Join(slices.Compact(places), " "); all != "" && !strings.Contains(all, "{") {
		marks = append(marks, all)
	}
	if mirrored, ok := strings.CutPrefix(r.Name, smitheryMirror); ok || r.Source == Smithery {
		marks = append(marks, "smithery:"+strings.ToLower(strings.ReplaceAll(strings.TrimPrefix(mirrored, "@"), "/", "-")))
	}
	return marks
}
