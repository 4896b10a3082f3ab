package sdk

import (
	"net/url"

	"plugdeck/proto"
)

// The groups of the dashboard's navigation, in their order. Any other follows them.
const (
	GroupUndo         = proto.GroupUndo
	GroupInstructions = proto.GroupInstructions
	GroupAsk          = proto.GroupAsk
	GroupServers      = proto.GroupServers
)

// TileRequest is what the host knows when it asks for a [Tile].
type TileRequest struct {
	// Hooked says that Claude Code runs plugdeck's hooks in the project.
	Hooked bool
}

// Tile is how things stand with a plugin in one project. All of it is plain text. One without a Summary is not shown.
type Tile struct {
	Title string
	// Status says whether it needs attention.
	Status CheckStatus
	// Summary is a sentence or two.
	Summary string
	// Page is the name of the plugin's page that has the rest.
	Page string
	// Rows are the few things that matter most, the first of them first. The dashboard shows five, and a terminal one.
	Rows []TileRow
}

// TileRow is one line of a [Tile].
type TileRow struct {
	Text, Detail string
	// Link, if set, is the label of a link to the tile's page with Query.
	Link  string
	Query url.Values
}

func (t Tile) message() *proto.Tile {
	tile := &proto.Tile{Title: []byte(t.Title), Status: proto.DoctorResult_Check_Status(t.Status), Summary: []byte(t.Summary), Page: t.Page}
	for _, row := range t.Rows {
		tile.Rows = append(tile.Rows, &proto.Tile_Row{
			Text: []byte(row.Text), Detail: []byte(row.Detail), Link: []byte(row.Link), Query: []byte(row.Query.Encode()),
		})
	}
	return tile
}
