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

// Tone says whether a tile needs attention. Its values are the stylesheet's classes.
type Tone string

// The tones.
const (
	Fine    Tone = "ok"
	Warning Tone = "warn"
	Failure Tone = "bad"
)

// Tile is one subject. Its text is masked.
type Tile struct {
	Title, Summary string
	Tone           Tone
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
	s := Status{Hooked: register.Hooked(k) && client.Tone != Failure}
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
	tile := Tile{Title: "Claude Code"}
	for _, finding := range doctor.Registration(ctx, k, c) {
		text := strings.ToUpper(finding.Text[:1]) + finding.Text[1:] + "."
		if finding.Level == doctor.Wrong && tile.Tone != Failure {
			tile.Tone, tile.Summary = Failure, text
		} else if finding.Level == doctor.Note && tile.Tone == "" {
			tile.Tone, tile.Summary = Warning, text
		}
	}
	return tile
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
	return Tile{Title: "Undo", Tone: Warning, Summary: summary, Path: "/plugins"}
}

func pluginTile(ctx context.Context, k *kernel.Kernel, c *catalog.Catalog, plugin *catalog.Plugin, hooked bool) Tile {
	if plugin.Err != nil {
		return Tile{Title: plugin.Name, Tone: Failure, Summary: fit.Line(plugin.Err.Error(), 300), Path: "/plugins"}
	}
	if !plugin.Manifest.GetHasTile() {
		return Tile{}
	}
	ctx, cancel := context.WithTimeout(ctx, tileTimeout)
	defer cancel()
	invocation := &proto.Invocation{Target: &proto.Invocation_Tile{Tile: &proto.TileCall{Hooked: hooked}}}
	outcome, err := k.Invoke(ctx, c, plugin, invocation, kernel.Caller{Door: sdk.DoorDashboard})
	if ctx.Err() != nil {
		return Tile{Title: plugin.Name, Tone: Warning, Summary: "It is still busy. Look again in a moment."}
	} else if err != nil {
		return Tile{Title: plugin.Name, Tone: Failure, Summary: fit.Line(err.Error(), 300)}
	}
	got, line := outcome.GetTile(), func(text []byte, size int) string { return fit.Line(string(text), size) }
	tile := Tile{Title: line(got.GetTitle(), 60), Summary: line(got.GetSummary(), 300), Tone: toneOf(got.GetStatus())}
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

func toneOf(status proto.DoctorResult_Check_Status) Tone {
	switch status {
	case proto.DoctorResult_Check_STATUS_OK:
		return Fine
	case proto.DoctorResult_Check_STATUS_WARNING:
		return Warning
	default:
		return Failure
	}
}

// spendingTile is empty on a day on which no model was called.
func spendingTile(ctx context.Context, k *kernel.Kernel, c *catalog.Catalog) Tile {
	tile := Tile{Title: "Spending", Tone: Fine, Path: "/plugins#usage"}
	rows, err := k.Models(c.Config).Usage(ctx, 1)
	if err != nil {
		tile.Tone, tile.Summary = Failure, fit.Line(err.Error(), 300)
	}
	if len(rows) == 0 {
		return tile
	}
	var spent float64
	var unpriced int64
	for _, row := range rows {
		if row.CostUSD == nil {
			unpriced += row.InputTokens + row.OutputTokens
		} else {
			spent += *row.CostUSD
		}
	}
	limit := c.Config.Models.DailyLimitUSD
	if tile.Summary = fmt.Sprintf("$%.2f of today's $%.2f, in all projects.", spent, limit); unpriced > 0 {
		tile.Summary += fmt.Sprintf(" Another %d tokens have no known price.", unpriced)
	}
	if spent >= 0.8*limit && spent > 0 {
		tile.Tone = Warning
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
	return Tile{Title: "Switched off", Tone: Warning, Summary: summary, Path: "/plugins"}
}
