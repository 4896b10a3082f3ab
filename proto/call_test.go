package proto

import (
	"context"
	"errors"
	"testing"

	"google.golang.org/grpc"
)

// hasty is a plugin whose caller gives up while the invocation is being sent.
// It answers once it has been told so.
type hasty struct {
	PluginClient
	Plugin_InvokeClient
	giveUp  func()
	ended   <-chan struct{}
	told    chan struct{}
	invoked bool
}

func (h *hasty) Invoke(ctx context.Context, _ ...grpc.CallOption) (Plugin_InvokeClient, error) {
	h.ended = ctx.Done()
	return h, nil
}

func (h *hasty) Send(message *HostMessage) error {
	if message.GetInvocation() != nil {
		h.invoked = true
		h.giveUp()
	} else if message.GetCancel() != nil {
		close(h.told)
	}
	return nil
}

func (h *hasty) Recv() (*PluginMessage, error) {
	select {
	case <-h.told:
		return &PluginMessage{Body: &PluginMessage_Outcome{Outcome: &Outcome{Body: &Outcome_Error{Error: []byte("saved")}}}}, nil
	case <-h.ended:
		return nil, errors.New("the stream was ended")
	}
}

func TestAHandlerThatMayHaveBegunGetsItsGrace(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	outcome, err := Call(ctx, &hasty{giveUp: cancel, told: make(chan struct{})}, &Invocation{}, nil)
	if err != nil || string(outcome.GetError()) != "saved" {
		t.Errorf("got %v, %v", outcome, err)
	}
}

func TestACallThatIsAlreadyCancelledIsNotSent(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	plugin := &hasty{giveUp: cancel, told: make(chan struct{})}
	if _, err := Call(ctx, plugin, &Invocation{}, nil); !errors.Is(err, context.Canceled) || plugin.invoked {
		t.Errorf("got %v, and the handler ran: %t", err, plugin.invoked)
	}
}
