package sidecar

// MapInput is the input of sidecar_map.
type MapInput struct {
	NoModel bool `json:"no_model,omitempty" jsonschema:"Ask no model"`
}

// MapResult is what bringing the map up to date did.
type MapResult struct {
	File    string `json:"file"`
	Changed bool   `json:"changed"`
	Folders int    `json:"folders"`
	// Cached folders had their annotation from an earlier run.
	Cached int `json:"cached"`
	// Omitted folders did not fit within the map_dirs option.
	Omitted int      `json:"omitted"`
	Spent   Spent    `json:"spent,omitzero"`
	Notes   []string `json:"notes"`
}

// MapViewInput is the input of sidecar_map_view.
type MapViewInput struct {
	Cursor string `json:"cursor,omitempty" jsonschema:"The next of the last page"`
}

// MapViewResult is a page of project-map.md.
type MapViewResult struct {
	Map  string `json:"map"`
	Next string `json:"next,omitempty"`
}

// InitInput is the input of sidecar_init.
type InitInput struct {
	NoModel bool `json:"no_model,omitempty" jsonschema:"Ask no model"`
}

// InitResult is what writing the first instructions did.
type InitResult struct {
	Created []string `json:"created"`
	// Kept are the files that were there, and stay as they are.
	Kept  []string `json:"kept"`
	Spent Spent    `json:"spent,omitzero"`
	// Note says why nothing was written, if there was nothing true to say.
	Note string `json:"note,omitempty"`
}
