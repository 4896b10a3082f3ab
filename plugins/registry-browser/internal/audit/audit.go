// Package audit holds an installed server against the index. It fetches nothing.
package audit

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	registrybrowser "plugdeck/plugins/registry-browser"
	"plugdeck/plugins/registry-browser/internal/client"
	"plugdeck/plugins/registry-browser/internal/entry"
	"plugdeck/plugins/registry-browser/internal/index"
	"plugdeck/plugins/registry-browser/internal/plan"
	"plugdeck/plugins/registry-browser/internal/record"
	"plugdeck/sdk/fit"
)

// Report is what is known of an entry.
type Report struct {
	Target record.Target
	// Record is the zero one if no registry is known to list the server.
	Record record.Record
	// Via is the record's way that the entry uses, if it still has it.
	Via string
	// OtherVersion says that the entry is pinned to another version than the record's.
	OtherVersion bool
	Flags        []registrybrowser.Flag
	// Passed is the last check, if it succeeded and the entry has not changed since.
	Passed *client.LastCheck
}

// Has reports whether the entry has a flag of this kind.
func (r *Report) Has(kind registrybrowser.FlagKind) bool {
	return slices.ContainsFunc(r.Flags, func(f registrybrowser.Flag) bool { return f.Kind == kind })
}

func (r *Report) flag(kind registrybrowser.FlagKind, format string, args ...any) {
	r.Flags = append(r.Flags, registrybrowser.Flag{Kind: kind, Detail: fit.Line(fmt.Sprintf(format, args...), 500)})
}

// Check audits an entry. It knows a server by its receipt or, if it was
// added some other way, by its package or address.
func Check(ctx context.Context, x *index.Index, e client.Entry) (Report, error) {
	var report Report
	if err := entry.Validate(e.Written); err != nil {
		report.flag(registrybrowser.FlagInvalid, "Claude Code cannot use it: %v.", err)
	}
	report.Target = entry.Target(entry.Decode(e.Written))
	if err := report.addLastCheck(ctx, e); err != nil {
		return report, err
	}
	if err := report.checkRegistry(ctx, x, e); err != nil {
		return report, err
	}
	if !report.Target.Pinned() {
		report.flag(registrybrowser.FlagUnpinned, "It names no exact version, so what runs can change at any start.")
	}
	if _, secrets := entry.Redact(e.Written); len(secrets) > 0 {
		var labels []string
		for _, secret := range secrets {
			labels = append(labels, secret.Label())
		}
		report.flag(registrybrowser.FlagSecret,
			"A secret is written in the clear, in %s. Move it to a variable, and refer to that as ${NAME}.", strings.Join(labels, ", "))
	}
	return report, nil
}

func (r *Report) addLastCheck(ctx context.Context, e client.Entry) error {
	last, err := e.LastCheck(ctx, r.Target)
	switch {
	case last.Revision != client.Revision(e.Written):
	case last.Cause != "":
		r.flag(registrybrowser.FlagFailed, "%s", last.Cause)
	default:
		r.Passed = &last
	}
	if len(last.Changes) > 0 {
		r.flag(registrybrowser.FlagChanged, "%s", strings.Join(last.Changes, " "))
	}
	return err
}

func (r *Report) checkRegistry(ctx context.Context, x *index.Index, e client.Entry) error {
	if r.Target.Name == "" {
		return nil
	}
	receipt, err := e.Receipt(ctx, r.Target)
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
	r.checkStatus(withdrawn)
	r.checkVersion(receipt)
	return err
}

// checkStatus flags a server that was deleted or deprecated, or whose installed version was.
func (r *Report) checkStatus(withdrawn []record.Record) {
	// A remote runs whatever its publisher serves today, so only a package has a version of its own to withdraw.
	withdrawn = slices.DeleteFunc(withdrawn, func(old record.Record) bool {
		offered, ok := r.offered(old)
		return !ok || r.Target.Version == "" || offered.Version != r.Target.Version
	})
	latest, _ := r.offered(r.Record)
	standing, subject := r.Record, ""
	if standing.Status.Listed() && len(withdrawn) > 0 && latest.Version != r.Target.Version {
		standing, subject = withdrawn[0], "Version "+withdrawn[0].Version+": "
	}
	if standing.Status == record.Deleted {
		r.flag(registrybrowser.FlagDeleted, "%s%s", subject, plan.StatusNote(standing))
	} else if standing.Status != record.Active {
		r.flag(registrybrowser.FlagDeprecated, "%s%s", subject, plan.StatusNote(standing))
	}
}

// checkVersion flags an entry that is behind the registry: by its package's version, or else by its receipt.
func (r *Report) checkVersion(receipt client.Receipt) {
	latest, offered := r.offered(r.Record)
	r.OtherVersion = r.Target.Pinned() && latest.Version != r.Target.Version
	bothPinned := offered && r.Target.Pinned() && latest.Pinned()
	hasNoVersion := !offered || r.Target.Kind == "remote"
	switch {
	case !r.Record.Status.Listed():
	case bothPinned && Newer(latest.Version, r.Target.Version):
		r.flag(registrybrowser.FlagUpdated, "The registry has %s, and this is %s.", latest.Version, r.Target.Version)
	case hasNoVersion && receipt.Name != "" && Newer(r.Record.Version, receipt.Version):
		r.flag(registrybrowser.FlagUpdated, "The registry has %s, and this was installed from %s.", r.Record.Version, receipt.Version)
	}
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
