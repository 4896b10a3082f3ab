package probe

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"

	"plugdeck/internal/paths"
	"plugdeck/sdk/claude"
)

const (
	// stopGrace is how long a server has to end before it is killed.
	stopGrace = 500 * time.Millisecond
	// keptOutput is how many bytes of the end of a server's output are kept.
	keptOutput = 64 << 10
)

var errEnded = errors.New("it ended")

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, data...)
	t.text = t.text[max(0, len(t.text)-keptOutput):]
	return len(data), nil
}

// plainLines returns the lines that are no message of the protocol.
func (t *tail) plainLines() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	var text strings.Builder
	for line := range strings.Lines(string(t.text)) {
		if isMessage := strings.Contains(line, `"jsonrpc"`) && json.Valid([]byte(line)); !isMessage {
			text.WriteString(line)
		}
	}
	return text.String()
}

// keptOpen is a writer whose Close does nothing.
type keptOpen struct{ io.Writer }

func (keptOpen) Close() error { return nil }

// findCommand looks for a command on the PATH that the server is given, which may not be this process's.
func findCommand(command, dir, path string) (string, error) {
	folders := filepath.SplitList(path)
	if strings.Contains(command, "/") {
		folders = []string{""}
	}
	for _, folder := range folders {
		candidate := paths.From(dir, filepath.Join(folder, command))
		if _, err := exec.LookPath(candidate); err == nil {
			return candidate, nil
		}
	}
	if strings.Contains(command, "/") {
		return "", fmt.Errorf("its command %q is not an executable file: correct the path, in which Claude Code expands no ~", command)
	}
	makers := map[string]string{"npx": "Node.js", "node": "Node.js", "uvx": "uv", "docker": "Docker", "dnx": "the .NET SDK", "bunx": "Bun"}
	if maker := makers[command]; maker != "" {
		return "", fmt.Errorf("its runner %s is not on the PATH: install %s", command, maker)
	}
	return "", fmt.Errorf("its command %q is not on the PATH: install it, or give its whole path", command)
}

func runLocal(
	ctx context.Context, server claude.Server, dir string, inherited map[string]string, options ...client.ClientOption,
) (Offer, string, error) {
	variables := map[string]string{}
	maps.Copy(variables, inherited)
	variables["CLAUDE_PROJECT_DIR"] = dir
	maps.Copy(variables, server.Env)
	path, err := findCommand(server.Command, dir, variables["PATH"])
	if err != nil {
		return Offer{}, "", err
	}
	var stdout, stderr tail
	messages, sent := io.Pipe()
	cmd := exec.Command(path, server.Args...)
	cmd.Dir = dir
	cmd.Stdout = io.MultiWriter(&stdout, sent)
	cmd.Stderr = &stderr
	cmd.WaitDelay = stopGrace
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	for name, value := range variables {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return Offer{}, "", fmt.Errorf("it could not be started: %w", err)
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // The exit state is read below.
		close(exited)
		_ = sent.Close()
	}()

	// The input stays open until the cause is known, or a server that answered with an error would seem to have ended by itself.
	via := transport.NewIO(io.LimitReader(messages, maxBytes), keptOpen{stdin}, io.NopCloser(strings.NewReader("")))
	offer, err := list(ctx, via, options...)
	go func() { _, _ = io.Copy(io.Discard, messages) }() // The server's last writes must not block. This ends when the server does.
	if err != nil && ctx.Err() == nil {
		err = explain(err, cmd, exited)
	}
	_ = stdin.Close()
	stop(cmd.Process, exited)
	return offer, stdout.plainLines() + "\n" + stderr.plainLines(), err
}

// explain prefers a server's exit status to the broken pipe that it caused.
func explain(err error, cmd *exec.Cmd, exited <-chan struct{}) error {
	select {
	case <-exited:
		return fmt.Errorf("%w (%s) before it listed its tools", errEnded, cmd.ProcessState)
	case <-time.After(2 * stopGrace):
		return fmt.Errorf("it did not answer as an MCP server does: %w", err)
	}
}

// stop ends a server and whatever it started. Signals to a group that is already empty fail, and do no harm.
func stop(server *os.Process, exited <-chan struct{}) {
	_ = syscall.Kill(-server.Pid, syscall.SIGTERM)
	select {
	case <-exited:
	case <-time.After(stopGrace):
	}
	_ = syscall.Kill(-server.Pid, syscall.SIGKILL)
	<-exited
}
