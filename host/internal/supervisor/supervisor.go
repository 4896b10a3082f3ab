// Package supervisor runs plugin processes. A plugin starts on first use, stops
// when idle, restarts after a crash and never outlives the host. Manifests are
// cached, so that listing tools starts nothing.
package supervisor

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"
)

// Spec identifies a plugin process: its executable, build and environment. Specs can be compared.
type Spec struct {
	Name string
	Path string
	// SHA256, if set, is checked before each start.
	SHA256 string
	// grants are the names of further variables, joined by spaces.
	grants string
	// build changes when the executable does.
	build string
}

// NewSpec describes the executable as it is now.
func NewSpec(name, path, sha256 string, grants []string) Spec {
	spec := Spec{Name: name, Path: path, SHA256: strings.ToLower(sha256), grants: strings.Join(grants, " ")}
	if info, err := os.Stat(path); err == nil {
		spec.build = fmt.Sprintf("%d-%d-%d-%o", info.Size(), info.ModTime().UnixNano(), info.Sys().(*syscall.Stat_t).Ino, info.Mode())
	}
	return spec
}

// Supervisor owns the plugin processes of one host.
type Supervisor struct {
	log      hclog.Logger
	cacheDir string
	idle     atomic.Int64
	// stopping counts the processes that have been started and have not ended.
	stopping sync.WaitGroup

	mu      sync.Mutex
	plugins map[Spec]*Plugin
	closed  bool
}

// New returns a supervisor that caches manifests in cacheDir.
func New(log hclog.Logger, cacheDir string) *Supervisor {
	s := &Supervisor{log: log, cacheDir: cacheDir, plugins: map[Spec]*Plugin{}}
	s.SetIdle(time.Minute)
	return s
}

// SetIdle sets how long a process is kept after its last call.
func (s *Supervisor) SetIdle(idle time.Duration) { s.idle.Store(int64(idle)) }

// Plugin returns the plugin of a spec, without starting it.
func (s *Supervisor) Plugin(spec Spec) *Plugin {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.plugins[spec] == nil {
		s.plugins[spec] = &Plugin{spec: spec, owner: s, log: &logTail{log: s.log.Named(spec.Name)}, closed: s.closed}
	}
	return s.plugins[spec]
}

// Keep stops every other plugin, as soon as its calls have ended.
func (s *Supervisor) Keep(wanted []*Plugin) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for spec, plugin := range s.plugins {
		if plugin.retire(!slices.Contains(wanted, plugin)) {
			delete(s.plugins, spec)
		}
	}
}

// Stop tells every plugin to stop, and starts no more.
func (s *Supervisor) Stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	for _, plugin := range s.plugins {
		plugin.close()
	}
}

// Close is Stop, and waits until the processes have ended.
func (s *Supervisor) Close() {
	s.Stop()
	s.stopping.Wait()
}
