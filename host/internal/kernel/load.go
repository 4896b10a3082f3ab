package kernel

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"plugdeck/host/internal/catalog"
	"plugdeck/host/internal/config"
	"plugdeck/host/internal/supervisor"
	"plugdeck/sdk/edit"
)

// listWait is the longest that a plugin with no cached manifest holds the others up.
const listWait = 2500 * time.Millisecond

// Loading says how to load a catalog.
type Loading struct {
	// UseLastGood falls back on the last good configuration, and sets Catalog.Broken.
	UseLastGood bool
	// Wait is how long to wait for manifests that are not cached. Zero is listWait.
	Wait time.Duration
	// Hook waits for half of hook_timeout instead, which leaves the other plugins the rest.
	Hook bool
	// SkipSlow does not wait again for a plugin that lately kept a host waiting.
	SkipSlow bool
}

func (l Loading) wait(cfg *config.Config) time.Duration {
	if l.Hook {
		return cfg.HookTimeout / 2
	}
	return cmp.Or(l.Wait, listWait)
}

// Load reads the configuration and the manifests. A plugin's fault is one of
// the catalog's problems; only a fault of the configuration is an error.
func (k *Kernel) Load(ctx context.Context, how Loading) (*catalog.Catalog, error) {
	return k.load(ctx, how, k.readFiles(), k.lastGood)
}

// LoadFor is Load for a command that needs one tool or plugin. It waits for slow
// plugins until has is satisfied. Giving up would stop them as the command ends,
// and the next command would find them just as slow.
func (k *Kernel) LoadFor(ctx context.Context, has func(*catalog.Catalog) bool) (*catalog.Catalog, error) {
	for {
		c, err := k.Load(ctx, Loading{})
		if err != nil || has(c) || !errors.Is(errors.Join(c.Problems...), supervisor.ErrStarting) {
			return c, err
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
}

func (k *Kernel) readFiles() config.Files {
	if k.projectless {
		return config.ReadFiles(k.UserFile, "")
	}
	return config.ReadFiles(k.UserFile, k.Project)
}

func (k *Kernel) load(
	ctx context.Context, how Loading, files config.Files, lastGood func(path string) (config.File, bool),
) (*catalog.Catalog, error) {
	started := time.Now()
	// A broken file is replaced by its last good version. If that fails too, a
	// project's file is left out, since a cloned repository must not stop the host.
	earlier := map[string][]config.File{}
	var broken error
	for {
		built, fault := k.build(ctx, how, started, files)
		if fault == nil {
			built.Broken = broken
			k.keepGood(files, built)
			return built, nil
		}
		if !how.UseLastGood {
			return nil, fault
		}
		if broken == nil {
			broken = fault
			for _, path := range []string{files.User.Path, files.Project.Path} {
				if good, found := lastGood(path); found {
					earlier[path] = []config.File{good}
				}
			}
			earlier[files.Project.Path] = append(earlier[files.Project.Path], config.File{Path: files.Project.Path})
		}
		versions := earlier[fault.Source]
		switch {
		case len(versions) > 0 && fault.Source == files.User.Path:
			files.User, earlier[fault.Source] = versions[0], versions[1:]
		case len(versions) > 0:
			files.Project, earlier[fault.Source] = versions[0], versions[1:]
		case built == nil:
			return nil, broken
		default: // No version has valid options for some plugin. Only that plugin fails.
			built.Broken = broken
			return built, nil
		}
	}
}

// build may return a catalog along with a fault in a plugin's options.
func (k *Kernel) build(ctx context.Context, how Loading, started time.Time, files config.Files) (*catalog.Catalog, *config.Error) {
	var fault *config.Error
	cfg, err := config.Parse(files, os.Environ())
	if errors.As(err, &fault) {
		return nil, fault
	}
	k.Log.SetLevel(hclog.LevelFromString(cfg.LogLevel))
	k.Supervisor.SetIdle(cfg.IdleTimeout)
	ctx, cancel := context.WithDeadline(ctx, started.Add(how.wait(cfg)))
	defer cancel()

	var plugins []*catalog.Plugin
	var describing sync.WaitGroup
	for _, name := range cfg.Names() {
		plugin := &catalog.Plugin{Name: name, Config: cfg.Plugins[name]}
		plugins = append(plugins, plugin)
		if plugin.Config.On() {
			plugin.Process = k.Supervisor.Plugin(k.Spec(name, plugin.Config))
			describing.Go(func() { describe(ctx, plugin, how.SkipSlow) })
		}
	}
	describing.Wait()
	places := catalog.Places{UserFile: files.User.Path, ProjectFile: files.Project.Path, Project: k.Project, Dir: k.Dir}
	built := catalog.Build(cfg, plugins, places)
	errors.As(errors.Join(built.Problems...), &fault)
	return built, fault
}

func describe(ctx context.Context, plugin *catalog.Plugin, skipSlow bool) {
	if skipSlow && plugin.Process.Slow() {
		plugin.Err = fmt.Errorf("the plugin %s %w", plugin.Name, supervisor.ErrStarting)
		return
	}
	plugin.Manifest, plugin.Err = plugin.Process.Manifest(ctx)
	if skipSlow && errors.Is(plugin.Err, supervisor.ErrStarting) {
		plugin.Process.MarkSlow()
	}
}

// Spec returns what runs for an entry of the configuration.
func (k *Kernel) Spec(name string, entry config.Plugin) supervisor.Spec {
	path := entry.Path
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(k.Executable), path)
	}
	return supervisor.NewSpec(name, path, entry.SHA256, entry.Env)
}

func (k *Kernel) goodCopy(path string) string {
	return filepath.Join(k.Cache("config"), fmt.Sprintf("%.8x.yaml", sha256.Sum256([]byte(path))))
}

func (k *Kernel) lastGood(path string) (config.File, bool) {
	content, err := os.ReadFile(k.goodCopy(path))
	return config.File{Path: path, Content: string(content)}, err == nil
}

// keepGood copies the files for a host that finds them broken. While a plugin
// is starting, its options have not been checked.
func (k *Kernel) keepGood(files config.Files, built *catalog.Catalog) {
	if slices.ContainsFunc(built.Plugins, func(p *catalog.Plugin) bool {
		return errors.Is(p.Err, supervisor.ErrStarting) && len(p.Config.Options)+len(p.Config.ProjectOptions) > 0
	}) {
		return
	}
	for _, file := range []config.File{files.User, files.Project} {
		kept, found := k.lastGood(file.Path)
		if kept == file && (found || file != files.User) {
			continue
		}
		if err := edit.Write(k.goodCopy(file.Path), []byte(file.Content), 0o600); err != nil {
			k.Log.Debug("no copy of the configuration was kept", "error", err)
		}
	}
}
