// Package configs holds the default configuration.
package configs

import _ "embed"

// Default is default.yaml.
//
//go:embed default.yaml
var Default string
