// Package probe starts an MCP server as Claude Code would, lists its tools and stops it. It calls no tool.
package probe

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"plugdeck/sdk/claude"
)

const (
	// These are Claude Code's waits: for a server to start, and for its answer to server/discover.
	defaultTimeout  = 30 * time.Second
	discoverTimeout = 3 * time.Second
	maxTimeout      = 10 * time.Minute

	// initializeVersion is the last version of the protocol that begins with initialize.
	initializeVersion = "2025-11-25"

	maxTools = 2000
	// maxBytes is how much a server may send.
	maxBytes = 32 << 20
)

// Offer is what a server gives a model.
type Offer struct {
	Instructions string
	// Tools are sorted by name.
	Tools []mcp.Tool
	// Dropped names the tools that Claude Code leaves out, since their input schema is not that of an object.
	Dropped []string
}

// Run connects to a server whose variables have been expanded. A local one runs in dir, with the
// given environment. With an error, printed holds the end of its output, which is not masked.
func Run(ctx context.Context, server claude.Server, dir string, variables map[string]string) (offer Offer, printed string, err error) {
	timeout := defaultTimeout
	if milliseconds, err := strconv.ParseInt(variables["MCP_TIMEOUT"], 10, 32); err == nil && milliseconds > 0 {
		timeout = min(time.Duration(milliseconds)*time.Millisecond, maxTimeout)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it had not listed its tools after %s, when Claude Code gives up. "+
		"A first download can take longer: check again, or raise MCP_TIMEOUT, in milliseconds", timeout))
	defer cancel()
	if server.Command != "" {
		offer, printed, err = runLocal(ctx, server, dir, variables)
		if errors.Is(err, errEnded) { // Some servers end at a first request that is not initialize, and Claude Code connects to those too.
			offer, printed, err = runLocal(ctx, server, dir, variables, client.WithProtocolVersion(initializeVersion))
		}
	} else {
		offer, err = runRemote(ctx, server)
	}
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return offer, printed, err
}

func list(ctx context.Context, via transport.Interface, options ...client.ClientOption) (Offer, error) {
	session := client.NewClient(via, append(options, client.WithDiscoverTimeout(discoverTimeout))...)
	defer session.Close()
	if err := session.Start(ctx); err != nil {
		return Offer{}, err
	}
	var hello mcp.InitializeRequest
	hello.Params.ClientInfo = mcp.Implementation{Name: "plugdeck-check", Version: "1"}
	server, err := session.Initialize(ctx, hello)
	if err != nil {
		return Offer{}, err
	}
	offer := Offer{Instructions: server.Instructions}
	var request mcp.ListToolsRequest
	for more := server.Capabilities.Tools != nil; more; more = request.Params.Cursor != "" {
		page, err := session.ListToolsByPage(ctx, request)
		if err != nil {
			return Offer{}, err
		}
		if offer.Tools = append(offer.Tools, page.Tools...); len(offer.Tools) > maxTools {
			return Offer{}, fmt.Errorf("it has more than the limit of %d tools", maxTools)
		}
		request.Params.Cursor = page.NextCursor
	}
	slices.SortStableFunc(offer.Tools, func(a, b mcp.Tool) int { return strings.Compare(a.Name, b.Name) })
	return withoutInvalid(offer)
}

func withoutInvalid(listed Offer) (Offer, error) {
	offer := Offer{Instructions: listed.Instructions}
	for _, tool := range listed.Tools {
		if tool.InputSchema.Type == "object" {
			offer.Tools = append(offer.Tools, tool)
		} else {
			offer.Dropped = append(offer.Dropped, tool.Name)
		}
	}
	if len(offer.Tools) == 0 && len(offer.Dropped) > 0 {
		return Offer{}, errors.New(`none of its tools has an inputSchema with "type": "object", which Claude Code requires`)
	}
	return offer, nil
}

// statusRecorder notes the status of the last request, which the library's errors give only in words.
type statusRecorder struct{ last atomic.Int32 }

func (s *statusRecorder) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(request)
	if err == nil && request.Method != http.MethodDelete {
		s.last.Store(int32(response.StatusCode))
	}
	return response, err
}

// ErrSignIn is a server that answers, and wants a sign-in that only Claude Code holds.
var ErrSignIn = errors.New("it needs you to sign in: run /mcp in Claude Code. The check cannot use that sign-in, so it lists no tools")

// ErrWebSocket is a server of a type that the check cannot connect to.
var ErrWebSocket = errors.New("a server of the type ws cannot be checked")

func runRemote(ctx context.Context, server claude.Server) (offer Offer, err error) {
	status, quiet := &statusRecorder{}, slog.New(slog.DiscardHandler)
	web := &http.Client{Transport: status}
	var via transport.Interface
	switch server.Type {
	case "ws":
		return offer, ErrWebSocket
	case "sse":
		via, err = transport.NewSSE(server.URL, transport.WithHeaders(server.Headers), transport.WithHTTPClient(web),
			transport.WithSSELogger(quiet), transport.WithMaxMessageBytes(maxBytes))
	default:
		via, err = transport.NewStreamableHTTP(server.URL, transport.WithHTTPHeaders(server.Headers), transport.WithHTTPBasicClient(web),
			transport.WithHTTPLogger(quiet), transport.WithHTTPMaxMessageBytes(maxBytes))
	}
	if err == nil {
		offer, err = list(ctx, via)
	}
	code := int(status.last.Load())
	refused := code == http.StatusUnauthorized || code == http.StatusForbidden
	unreachable, isUnreachable := errors.AsType[*url.Error](err)
	switch {
	case err == nil:
		return offer, nil
	case code == http.StatusUnauthorized && len(server.Headers) == 0:
		return offer, ErrSignIn
	case refused:
		return offer, fmt.Errorf("it refused access (status %d): correct the entry's key, or sign in with /mcp in Claude Code", code)
	case isUnreachable:
		return offer, fmt.Errorf("it could not be reached: %w", unreachable.Err)
	case code >= http.StatusBadRequest:
		return offer, fmt.Errorf(`it answered with status %d (%s): check its "url" and "type"`, code, http.StatusText(code))
	}
	return offer, fmt.Errorf("it did not answer as an MCP server does: %w", err)
}
