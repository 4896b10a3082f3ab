package tests

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"plugdeck/host/internal/rig"
)

func TestEightProcessesLoseNoWrite(t *testing.T) {
	const hosts, each = 8, 25
	m := withFixture(t, "")
	var writers sync.WaitGroup
	for range hosts {
		c := m.Serve(legacy, "{}")
		writers.Go(func() {
			for range each {
				if _, err := c.Call("increment", `{"key":"shared"}`); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	if got := rig.Call[map[string]string](m, "scan", "{}")["shared"]; got != strconv.Itoa(hosts*each) {
		t.Errorf("the counter is %s", got)
	}
}

func TestAKillAmidWritesLosesNoneThatWasAcknowledged(t *testing.T) {
	m := withFixture(t, "")
	random := rand.New(rand.NewPCG(1, 2))
	var acknowledged sync.Map
	for round := range 12 {
		c := m.Serve(legacy, "{}")
		var writers sync.WaitGroup
		var count atomic.Int32
		for writer := range 4 {
			writers.Go(func() {
				for i := 0; ; i++ {
					key := fmt.Sprint(round, "-", writer, "-", i)
					if _, err := c.Call("put", map[string]string{"key": key, "value": key + strings.Repeat(" ", 9000)}); err != nil {
						return
					}
					acknowledged.Store(key, true)
					count.Add(1)
				}
			})
		}
		rig.Await(t, "some writes", func() bool { return count.Load() > 3 })
		time.Sleep(time.Duration(random.IntN(5000)) * time.Microsecond) // to vary where the kill lands
		_ = c.Command.Process.Kill()
		writers.Wait()
	}
	stored := rig.Call[map[string]string](m, "scan", "{}")
	for key := range acknowledged.Range {
		if strings.TrimSpace(stored[key.(string)]) != key {
			t.Errorf("%s holds %q", key, stored[key.(string)])
		}
	}
	contains(t, m.Must("doctor"), "ok    data")
}

func TestATruncatedStoreIsReportedAndLeftAlone(t *testing.T) {
	m := withFixture(t, "")
	m.Must("call", "put", `{"key":"k","value":"`+strings.Repeat("v", 100_000)+`"}`)
	path := m.DataDir() + "/state.db"
	whole := m.Read(path)
	m.Write(path, whole[:20_000])
	for _, args := range [][]string{{"call", "scan"}, {"call", "increment", `{"key":"n"}`}, {"doctor"}} {
		result := m.Run("", args...)
		contains(t, result.Stdout+result.Stderr, "state.db is damaged")
		if result.Status != 1 || m.Read(path) != whole[:20_000] {
			t.Errorf("%v: exit status %d, or the file changed", args, result.Status)
		}
	}
	contains(t, m.Must("call", "echo", `{"text":"no store needed"}`), "no store needed")
}

func TestOnePluginCannotReachAnothersBucketOrTheKeys(t *testing.T) {
	const saved, inEnvironment = "saved-0123456789", "variable-0123456789"
	var heard atomic.Int32
	url := rig.Provider(t, func(string) string { heard.Add(1); return "fine" })
	m := withFixture(t, "    models: true\n  other: {path: fixture, prefix: other_}\nmodels:\n  providers:\n    local: {base_url: "+url+", model: m}\n")
	m.Env = append(m.Env, "OPENAI_API_KEY="+inEnvironment)
	m.Run(saved, "key", "set", "local")
	m.Must("register")
	m.Must("call", "put", `{"key":"mine","value":"private"}`)
	contains(t, m.Must("call", "model", `{"text":"hi","provider":"local"}`), "fine")

	m.Must("call", "other_put", `{"key":"../fixture/mine","value":"theirs"}`)
	if got := rig.Call[map[string]string](m, "other_scan", "{}"); len(got) != 1 || got["../fixture/mine"] != "theirs" {
		t.Errorf("the other plugin sees %v", got)
	}
	if got := rig.Call[map[string]string](m, "scan", "{}"); len(got) != 1 || got["mine"] != "private" {
		t.Errorf("the first plugin sees %v", got)
	}
	contains(t, m.Run("", "call", "other_model", `{"text":"hi","provider":"local"}`).Stderr, "set plugins.other.models to true")
	if heard.Load() != 1 {
		t.Error("a plugin without the grant reached the provider")
	}
	told := m.Must("call", "model", `{"text":"providers"}`) + m.Must("call", "where")
	contains(t, told, "saved key")
	if strings.Contains(told, "0123456789") || strings.Contains(told, `"OPENAI_API_KEY"`) {
		t.Errorf("a plugin was told a key: %s", told)
	}
	if info, err := os.Stat(m.DataDir() + "/keys.json"); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the key file: %v, %v", info, err)
	}
}
