package rig

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"plugdeck/host/internal/jobs"
	"plugdeck/sdk/project"
)

// Patience bounds every wait. It only keeps a broken test from hanging, and measures nothing.
const Patience = 60 * time.Second

// Machine is one user's computer.
type Machine struct {
	T testing.TB
	// Home, Project and Tmp are empty folders. The project's name has a space and an accent.
	Home, Project, Tmp string
	// Executable is the host's.
	Executable string
	// Env is the whole environment of what runs. Append to it.
	Env []string
	// Cold starts a server without [Machine.Warm].
	Cold bool
}

// New returns a machine on which nothing has run.
func New(t testing.TB) *Machine {
	t.Helper()
	root, err := os.MkdirTemp("", "rig") // t.TempDir is too long for a socket
	if err != nil {
		t.Fatal(err)
	}
	root = project.Resolve(root)
	m := &Machine{T: t, Home: root + "/home", Project: root + "/home/my projèct", Tmp: root + "/tmp"}
	m.Executable = filepath.Join(Bin(t), "plugdeck")
	m.Env = []string{"HOME=" + m.Home, "TMPDIR=" + m.Tmp, "PATH=/usr/bin:/bin", "LANG=C.UTF-8", "GIT_CONFIG_NOSYSTEM=1"}
	m.Env = append(m.Env, "PLUGDECK_HOOK_TIMEOUT=25s") // or a busy machine would cut hooks short
	if err := errors.Join(os.MkdirAll(m.Project, 0o755), os.Mkdir(m.Tmp, 0o755)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { // a job that is still running ends when its folder goes
		for try := 0; os.RemoveAll(root) != nil && try < 50; try++ {
			time.Sleep(20 * time.Millisecond)
		}
	})
	return m
}

// DataDir returns plugdeck's data folder.
func (m *Machine) DataDir() string { return m.Home + "/.local/share/plugdeck" }

// ConfigFile returns the path of the user's configuration.
func (m *Machine) ConfigFile() string { return m.Home + "/.config/plugdeck/config.yaml" }

// Configure writes the user's configuration, formatted as by fmt.Sprintf.
func (m *Machine) Configure(format string, args ...any) {
	m.Write(m.ConfigFile(), fmt.Sprintf(format, args...))
}

// Path returns a name that is absolute, or else is in the project.
func (m *Machine) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(m.Project, name)
}

// Write writes a file, making its folders, and returns its path.
func (m *Machine) Write(name, content string) string {
	m.T.Helper()
	path := m.Path(name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		m.T.Fatal(err)
	}
	return path
}

// Read returns a file's content, or "" if it is missing.
func (m *Machine) Read(name string) string {
	content, _ := os.ReadFile(m.Path(name))
	return string(content)
}

// Command returns a command that runs in the project, and is killed when the test ends.
func (m *Machine) Command(program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(m.T.Context(), program, args...)
	command.Dir = m.Project
	command.Env = m.Env
	command.WaitDelay = time.Second
	return command
}

// Git runs git in the project, which must succeed.
func (m *Machine) Git(args ...string) {
	m.T.Helper()
	identity := []string{"-c", "user.name=test", "-c", "user.email=test@example.com"}
	if output, err := m.Command("git", append(identity, args...)...).CombinedOutput(); err != nil {
		m.T.Fatalf("git %v: %v\n%s", args, err, output)
	}
}

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	Status         int
}

// Run runs plugdeck with text on its standard input.
func (m *Machine) Run(stdin string, args ...string) Result {
	return m.run(m.Executable, stdin, args...)
}

func (m *Machine) run(program, stdin string, args ...string) Result {
	var stdout, stderr bytes.Buffer
	command := m.Command(program, args...)
	command.Stdin = strings.NewReader(stdin)
	command.Stdout = &stdout
	command.Stderr = &stderr
	if err := command.Run(); command.ProcessState == nil {
		return Result{Stderr: err.Error(), Status: -1}
	}
	return Result{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

// Must runs plugdeck, which must succeed, and returns its output.
func (m *Machine) Must(args ...string) string {
	m.T.Helper()
	result := m.Run("", args...)
	if result.Status != 0 {
		m.T.Fatalf("plugdeck %s: exit status %d\n%s%s", strings.Join(args, " "), result.Status, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

// Call runs `plugdeck call`, which must succeed. input is JSON text, or a value that encodes to it.
func Call[Out any](m *Machine, tool string, input any) Out {
	m.T.Helper()
	var out Out
	if err := json.Unmarshal([]byte(m.Must("call", tool, string(encode(input)))), &out); err != nil {
		m.T.Fatal(err)
	}
	return out
}

func encode(input any) json.RawMessage {
	if text, ok := input.(string); ok {
		return json.RawMessage(text)
	}
	encoded, _ := json.Marshal(input)
	return encoded
}

// Hook sends Claude Code's event to `plugdeck hook`. fields are further members of its JSON, or empty.
func (m *Machine) Hook(event, fields string, flags ...string) Result {
	return m.Run(m.event(event, fields), append([]string{"hook"}, flags...)...)
}

// Forward sends an event to plugdeck-hook, as a registered hook does. The test is the
// parent of that and of [Machine.Serve]'s host, so they count as one window.
func (m *Machine) Forward(event, fields string) Result {
	return m.run(m.Executable+"-hook", m.event(event, fields), "--scope", "user")
}

func (m *Machine) event(name, fields string) string {
	cwd, _ := json.Marshal(m.Project)
	payload := fmt.Sprintf(`{"hook_event_name":%q,"session_id":"11111111-1111-4111-8111-111111111111","cwd":%s,%s`, name, cwd, fields)
	return strings.TrimSuffix(payload, ",") + "}"
}

// Warm caches every manifest, so that a busy machine cannot make a plugin late for a server's first list.
func (m *Machine) Warm() {
	if !m.Cold {
		m.Run("", "call", "a tool that no plugin has")
	}
}

// ServeHTTP starts `plugdeck serve --http`, and returns the address that it prints.
func (m *Machine) ServeHTTP() string {
	m.T.Helper()
	address, _ := m.StartHTTP()
	return address
}

// StartHTTP is ServeHTTP, and returns the process too.
func (m *Machine) StartHTTP() (string, *os.Process) {
	m.T.Helper()
	m.Warm()
	command := m.Command(m.Executable, "serve", "--http", "127.0.0.1:0")
	stdout, err := command.StdoutPipe()
	if err := errors.Join(err, command.Start()); err != nil {
		m.T.Fatal(err)
	}
	m.T.Cleanup(func() { _ = command.Wait() })
	line, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		m.T.Fatalf("serve --http printed no address: %v", err)
	}
	return strings.TrimSpace(line), command.Process
}

// Await waits for a condition, and fails the test if it never holds.
func Await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// AwaitJobs waits until no job is running or due.
func (m *Machine) AwaitJobs() {
	m.T.Helper()
	for _, job := range jobs.All(m.DataDir() + "/jobs") {
		Await(m.T, "the job at "+job.Log(), func() bool {
			status, err := job.Status(context.Background())
			return err == nil && !status.Active
		})
	}
}
