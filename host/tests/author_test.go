package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"plugdeck/host/internal/rig"
)

func TestFromNothingToAToolInARunningHost(t *testing.T) {
	t.Parallel()
	m := rig.New(t)
	m.Configure("# mine\n%s", builtInOff)
	c := m.Serve(legacy, "{}")
	m.Must("plugin", "new", "linked", "--sdk", rig.Source())
	contains(t, m.Read("linked/go.mod"), rig.Source())
	m.Must("plugin", "new", "hello")
	contains(t, m.Read("hello/go.mod"), `replace plugdeck => "./third_party/plugdeck"`)
	for _, verb := range []string{"test", "build"} {
		command := exec.CommandContext(t.Context(), "go", verb)
		command.Dir = m.Path("hello")
		command.Env = append(os.Environ(), "GOPROXY=off", "GOFLAGS=-buildvcs=false", "CGO_ENABLED=0")
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("go %s: %v\n%s", verb, err, output)
		}
	}
	contains(t, m.Must("plugin", "check", "hello/plugdeck-hello"), "hello_greet", "are sound")
	m.Must("plugin", "add", "hello/plugdeck-hello", "--yes")
	rig.Await(t, "the tool", func() bool { return slices.Contains(c.Tools(), "hello_greet") })
	if got, _ := c.Call("hello_greet", `{"name":"world"}`); string(got) != `{"message":"Hello, world!","count":1}` {
		t.Errorf("got %s", got)
	}
	contains(t, m.Run("", "plugin", "new", "hello", "--sdk", rig.Source()).Stderr, "exists already")
	contains(t, m.Run("", "plugin", "new", "docs", "--sdk", rig.Source()).Stderr, "is taken")
}

func TestAWholePluginIsOneFileOfThirtyLines(t *testing.T) {
	t.Parallel()
	source, err := os.ReadFile(filepath.Join(rig.Source(), "sdk/examples/hello/main.go"))
	if lines := strings.Count(string(source), "\n"); err != nil || lines > 30 {
		t.Errorf("it has %d lines (%v)", lines, err)
	}
	m := rig.New(t)
	m.Configure("%s  hello: {path: hello}\n", builtInOff)
	contains(t, m.Must("call", "hello_greet", `{"name":"world"}`), "Hello, world!")
}
