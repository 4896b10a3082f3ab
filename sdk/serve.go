package sdk

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/tap"

	"plugdeck/proto"
)

// exitGrace is how long handlers and Plugin.Close have once the host has gone.
const exitGrace = 1500 * time.Millisecond

// Serve runs the plugin until the host stops it or goes away, then exits the
// process, and with it the programs that the plugin started. It is all that
// main needs to call.
func Serve(p Plugin) {
	handshake := proto.Handshake()
	if os.Getenv(handshake.MagicCookieKey) != handshake.MagicCookieValue {
		fmt.Fprintf(os.Stderr, "This is the plugdeck plugin %s, which the host runs. To use it: plugdeck plugin add %s\n", p.Name, os.Args[0])
		os.Exit(1)
	}
	log := slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelDebug}))
	service := &service{server: &server{plugin: p, log: log}, stderr: os.Stderr, built: make(chan *grpc.Server, 1)}

	// A write to the pipes of a dead host must not kill us before we have tidied up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	// These stay caught to the end. A host's death both closes standard input and sends SIGTERM, in either order.
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGHUP)
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		// The host holds the other end of standard input and never writes to
		// it, so it ends just when the host does, even by SIGKILL.
		_, _ = io.Copy(io.Discard, os.Stdin)
		stop()
	}()
	go func() {
		plugin.Serve(&plugin.ServeConfig{
			HandshakeConfig: handshake,
			Plugins:         plugin.PluginSet{"plugin": service},
			GRPCServer:      service.build,
			Logger:          hclog.New(&hclog.LoggerOptions{Level: hclog.Error}),
		})
		stop()
	}()
	select {
	case <-ctx.Done():
	case <-signals:
	}
	service.exit()
}

// service is the server as go-plugin wants it.
type service struct {
	plugin.NetRPCUnsupportedPlugin
	server *server
	stderr *os.File
	built  chan *grpc.Server
}

func (s *service) build(options []grpc.ServerOption) *grpc.Server {
	// go-plugin points os.Stdout and os.Stderr at a gRPC stream once it serves,
	// which loses the last words of a plugin that prints and exits.
	restore := sync.OnceFunc(func() { os.Stdout, os.Stderr = s.stderr, s.stderr })
	onCall := func(ctx context.Context, _ *tap.Info) (context.Context, error) {
		restore()
		return ctx, nil
	}
	server := grpc.NewServer(append(options,
		grpc.InTapHandle(onCall),
		grpc.MaxRecvMsgSize(proto.MaxMessage),
		grpc.WaitForHandlers(true),
		grpc.NumStreamWorkers(4),
		// Fixed windows spare every call the pings that measure bandwidth.
		grpc.StaticStreamWindowSize(proto.Window),
		grpc.StaticConnWindowSize(proto.Window),
	)...)
	s.built <- server
	return server
}

func (s *service) GRPCServer(_ *plugin.GRPCBroker, server *grpc.Server) error {
	proto.RegisterPluginServer(server, s.server)
	return nil
}

func (*service) GRPCClient(context.Context, *plugin.GRPCBroker, *grpc.ClientConn) (any, error) {
	return nil, errors.ErrUnsupported
}

func (s *service) exit() {
	time.AfterFunc(exitGrace, func() { exitWithChildren(1) })
	select {
	case server := <-s.built:
		server.Stop() // cancels the handlers and waits for them
	default:
	}
	// A host killed during the handshake leaves the socket's folder behind.
	if dir := os.Getenv(plugin.EnvUnixSocketDir); dir != "" {
		sockets, _ := filepath.Glob(filepath.Join(dir, "plugin[0-9]*"))
		for _, name := range append(sockets, dir) {
			_ = os.Remove(name)
		}
	}
	if s.server.plugin.Close != nil {
		s.server.plugin.Close()
	}
	exitWithChildren(0)
}

// exitWithChildren ends the process group that the host made for the plugin.
// The host does so too, but it may have been killed, or have left without waiting.
func exitWithChildren(status int) {
	if syscall.Getpgrp() == os.Getpid() {
		_ = syscall.Kill(0, syscall.SIGKILL)
	}
	os.Exit(status)
}
