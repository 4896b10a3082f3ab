package registry

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"plugdeck/plugins/registry-browser/internal/record"
	"plugdeck/sdk/fit"
)

// seed fixes the order of Smithery's list, without which it stops at 500 rows.
const seed = "1"

// Smithery is Smithery's registry.
type Smithery struct{ Client }

// List returns a page of all servers. Its records do not say how to install them.
func (s Smithery) List(ctx context.Context, cursor string) (Page, error) {
	number, _ := strconv.Atoi(cursor) // the first page has no cursor
	return s.list(ctx, url.Values{"seed": {seed}}, max(number, 1))
}

// Search returns the first page of Smithery's own search.
func (s Smithery) Search(ctx context.Context, text string) ([]record.Record, error) {
	page, err := s.list(ctx, url.Values{"q": {text}}, 1)
	return page.Records, err
}

func (s Smithery) list(ctx context.Context, query url.Values, number int) (Page, error) {
	query.Set("page", strconv.Itoa(number))
	query.Set("pageSize", strconv.Itoa(pageSize))
	var reply struct {
		Servers    jsontext.Value `json:"servers"`
		Pagination struct {
			TotalPages int `json:"totalPages"`
			TotalCount int `json:"totalCount"`
		} `json:"pagination"`
	}
	at, err := s.get(ctx, "/servers", query, &reply)
	if err != nil {
		return Page{}, err
	}
	page := Page{Total: reply.Pagination.TotalCount, At: at}
	page.Records, err = readRows(reply.Servers, readSmithery)
	if len(page.Records) > 0 && number < reply.Pagination.TotalPages {
		page.Next = strconv.Itoa(number + 1)
	}
	return page, err
}

// Get returns a server with its ways to connect.
func (s Smithery) Get(ctx context.Context, name string) (record.Record, error) {
	return get(ctx, s.Client, "/servers/"+strings.Replace(url.PathEscape(name), "%2F", "/", 1), readSmithery)
}

type smitheryRow struct {
	QualifiedName string `json:"qualifiedName"`
	DisplayName   string `json:"displayName"`
	Description   string `json:"description"`
	Homepage      string `json:"homepage"`
	DeploymentURL string `json:"deploymentUrl"`
	UseCount      int    `json:"useCount"`
	Verified      bool   `json:"verified"`
	Remote        bool   `json:"remote"`
	Unlisted      bool   `json:"unlisted"`
	Inactive      bool   `json:"inactive"`
	Connections   []struct {
		Type          string       `json:"type"`
		DeploymentURL string       `json:"deploymentUrl"`
		BundleURL     string       `json:"bundleUrl"`
		ConfigSchema  configSchema `json:"configSchema"`
	} `json:"connections"`
}

// configSchema is the JSON Schema of a server's settings, or of one of them.
type configSchema struct {
	Type        record.Scalar   `json:"type"`
	Title       string          `json:"title"`
	Description string          `json:"description"`
	Format      string          `json:"format"`
	Default     record.Scalar   `json:"default"`
	Enum        []record.Scalar `json:"enum"`
	From        struct {
		Header string `json:"header"`
		Query  string `json:"query"`
	} `json:"x-from"`
	// Required lists properties, though some publishers write true on the property itself.
	Required   jsontext.Value          `json:"required"`
	Properties map[string]configSchema `json:"properties"`
}

func readSmithery(data []byte) (record.Record, bool) {
	var row smitheryRow
	if decode(data, &row) != nil || !validName(row.QualifiedName) {
		return record.Record{}, false
	}
	r := record.Record{
		Source: record.Smithery, Name: row.QualifiedName, Title: fit.Line(row.DisplayName, 100),
		Description: fit.Line(row.Description, maxDescription), Website: fit.Line(row.Homepage, 300),
		Status: record.Active, Vetted: row.Verified, Uses: row.UseCount, Hosted: row.Remote,
	}
	if row.Unlisted || row.Inactive {
		r.Status = record.Unlisted
	}
	for _, connection := range row.Connections {
		if address := cmp.Or(connection.DeploymentURL, row.DeploymentURL); connection.Type == "http" && address != "" {
			r.Remotes = append(r.Remotes, connection.ConfigSchema.remote(address))
		} else if connection.BundleURL != "" {
			r.Packages = append(r.Packages, record.Package{RegistryType: "mcpb", Identifier: connection.BundleURL})
		}
	}
	if len(row.Connections) == 0 && row.DeploymentURL != "" {
		r.Remotes = []record.Remote{configSchema{}.remote(row.DeploymentURL)}
	}
	return r, true
}

func (c configSchema) remote(address string) record.Remote {
	remote := record.Remote{Type: "streamable-http", URL: address}
	c.addSettings(&remote, "", true)
	return remote
}

// addSettings turns settings into inputs: a header where the schema names one,
// and otherwise a parameter of the URL, with dots in the name of a nested one.
func (c configSchema) addSettings(remote *record.Remote, prefix string, needed bool) {
	var required []string
	_ = decode(c.Required, &required) // anything but a list names no property
	for _, name := range slices.Sorted(maps.Keys(c.Properties)) {
		setting := c.Properties[name]
		isRequired := needed && (slices.Contains(required, name) || string(setting.Required) == "true")
		if len(setting.Properties) > 0 {
			setting.addSettings(remote, prefix+name+".", isRequired)
			continue
		}
		input := record.Input{
			Name: cmp.Or(setting.From.Header, setting.From.Query, prefix+name), ValueHint: prefix + name,
			Description: cmp.Or(setting.Description, setting.Title), Default: setting.Default, Choices: setting.Enum,
			Format: string(setting.Type), IsRequired: isRequired, IsSecret: setting.Format == "password",
		}
		if setting.Type == "integer" {
			input.Format = "number"
		}
		if setting.From.Header != "" {
			remote.Headers = append(remote.Headers, input)
		} else {
			remote.Query = append(remote.Query, input)
		}
	}
}
