package registrybrowser

// CheckInput is the input of registry_check.
type CheckInput struct {
	Key   string `json:"key,omitempty" max:"500" jsonschema:"Its name in mcpServers. Without it, every server is checked"`
	Scope Scope  `json:"scope,omitempty" enum:"user,project,local" jsonschema:"The default is the scope whose entry Claude Code uses"`
}

// CheckResult is the result of registry_check.
type CheckResult struct {
	Servers []Checked `json:"servers"`
	// Problems names the files that could not be read.
	Problems []string `json:"problems,omitempty"`
}

// CheckStatus is how the check of one server ended.
type CheckStatus string

// The statuses.
const (
	CheckOK     CheckStatus = "ok"
	CheckFailed CheckStatus = "failed"
	// CheckSkipped is a server that was not started, and of which nothing is known.
	CheckSkipped CheckStatus = "skipped"
)

// Checked is one server's check.
type Checked struct {
	Key    string      `json:"key"`
	Scope  Scope       `json:"scope"`
	Runs   string      `json:"runs"`
	Status CheckStatus `json:"status"`
	// Cause says why it failed or was skipped, and Output is the last lines that it printed.
	Cause    string   `json:"cause,omitempty"`
	Output   []string `json:"output,omitempty"`
	Warnings []string `json:"warnings"`
	// Tools are sorted by name.
	Tools []Tool `json:"tools"`
	// Tokens estimates the context that the tools and the server's instructions take.
	Tokens int `json:"tokens"`
	// Changes says how the tools differ from those of the last check that succeeded.
	Changes []string `json:"changes"`
}

// Tool is a tool of a server that was checked.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Tokens      int    `json:"tokens"`
}
