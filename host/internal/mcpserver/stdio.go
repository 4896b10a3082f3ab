package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"

	"github.com/hashicorp/go-hclog"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/tidwall/gjson"
)

// workers is the most that mcp-go allows. Its default of five would let five slow calls block a fast one.
const workers = 100

// ServeStdio serves one client until in or ctx ends.
func (s *Server) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	shared := &output{to: out, cancelled: map[string]bool{}}
	s.sendProgress = shared.sendProgress
	// mcp-go answers a request that the client has cancelled, which MCP forbids.
	noteIfCancelled := func(request context.Context, id any) {
		if request.Err() != nil && ctx.Err() == nil {
			shared.dropAnswer(id)
		}
	}
	s.hooks.AddOnSuccess(func(request context.Context, id any, _ mcp.MCPMethod, _, _ any) { noteIfCancelled(request, id) })
	s.hooks.AddOnError(func(request context.Context, id any, _ mcp.MCPMethod, _ any, _ error) { noteIfCancelled(request, id) })
	stdio := server.NewStdioServer(s.mcp)
	server.WithWorkerPoolSize(workers)(stdio)
	server.WithQueueSize(10 * workers)(stdio)
	stdio.SetErrorLogger(s.live.Log.StandardLogger(&hclog.StandardLoggerOptions{ForceLevel: hclog.Debug}))
	if err := stdio.Listen(ctx, in, shared); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

// output is the client's stream. Each write is one whole message.
type output struct {
	mu sync.Mutex
	to io.Writer
	// cancelled holds the ids, as JSON, of the requests whose answers are about to be written and must not be.
	cancelled map[string]bool
}

func (o *output) dropAnswer(id any) {
	encoded, _ := json.Marshal(id) // It was decoded from JSON.
	o.mu.Lock()
	defer o.mu.Unlock()
	o.cancelled[string(encoded)] = true
}

func (o *output) Write(message []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.cancelled) > 0 {
		id := gjson.GetBytes(message, "id").Raw
		isAnswer := !gjson.GetBytes(message, "method").Exists()
		if isAnswer && o.cancelled[id] {
			delete(o.cancelled, id)
			return len(message), nil
		}
	}
	return o.to.Write(message)
}

// sendProgress writes at once. mcp-go's queue lets the result overtake it, and
// progress for a call that has ended is a protocol error.
func (o *output) sendProgress(_ context.Context, notification mcp.ProgressNotification) error {
	return json.NewEncoder(o).Encode(struct {
		JSONRPC string                         `json:"jsonrpc"`
		Method  mcp.MCPMethod                  `json:"method"`
		Params  mcp.ProgressNotificationParams `json:"params"`
	}{mcp.JSONRPC_VERSION, mcp.MethodNotificationProgress, notification.Params})
}
