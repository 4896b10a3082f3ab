package supervisor

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"

	"plugdeck/proto"
)

const (
	// StartTimeout bounds a start. It is generous because a first start may be
	// held up by a malware scan; other plugins never wait for it.
	StartTimeout = 8 * time.Second
	// stopGrace is how long a plugin has to exit by itself.
	stopGrace = 2 * time.Second
	// maxSocketDir leaves room for go-plugin's two names in macOS's 104 bytes.
	maxSocketDir = 60
)

// process is one run of a plugin, from the first attempt to start it.
type process struct {
	child     *child
	startedAt time.Time

	ready    chan struct{} // closed once client or startErr is set
	client   proto.PluginClient
	startErr error

	done    chan struct{} // closed, after ready, once it has ended
	endedAt time.Time

	stop context.CancelFunc
}

// start returns at once. running counts the process until it has ended.
func start(spec Spec, log *logTail, running *sync.WaitGroup) *process {
	ctx, stop := context.WithCancel(context.Background())
	p := &process{child: newChild(spec, log), startedAt: time.Now(), ready: make(chan struct{}), done: make(chan struct{}), stop: stop}
	running.Go(func() {
		defer stop()
		conn, err := p.connect(ctx, spec)
		if err != nil {
			p.child.end()
			p.startErr = fmt.Errorf("the plugin %s did not start: %w.%s", spec.Name, err, log.recentOutput())
			p.endedAt = time.Now()
			close(p.done)
			close(p.ready)
			return
		}
		p.client = proto.NewPluginClient(conn)
		close(p.ready)
		select {
		case <-p.child.exited:
		case <-ctx.Done():
			p.child.askToExit(stopGrace)
		}
		p.endedAt = time.Now()
		close(p.done)
		_ = conn.Close()
	})
	return p
}

func (p *process) connect(ctx context.Context, spec Spec) (*grpc.ClientConn, error) {
	if err := verify(spec); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, StartTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, p.child.kill)()

	// Once connected, nothing needs the socket's name, so even SIGKILL leaves no file.
	var socketDir string
	defer func() { _ = os.RemoveAll(socketDir) }()
	client := plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig:  proto.Handshake(),
		Plugins:          plugin.PluginSet{},
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		StartTimeout:     2 * StartTimeout,
		Logger:           hclog.NewNullLogger(),
		SkipHostEnv:      true, // Otherwise go-plugin passes on the host's whole environment, API keys included.
		UnixSocketConfig: &plugin.UnixSocketConfig{TempDir: socketParent()},
		RunnerFunc: func(_ hclog.Logger, handshake *exec.Cmd, dir string) (runner.Runner, error) {
			socketDir, p.child.handshakeEnv = dir, handshake.Env
			return p.child, nil
		},
		GRPCDialOptions: []grpc.DialOption{
			grpc.WithIdleTimeout(0), // it could not dial again
			grpc.WithStaticStreamWindowSize(proto.Window),
			grpc.WithStaticConnWindowSize(proto.Window),
			grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(proto.MaxMessage)),
		},
	})
	connected, err := client.Client()
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return nil, fmt.Errorf("%s did not answer within %s", spec.Path, StartTimeout)
	case err == nil:
		return connected.(*plugin.GRPCClient).Conn, nil
	case strings.Contains(strings.ToLower(err.Error()), "incompatible api version"):
		return nil, fmt.Errorf("%s speaks protocol version %s and this plugdeck speaks %d: upgrade the older one",
			spec.Path, p.child.protocolVersion(), proto.Version)
	case strings.Contains(err.Error(), "Unrecognized remote plugin message"), strings.Contains(err.Error(), "exited before"):
		p.child.end()
		return nil, fmt.Errorf("%s ended (%s) without a plugin's handshake", spec.Path, p.child.exitDescription())
	}
	return nil, err
}

// socketParent avoids a TMPDIR that is missing, or too long for a socket's address.
func socketParent() string {
	dir := os.TempDir()
	if info, err := os.Stat(dir); err != nil || !info.IsDir() || len(dir) > maxSocketDir || !strings.HasPrefix(dir, "/") {
		return "/tmp"
	}
	return dir
}

func verify(spec Spec) error {
	info, err := os.Stat(spec.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s does not exist: install it, correct plugins.%s.path, or run plugdeck plugin disable %[2]s", spec.Path, spec.Name)
	case err != nil:
		return err
	case !info.Mode().IsRegular() || info.Mode()&0o111 == 0:
		return fmt.Errorf("%s is not an executable file", spec.Path)
	case spec.SHA256 == "":
		return nil
	}
	sum, err := Checksum(spec.Path)
	if err == nil && sum != spec.SHA256 {
		err = fmt.Errorf("%s does not match the sha256 that it is pinned to: "+
			"if you trust the new file, run plugdeck plugin add --pin on it", spec.Path)
	}
	return err
}

// Checksum returns a file's SHA-256, in hexadecimal.
func Checksum(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), err
}

func (p *process) ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// awaitEnd waits for the end of a process whose connection broke.
func (p *process) awaitEnd() {
	p.child.end()
	<-p.done
}
