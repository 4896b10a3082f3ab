// Package status gathers how a project stands, for the dashboard's first page and a bare `plugdeck`.
package status

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"plugdeck/host/internal/catalog"
	"plugdeck/host/internal/doctor"
	"plugdeck/host/internal/kernel"
	"plugdeck/host/internal/models"
	"plugdeck/host/internal/register"
	"plugdeck/host/internal/supervisor"
	"plugdeck/proto"
	"plugdeck/sdk"
	"plugdeck/sdk/fit"
)

const (
	// tileTimeout is how long a plugin has for its tile.
	tileTimeout = 3 * time.Second
	maxRows     = 5
)

// Tile is one subject. Its text is masked.
type Tile struct {
	Title, Summary string
	// Level says whether it needs attention.
	Level doctor.Level
	// Path is the address of the page that has the rest, or is empty.
	Path string
	Rows []Row
}

// Row is a line of a tile. Link, if set, is the label of a link to Path.
type Row struct {
	Text, Detail, Link, Path string
}

// Status is how a project stands.
type Status struct {
	// Hooked says that Claude Code runs plugdeck's hooks there.
	Hooked bool
	Tiles  []Tile
}

// Of asks every plugin at once.
func Of(ctx context.Context, k *kernel.Kernel, c *catalog.Catalog) Status {
	client := clientTile(ctx, k, c)
	s := Status{Hooked: register.Hooked(k) && client.Level != doctor.Wrong}
	plugins := c.ByGroup()
	tiles := make([]Tile, len(plugins))
	var asking sync.WaitGroup
	for i, plugin := range plugins {
		asking.Go(func() { tiles[i] = pluginTile(ctx, k, c, plugin, s.Hooked) })
	}
	asking.Wait()
	s.Tiles = slices.Concat([]Tile{client, unprotectedTile(c)}, tiles, []Tile{spendingTile(ctx, k, c), switchedOffTile(c)})
	s.Tiles = slices.DeleteFunc(s.Tiles, func(tile Tile) bool { return tile.Summary == "" })
	return s
}

// clientTile has the gravest thing that doctor would say of Claude Code, and is empty if all is well.
func clientTile(ctx context.Context, k *kernel.Kernel, c *catalog.Catalog) Tile {
	findings := doctor.Registration(ctx, k, c)
	for _, level := range []doctor.Level{doctor.Wrong, doctor.Note} {
		if i := slices.IndexFunc(findings, func(f doctor.Finding) bool { return f.Level == level }); i >= 0 {
			text := findings[i].Text
			return Tile{Title: "Claude Code", Level: level, Summary: strings.ToUpper(text[:1]) + text[1:] + "."}
		}
	}
	return Tile{}
}

// unprotectedTile speaks for the undo group when no working plugin is in it. Otherwise that plugin's own tile does.
func unprotectedTile(c *catalog.Catalog) Tile {
	for _, plugin := range c.Plugins {
		canUndo := plugin.Usable() == nil && plugin.Manifest.GetGroup() == proto.GroupUndo
		if canUndo || errors.Is(plugin.Err, supervisor.ErrStarting) {
			return Tile{}
		}
	}
	const summary = "This project is not protected: no plugin that can undo is working, so nothing is captured."
	return Tile{Title: "Undo", Level: doctor.Note, Summary: summary, Path: "/plugins"}
}

func pluginTile(ctx context.Context, k *kernel.Kernel, c *catalog.Catalog, plugin *catalog.Plugin, hooked bool) Tile {
	if plugin.Err != nil {
		return Tile{Title: plugin.Name, Level: doctor.Wrong, Summary: fit.Line(plugin.Err.Error(), 300), Path: "/plugins"}
	}
	if !plugin.Manifest.GetHasTile() {
		return Tile{}
	}
	ctx, cancel := context.WithTimeout(ctx, tileTimeout)
	defer cancel()
	invocation := &proto.Invocation{Target: &proto.Invocation_Tile{Tile: &proto.TileCall{Hooked: hooked}}}
	outcome, err := k.Invoke(ctx, c, plugin, invocation, kernel.Caller{Door: sdk.DoorDashboard})
	if ctx.Err() != nil {
		return Tile{Title: plugin.Name, Level: doctor.Note, Summary: "It is still busy. Look again in a moment."}
	} else if err != nil {
		return Tile{Title: plugin.Name, Level: doctor.Wrong, Summary: fit.Line(err.Error(), 300)}
	}
	got := outcome.GetTile()
	line := func(text []byte, size int) string { return fit.Line(string(text), size) }
	tile := Tile{Title: line(got.GetTitle(), 60), Summary: line(got.GetSummary(), 300), Level: doctor.LevelOf(got.GetStatus())}
	if slices.ContainsFunc(plugin.Manifest.GetPages(), func(page *proto.Page) bool { return page.GetName() == got.GetPage() }) {
		tile.Path = "/" + plugin.Name + "/" + got.GetPage()
	}
	for _, sent := range got.GetRows()[:min(len(got.GetRows()), maxRows)] {
		row := Row{Text: line(sent.GetText(), 120), Detail: line(sent.GetDetail(), 120)}
		if tile.Path != "" {
			row.Link, row.Path = line(sent.GetLink(), 30), tile.Path+"?"+string(sent.GetQuery())
		}
		tile.Rows = append(tile.Rows, row)
	}
	return tile
}

// spendingTile is empty on a day on which no model was called.
func spendingTile(ctx context.Context, k *kernel.Kernel, c *catalog.Catalog) Tile {
	tile := Tile{Title: "Spending", Level: doctor.OK, Path: "/plugins#usage"}
	rows, err := k.Models(c.Config).Usage(ctx, 1)
	if err != nil {
		tile.Level, tile.Summary = doctor.Wrong, fit.Line(err.Error(), 300)
	}
	if len(rows) == 0 {
		return tile
	}
	used := models.Total(rows)
	limit := c.Config.Models.DailyLimitUSD
	tile.Summary = fmt.Sprintf("$%.2f of today's $%.2f, in all projects.", used.USD, limit)
	if used.Tokens > 0 {
		tile.Summary += fmt.Sprintf(" Another %d tokens have no known price.", used.Tokens)
	}
	if used.USD >= 0.8*limit && used.USD > 0 {
		tile.Level = doctor.Note
	}
	return tile
}

func switchedOffTile(c *catalog.Catalog) Tile {
	var names []string
	for _, plugin := range c.Plugins {
		if !plugin.Config.On() {
			names = append(names, plugin.Name)
		}
	}
	if len(names) == 0 {
		return Tile{}
	}
	summary := strings.Join(names, ", ") + ". To switch one on: plugdeck plugin enable NAME"
	return Tile{Title: "Switched off", Level: doctor.Note, Summary: summary, Path: "/plugins"}
}
