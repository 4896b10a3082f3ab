package mcpserver

import (
	"context"
	"encoding/json"
	"fmt"
	"math"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"plugdeck/host/internal/kernel"
	"plugdeck/proto"
	"plugdeck/sdk"
)

// handle never returns an error, which would become a JSON-RPC error that the model cannot read.
func (s *Server) handle(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	if request.Params.RequestState != "" {
		return s.resume(ctx, request), nil
	}
	info := server.RequestProtocolInfoFromContext(ctx)
	if info != nil && info.Modern && canElicit(info.ClientCapabilities) {
		return s.begin(ctx, request), nil
	}
	caller := kernel.Caller{Progress: s.progress(ctx, request)}
	if session, ok := server.ClientSessionFromContext(ctx).(server.SessionWithClientInfo); ok && (info == nil || !info.Modern) {
		if capabilities := session.GetClientCapabilities(); canElicit(&capabilities) {
			caller.Confirm = s.confirmInSession(ctx)
		}
	}
	return s.call(ctx, request, caller), nil
}

func (s *Server) call(ctx context.Context, request mcp.CallToolRequest, caller kernel.Caller) *mcp.CallToolResult {
	c := s.live.Catalog()
	tool, err := c.Tool(request.Params.Name)
	if err != nil {
		return mcp.NewToolResultError(err.Error())
	}
	if tool.Declared.GetPeopleOnly() { // The plugin changed after the client listed its tools.
		return mcp.NewToolResultError(tool.Name + " is for people only")
	}
	caller.Door = sdk.DoorMCP
	if request.Params.Meta != nil {
		caller.Meta, _ = json.Marshal(request.Params.Meta) // It came from JSON, so encoding cannot fail.
	}
	result, err := s.live.CallTool(ctx, c, tool, request.Params.RawArguments, caller)
	if err != nil {
		return mcp.NewToolResultError(err.Error())
	}
	if size := proto.Characters(result.GetJson()); size > proto.MaxResult {
		return mcp.NewToolResultError(fmt.Sprintf(
			"%s ran, but its result has %d characters and the limit is %d. Ask for less. The plugin %s should page such a result: tell its author",
			tool.Name, size, proto.MaxResult, tool.Plugin.Name))
	}
	answer := mcp.NewToolResultText(string(result.GetJson()))
	answer.RawStructuredContent = result.GetJson()
	return answer
}

// progress returns nil if the client did not ask for it.
func (s *Server) progress(ctx context.Context, request mcp.CallToolRequest) func(kernel.Progress) {
	if request.Params.Meta == nil || request.Params.Meta.ProgressToken == nil {
		return nil
	}
	last := math.Inf(-1)
	return func(p kernel.Progress) {
		// MCP wants progress to rise, and a plugin may report a new message or a new phase.
		if last = max(p.Done, last+0.001); last > p.Total {
			p.Total = 0
		}
		notification := mcp.ProgressNotification{Params: mcp.ProgressNotificationParams{
			ProgressToken: request.Params.Meta.ProgressToken, Progress: last, Total: p.Total, Message: p.Message,
		}}
		if err := s.sendProgress(ctx, notification); err != nil {
			s.live.Log.Debug("progress was dropped", "error", err)
		}
	}
}
