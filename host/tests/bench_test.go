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

// BenchmarkForwardedHook is the prompt hook in a window whose host is running.
func BenchmarkForwardedHook(b *testing.B) {
	m := rig.New(b)
	m.Write("CLAUDE.md", "# Notes\n")
	m.Serve(rig.Modern, "{}")
	for n := 0; b.Loop(); n++ {
		if result := m.Forward("UserPromptSubmit", fmt.Sprintf(`"prompt":"hello %d"`, n)); result.Stderr != "" {
			b.Fatal(result.Stderr)
		}
	}
}

// BenchmarkCapture is both hooks around a command that changes one file, in turns with the
// usual design of such tools: a snapshot into a shadow git repository before and after.
func BenchmarkCapture(b *testing.B) {
	for _, files := range []int{1000, 10_000, 100_000} {
		b.Run(fmt.Sprint(files, "files"), func(b *testing.B) {
			m := rig.New(b)
			for n := range files {
				m.Write(fmt.Sprintf("pkg%d/file%d.go", n/20, n), fmt.Sprintln("package p", n))
			}
			m.Git("init", "-q")
			shadow := []string{"--git-dir", m.Tmp + "/shadow", "--work-tree", m.Project, "-c", "gc.auto=0"}
			m.Git(append(shadow, "init", "-q")...)
			snapshot := func(string, string) {
				m.Git(append(shadow, "add", "-A")...)
				m.Git(append(shadow, "write-tree")...)
			}
			forward := func(event, fields string) { m.Forward(event, fields) }
			serial := 0
			command := func(hook func(event, fields string)) time.Duration {
				serial++
				fields := fmt.Sprintf(`"tool_name":"Bash","tool_use_id":"t%d","tool_input":{"command":"make"}`, serial)
				began := time.Now()
				hook("PreToolUse", fields)
				m.Write("pkg0/file0.go", fmt.Sprint(serial))
				hook("PostToolUse", fields)
				return time.Since(began)
			}
			m.Serve(rig.Modern, "{}")
			m.Forward("SessionStart", "")
			m.AwaitJobs()
			for range 3 {
				time.Sleep(time.Second) // Both designs read again a file that is as new as their listing.
				command(forward)
				command(snapshot)
			}
			var ours, theirs time.Duration
			for b.Loop() {
				ours += command(forward)
				theirs += command(snapshot)
			}
			b.ReportMetric(ours.Seconds()*1000/float64(b.N), "ms/capture")
			b.ReportMetric(theirs.Seconds()*1000/float64(b.N), "ms/shadow")
			b.ReportMetric(float64(ours)/float64(theirs), "ratio")
		})
	}
}
