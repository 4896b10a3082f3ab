package registrybrowser

import (
	"context"
	"slices"
	"strings"
	"time"

	"plugdeck/plugins/registry-browser/internal/mirror"
	"plugdeck/plugins/registry-browser/internal/plan"
	"plugdeck/plugins/registry-browser/internal/record"
	"plugdeck/sdk"
	"plugdeck/sdk/fit"
)

// Input is something that the user can give a value for.
type Input = plan.Input

// ShowInput is the input of registry_show.
type ShowInput struct {
	Name   string `json:"name" min:"1" max:"200"`
	Source string `json:"source,omitempty" enum:"all,official,smithery" default:"all"`
	Via    string `json:"via,omitempty" max:"30" jsonschema:"The way whose inputs to list"`
	Cursor string `json:"cursor,omitempty"`
}

// ShowResult is the result of registry_show.
type ShowResult struct {
	Server
	Repository string    `json:"repository,omitempty"`
	Website    string    `json:"website,omitempty"`
	UpdatedAt  time.Time `json:"updated_at,omitzero"`
	// Ways has the preferred one first.
	Ways []Way `json:"ways"`
	// Via is the way that Inputs and Warnings are of.
	Via      string   `json:"via,omitempty"`
	Inputs   []Input  `json:"inputs"`
	Warnings []string `json:"warnings"`
	Note     string   `json:"note"`
	Next     string   `json:"next,omitempty"`
}

// Way is one way to install a server.
type Way struct {
	Via string `json:"via"`
	// Target is the package with its version, or the address.
	Target string `json:"target"`
	// Outcome is that of a plan without inputs.
	Outcome Outcome `json:"outcome"`
}

func show(ctx context.Context, call *sdk.Call, in ShowInput) (ShowResult, error) {
	found, err := lookUp(ctx, call, in.Name, in.Source, false)
	if err != nil {
		return ShowResult{}, err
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
			c.cautions = append(c.cautions, "Its name is like that of "+strings.Join(others, " and ")+", from another publisher. Check that this is the one you mean.")
		}
		if found.Stale != "" {
			c.cautions = append(c.cautions, "This is the record as last fetched. The registry could not confirm it: "+found.Stale+".")
		}
		return c, err
	})
}

func (c candidate) show(via string) (ShowResult, error) {
	chosen, err := plan.Make(c.Record, via, nil)
	result := ShowResult{
		Server: serverOf(c.Record), Repository: c.Repository, Website: c.Website, UpdatedAt: c.Updated,
		Via: chosen.Via, Inputs: chosen.Inputs, Warnings: brief(slices.Concat(c.cautions, chosen.Warnings)), Note: untrusted,
	}
	result.Description = c.Description
	for _, way := range plan.Ways(c.Record) {
		p, _ := plan.Make(c.Record, way.Via, nil) // only a wrong way or input is an error
		result.Ways = append(result.Ways, Way{way.Via, fit.Line(way.Target.String(), 300), p.Outcome})
	}
	return result, err
}

// brief cuts a list of warnings to fit a result. A confirmation has them all.
func brief(warnings []string) []string {
	if n := len(fit.Rows(warnings, 10_000)); n < len(warnings) {
		return append(warnings[:n:n], "Further warnings were left out for length.")
	}
	return warnings
}

func printWarnings(t *sdk.Text, warnings []string) {
	for _, warning := range warnings {
		t.Styled(sdk.Yellow, "! %s\n", warning)
	}
}

func printInputs(t *sdk.Text, inputs []Input) {
	var rows [][]string
	for _, in := range inputs {
		value := in.Default
		if in.Variable != "" {
			value = "${" + in.Variable + "}"
		} else if len(in.Choices) > 0 {
			value = strings.Join(in.Choices, "|")
		}
		rows = append(rows, []string{in.Name, map[bool]string{true: "required", false: "optional"}[in.Required], fit.Line(value, 40), fit.Line(in.Description, 80)})
	}
	if len(rows) > 0 {
		t.Printf("\n")
		t.Table([]string{"INPUT", "NEED", "VALUE", "DESCRIPTION"}, rows)
	}
}

// Print shows the record, its ways and the chosen way's inputs.
func (r ShowResult) Print(t *sdk.Text) {
	r.print(t)
	for _, link := range []string{r.Repository, r.Website} {
		if link != "" {
			t.Styled(sdk.Dim, "  %s\n", link)
		}
	}
	var rows [][]string
	for _, way := range r.Ways {
		rows = append(rows, []string{way.Via, string(way.Outcome), way.Target})
	}
	if t.Printf("\n"); len(rows) > 0 {
		t.Table([]string{"VIA", "OUTCOME", "RUNS"}, rows)
	}
	printInputs(t, r.Inputs)
	printWarnings(t, r.Warnings)
}
