package mcpserver

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"plugdeck/host/internal/kernel"
)

const (
	questionID = "confirm"
	// answerWait is how long a call waits for a client to come back with an answer.
	answerWait = 30 * time.Minute
)

// canElicit is false for a client that can only open a URL.
func canElicit(capabilities *mcp.ClientCapabilities) bool {
	if capabilities == nil || capabilities.Elicitation == nil {
		return false
	}
	return capabilities.Elicitation.Form != nil || capabilities.Elicitation.URL == nil
}

func question(message string) mcp.ElicitationParams {
	return mcp.ElicitationParams{
		Message: message,
		RequestedSchema: json.RawMessage(`{"type":"object",` +
			`"properties":{"confirm":{"type":"boolean","title":"Go ahead","default":false}},"required":["confirm"]}`),
	}
}

// readConfirmation counts a form as a yes only if its box is ticked, since some clients accept forms without asking.
func readConfirmation(result *mcp.ElicitationResult) error {
	if result == nil || result.Action == mcp.ElicitationResponseActionCancel {
		return kernel.ErrNobodyToAsk // a headless client cancels every question
	}
	var form struct {
		Confirm bool `json:"confirm"`
	}
	content, _ := json.Marshal(result.Content) // It came from JSON, so encoding cannot fail.
	if result.Action != mcp.ElicitationResponseActionAccept || json.Unmarshal(content, &form) != nil || !form.Confirm {
		return kernel.ErrDeclined
	}
	return nil
}

// confirmInSession asks as revisions before 2026-07-28 do, with a request to the client.
func (s *Server) confirmInSession(session context.Context) func(context.Context, string) error {
	return func(ctx context.Context, message string) error {
		asking, cancel := context.WithCancel(session)
		defer cancel()
		defer context.AfterFunc(ctx, cancel)()
		result, err := s.mcp.RequestElicitation(asking, mcp.ElicitationRequest{Params: question(message)})
		if err != nil {
			return fmt.Errorf("%w: %w", kernel.ErrNobodyToAsk, err)
		}
		return readConfirmation(result)
	}
}

// exchange is one call of a 2026-07-28 client, which may take several requests:
// a question ends one, and the client brings the answer in the next. The
// handler keeps running meanwhile, so nothing that it did is done twice.
type exchange struct {
	tool      string
	cancel    context.CancelFunc
	questions chan string
	answers   chan error
	result    chan *mcp.CallToolResult
	progress  atomic.Pointer[func(kernel.Progress)]
}

func (s *Server) begin(ctx context.Context, request mcp.CallToolRequest) *mcp.CallToolResult {
	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	e := &exchange{
		tool: request.Params.Name, cancel: cancel,
		questions: make(chan string), answers: make(chan error, 1), result: make(chan *mcp.CallToolResult, 1),
	}
	e.progress.Store(new(s.progress(ctx, request)))
	go func() {
		defer cancel()
		e.result <- s.call(running, request, kernel.Caller{Confirm: e.confirm, Progress: e.report})
	}()
	return s.await(ctx, e)
}

func (e *exchange) report(p kernel.Progress) {
	if report := e.progress.Load(); report != nil && *report != nil {
		(*report)(p)
	}
}

func (e *exchange) confirm(ctx context.Context, message string) error {
	select {
	case e.questions <- message:
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case err := <-e.answers:
		return err
	case <-ctx.Done():
		e.cancel() // A late answer must not be taken as the answer to a later question.
		return ctx.Err()
	}
}

func (s *Server) await(ctx context.Context, e *exchange) *mcp.CallToolResult {
	defer e.progress.Store(nil)
	defer context.AfterFunc(ctx, e.cancel)()
	select {
	case result := <-e.result:
		return result
	case message := <-e.questions:
		state := rand.Text()
		s.parked.Store(state, e)
		time.AfterFunc(answerWait, func() {
			if _, waiting := s.parked.LoadAndDelete(state); waiting {
				e.cancel()
			}
		})
		return server.NewInputRequestBuilder(state).Elicit(questionID, question(message)).ToolResult()
	}
}

func (s *Server) resume(ctx context.Context, request mcp.CallToolRequest) *mcp.CallToolResult {
	parked, _ := s.parked.Load(request.Params.RequestState)
	e, ok := parked.(*exchange)
	if !ok || e.tool != request.Params.Name || !s.parked.CompareAndDelete(request.Params.RequestState, e) {
		return mcp.NewToolResultError("the question has expired, so nothing was done: call " + request.Params.Name + " again")
	}
	e.progress.Store(new(s.progress(ctx, request)))
	e.answers <- readConfirmation(server.ElicitationResponse(request.Params.InputResponses, questionID))
	return s.await(ctx, e)
}
