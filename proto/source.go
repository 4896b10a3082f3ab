package proto

import (
	"embed"

	"plugdeck/proto/source"
)

//go:embed *
var ownFiles embed.FS

func init() { source.Proto = ownFiles }
