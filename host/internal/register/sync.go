package register

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"

	"plugdeck/host/internal/kernel"
	"plugdeck/proto"
	"plugdeck/sdk/claude"
)

// Entry returns our server in this place, and whether there is one.
func (p Place) Entry() (claude.Server, bool, error) {
	servers, err := p.servers().List()
	return servers[serverKey], ourServer(servers[serverKey]), err
}

// SyncHooks brings the hooks of a registered place up to date. It keeps the
// executable that was registered, and leaves alone a place that uses another configuration.
func (p Place) SyncHooks(ctx context.Context) ([]Edit, error) {
	server, registered, err := p.Entry()
	if !registered {
		return nil, err
	}
	l := launch{executable: server.Command}
	if i := slices.Index(server.Args, "--config"); i >= 0 && i+1 < len(server.Args) {
		l.flags = server.Args[i : i+2]
	}
	if l.flags == nil && p.Config != "" || l.flags != nil && l.flags[1] != p.Kernel.UserFile {
		return nil, nil
	}
	c, err := p.catalog(ctx)
	if err != nil {
		return nil, err
	}
	steps := []step{{p.settings(), "the hooks", func(old []byte) ([]byte, error) { return setHooks(old, wantedHooks(c, l, p.Scope)) }}}
	if p.DryRun {
		return try(steps)
	}
	return apply(ctx, steps)
}

// SyncAll brings hooks up to date in the three scopes of this project, and in
// the local scope of every other project. Another project's shared files are its team's.
func SyncAll(ctx context.Context, k *kernel.Kernel, config string) ([]Edit, error) {
	var places []Place
	for _, scope := range claude.Scopes() {
		places = append(places, Place{Kernel: k, Scope: scope, Config: config})
	}
	var failures []error
	for scan, more := (&proto.Scan{}), true; more; {
		page, err := places[0].records().Scan(ctx, scan)
		failures, more = append(failures, err), page.GetMore()
		for _, entry := range page.GetEntries() {
			var r record
			scan.After = entry.GetKey()
			if json.Unmarshal(entry.GetValue(), &r) != nil || r.Scope != claude.Local || r.Project == k.Project {
				continue
			}
			if _, err := os.Stat(r.Project); err == nil {
				places = append(places, Place{Kernel: k.At(r.Project), Scope: r.Scope, Config: config})
			}
		}
	}
	var edits []Edit
	for _, place := range places {
		made, err := place.SyncHooks(ctx)
		edits, failures = append(edits, made...), append(failures, err)
	}
	return edits, errors.Join(failures...)
}
