// Package mcpserver offers the catalog over MCP, in every revision from
// 2024-11-05 to 2026-07-28.
package mcpserver

import (
	"bytes"
	"context"
	"reflect"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"plugdeck/host/internal/catalog"
	"plugdeck/host/internal/kernel"
)

// Server is the MCP front door.
type Server struct {
	live *kernel.Live
	mcp  *server.MCPServer
	// listed is the tool list that clients were last given.
	listed []mcp.Tool
	// listedPrompts is the same for the prompts.
	listedPrompts []byte
	// parked holds the calls that wait for a modern client to come back with an answer.
	parked sync.Map
	hooks  *server.Hooks
	// sendProgress depends on the transport.
	sendProgress func(context.Context, mcp.ProgressNotification) error
}

// New returns a server that follows the live catalog.
func New(live *kernel.Live) *Server {
	hooks := &server.Hooks{}
	s := &Server{live: live, hooks: hooks}
	hooks.AddAfterInitialize(func(_ context.Context, _ any, _ *mcp.InitializeRequest, result *mcp.InitializeResult) {
		result.Instructions = live.Catalog().Instructions()
	})
	hooks.AddAfterDiscover(func(_ context.Context, _ any, _ *mcp.DiscoverRequest, result *mcp.DiscoverResult) {
		result.Instructions = live.Catalog().Instructions()
	})
	s.mcp = server.NewMCPServer("plugdeck", kernel.Version,
		server.WithToolCapabilities(true), server.WithPromptCapabilities(true), server.WithRecovery(), server.WithHooks(hooks))
	s.sendProgress = s.mcp.SendProgressNotificationToClient
	live.OnChange(func(c *catalog.Catalog) {
		s.publishTools(c)
		s.publishPrompts(c)
	})
	return s
}

// publishTools tells clients of the new list, unless it is the old one.
func (s *Server) publishTools(c *catalog.Catalog) {
	var tools []server.ServerTool
	var listed []mcp.Tool
	for _, tool := range c.Tools {
		if tool.Declared.GetPeopleOnly() {
			continue
		}
		described := Describe(tool)
		if err := checkHeaders(&described); err != nil {
			s.live.Log.Error("a tool was refused", "plugin", tool.Plugin.Name, "tool", tool.Name, "error", err)
			continue
		}
		listed = append(listed, described)
		tools = append(tools, server.ServerTool{Tool: described, Handler: s.handle})
	}
	if !reflect.DeepEqual(listed, s.listed) {
		s.listed = listed
		s.mcp.SetTools(tools...)
	}
}

// checkHeaders returns the fault in a tool's header annotations on which SetTools would panic.
// Decoding every schema for that is a twentieth of the start, so it leaves out those that cannot spell the keyword.
func checkHeaders(tool *mcp.Tool) error {
	schema := bytes.ToLower(tool.RawInputSchema)
	if !bytes.Contains(schema, []byte("x-mcp-header")) && !bytes.Contains(schema, []byte(`\u`)) {
		return nil
	}
	return mcp.ValidateParamHeaderAnnotations(tool)
}

// Describe returns a tool as clients see it.
func Describe(tool *catalog.Tool) mcp.Tool {
	d := tool.Declared
	described := mcp.NewToolWithRawSchema(tool.Name, d.GetDescription(), d.GetInputSchema())
	described.Annotations = mcp.ToolAnnotation{
		ReadOnlyHint: new(d.GetReadOnly()), DestructiveHint: new(d.GetDestructive()),
		IdempotentHint: new(d.GetIdempotent() || d.GetReadOnly()), OpenWorldHint: new(d.GetOpenWorld()),
	}
	if tool.AlwaysLoad {
		described.Meta = &mcp.Meta{AdditionalFields: map[string]any{"anthropic/alwaysLoad": true}}
	}
	return described
}
