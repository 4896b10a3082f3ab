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

// ConfigOf returns the configuration file that a registered server names, or "".
func ConfigOf(server claude.Server) string {
	if i := slices.Index(server.Args, "--config"); i >= 0 && i+1 < len(server.Args) {
		return server.Args[i+1]
	}
	return ""
}

// SyncHooks brings the hooks of a registered place up to date. It keeps the
// executable that was registered, and leaves alone a place that uses another configuration.
func (p Place) SyncHooks(ctx context.Context) ([]Edit, error) {
	server, registered, err := p.Entry()
	if !registered {
		return nil, err
	}
	l := launch{executable: server.Command}
	if named := ConfigOf(server); named == p.Kernel.UserFile {
		l.flags = []string{"--config", named}
	} else if named != "" || p.Config != "" {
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
	places := []Place{{Kernel: k, Scope: claude.Project, Config: config}, {Kernel: k, Scope: claude.User, Config: config}}
	// A server that is shared with other folders does not show that this one wants hooks. Its record does.
	if local := (Place{Kernel: k, Scope: claude.Local, Config: config}); local.Root() == local.Holder() {
		places = append(places, local)
	}
	var failures []error
	for scan, more := (&proto.Scan{}), true; more; {
		page, err := places[0].records().Scan(ctx, scan)
		failures, more = append(failures, err), page.GetMore()
		for _, entry := range page.GetEntries() {
			var r record
			scan.After = entry.GetKey()
			if json.Unmarshal(entry.GetValue(), &r) != nil || r.Scope != claude.Local {
				continue
			}
			listed := func(p Place) bool { return p.Scope == claude.Local && p.Root() == r.Project }
			if _, err := os.Stat(r.Project); err == nil && !slices.ContainsFunc(places, listed) {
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
