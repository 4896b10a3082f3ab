// Package audit holds an installed server against the index. It fetches nothing.
package audit

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"plugdeck/plugins/registry-browser/internal/client"
	"plugdeck/plugins/registry-browser/internal/entry"
	"plugdeck/plugins/registry-browser/internal/index"
	"plugdeck/plugins/registry-browser/internal/plan"
	"plugdeck/plugins/registry-browser/internal/record"
	"plugdeck/sdk/claude"
	"plugdeck/sdk/fit"
)

// Kind is a kind of flag.
type Kind string

// The kinds.
const (
	Deleted    Kind = "deleted"
	Deprecated Kind = "deprecated"
	Updated    Kind = "updated"
	Unpinned   Kind = "unpinned"
	Secret     Kind = "clear-secret"
	Invalid    Kind = "invalid"
)

// Flag is something wrong with an installed server.
type Flag struct {
	Kind   Kind   `json:"kind"`
	Detail string `json:"detail"`
}

// Grave reports whether the flag calls for action now.
func (f Flag) Grave() bool { return f.Kind == Deleted || f.Kind == Secret || f.Kind == Invalid }

// Report is what is known of an entry.
type Report struct {
	Target record.Target
	// Record is the zero one if no registry is known to list the server.
	Record record.Record
	// Via is the record's way that the entry uses, if it still has it.
	Via string
	// OtherVersion says that the entry is pinned to another version than the record's.
	OtherVersion bool
	Flags        []Flag
}

// Has reports whether the entry has a flag of this kind.
func (r *Report) Has(kind Kind) bool {
	return slices.ContainsFunc(r.Flags, func(f Flag) bool { return f.Kind == kind })
}

func (r *Report) flag(kind Kind, format string, args ...any) {
	r.Flags = append(r.Flags, Flag{kind, fit.Line(fmt.Sprintf(format, args...), 500)})
}

// Check audits the entry at key. It knows a server by its receipt or, if it was
// added some other way, by its package or address.
func Check(ctx context.Context, x *index.Index, scope client.Scope, key string, written json.RawMessage) (Report, error) {
	var server claude.Server
	var report Report
	if json.Unmarshal(written, &server) != nil || server.Command == "" && server.URL == "" {
		report.flag(Invalid, "It has no command or url, or a field of the wrong type.")
	}
	report.Target = entry.Target(server)
	if err := report.checkRegistry(ctx, x, scope, key); err != nil {
		return report, err
	}
	if !report.Target.Pinned() {
		report.flag(Unpinned, "It names no exact version, so what runs can change at any start.")
	}
	_, secrets, err := entry.Redact(written)
	if len(secrets) > 0 {
		var labels []string
		for _, secret := range secrets {
			labels = append(labels, secret.Label())
		}
		report.flag(Secret, "A secret is written in the clear, in %s. Move it to a variable, and refer to that as ${NAME}.", strings.Join(labels, ", "))
	}
	return report, err
}

func (r *Report) checkRegistry(ctx context.Context, x *index.Index, scope client.Scope, key string) error {
	if r.Target.Name == "" {
		return nil
	}
	receipt, err := scope.Receipt(ctx, key, r.Target)
	if err != nil {
		return err
	}
	var found []record.Record
	if receipt.Name == "" {
		found, err = x.Offering(ctx, r.Target)
	} else {
		r.Record = record.Record{Source: receipt.Source, Name: receipt.Name}
		found, err = x.Named(ctx, receipt.Name)
		found = slices.DeleteFunc(found, func(other record.Record) bool { return other.Source != receipt.Source })
	}
	if err != nil || len(found) == 0 {
		return err
	}
	r.Record = found[0]
	ways := plan.Ways(r.Record)
	if i := slices.IndexFunc(ways, func(way plan.Way) bool { return way.Target.ID() == r.Target.ID() }); i >= 0 {
		r.Via = ways[i].Via
	}
	withdrawn, err := x.Withdrawn(ctx, r.Record.Name)
	// A remote runs whatever its publisher serves today, so only a package has a version of its own to withdraw.
	withdrawn = slices.DeleteFunc(withdrawn, func(old record.Record) bool {
		offered, ok := r.offered(old)
		return !ok || r.Target.Version == "" || offered.Version != r.Target.Version
	})
	latest, offered := r.offered(r.Record)
	r.OtherVersion = r.Target.Pinned() && latest.Version != r.Target.Version
	standing, subject := r.Record, ""
	if standing.Status.Listed() && len(withdrawn) > 0 && latest.Version != r.Target.Version {
		standing, subject = withdrawn[0], "Version "+withdrawn[0].Version+": "
	}
	if standing.Status == record.Deleted {
		r.flag(Deleted, "%s%s", subject, plan.Standing(standing))
	} else if standing.Status != record.Active {
		r.flag(Deprecated, "%s%s", subject, plan.Standing(standing))
	}
	switch {
	case !r.Record.Status.Listed():
	case offered && r.Target.Pinned() && latest.Pinned() && Newer(latest.Version, r.Target.Version):
		r.flag(Updated, "The registry has %s, and this is %s.", latest.Version, r.Target.Version)
	case (!offered || r.Target.Kind == "remote") && receipt.Name != "" && Newer(r.Record.Version, receipt.Version):
		r.flag(Updated, "The registry has %s, and this was installed from %s.", r.Record.Version, receipt.Version)
	}
	return err
}

// offered returns a record's own form of the installed package.
func (r *Report) offered(from record.Record) (record.Target, bool) {
	for _, target := range from.Targets() {
		if target.ID() == r.Target.ID() {
			return target, true
		}
	}
	return record.Target{}, false
}

// Newer reports whether the registry's version follows the installed one. Of
// two that cannot be ordered, the registry's latest is taken to.
func Newer(latest, installed string) bool {
	a, b := "v"+strings.TrimPrefix(latest, "v"), "v"+strings.TrimPrefix(installed, "v")
	if semver.IsValid(a) && semver.IsValid(b) {
		return semver.Compare(a, b) > 0
	}
	return a != b
}
