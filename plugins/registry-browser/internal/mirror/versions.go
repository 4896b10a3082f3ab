package mirror

import (
	"context"
	"fmt"
	"slices"

	"plugdeck/plugins/registry-browser/internal/record"
	"plugdeck/plugins/registry-browser/internal/registry"
	"plugdeck/sdk"
)

// versionsRead says that the earlier versions of a server are in an index. Any other value means that they are not.
type versionsRead struct {
	Index string `json:"index"`
}

func (versionsRead) RecordVersion() int { return 1 }

// ReadVersions adds an official server's withdrawn versions to the index. A first sync
// lists only latest versions and later ones bring every change, so it asks once for each server.
// problem says why the registry could not be asked.
func (m *Mirror) ReadVersions(ctx context.Context, name string) (problem string, err error) {
	client, isOn := m.clients[record.Official]
	key, done := "versions/"+name, versionsRead{Index: m.ID}
	if read, _, err := sdk.Load[versionsRead](ctx, m.call.Bucket, key); err != nil || read == done || !isOn {
		return "", err
	}
	asking, cancel := context.WithTimeout(ctx, liveTimeout)
	defer cancel()
	versions, err := registry.Official{Client: client}.Versions(asking, name)
	if err != nil {
		cause := m.explain(record.Official, err)
		return fmt.Sprintf("An outdated version may have been deleted, and the registry could not say: %s.", cause), ctx.Err()
	}
	withdrawn := slices.DeleteFunc(versions, func(r record.Record) bool { return !r.Superseded || r.Status == record.Active })
	if err := m.Put(ctx, 0, withdrawn); err != nil {
		return "", err
	}
	return "", sdk.Save(ctx, m.call.Bucket, key, done)
}
