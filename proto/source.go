package proto

import (
	"embed"

	"plugdeck/proto/source"
)

//go:embed *.go *.proto */*.go
var ownFiles embed.FS

func init() { source.Proto = ownFiles }
