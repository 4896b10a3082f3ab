package mcpserver

import (
	"net/http"
	"time"

	"github.com/mark3labs/mcp-go/server"

	"plugdeck/host/internal/catalog"
)

// Handler returns the streamable HTTP endpoint. It checks neither the token nor
// the Origin: see package web.
func (s *Server) Handler() http.Handler {
	return server.NewStreamableHTTPServer(s.mcp,
		server.WithStateful(true), // a legacy client's capabilities live in its session
		server.WithSessionIdleTTL(24*time.Hour),
		server.WithMaxRequestBodyBytes(catalog.MaxInput+1<<20),
	)
}
