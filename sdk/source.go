package sdk

import (
	"embed"

	"plugdeck/proto/source"
)

//go:embed *.go */*.go internal/*/*.go examples/*/*.go
var ownFiles embed.FS

func init() { source.SDK = ownFiles }
