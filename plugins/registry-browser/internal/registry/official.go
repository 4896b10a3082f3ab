package registry

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"plugdeck/plugins/registry-browser/internal/record"
	"plugdeck/sdk/fit"
)

var errNoList = errors.New("its reply has no list of servers")

// Official is the Official MCP Registry.
type Official struct{ Client }

// Page is one page of a registry's list.
type Page struct {
	Records []record.Record
	// Next is the cursor of the following page, or empty.
	Next string
	// Total is how many servers the registry says it has, or 0.
	Total int
	// At is the registry's own time.
	At time.Time
}

// List returns a page of every server's latest version or, if since is set, of
// every version changed since then. Both include what was deleted.
func (o Official) List(ctx context.Context, since time.Time, cursor string) (Page, error) {
	query := url.Values{"version": {"latest"}, "include_deleted": {"true"}}
	if !since.IsZero() {
		query = url.Values{"updated_since": {since.UTC().Format(time.RFC3339)}}
	}
	if cursor != "" {
		query.Set("cursor", cursor)
	}
	return o.list(ctx, query)
}

// Search returns servers whose names contain part, which needs three characters.
func (o Official) Search(ctx context.Context, part string) ([]record.Record, error) {
	page, err := o.list(ctx, url.Values{"version": {"latest"}, "search": {part}})
	return page.Records, err
}

// Versions returns every version of a server, deleted ones included.
func (o Official) Versions(ctx context.Context, name string) (versions []record.Record, err error) {
	query := url.Values{"search": {name}, "include_deleted": {"true"}}
	for {
		page, err := o.list(ctx, query)
		if err != nil {
			return nil, err
		}
		versions = append(versions, slices.DeleteFunc(page.Records, func(r record.Record) bool { return r.Name != name })...)
		if page.Next == "" || page.Next == query.Get("cursor") {
			return versions, nil
		}
		query.Set("cursor", page.Next)
	}
}

func (o Official) list(ctx context.Context, query url.Values) (Page, error) {
	query.Set("limit", strconv.Itoa(pageSize))
	var reply struct {
		Servers  jsontext.Value `json:"servers"`
		Metadata struct {
			NextCursor string `json:"nextCursor"`
		} `json:"metadata"`
	}
	at, err := o.get(ctx, "/v0.1/servers", query, &reply)
	if err != nil {
		return Page{}, err
	}
	records, err := readRows(reply.Servers, readOfficial)
	return Page{Records: records, Next: reply.Metadata.NextCursor, At: at}, err
}

// readRows reads each row apart, so that a bad one does not cost its page.
func readRows(list jsontext.Value, read func([]byte) (record.Record, bool)) ([]record.Record, error) {
	var rows []jsontext.Value
	if decode(list, &rows) != nil {
		return nil, errNoList
	}
	var records []record.Record
	for _, row := range rows {
		if r, ok := read(row); ok {
			records = append(records, r)
		}
	}
	if len(rows) > 1 && len(records) == 0 {
		return nil, errors.New("none of its records can be read: its format may have changed")
	}
	return records, nil
}

// Get returns the latest version of a server.
func (o Official) Get(ctx context.Context, name string) (record.Record, error) {
	return get(ctx, o.Client, "/v0.1/servers/"+url.PathEscape(name)+"/versions/latest", readOfficial)
}

func get(ctx context.Context, c Client, path string, read func([]byte) (record.Record, bool)) (record.Record, error) {
	var row jsontext.Value
	if _, err := c.get(ctx, path, nil, &row); err != nil {
		return record.Record{}, err
	}
	r, ok := read(row)
	if !ok {
		return r, errors.New("its reply is not a server's record")
	}
	return r, nil
}

type officialRow struct {
	Server struct {
		Name        string        `json:"name"`
		Title       record.Scalar `json:"title"`
		Description record.Scalar `json:"description"`
		Version     record.Scalar `json:"version"`
		WebsiteURL  record.Scalar `json:"websiteUrl"`
		// Status moved to _meta with the schema of 2025-09-29.
		Status     record.Status    `json:"status"`
		Repository jsontext.Value   `json:"repository"`
		Packages   []jsontext.Value `json:"packages"`
		Remotes    []jsontext.Value `json:"remotes"`
	} `json:"server"`
	Meta struct {
		Official struct {
			Status        record.Status `json:"status"`
			StatusMessage string        `json:"statusMessage"`
			UpdatedAt     string        `json:"updatedAt"`
			IsLatest      *bool         `json:"isLatest"`
		} `json:"io.modelcontextprotocol.registry/official"`
	} `json:"_meta"`
}

func readOfficial(data []byte) (record.Record, bool) {
	var row officialRow
	if decode(data, &row) != nil || !validName(row.Server.Name) {
		return record.Record{}, false
	}
	server, meta := row.Server, row.Meta.Official
	var repository struct {
		URL string `json:"url"`
	}
	_ = decode(server.Repository, &repository)             // it is only shown
	updated, _ := time.Parse(time.RFC3339, meta.UpdatedAt) // without it, the next sync just reaches further back
	return record.Record{
		Source: record.Official, Name: server.Name, Title: fit.Line(string(server.Title), 100),
		Description: fit.Line(string(server.Description), maxDescription), Version: fit.Line(string(server.Version), 100),
		Repository: fit.Line(repository.URL, 300), Website: fit.Line(string(server.WebsiteURL), 300),
		Status: cmp.Or(meta.Status, server.Status, record.Active), StatusMessage: fit.Line(meta.StatusMessage, maxDescription),
		Updated: updated, Superseded: meta.IsLatest != nil && !*meta.IsLatest,
		Packages: readable[record.Package](server.Packages), Remotes: readable[record.Remote](server.Remotes),
	}, true
}

// readable decodes the values that are a T. Half a package would install wrongly, so it is left out whole.
func readable[T any](values []jsontext.Value) []T {
	var items []T
	for _, value := range values {
		var item T
		if decode(value, &item) == nil {
			items = append(items, item)
		}
	}
	return items
}

func validName(name string) bool {
	return name != "" && name == fit.Line(name, maxName) && !strings.Contains(name, " ")
}
