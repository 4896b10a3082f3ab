// Package record is what a registry says of one version of a server, in the
// shape of server.json. All of it is a stranger's text.
package record

import (
	"encoding/json"
	"time"
)

// Source is a registry.
type Source string

// The registries.
const (
	Official Source = "official"
	Smithery Source = "smithery"
)

// Status is a record's standing in its registry.
type Status string

// The statuses. Unlisted is Smithery's: hidden, inactive, or gone from its list.
const (
	Active     Status = "active"
	Deprecated Status = "deprecated"
	Deleted    Status = "deleted"
	Unlisted   Status = "unlisted"
)

// Listed reports whether a search shows a server of this status.
func (s Status) Listed() bool { return s != Deleted && s != Unlisted }

// Record is one version of a server.
type Record struct {
	Source        Source    `json:"source"`
	Name          string    `json:"name"`
	Title         string    `json:"title,omitempty"`
	Description   string    `json:"description,omitempty"`
	Version       string    `json:"version,omitempty"`
	Repository    string    `json:"repository,omitempty"`
	Website       string    `json:"website,omitempty"`
	Status        Status    `json:"status"`
	StatusMessage string    `json:"statusMessage,omitempty"`
	Updated       time.Time `json:"updated,omitzero"`
	// Superseded says that this is not the server's latest version.
	Superseded bool      `json:"superseded,omitempty"`
	Packages   []Package `json:"packages,omitempty"`
	Remotes    []Remote  `json:"remotes,omitempty"`

	// Vetted, Uses and Hosted are Smithery's. Its lists give Hosted in place of Packages and Remotes.
	Vetted bool `json:"vetted,omitempty"`
	Uses   int  `json:"uses,omitempty"`
	Hosted bool `json:"hosted,omitempty"`
}

// Package is a server that runs on the user's machine.
type Package struct {
	RegistryType         string  `json:"registryType"`
	RegistryBaseURL      string  `json:"registryBaseUrl,omitempty"`
	Identifier           string  `json:"identifier"`
	Version              string  `json:"version,omitempty"`
	FileSHA256           string  `json:"fileSha256,omitempty"`
	RuntimeHint          string  `json:"runtimeHint,omitempty"`
	Transport            Remote  `json:"transport,omitzero"`
	RuntimeArguments     []Input `json:"runtimeArguments,omitempty"`
	PackageArguments     []Input `json:"packageArguments,omitempty"`
	EnvironmentVariables []Input `json:"environmentVariables,omitempty"`
}

// Stdio reports whether the client can start the package itself.
func (p Package) Stdio() bool { return p.Transport.Type == "" || p.Transport.Type == "stdio" }

// Remote is an address that speaks MCP.
type Remote struct {
	Type      string           `json:"type,omitempty"`
	URL       string           `json:"url,omitempty"`
	Headers   []Input          `json:"headers,omitempty"`
	Variables map[string]Input `json:"variables,omitempty"`
	// Query is the settings that Smithery takes as parameters of the URL.
	Query []Input `json:"query,omitempty"`
}

// Input is an argument, an environment variable, a header, or a variable inside one of those.
type Input struct {
	Type        string           `json:"type,omitempty"`
	Name        string           `json:"name,omitempty"`
	Description string           `json:"description,omitempty"`
	Value       Scalar           `json:"value,omitempty"`
	Default     Scalar           `json:"default,omitempty"`
	ValueHint   string           `json:"valueHint,omitempty"`
	Placeholder Scalar           `json:"placeholder,omitempty"`
	Format      string           `json:"format,omitempty"`
	Choices     []Scalar         `json:"choices,omitempty"`
	IsRequired  bool             `json:"isRequired,omitempty"`
	IsSecret    bool             `json:"isSecret,omitempty"`
	IsRepeated  bool             `json:"isRepeated,omitempty"`
	Variables   map[string]Input `json:"variables,omitempty"`
}

// Scalar is text that a publisher may have written as a number or a boolean.
type Scalar string

// UnmarshalJSON takes a string's content, and any other value as it is written.
func (s *Scalar) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(s)) != nil {
		*s = Scalar(data)
	}
	return nil
}
