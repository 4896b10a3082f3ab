package opshistory

// PurgeInput is the input of purgeHistory. What is given narrows it together.
type PurgeInput struct {
	Project string `json:"project,omitempty" jsonschema:"The folder of a project, or a dot for this one"`
	Session string `json:"session,omitempty" jsonschema:"A session id"`
	Since   string `json:"since,omitempty" jsonschema:"From this time, day or age on"`
	Until   string `json:"until,omitempty" jsonschema:"Up to this time, day or age, such as 30d"`
	All     bool   `json:"all,omitempty" jsonschema:"Everything"`
}

// Purged is the result of purgeHistory.
type Purged struct {
	Operations int `json:"operations"`
	Prompts    int `json:"prompts"`
}
