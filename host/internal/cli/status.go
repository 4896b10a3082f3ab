package cli

import (
	"context"
	"fmt"

	"plugdeck/host/internal/kernel"
	"plugdeck/host/internal/status"
	"plugdeck/host/internal/terminal"
	"plugdeck/sdk/project"
)

// showStatus is a bare `plugdeck`. Outside a project there is nothing to say but the help.
func (a *app) showStatus(ctx context.Context, k *kernel.Kernel, _ []string) error {
	if project.Scannable(k.Project) != nil {
		return a.root.Help()
	}
	c, err := k.Load(ctx, kernel.Loading{})
	if err != nil {
		return err
	}
	fmt.Println(terminal.Styled("bold", terminal.Harmless(k.Project)))
	printTiles(status.Of(ctx, k, c).Tiles)
	fmt.Println(terminal.Styled("dim", "More: plugdeck dashboard, plugdeck doctor, plugdeck --help"))
	return nil
}

func printTiles(tiles []status.Tile) {
	for _, tile := range tiles {
		fmt.Println(terminal.Styled(levelStyles[tile.Level], terminal.Harmless(tile.Title+":")), terminal.Harmless(tile.Summary))
		if len(tile.Rows) > 0 {
			say("  %s  %s", tile.Rows[0].Text, tile.Rows[0].Detail)
		}
	}
}
