package sdk

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"time"

	"plugdeck/proto"
	"plugdeck/sdk/internal/wire"
)

// server is a Plugin behind the wire contract.
type server struct {
	proto.UnimplementedPluginServer
	plugin Plugin
	log    *slog.Logger
}

func init() {
	wire.NewServer = func(plugin any, log *slog.Logger) proto.PluginServer {
		return &server{plugin: plugin.(Plugin), log: log}
	}
}

func (s *server) Describe(context.Context, *proto.DescribeRequest) (*proto.Manifest, error) {
	return s.plugin.manifest()
}

func (s *server) Invoke(stream proto.Plugin_InvokeServer) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	invocation := first.GetInvocation()
	ctx, cancel := context.WithCancel(stream.Context())
	defer cancel()
	l := &link{stream: stream, ended: make(chan struct{})}
	go l.listen(cancel)
	if deadline := invocation.GetDeadlineMs(); deadline != 0 {
		var stop context.CancelFunc
		ctx, stop = context.WithDeadline(ctx, time.UnixMilli(deadline))
		defer stop()
	}

	call := &Call{
		Door: Door(invocation.GetDoor()), Project: string(invocation.GetProject()), Dir: string(invocation.GetDir()),
		Generated: invocation.GetGenerated(), Meta: invocation.GetMeta(), Log: s.log, Bucket: Bucket{l}, Models: Models{l},
		link: l, dataDir: string(invocation.GetDataDir()), defaults: s.plugin.Options, options: invocation.GetOptions(),
	}
	if len(call.options) == 0 {
		call.options = json.RawMessage("{}")
	}
	outcome, err := s.dispatch(ctx, call, invocation)
	if err != nil {
		outcome = &proto.Outcome{Body: &proto.Outcome_Error{Error: []byte(err.Error())}}
	}
	l.send(&proto.PluginMessage{Body: &proto.PluginMessage_Outcome{Outcome: outcome}})
	return nil
}

func (s *server) dispatch(ctx context.Context, call *Call, invocation *proto.Invocation) (_ *proto.Outcome, err error) {
	p := &s.plugin
	defer func() {
		if cause := recover(); cause != nil {
			s.log.Error("handler panicked", "cause", fmt.Sprint(cause), "stack", string(debug.Stack()))
			err = fmt.Errorf("the plugin %s panicked: %v. That is a fault in the plugin: tell its author", p.Name, cause)
		}
	}()
	switch target := invocation.GetTarget().(type) {
	case *proto.Invocation_Tool:
		if i := slices.IndexFunc(p.Tools, func(t Tool) bool { return t.Name == target.Tool.GetName() }); i >= 0 {
			result, err := p.Tools[i].invoke(ctx, call, target.Tool)
			return &proto.Outcome{Body: &proto.Outcome_Tool{Tool: result}}, err
		}
	case *proto.Invocation_Hook:
		if i := int(target.Hook.GetIndex()); i < len(p.Hooks) {
			result, err := p.Hooks[i].invoke(ctx, call, target.Hook.GetPayload())
			return &proto.Outcome{Body: &proto.Outcome_Hook{Hook: result}}, err
		}
	case *proto.Invocation_Job:
		if i := slices.IndexFunc(p.Jobs, func(j Job) bool { return j.Name == target.Job }); i >= 0 {
			return &proto.Outcome{Body: &proto.Outcome_Job{Job: &proto.Empty{}}}, p.Jobs[i].Handler(ctx, call)
		}
	case *proto.Invocation_Page:
		if i := slices.IndexFunc(p.Pages, func(page Page) bool { return page.Name == target.Page.GetName() }); i >= 0 {
			result, err := p.Pages[i].invoke(ctx, call, target.Page)
			return &proto.Outcome{Body: &proto.Outcome_Page{Page: result}}, err
		}
	case *proto.Invocation_Prompt:
		if i := slices.IndexFunc(p.Prompts, func(prompt SlashCommand) bool { return prompt.Name == target.Prompt.GetName() }); i >= 0 {
			text, err := p.Prompts[i].invoke(ctx, call, target.Prompt)
			return &proto.Outcome{Body: &proto.Outcome_Prompt{Prompt: text}}, err
		}
	case *proto.Invocation_Tile:
		if p.Tile != nil {
			tile, err := p.Tile(ctx, call, TileRequest{Hooked: target.Tile.GetHooked()})
			return &proto.Outcome{Body: &proto.Outcome_Tile{Tile: tile.message()}}, err
		}
	case *proto.Invocation_Doctor:
		if p.Doctor != nil {
			result, err := p.doctor(ctx, call)
			return &proto.Outcome{Body: &proto.Outcome_Doctor{Doctor: result}}, err
		}
	case *proto.Invocation_Setup:
		if p.Setup != nil {
			result, err := p.setup(ctx, call, target.Setup)
			return &proto.Outcome{Body: &proto.Outcome_Setup{Setup: result}}, err
		}
	}
	return nil, errors.New("the plugin " + p.Name + " has no such handler: it may just have been replaced, so try again")
}
