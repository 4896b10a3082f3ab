package proto

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"time"
)

// cancelGrace is how long a cancelled handler may go on using the host's
// services, to save what it has.
const cancelGrace = time.Second

// Services is the host as one call sees it.
type Services interface {
	// Serve answers a request. It may pass earlier parts of the answer to
	// partial, and may return a reply along with an error.
	Serve(ctx context.Context, request *Request, partial func(*Reply)) (*Reply, error)
	Progress(*Progress)
}

// Error implements error, so that a service can return a failure of a given kind.
func (f *Failure) Error() string { return string(f.GetMessage()) }

// Fail returns a failure.
func Fail(kind Failure_Kind, message string) *Failure {
	return &Failure{Kind: kind, Message: []byte(message)}
}

// Call runs the host's side of one invocation. An error means that no outcome
// arrived: ctx ended, or the connection did.
func Call(ctx context.Context, client PluginClient, invocation *Invocation, services Services) (*Outcome, error) {
	live, end := context.WithCancel(context.WithoutCancel(ctx))
	c := &call{services: services}
	defer c.serving.Wait()
	defer end()

	// This comes first, since opening the stream and sending both block on a plugin that has been suspended.
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace(ctx), end) })()
	stream, err := client.Invoke(live)
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		return nil, err
	}
	c.stream = stream
	c.send(&HostMessage{Body: &HostMessage_Invocation{Invocation: invocation}})
	defer context.AfterFunc(ctx, func() { c.send(&HostMessage{Body: &HostMessage_Cancel{Cancel: &Empty{}}}) })()

	outcome, err := c.receive(live)
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return outcome, err
}

// grace returns how long a cancelled handler may go on. After a deadline that is zero, since the handler knew of it.
func grace(ctx context.Context) time.Duration {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return 0
	}
	return cancelGrace
}

type call struct {
	services Services
	stream   Plugin_InvokeClient
	sending  sync.Mutex
	serving  sync.WaitGroup
	cancels  sync.Map // request id → context.CancelFunc
}

func (c *call) receive(ctx context.Context) (*Outcome, error) {
	for {
		message, err := c.stream.Recv()
		if errors.Is(err, io.EOF) {
			return nil, errors.New("the call ended without an outcome")
		}
		if err != nil {
			return nil, err
		}
		switch body := message.GetBody().(type) {
		case *PluginMessage_Outcome:
			return body.Outcome, nil
		case *PluginMessage_Progress:
			c.services.Progress(body.Progress)
		case *PluginMessage_Request:
			c.serve(ctx, body.Request)
		case *PluginMessage_Abandon:
			if cancel, ok := c.cancels.Load(body.Abandon); ok {
				cancel.(context.CancelFunc)()
			}
		}
	}
}

func (c *call) serve(ctx context.Context, request *Request) {
	ctx, cancel := context.WithCancel(ctx)
	c.cancels.Store(request.GetId(), cancel)
	send := func(reply *Reply) {
		reply.Id = request.GetId()
		c.send(&HostMessage{Body: &HostMessage_Reply{Reply: reply}})
	}
	c.serving.Go(func() {
		defer cancel()
		defer c.cancels.Delete(request.GetId())
		reply, err := c.services.Serve(ctx, request, send)
		if reply == nil {
			reply = &Reply{}
		}
		if err != nil {
			var failure *Failure
			errors.As(err, &failure)
			reply.Failure = Fail(failure.GetKind(), err.Error())
		}
		send(reply)
	})
}

// send drops its error, since Recv reports why a stream broke.
func (c *call) send(message *HostMessage) {
	c.sending.Lock()
	defer c.sending.Unlock()
	_ = c.stream.Send(message)
}
