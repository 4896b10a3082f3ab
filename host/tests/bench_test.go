package tests

import (
	"context"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"plugdeck/host/internal/rig"
)

// TestMain makes this program an MCP server when a benchmark asks for its baseline.
func TestMain(m *testing.M) {
	if os.Getenv("BASELINE_SERVER") == "" {
		os.Exit(m.Run())
	}
	s := server.NewMCPServer("baseline", "1", server.WithInputSchemaValidation())
	s.AddTool(mcp.NewTool("hello_greet", mcp.WithString("name", mcp.Required())), func(_ context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return mcp.NewToolResultJSON(map[string]string{"message": "Hello, " + request.GetString("name", "") + "!"})
	})
	if err := server.ServeStdio(s); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return float64(times[len(times)/2].Microseconds())
}

// BenchmarkCall alternates one tool through a plugin with the same tool inside a plain MCP server, both over stdio.
func BenchmarkCall(b *testing.B) {
	host, plain := rig.New(b), rig.New(b)
	host.Configure("%s  hello: {path: hello}\n", builtInOff)
	plain.Executable, _ = os.Executable()
	plain.Env = append(plain.Env, "BASELINE_SERVER=1")
	plain.Cold = true
	clients := []*rig.Client{host.Serve(legacy, "{}"), plain.Serve(legacy, "{}")}
	times := make([][]time.Duration, len(clients))
	for b.Loop() {
		for i, c := range clients {
			started := time.Now()
			if _, err := c.Call("hello_greet", `{"name":"world"}`); err != nil {
				b.Fatal(err)
			}
			times[i] = append(times[i], time.Since(started))
		}
	}
	b.ReportMetric(median(times[0]), "µs-plugin")
	b.ReportMetric(median(times[1]), "µs-in-process")
	b.ReportMetric(median(times[0])/median(times[1]), "ratio")
}

// BenchmarkStart is from launch to the tool list, with the five plugins' manifests cached.
func BenchmarkStart(b *testing.B) {
	m := rig.New(b)
	m.Warm()
	m.Cold = true
	var times []time.Duration
	for b.Loop() {
		started := time.Now()
		c := m.Serve(legacy, "{}")
		if len(c.Tools()) == 0 {
			b.Fatal("no tools")
		}
		times = append(times, time.Since(started))
		c.Close()
	}
	b.ReportMetric(median(times)/1000, "ms-to-list")
}

// BenchmarkHook is the whole life of a hook's process, in an empty project.
func BenchmarkHook(b *testing.B) {
	for _, event := range []string{"Notification", "UserPromptSubmit"} {
		b.Run(event, func(b *testing.B) {
			m := rig.New(b)
			m.Must("doctor")
			for b.Loop() {
				if result := m.Hook(event, `"prompt":"hello"`); result.Stderr != "" {
					b.Fatal(result.Stderr)
				}
			}
		})
	}
}
