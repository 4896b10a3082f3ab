package tools

import (
	"context"
	"slices"
	"strings"

	registrybrowser "plugdeck/plugins/registry-browser"
	"plugdeck/plugins/registry-browser/internal/mirror"
	"plugdeck/plugins/registry-browser/internal/plan"
	"plugdeck/plugins/registry-browser/internal/record"
	"plugdeck/sdk"
	"plugdeck/sdk/fit"
)

// Show returns a server's record, its ways and its inputs.
func (t *Tools) Show(ctx context.Context, call *sdk.Call, in registrybrowser.ShowInput) (registrybrowser.ShowResult, error) {
	found, err := lookUp(ctx, call, in.Name, in.Source, false)
	if err != nil {
		return registrybrowser.ShowResult{}, err
	}
	result, err := found.show(in.Via)
	if err == nil && call.Paged(in.Cursor) {
		inputs := result.Inputs
		result.Inputs = nil
		page, _, _ := sdk.Paginate(inputs, in.Cursor, 0) // the second call reports a bad cursor
		result.Inputs, result.Next, err = sdk.Paginate(inputs, in.Cursor, len(fit.Rows(page, fit.Page-fit.Size(result))))
	}
	return result, err
}

// ShowAndPlan returns a server's record and the plan of its install, from one look-up.
func (t *Tools) ShowAndPlan(
	ctx context.Context, call *sdk.Call, in registrybrowser.InstallInput,
) (*registrybrowser.ShowResult, *registrybrowser.InstallResult, error) {
	found, err := lookUp(ctx, call, in.Name, in.Source, false)
	if err != nil {
		return nil, nil, err
	}
	shown, err := found.show(in.Via)
	if err != nil {
		return nil, nil, err
	}
	planned, err := found.install(ctx, call, in)
	if err != nil {
		return nil, nil, err
	}
	return &shown, &planned, nil
}

// candidate is a record, with what a person should know before trusting it.
type candidate struct {
	record.Record
	cautions []string
}

func lookUp(ctx context.Context, call *sdk.Call, name, source string, fresh bool) (candidate, error) {
	return withMirror(ctx, call, func(m *mirror.Mirror) (candidate, error) {
		found, err := m.Lookup(ctx, strings.TrimSpace(name), sourceOf(source), fresh)
		if err != nil {
			return candidate{}, err
		}
		c := candidate{Record: found.Record}
		others, err := m.Lookalikes(ctx, found.Record)
		if len(others) > 0 {
			c.cautions = append(c.cautions,
				"Its name is like that of "+strings.Join(others, " and ")+", from another publisher. Check that this is the one you mean.")
		}
		if found.Stale != "" {
			c.cautions = append(c.cautions, "This is the record as last fetched. The registry could not confirm it: "+found.Stale+".")
		}
		return c, err
	})
}

func (c candidate) show(via string) (registrybrowser.ShowResult, error) {
	chosen, err := plan.Make(c.Record, via, nil)
	result := registrybrowser.ShowResult{
		Server: serverOf(c.Record), Repository: c.Repository, Website: c.Website, UpdatedAt: c.Updated,
		Via: chosen.Via, Inputs: chosen.Inputs, Warnings: fitWarnings(slices.Concat(c.cautions, chosen.Warnings)), Note: untrusted,
	}
	result.Description = c.Description
	for _, way := range plan.Ways(c.Record) {
		p, _ := plan.Make(c.Record, way.Via, nil) // only a wrong way or input is an error
		result.Ways = append(result.Ways, registrybrowser.Way{Via: way.Via, Target: fit.Line(way.Target.String(), 300), Outcome: p.Outcome})
	}
	return result, err
}

// fitWarnings cuts a list of warnings to fit a result. A confirmation has them all.
func fitWarnings(warnings []string) []string {
	if n := len(fit.Rows(warnings, 10_000)); n < len(warnings) {
		return append(warnings[:n:n], "Further warnings were left out for length.")
	}
	return warnings
}
