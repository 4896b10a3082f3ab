package missions

// Status is the result of claude_command_status.
type Status struct {
	Providers []Provider `json:"providers"`
	// DefaultProviders are asked when a call names nobody.
	DefaultProviders []string `json:"default_providers"`
	// DefaultTemperature is nil when none is sent.
	DefaultTemperature *float64     `json:"default_temperature"`
	Dir                string       `json:"dir"`
	Missions           int          `json:"missions"`
	SkippedFiles       int          `json:"skipped_files"`
	Today              []DailyUsage `json:"today"`
}

// Provider is a preset, or a configured endpoint or program.
type Provider struct {
	Name        string `json:"name"`
	DisplayName string `json:"display_name"`
	Model       string `json:"model"`
	CheapModel  string `json:"cheap_model"`
	// Ready says that it has a key, or needs none.
	Ready bool `json:"ready"`
	// Detail says where its key came from, or how to give it one.
	Detail string `json:"detail"`
}

// DailyUsage is what one model was used for on one day.
type DailyUsage struct {
	// Day is a local date, as 2006-01-02.
	Day          string `json:"day"`
	Model        string `json:"model"`
	Calls        int64  `json:"calls"`
	InputTokens  int64  `json:"input_tokens"`
	OutputTokens int64  `json:"output_tokens"`
	// CostUSD is nil when the price is unknown.
	CostUSD *float64 `json:"cost_usd"`
}
