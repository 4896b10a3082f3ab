package sdk

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"plugdeck/proto"
)

var errCallEnded = errors.New("the call has ended, and the host's services with it")

// link is the plugin's side of one call's stream. It pairs requests with replies.
type link struct {
	stream  proto.Plugin_InvokeServer
	ended   chan struct{}
	lastID  atomic.Uint64
	waiting sync.Map // request id → waiter

	sending sync.Mutex
	closed  bool
}

type waiter struct {
	replies chan *proto.Reply
	left    chan struct{}
}

// listen delivers the host's messages until the stream ends.
func (l *link) listen(cancel context.CancelFunc) {
	defer close(l.ended)
	defer cancel()
	for {
		message, err := l.stream.Recv()
		if err != nil {
			return
		}
		if message.GetCancel() != nil {
			cancel()
		} else if found, ok := l.waiting.Load(message.GetReply().GetId()); ok {
			w := found.(waiter)
			select {
			case w.replies <- message.GetReply():
			case <-w.left:
			}
		}
	}
}

// send drops its error, since listen notices a broken stream.
func (l *link) send(message *proto.PluginMessage) {
	l.sending.Lock()
	defer l.sending.Unlock()
	if !l.closed {
		_ = l.stream.Send(message)
		l.closed = message.GetOutcome() != nil
	}
}

// ask sends a request and waits for its reply. It passes streamed text to onDelta.
func (l *link) ask(ctx context.Context, request *proto.Request, onDelta func(string)) (*proto.Reply, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	request.Id = l.lastID.Add(1)
	// The buffer lets onDelta use the host's other services while text arrives.
	size := 1
	if onDelta != nil {
		size = 4096
	}
	w := waiter{make(chan *proto.Reply, size), make(chan struct{})}
	l.waiting.Store(request.GetId(), w)
	defer l.waiting.Delete(request.GetId())
	defer close(w.left)

	l.send(&proto.PluginMessage{Body: &proto.PluginMessage_Request{Request: request}})
	for {
		select {
		case reply := <-w.replies:
			if delta, ok := reply.GetBody().(*proto.Reply_Delta); ok {
				if onDelta != nil {
					onDelta(string(delta.Delta))
				}
				continue
			}
			if failure := reply.GetFailure(); failure != nil {
				return reply, hostError{failure}
			}
			return reply, nil
		case <-ctx.Done():
			l.send(&proto.PluginMessage{Body: &proto.PluginMessage_Abandon{Abandon: request.GetId()}})
			return nil, ctx.Err()
		case <-l.ended:
			return nil, errCallEnded
		}
	}
}

// hostError keeps the host's words and matches the sdk's error of its kind.
type hostError struct{ failure *proto.Failure }

func (e hostError) Error() string { return e.failure.Error() }

func (e hostError) Unwrap() error {
	switch e.failure.GetKind() {
	case proto.Failure_KIND_CONFLICT:
		return ErrConflict
	case proto.Failure_KIND_DECLINED:
		return ErrDeclined
	case proto.Failure_KIND_NOBODY_TO_ASK:
		return ErrNobodyToAsk
	default:
		return nil
	}
}
