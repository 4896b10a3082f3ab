package supervisor

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/hashicorp/go-plugin/runner"
)

// child is the operating system's process. It stands in for go-plugin's own
// runner, which would hand the plugin the host's standard input (the MCP
// stream) and fail on anything that it prints before its handshake.
type child struct {
	spec         Spec
	log          *logTail
	handshakeEnv []string

	handshakeOut *io.PipeReader
	handshakeIn  *io.PipeWriter
	exited       chan struct{}

	mu        sync.Mutex
	cmd       *exec.Cmd
	lifeline  io.Closer
	doomed    bool
	handshake string
}

var _ runner.Runner = (*child)(nil)

func newChild(spec Spec, log *logTail) *child {
	c := &child{spec: spec, log: log, exited: make(chan struct{})}
	c.handshakeOut, c.handshakeIn = io.Pipe()
	return c
}

func (c *child) Start(context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.doomed {
		return errors.New("it was stopped")
	}
	c.log.begin()
	stdout, stderr := &lineWriter{line: c.printed}, &lineWriter{line: c.log.add}
	cmd := exec.Command(c.spec.Path)
	cmd.Dir = "/"
	cmd.Env = append(environment(strings.Fields(c.spec.grants)), c.handshakeEnv...)
	cmd.Stdout, cmd.Stderr = stdout, stderr
	cmd.WaitDelay = 100 * time.Millisecond // its own children may hold the pipes
	// A group of its own keeps Ctrl-C from it, and lets a kill reach its children.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	signalOnHostExit(cmd.SysProcAttr)
	// Nothing is written to this pipe. It closes when the host ends, however it ends.
	lifeline, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	c.cmd, c.lifeline = cmd, lifeline
	go func() {
		_ = cmd.Wait() // exitDescription reads the exit state.
		// What the plugin started ends with it. A group's number is not given out again while it has members.
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		stdout.flush()
		stderr.flush()
		close(c.exited)
		_ = c.handshakeIn.Close()
	}()
	return nil
}

var handshakeLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d\|\d+\|(?:unix|tcp)\|.*`) })

// printed passes the handshake to go-plugin, and all else to the log.
func (c *child) printed(line string) {
	c.mu.Lock()
	found := ""
	if c.handshake == "" {
		found = handshakeLine().FindString(line)
		c.handshake = found
	}
	c.mu.Unlock()
	if rest := strings.TrimSuffix(line, found); rest != "" {
		c.log.add(rest)
	}
	if found != "" {
		_, _ = io.WriteString(c.handshakeIn, found+"\n")
	}
}

func (c *child) protocolVersion() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return strings.Split(c.handshake+"|", "|")[1]
}

func (c *child) pid() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cmd == nil {
		return 0
	}
	return c.cmd.Process.Pid
}

// askToExit returns once the process has ended, by force if need be.
func (c *child) askToExit(grace time.Duration) {
	_ = c.lifeline.Close()
	c.killAfter(grace)
}

// end stops a failed process. It first waits a moment, since the process's own exit status explains more.
func (c *child) end() {
	if c.pid() != 0 {
		c.killAfter(200 * time.Millisecond)
	}
}

func (c *child) killAfter(grace time.Duration) {
	select {
	case <-c.exited:
	case <-time.After(grace):
		c.kill()
		<-c.exited
	}
}

func (c *child) kill() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.doomed = true
	select {
	case <-c.exited: // Another process may have its id by now.
	default:
		if c.cmd != nil {
			_ = syscall.Kill(-c.cmd.Process.Pid, syscall.SIGKILL)
		}
	}
}

// exitDescription says how the process ended. Call it only after the process has ended.
func (c *child) exitDescription() string {
	if c.pid() == 0 {
		return "it never ran"
	}
	return c.cmd.ProcessState.String()
}

func (c *child) Kill(context.Context) error      { c.kill(); return nil }
func (c *child) Wait(context.Context) error      { <-c.exited; return nil }
func (c *child) Stdout() io.ReadCloser           { return c.handshakeOut }
func (c *child) Stderr() io.ReadCloser           { return io.NopCloser(strings.NewReader("")) }
func (c *child) Name() string                    { return c.spec.Name }
func (c *child) ID() string                      { return strconv.Itoa(c.pid()) }
func (c *child) Diagnose(context.Context) string { return "" }

func (c *child) PluginToHost(network, address string) (string, string, error) {
	return network, address, nil
}

func (c *child) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}

// environment returns the minimal environment with the granted variables.
func environment(grants []string) []string {
	minimal := []string{
		"HOME", "PATH", "TMPDIR", "LANG", "LANGUAGE", "TZ", "CLAUDE_CONFIG_DIR", "SSL_CERT_FILE", "SSL_CERT_DIR",
		// Without these, git would miss an excludes file that the user's configuration names.
		"GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM",
	}
	proxies := []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"}
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		isMinimal := slices.Contains(minimal, name) || strings.HasPrefix(name, "LC_") || strings.HasPrefix(name, "XDG_")
		return !isMinimal && !slices.Contains(proxies, strings.ToUpper(name)) && !slices.Contains(grants, name)
	})
}
