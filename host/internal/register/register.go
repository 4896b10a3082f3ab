// Package register joins plugdeck to Claude Code and takes it out again. It
// edits the client's files in place, and touches only entries that are ours.
package register

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"golang.org/x/sys/unix"

	"plugdeck/host/internal/catalog"
	"plugdeck/host/internal/kernel"
	"plugdeck/host/internal/supervisor"
	"plugdeck/sdk/claude"
	"plugdeck/sdk/project"
)

// Edit is a file that was, or would be, changed.
type Edit struct {
	Path string
	What string
}

// Place is one scope of one project.
type Place struct {
	Kernel *kernel.Kernel
	Scope  claude.Scope
	// Config is a configuration file to name in the commands, or empty.
	Config string
	DryRun bool
}

func (p Place) servers() claude.Servers { return claude.ServersOf(p.Scope, p.Kernel.Project) }
func (p Place) settings() claude.File   { return claude.Settings(p.Scope, p.Root()) }

// Holder returns the folder under which the client keeps the server, which for the local scope may be above or beside the project.
func (p Place) Holder() string {
	if p.Scope != claude.Local {
		return p.Kernel.Project
	}
	return p.servers().At()[1]
}

// Root returns the project whose settings get the hooks.
func (p Place) Root() string {
	if p.Scope != claude.Local {
		return p.Kernel.Project
	}
	return claude.MainWorktree(p.Kernel.Project)
}

// launch is how the client runs us: the executable, and the arguments that follow the command's name.
type launch struct {
	executable string
	flags      []string
}

func (p Place) launch() (launch, error) {
	if p.Scope == claude.Project { // teammates share these files
		if p.Config != "" {
			return launch{}, errors.New("--config names a path on this machine, which would break teammates: use --scope local, or set PLUGDECK_CONFIG")
		}
		return launch{executable: "plugdeck"}, nil
	}
	l := launch{executable: p.Kernel.Executable}
	// A link on the PATH outlasts the versioned folder that it points into.
	if link, err := exec.LookPath("plugdeck"); err == nil && filepath.IsAbs(link) && sameFile(link, l.executable) {
		l.executable = link
	}
	if !ourExecutable(l.executable) {
		return launch{}, fmt.Errorf("%s could not be told from other programs' entries later: give it a name that starts with plugdeck", l.executable)
	}
	if p.Config != "" {
		l.flags = []string{"--config", p.Config}
	}
	return l, nil
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// catalog returns the plugins whose hooks belong in this place.
func (p Place) catalog(ctx context.Context) (*catalog.Catalog, error) {
	k := p.Kernel.At(p.Root())
	if p.Scope == claude.User {
		k = k.Everywhere()
	}
	return k.Load(ctx, kernel.Loading{Wait: supervisor.StartTimeout})
}

// step is a change to one file.
type step struct {
	file   claude.File
	what   string
	change func(old []byte) ([]byte, error)
}

// Register adds the server, and the hooks that the enabled plugins want.
func (p Place) Register(ctx context.Context) ([]Edit, error) {
	l, err := p.launch()
	if err != nil {
		return nil, err
	}
	c, err := p.catalog(ctx)
	if err != nil {
		return nil, err
	}
	steps := []step{
		{p.servers().File, "the server", func(old []byte) ([]byte, error) { return setServer(old, p.servers(), l) }},
		{p.settings(), "the hooks", func(old []byte) ([]byte, error) { return setHooks(old, wantedHooks(c, l, p.Scope)) }},
	}
	edits, err := try(steps)
	if err != nil || p.DryRun {
		return edits, err
	}
	if err := p.remember(ctx); err != nil {
		return nil, err
	}
	return apply(ctx, steps)
}

// Unregister takes back the server and the hooks, with the keys and files that were made to hold them.
func (p Place) Unregister(ctx context.Context) ([]Edit, error) {
	before := p.recall(ctx)
	steps := []step{
		{p.settings(), "the hooks", func(old []byte) ([]byte, error) {
			edited, err := setHooks(old, nil)
			return prune(old, edited, err, []string{"hooks"}, before.Hooks)
		}},
		{p.servers().File, "the server", func(old []byte) ([]byte, error) {
			edited, err := removeServer(old, p.servers())
			return prune(old, edited, err, p.servers().At(), before.Servers)
		}},
	}
	edits, err := try(steps)
	if err != nil || p.DryRun {
		return edits, err
	}
	if edits, err = apply(ctx, steps); err != nil {
		return edits, err
	}
	removeIfEmpty(p.settings(), before.Hooks)
	if p.Scope == claude.Project { // .claude.json is the client's, and only its lock makes it safe to touch
		removeIfEmpty(p.servers().File, before.Servers)
	}
	return edits, p.forget(ctx)
}

// try finds what would change. A file that cannot be edited is thus found before any other is.
func try(steps []step) ([]Edit, error) {
	var edits []Edit
	for _, s := range steps {
		old, err := s.file.Read()
		if err != nil {
			return nil, err
		}
		edited, err := s.change(old)
		if err != nil {
			return nil, fmt.Errorf("%s was left as it is: %w", s.file.Path, err)
		}
		if bytes.Equal(old, edited) {
			continue
		}
		if err := writable(project.Resolve(s.file.Path)); err != nil {
			return nil, fmt.Errorf("%s cannot be changed: %w", s.file.Path, err)
		}
		edits = append(edits, Edit{s.file.Path, s.what})
	}
	return edits, nil
}

func writable(path string) error {
	if info, err := os.Stat(path); err == nil && info.Mode()&0o222 == 0 {
		return errors.New("it is read-only")
	}
	for dir := filepath.Dir(path); ; dir = filepath.Dir(dir) {
		switch info, err := os.Stat(dir); {
		case err == nil && !info.IsDir():
			return fmt.Errorf("%s is not a folder", dir)
		case err == nil && unix.Access(dir, unix.W_OK) != nil:
			return fmt.Errorf("the folder %s is read-only", dir)
		case err == nil || dir == filepath.Dir(dir):
			return nil
		}
	}
}

func apply(ctx context.Context, steps []step) ([]Edit, error) {
	var edits []Edit
	for _, s := range steps {
		if needed, err := try([]step{s}); err != nil {
			return edits, err
		} else if len(needed) == 0 {
			continue
		}
		if _, err := s.file.Update(ctx, s.change); err != nil {
			return edits, err
		}
		edits = append(edits, Edit{s.file.Path, s.what})
	}
	return edits, nil
}
