package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"plugdeck/host/internal/catalog"
	"plugdeck/host/internal/config"
	"plugdeck/host/internal/doctor"
	"plugdeck/host/internal/kernel"
	"plugdeck/host/internal/scaffold"
	"plugdeck/host/internal/supervisor"
	"plugdeck/proto"
)

func (a *app) pluginNew() *cobra.Command {
	command := &cobra.Command{Use: "new NAME", Short: "Write a new plugin in the folder NAME", Args: between(1, 1)}
	sdk := command.Flags().String("sdk", "", "build against this `checkout` of plugdeck, in place of a copy of the sdk")
	command.RunE = a.run(func(ctx context.Context, k *kernel.Kernel, args []string) error {
		c, err := k.Load(ctx, kernel.Loading{UseLastGood: true})
		if err != nil {
			return err
		}
		if catalog.HostCommand(args[0]) || c.Config.Plugins[args[0]].BuiltIn || c.TopLevel[args[0]] != nil {
			return fmt.Errorf("the name %s is taken by plugdeck itself: choose another", args[0])
		}
		if err := scaffold.Write(args[0], *sdk); err != nil {
			return err
		}
		say("Wrote the folder %s. Next:\n  cd %[1]s\n  go test && go build\n  plugdeck plugin add ./plugdeck-%[1]s", args[0])
		return nil
	})
	return command
}

// locate finds an executable in the working directory, or else on the PATH.
func locate(k *kernel.Kernel, executable string) (string, error) {
	path := config.Absolute(k.Dir, executable)
	if _, err := os.Stat(path); err != nil && !strings.Contains(executable, "/") {
		if found, err := exec.LookPath(executable); err == nil {
			path = found
		}
	}
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("there is no executable at %s", path)
	}
	return path, nil
}

// probe asks an executable for its manifest, with nothing granted.
func probe(ctx context.Context, k *kernel.Kernel, path string) (*proto.Manifest, error) {
	manifest, err := k.Supervisor.Plugin(supervisor.NewSpec(filepath.Base(path), path, "", nil)).Describe(ctx)
	if err != nil {
		return nil, err
	}
	if faults := doctor.ManifestFaults(manifest); len(faults) > 0 {
		return nil, fmt.Errorf("the manifest of %s is invalid:\n%w", path, errors.Join(faults...))
	}
	return manifest, nil
}

func (a *app) pluginCheck() *cobra.Command {
	return &cobra.Command{
		Use: "check EXECUTABLE", Short: "Report what is wrong with a plugin's handshake or manifest", Args: between(1, 1),
		RunE: a.run(func(ctx context.Context, k *kernel.Kernel, args []string) error {
			path, err := locate(k, args[0])
			if err != nil {
				return err
			}
			manifest, err := probe(ctx, k, path)
			if err != nil {
				return err
			}
			say("%s", describeManifest(manifest))
			for _, advice := range doctor.ManifestAdvice(manifest) {
				say("note: %s", advice)
			}
			say("The handshake and the manifest are sound.")
			return nil
		}),
	}
}

func (a *app) pluginAdd() *cobra.Command {
	command := &cobra.Command{Use: "add EXECUTABLE", Short: "Show what a plugin asks for, and add it", Args: between(1, 1)}
	pin := command.Flags().Bool("pin", false, "record its SHA-256, and refuse to start any other file")
	expected := command.Flags().String("sha256", "", "pin it to this `checksum`, which is checked before it first runs")
	name := command.Flags().String("name", "", "add it under this name, in place of its own")
	prefix := command.Flags().String("prefix", "", "put this before the names of its tools")
	command.RunE = a.withCatalog(func(ctx context.Context, k *kernel.Kernel, c *catalog.Catalog, args []string) error {
		switch {
		case *name != "" && !proto.ValidName(*name):
			return fmt.Errorf("--name is invalid: %s", proto.NameRule)
		case *prefix != "" && !proto.ValidToolName(*prefix):
			return fmt.Errorf("--prefix is invalid: %s", proto.ToolNameRule)
		}
		path, err := locate(k, args[0])
		if err != nil {
			return err
		}
		if *expected != "" {
			if sum, err := supervisor.Checksum(path); err != nil {
				return err
			} else if !strings.EqualFold(sum, *expected) {
				return fmt.Errorf("%s was not run: its checksum is %s", args[0], sum)
			}
		}
		manifest, err := probe(ctx, k, path)
		if err != nil {
			return err
		}
		*name = cmp.Or(*name, manifest.GetName())
		old := c.Config.Plugins[*name]
		entry := config.Plugin{Path: path, Env: manifest.GetEnv(), Models: manifest.GetModels(), Prefix: cmp.Or(*prefix, old.Prefix)}
		if entry.SHA256 = strings.ToLower(*expected); entry.SHA256 == "" && (*pin || old.SHA256 != "") {
			if entry.SHA256, err = supervisor.Checksum(path); err != nil {
				return err
			}
		}
		if err := checkNamesFree(c, *name, entry, manifest); err != nil {
			return err
		}
		say("%s", describeManifest(manifest))
		if err := a.confirm(ctx, "It will run with your rights, like any program, and be granted the above."); err != nil {
			return err
		}
		if err := k.EditConfig(ctx, entryChanges(*name, old, entry)...); err != nil {
			return err
		}
		wrote(false, k.UserFile, "plugins."+*name)
		return syncHooks(ctx, k)
	})
	return command
}

// checkNamesFree refuses a plugin whose names are taken. An entry whose executable is missing may be replaced.
func checkNamesFree(c *catalog.Catalog, name string, entry config.Plugin, manifest *proto.Manifest) error {
	old, exists := c.Config.Plugins[name]
	_, err := os.Stat(old.Path)
	isGone := errors.Is(err, fs.ErrNotExist) && filepath.IsAbs(old.Path) && !old.BuiltIn
	isAnotherPlugin := exists && old.Path != entry.Path && !isGone
	if isAnotherPlugin || catalog.HostCommand(name) || c.TopLevel[name] != nil {
		return fmt.Errorf("the name %s is taken: give another with --name, or remove the plugin that has it", name)
	}
	for _, tool := range manifest.GetTools() {
		if prefixed := entry.Prefix + tool.GetName(); !proto.ValidToolName(prefixed) {
			return fmt.Errorf("with its prefix the tool name %q is invalid: %s", prefixed, proto.ToolNameRule)
		}
		if other, err := c.Tool(entry.Prefix + tool.GetName()); err == nil && other.Plugin.Name != name {
			return fmt.Errorf("the plugins %s and %s both have a tool named %s: add it with --prefix %[2]s_", other.Plugin.Name, name, other.Name)
		}
		if short := tool.GetCommand().GetTopLevel(); short != "" {
			if err := c.TopLevelClash(name, entry.Prefix+short); err != nil {
				return fmt.Errorf("%w, or add it with --prefix", err)
			}
		}
	}
	for _, prompt := range manifest.GetPrompts() {
		if err := c.PromptClash(name, entry.Prefix+prompt.GetName()); err != nil {
			return fmt.Errorf("%w, or add it with --prefix", err)
		}
	}
	return nil
}

// entryChanges leaves alone what the user has added to an entry that is there.
func entryChanges(name string, old, entry config.Plugin) []kernel.Change {
	var changes []kernel.Change
	set := func(differs bool, key string, value any) {
		if differs {
			changes = append(changes, kernel.Change{Path: []string{"plugins", name, key}, Value: value})
		}
	}
	grants := slices.Compact(slices.Sorted(slices.Values(slices.Concat(old.Env, entry.Env))))
	set(entry.Path != old.Path, "path", entry.Path)
	set(entry.SHA256 != old.SHA256, "sha256", entry.SHA256)
	set(entry.Prefix != old.Prefix, "prefix", entry.Prefix)
	set(len(grants) > len(old.Env), "env", grants)
	set(entry.Models && !old.Models, "models", true)
	set(!old.On() && !old.OffInProject, "enabled", true)
	return changes
}
