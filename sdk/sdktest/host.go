// Package sdktest runs a plugin inside a test, over the real wire contract,
// with a real store in a temporary folder and a scripted model.
//
//	host := sdktest.New(t, plugin())
//	out := sdktest.Must[Output](host, "hello_greet", Input{Name: "world"})
//
// The plugin runs in the test's process, so New gives the process an empty
// HOME for the length of the test, which therefore cannot be parallel.
package sdktest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/test/bufconn"

	"plugdeck/proto"
	"plugdeck/proto/schema"
	"plugdeck/proto/store"
	"plugdeck/sdk"
	"plugdeck/sdk/internal/wire"
	"plugdeck/sdk/mask"
	"plugdeck/sdk/project"
)

// Host stands in for plugdeck. Set its fields before a call.
type Host struct {
	// Home is the empty folder that HOME names.
	Home string
	// Project is an empty folder, without git.
	Project string
	// DataDir is the plugin's data folder.
	DataDir string
	// Options is the plugin's configuration, as JSON text or as a value that
	// encodes to it. Paths in it must be absolute.
	Options any
	// Door is sdk.DoorMCP unless it is changed.
	Door sdk.Door
	// Meta is the request's _meta, in the same forms as Options.
	Meta any
	// Generated stands for what other plugins write in the project. Calls get it with the plugin's own Writes.
	Generated []string
	// Context, if set, is the context of calls. Cancel it to cancel them, or give it a deadline to give them one.
	Context context.Context

	// Confirm answers Call.Confirm. If it is nil, nobody can be asked.
	Confirm func(message string) bool
	// Ask answers Call.Ask and Call.AskSecret. If it is nil, nobody can be asked.
	Ask func(prompt string) string
	// OnProgress, if set, hears Call.Progress.
	OnProgress func(done, total float64, message string)

	// Providers are what the model service offers. See [Host.Script].
	Providers []sdk.Provider
	// Environment is what [sdk.Call.Environment] returns.
	Environment []string
	// Model answers each prompt, perhaps several at once. The prompt is as a
	// provider would get it, with secrets masked. Text that Model passes to
	// prompt.OnText is streamed; if it passes none, the answer's text is.
	Model func(ctx context.Context, prompt sdk.Prompt) (sdk.Answer, error)

	t        testing.TB
	store    *store.Store
	client   proto.PluginClient
	manifest *proto.Manifest
	schemas  map[string]*schema.Schema

	mu      sync.Mutex
	prompts []sdk.Prompt
	usage   []*proto.Usage_Row
	pending []string
	jobs    map[string]*proto.JobStatus
}

// New starts the plugin, and fails the test if its manifest has a fault.
func New(t testing.TB, plugin sdk.Plugin) *Host {
	t.Helper()
	root := project.Resolve(t.TempDir())
	h := &Host{
		Home: filepath.Join(root, "home"), Project: filepath.Join(root, "project"), DataDir: filepath.Join(root, "data", plugin.Name),
		Door: sdk.DoorMCP, t: t, store: store.In(filepath.Join(root, "data")),
	}
	if err := errors.Join(os.Mkdir(h.Home, 0o700), os.Mkdir(h.Project, 0o755)); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", h.Home)
	userFiles := []string{"CLAUDE_CONFIG_DIR", "GIT_CONFIG_GLOBAL", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME"}
	for _, name := range append(userFiles, plugin.Env...) {
		t.Setenv(name, "") // Setenv restores the variable after the test.
		_ = os.Unsetenv(name)
	}
	h.start(plugin)
	return h
}

// Window starts another copy of the plugin on the same home, project, store and
// data folder, as a second window or a restart would.
func (h *Host) Window(plugin sdk.Plugin) *Host {
	h.t.Helper()
	other := &Host{
		Home: h.Home, Project: h.Project, DataDir: h.DataDir, Options: h.Options, Door: h.Door,
		Generated: h.Generated, Providers: h.Providers, Model: h.Model, t: h.t, store: h.store,
	}
	other.start(plugin)
	return other
}

func (h *Host) start(plugin sdk.Plugin) {
	t := h.t
	t.Helper()
	log := slog.New(slog.NewTextHandler(t.Output(), nil))
	listener := bufconn.Listen(1 << 20)
	server := grpc.NewServer(grpc.MaxRecvMsgSize(proto.MaxMessage), grpc.WaitForHandlers(true))
	proto.RegisterPluginServer(server, wire.NewServer(plugin, log))
	go func() { _ = server.Serve(listener) }()
	conn, err := grpc.NewClient("passthrough:plugin",
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }),
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(proto.MaxMessage)))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = conn.Close()
		server.Stop()
		if plugin.Close != nil {
			plugin.Close()
		}
	})
	h.client = proto.NewPluginClient(conn)
	h.jobs = map[string]*proto.JobStatus{}
	h.schemas = map[string]*schema.Schema{}
	if h.manifest, err = h.client.Describe(t.Context(), &proto.DescribeRequest{}); err != nil {
		t.Fatalf("the manifest: %v", err)
	}
	faults := h.manifest.Faults()
	for _, tool := range h.manifest.GetTools() {
		compiled, err := schema.Compile(tool.GetInputSchema())
		if h.schemas[tool.GetName()] != nil {
			err = fmt.Errorf("two tools are named %s", tool.GetName())
		}
		h.schemas[tool.GetName()], faults = compiled, append(faults, tool.Fault(), err)
	}
	if err := errors.Join(faults...); err != nil {
		t.Fatalf("the manifest: %v", err)
	}
}

// Write puts a file in the project, making its folders, and returns its path.
func (h *Host) Write(name, content string) string {
	h.t.Helper()
	path := filepath.Join(h.Project, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		h.t.Fatal(err)
	}
	return path
}

// ContextCost returns the characters that the names, descriptions and input
// schemas of the plugin's MCP tools take.
func (h *Host) ContextCost() int {
	cost := 0
	for _, tool := range h.manifest.GetTools() {
		if !tool.GetPeopleOnly() {
			cost += proto.Characters(fmt.Appendf(nil, "[%q,%q,%s]", tool.GetName(), tool.GetDescription(), tool.GetInputSchema()))
		}
	}
	return cost
}

func (h *Host) invoke(door sdk.Door, invocation *proto.Invocation) (*proto.Outcome, error) {
	invocation.Door, invocation.DataDir = string(door), []byte(h.DataDir)
	invocation.Project, invocation.Dir = []byte(h.Project), []byte(h.Project)
	invocation.Generated = slices.Compact(slices.Sorted(slices.Values(slices.Concat(h.Generated, h.manifest.GetWrites()))))
	if h.Meta != nil {
		invocation.Meta = h.asJSON(h.Meta)
	}
	if h.Options != nil {
		invocation.Options = h.asJSON(h.Options)
		compiled, err := schema.Compile(h.manifest.GetOptionsSchema())
		if err == nil {
			err = compiled.Check(invocation.GetOptions())
		}
		if err != nil {
			return nil, fmt.Errorf("options: %w", err)
		}
	}
	ctx := h.Context
	if ctx == nil {
		ctx = h.t.Context()
	}
	if deadline, ok := ctx.Deadline(); ok { // as the host does, it waits a little longer than the handler is given
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(context.WithoutCancel(ctx), deadline.Add(5*time.Second))
		defer cancel()
		invocation.DeadlineMs = deadline.UnixMilli()
	}
	outcome, err := proto.Call(ctx, h.client, invocation, services{h, door})
	if failed, ok := outcome.GetBody().(*proto.Outcome_Error); ok {
		return nil, errors.New(mask.Text(string(failed.Error)))
	}
	return outcome, err
}

func (h *Host) asJSON(value any) []byte {
	if value == nil {
		return []byte("{}")
	}
	if text, ok := value.(string); ok {
		return []byte(strings.TrimSpace(text))
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		h.t.Errorf("encode %T: %v", value, err)
	}
	return encoded
}
