// Package kernel is the one road from every front door to a plugin. It loads
// the catalog, keeps it current, and serves what plugins ask of the host.
package kernel

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/hashicorp/go-hclog"

	"plugdeck/host/internal/config"
	"plugdeck/host/internal/models"
	"plugdeck/host/internal/supervisor"
	"plugdeck/proto/store"
	"plugdeck/sdk/project"
)

// Version is the release of plugdeck.
const Version = "0.2.0"

// Kernel is a host, at work in one directory.
type Kernel struct {
	// Dir is the caller's working directory, and Project the project around it.
	Dir, Project string
	// UserFile is the user's configuration file, which may not exist.
	UserFile string
	// NamedFile is UserFile if --config named it, and is otherwise empty. What is registered must then name it too.
	NamedFile string
	DataDir   string
	// Executable is the host's own, with links resolved.
	Executable string

	Log        hclog.Logger
	Store      *store.Store
	Supervisor *supervisor.Supervisor

	// projectless makes it pass over the project's file.
	projectless bool
}

// Open returns a kernel for the working directory. It starts and writes nothing.
func Open(configFlag string, log io.Writer) (*Kernel, error) {
	userFile, err := config.UserFile(configFlag)
	if err != nil {
		return nil, err
	}
	dataDir, err := config.DataDir()
	if err != nil {
		return nil, err
	}
	executable, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("find plugdeck's own executable: %w", err)
	}
	k := &Kernel{
		UserFile: userFile, DataDir: dataDir, Executable: project.Resolve(executable),
		Log:   hclog.New(&hclog.LoggerOptions{Name: "plugdeck", Level: hclog.Warn, Output: log}),
		Store: store.In(dataDir),
	}
	if configFlag != "" {
		k.NamedFile = userFile
	}
	k.Supervisor = supervisor.New(k.Log, k.Cache("manifests"))
	dir, err := os.Getwd()
	if err != nil { // The working directory has been deleted.
		dir = "/"
	}
	return k.At(dir), nil
}

// At returns the same host for another directory.
func (k *Kernel) At(dir string) *Kernel {
	moved := *k
	moved.Dir = dir
	moved.Project = project.Root(dir)
	moved.projectless = false
	return &moved
}

// Everywhere returns the same host with no project's file, for what applies to all projects.
func (k *Kernel) Everywhere() *Kernel {
	moved := *k
	moved.projectless = true
	return &moved
}

// Close stops the plugins and waits for them.
func (k *Kernel) Close() { k.Supervisor.Close() }

// Models returns the model service under a configuration.
func (k *Kernel) Models(cfg *config.Config) *models.Service { return models.New(cfg.Models, k.DataDir) }

// Cache returns a folder for what can be made again.
func (k *Kernel) Cache(name string) string { return filepath.Join(k.DataDir, "cache", name) }

// PluginDir returns a plugin's own data folder.
func (k *Kernel) PluginDir(name string) string { return filepath.Join(k.DataDir, "plugins", name) }

// JobsDir returns the folder that holds the jobs' folders.
func (k *Kernel) JobsDir() string { return filepath.Join(k.DataDir, "jobs") }

// Forget deletes all that a plugin has stored.
func (k *Kernel) Forget(ctx context.Context, name string) error {
	if err := k.Store.Bucket(name).Drop(ctx); err != nil {
		return err
	}
	folders, _ := os.ReadDir(k.JobsDir())
	for _, folder := range folders {
		if matched, _ := filepath.Match(name+".*", folder.Name()); matched {
			_ = os.RemoveAll(filepath.Join(k.JobsDir(), folder.Name())) // it holds only locks and logs
		}
	}
	return os.RemoveAll(k.PluginDir(name))
}
