package registrybrowser

// Scope is where Claude Code keeps a server: "user", "project" or "local".
type Scope string

// Entry is a server as Claude Code has it in mcpServers.
type Entry struct {
	// Type is stdio, http or sse. Empty means stdio.
	Type    string            `json:"type,omitempty"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
}

// Input is something that the user can give a value for.
type Input struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Required    bool   `json:"required,omitempty"`
	// Variable is set for a secret: it is the environment variable that the entry refers to.
	Variable string   `json:"variable,omitempty"`
	Default  string   `json:"default,omitempty"`
	Example  string   `json:"example,omitempty"`
	Choices  []string `json:"choices,omitempty"`
	// Repeated says that it takes several values, one on each line.
	Repeated bool `json:"repeated,omitempty"`
}

// Outcome is what stands between a record and a running server.
type Outcome string

// The outcomes.
const (
	Install     Outcome = "install"
	NeedsInput  Outcome = "needs-input"
	NeedsBundle Outcome = "needs-bundle"
	ManualStart Outcome = "manual-start"
	Unavailable Outcome = "unavailable"
)

// InstallInput is the input of registry_install.
type InstallInput struct {
	Name   string            `json:"name" min:"1" max:"200" jsonschema:"The whole name, as searched"`
	Inputs map[string]string `json:"inputs,omitempty" jsonschema:"Values by input name. Give a secret only as ${VAR}"`
	Via    string            `json:"via,omitempty" max:"30" jsonschema:"One of its ways, such as npm, pypi, oci, nuget or remote"`
	Source string            `json:"source,omitempty" enum:"all,official,smithery" default:"all"`
	Key    string            `json:"key,omitempty" jsonschema:"Its name in mcpServers"`
	Scope  Scope             `json:"scope,omitempty" enum:"user,project,local" default:"user"`
	Apply  bool              `json:"apply,omitempty" jsonschema:"Write it, once the user confirms"`
}

// InstallResult is the result of registry_install.
type InstallResult struct {
	Outcome Outcome `json:"outcome"`
	Name    string  `json:"name"`
	Version string  `json:"version,omitempty"`
	Via     string  `json:"via,omitempty"`
	Key     string  `json:"key"`
	Scope   Scope   `json:"scope"`
	File    string  `json:"file"`
	// Entry is exactly what is written, or nil unless the outcome is install.
	Entry *Entry `json:"entry"`
	// Missing are the inputs that need a value.
	Missing []Input `json:"missing"`
	// Variables are what to set in the environment that Claude Code starts in.
	Variables []string `json:"variables"`
	Warnings  []string `json:"warnings"`
	// Replaces is the command or address that the key has now, if it differs.
	Replaces string `json:"replaces,omitempty"`
	// Applied says that the file has the entry, because of this call or already.
	Applied bool   `json:"applied"`
	Backup  string `json:"backup,omitempty"`
	// Check is the command with which a person can see whether the applied entry starts.
	Check string `json:"check,omitempty"`
	// Note says what to do next.
	Note string `json:"note"`
}

// UpdateInput is the input of registry_update.
type UpdateInput struct {
	Key   string `json:"key" min:"1" max:"500" jsonschema:"Its name in mcpServers"`
	Scope Scope  `json:"scope,omitempty" enum:"user,project,local" default:"user"`
	Apply bool   `json:"apply,omitempty"`
}

// UpdateResult is the result of registry_update.
type UpdateResult struct {
	Name  string `json:"name"`
	Key   string `json:"key"`
	Scope Scope  `json:"scope"`
	File  string `json:"file"`
	// From is the package's version before the update, and To after it. An address has neither.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// Runs is the entry's command or address after the update.
	Runs string `json:"runs"`
	// Missing are the inputs that the latest version requires and the entry does not give.
	Missing  []Input  `json:"missing"`
	Warnings []string `json:"warnings"`
	// Applied says that the entry is up to date, because of this call or already.
	Applied bool   `json:"applied"`
	Backup  string `json:"backup,omitempty"`
	// Check is the command with which a person can see whether the applied entry starts.
	Check string `json:"check,omitempty"`
	// Note says what to do next.
	Note string `json:"note"`
}

// UninstallInput is the input of registry_uninstall.
type UninstallInput struct {
	Key   string `json:"key" min:"1" max:"500" jsonschema:"Its name in mcpServers"`
	Scope Scope  `json:"scope,omitempty" enum:"user,project,local" default:"user"`
	Apply bool   `json:"apply,omitempty" jsonschema:"Remove it, once the user confirms"`
}

// UninstallResult is the result of registry_uninstall.
type UninstallResult struct {
	Key   string `json:"key"`
	Scope Scope  `json:"scope"`
	File  string `json:"file"`
	// Runs is the entry's command or address.
	Runs    string `json:"runs"`
	Applied bool   `json:"applied"`
	Backup  string `json:"backup,omitempty"`
}
