package kernel

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"plugdeck/host/internal/catalog"
	"plugdeck/host/internal/config"
	"plugdeck/host/internal/supervisor"
)

const (
	// Polling sees what a watcher misses: a replaced link, a new folder, a network drive.
	pollEvery = 500 * time.Millisecond
	// settle lets an editor that truncates and then writes finish.
	settle = 100 * time.Millisecond
	// reloadWait keeps a new plugin that hangs from delaying the rest of an edit.
	reloadWait = 700 * time.Millisecond
)

// Live is the catalog of a host that keeps running. It follows the
// configuration files and the plugins' executables.
type Live struct {
	*Kernel
	current atomic.Pointer[catalog.Catalog]

	mu       sync.Mutex // held for a reload
	seen     config.Files
	good     config.Files
	reported []string
	onChange []func(*catalog.Catalog)
}

// Start loads the first catalog.
func (k *Kernel) Start(ctx context.Context) (*Live, error) {
	l := &Live{Kernel: k}
	return l, l.reload(ctx, k.readFiles(), listWait)
}

// Catalog returns the current catalog.
func (l *Live) Catalog() *catalog.Catalog { return l.current.Load() }

// OnChange calls changed with the current catalog, and with each later one.
func (l *Live) OnChange(changed func(*catalog.Catalog)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.onChange = append(l.onChange, changed)
	changed(l.Catalog())
}

// Watch keeps the catalog current until ctx ends.
func (l *Live) Watch(ctx context.Context) {
	for ticks := time.Tick(pollEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			l.Refresh(ctx)
		}
	}
}

// Refresh reloads the catalog if anything that it was made from has changed.
func (l *Live) Refresh(ctx context.Context) {
	l.mu.Lock()
	defer l.mu.Unlock()
	files := l.readFiles()
	if files == l.seen && !slices.ContainsFunc(l.Catalog().Plugins, l.outdated) {
		return
	}
	time.Sleep(settle)
	if files != l.readFiles() {
		return
	}
	if err := l.reload(ctx, files, reloadWait); err != nil {
		l.Log.Error("the configuration is broken, so the last good one stays in use", "error", err)
	}
}

// outdated reports whether the plugin was rebuilt, or has now answered.
func (l *Live) outdated(plugin *catalog.Plugin) bool {
	if plugin.Process == nil {
		return false
	}
	if plugin.Process.Spec() != l.Spec(plugin.Name, plugin.Config) {
		return true
	}
	if !errors.Is(plugin.Err, supervisor.ErrStarting) {
		return plugin.Manifest == nil && plugin.Process.Recovered()
	}
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	_, err := plugin.Process.Manifest(ended)
	return !errors.Is(err, supervisor.ErrStarting)
}

func (l *Live) reload(ctx context.Context, files config.Files, wait time.Duration) error {
	l.seen = files
	built, err := l.load(ctx, Loading{UseLastGood: true, Wait: wait}, files, l.lastGoodHere)
	if err != nil {
		return err
	}
	if built.Broken == nil {
		l.good = files
	}
	var wanted []*supervisor.Plugin
	for _, plugin := range built.Plugins {
		wanted = append(wanted, plugin.Process)
	}
	l.current.Store(built)
	l.Supervisor.Keep(wanted)
	l.report(built)
	for _, changed := range l.onChange {
		changed(built)
	}
	return nil
}

// lastGoodHere prefers the last good file that this host holds in memory, since the disk may be full.
func (l *Live) lastGoodHere(path string) (config.File, bool) {
	for _, file := range []config.File{l.good.User, l.good.Project} {
		if file.Path == path {
			return file, true
		}
	}
	return l.lastGood(path)
}

// report logs each problem once.
func (l *Live) report(built *catalog.Catalog) {
	var texts []string
	if built.Broken != nil {
		texts = append(texts, "the configuration is broken, so the last good one stays in use: "+built.Broken.Error())
	}
	for _, problem := range built.Problems {
		texts = append(texts, problem.Error())
	}
	for _, text := range texts {
		if !slices.Contains(l.reported, text) {
			l.Log.Error(text)
		}
	}
	l.reported = texts
}
