package tools

import (
	"context"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	registrybrowser "plugdeck/plugins/registry-browser"
	"plugdeck/plugins/registry-browser/internal/mirror"
	"plugdeck/sdk"
)

// Tile names the installed servers that need mending, by what the local index knows. It asks no registry.
func (t *Tools) Tile(ctx context.Context, call *sdk.Call, _ sdk.TileRequest) (sdk.Tile, error) {
	return withMirror(ctx, call, func(m *mirror.Mirror) (sdk.Tile, error) {
		installed, err := (&auditor{mirror: m, offline: true}).checkAll(ctx, call)
		tile := sdk.Tile{Title: "MCP servers", Page: "studio"}
		// plugdeck's own entry is not one that the user chose, so it counts only if it needs mending.
		installed.Servers = slices.DeleteFunc(installed.Servers, func(s registrybrowser.Installed) bool {
			return s.Key == "plugdeck" && !slices.ContainsFunc(s.Flags, registrybrowser.Flag.Grave)
		})
		for _, server := range installed.Servers {
			if i := slices.IndexFunc(server.Flags, registrybrowser.Flag.Grave); i >= 0 {
				flag := server.Flags[i]
				tile.Rows = append(tile.Rows, sdk.TileRow{Text: server.Key + ": " + flag.Label(), Detail: flag.Detail, Link: "Mend"})
			}
		}
		switch count := english.Plural(len(installed.Servers), "server", ""); {
		case len(installed.Problems) > 0:
			tile.Status, tile.Summary = sdk.CheckFailure, installed.Problems[0]
		case len(tile.Rows) > 0:
			tile.Status = sdk.CheckWarning
			tile.Summary = fmt.Sprintf("%d of %s to mend.", len(tile.Rows), count)
		case len(installed.Servers) > 0:
			tile.Summary = count + ", and none known to need mending."
		}
		return tile, err
	})
}
