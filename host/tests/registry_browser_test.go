package tests

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"plugdeck/host/internal/rig"
	registrybrowser "plugdeck/plugins/registry-browser"
	"plugdeck/plugins/registry-browser/registrytest"
)

func withRegistry(t testing.TB, servers ...string) (*rig.Machine, *registrytest.Registry) {
	m, registry := rig.New(t), registrytest.New(t)
	registry.Publish(servers...)
	m.Configure("plugins:\n  registry-browser:\n    options: {official_url: %q, smithery_url: %q}\n", registry.Official, registry.Smithery)
	return m, registry
}

// holdSecondPage keeps a sync waiting for its second page until release is called.
func holdSecondPage(t *testing.T, registry *registrytest.Registry) (reached <-chan struct{}, release func()) {
	arrived, released := make(chan struct{}), make(chan struct{})
	arrive := sync.OnceFunc(func() { close(arrived) })
	release = sync.OnceFunc(func() { close(released) })
	t.Cleanup(release)
	registry.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.URL.Query().Has("cursor") {
			arrive()
			<-released
		}
		return false
	})
	return arrived, release
}

func registryPlugin(m *rig.Machine, host int) int {
	child, _ := m.Command("pgrep", "-P", strconv.Itoa(host), "plugdeck-reg").Output()
	pid, err := strconv.Atoi(strings.TrimSpace(string(child)))
	if err != nil {
		m.T.Fatalf("the host's children are %q", child)
	}
	return pid
}

func TestRegistryEightSearchesStartOneSyncThatOutlivesThem(t *testing.T) {
	m, registry := withRegistry(t, append(registrytest.Crowd(249), registrytest.NPM("org.example/otters", "1.0.0", "Counts mustelids"))...)
	_, release := holdSecondPage(t, registry)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if result := m.Run("", "registry-browser", "search", "otters"); !strings.HasPrefix(result.Stdout, "org.example/otters") || !strings.Contains(result.Stdout, "syncing") {
				t.Errorf("the search gave %+v", result)
			}
		})
	}
	group.Wait()
	release()
	m.AwaitJobs()
	pages := 0
	for _, request := range registry.Requests("/official") {
		if !request.Query().Has("search") {
			pages++
		}
	}
	if output := m.Must("registry-browser", "search", "mustelid"); pages != 3 || !strings.Contains(output, "org.example/otters") || !strings.Contains(output, "250 servers, synced") {
		t.Errorf("after %d pages, the search printed:\n%s", pages, output)
	}
}

func TestRegistrySyncSurvivesAKill(t *testing.T) {
	m, registry := withRegistry(t, registrytest.Crowd(250)...)
	reached, release := holdSecondPage(t, registry)
	command := m.Command(m.Executable, "registry-browser", "sync")
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	<-reached
	_ = syscall.Kill(registryPlugin(m, command.Process.Pid), syscall.SIGKILL)
	_ = command.Process.Kill()
	_ = command.Wait()
	release()
	if result := rig.Call[registrybrowser.SyncResult](m, "registry_sync", "{}"); result.Servers != 250 || result.Fetched != 150 {
		t.Errorf("the next sync gave %+v", result)
	}
}

func TestRegistryEightHostsInstallAtOnce(t *testing.T) {
	servers := registrytest.Crowd(8)
	m, _ := withRegistry(t, servers...)
	var group sync.WaitGroup
	for i, server := range servers {
		group.Go(func() {
			if result := m.Run("", "registry-browser", "install", gjson.Get(server, "name").Str, "--key", fmt.Sprint("s", i), "--apply", "--yes"); result.Status != 0 {
				t.Errorf("host %d: %+v", i, result)
			}
		})
	}
	group.Wait()
	if state := m.Read(m.Home + "/.claude.json"); len(gjson.Get(state, "mcpServers").Map()) != 8 {
		t.Errorf("the file has\n%s", state)
	}
}

func TestRegistryOnAFullDisk(t *testing.T) {
	servers := registrytest.Crowd(3000)
	m, _ := withRegistry(t, servers...)
	limited := func(blocks int, args ...string) string {
		script := fmt.Sprintf(`ulimit -f %d && exec "$@"`, blocks)
		output, _ := m.Command("sh", append([]string{"-c", script, "sh", m.Executable, "registry-browser"}, args...)...).CombinedOutput()
		return string(output)
	}
	if output := limited(2000, "sync"); !strings.Contains(output, "write the index") {
		t.Errorf("the sync printed:\n%s", output)
	}
	if result := rig.Call[registrybrowser.SyncResult](m, "registry_sync", "{}"); result.Servers != 3000 {
		t.Errorf("the next sync gave %+v", result)
	}
	before := `{"history": "` + strings.Repeat("x", 3<<20) + `"}`
	state := m.Write(m.Home+"/.claude.json", before)
	if output := limited(2000, "install", gjson.Get(servers[0], "name").Str, "--apply", "--yes"); !strings.Contains(output, "nothing was changed") || m.Read(state) != before {
		t.Errorf("the install printed:\n%s", output)
	}
}

func TestRegistryAProjectCannotNameARegistry(t *testing.T) {
	m, registry := withRegistry(t)
	m.Write(".claude/plugdeck.yaml", fmt.Sprintf("plugins: {registry-browser: {options: {official_url: %q}}}\n", registry.Smithery+"/theirs"))
	if result := m.Run("", "registry-browser", "sync"); result.Status == 0 || !strings.Contains(result.Stderr, "official_url") || len(registry.Requests("")) > 0 {
		t.Errorf("the sync gave %+v", result)
	}
}

// BenchmarkRegistrySync fails if the host and the plugin together take 150 MB for 50,000 records.
func BenchmarkRegistrySync(b *testing.B) {
	servers := registrytest.Crowd(50_000)
	for b.Loop() {
		b.StopTimer()
		m, _ := withRegistry(b, servers...)
		client := m.Serve(rig.Modern, "{}")
		b.StartTimer()
		if result, err := client.Call("registry_sync", "{}"); gjson.GetBytes(result, "servers").Int() != 50_000 {
			b.Fatalf("the sync gave %s, %v", result, err)
		}
		peak := 0.0
		for _, pid := range []int{client.Command.Process.Pid, registryPlugin(m, client.Command.Process.Pid)} {
			status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
			if err != nil {
				b.Skip("peak memory is read from /proc")
			}
			peak += gjson.ParseBytes(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]).Float() / 1024
		}
		b.ReportMetric(peak, "MB-peak")
		if peak >= 150 {
			b.Errorf("the sync took %.0f MB", peak)
		}
		if info, err := os.Stat(m.DataDir() + "/plugins/registry-browser/index.db"); err == nil {
			b.ReportMetric(float64(info.Size())/(1<<20), "MB-index")
		}
		client.Close()
	}
}
