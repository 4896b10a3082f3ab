package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"plugdeck/host/internal/catalog"
	"plugdeck/host/internal/kernel"
	"plugdeck/host/internal/register"
	"plugdeck/host/internal/status"
	"plugdeck/proto"
	"plugdeck/sdk"
)

func (a *app) setup() *cobra.Command {
	const summary = "Register, run each plugin's set-up step, and check the result"
	return a.placeCommand("setup", summary, func(ctx context.Context, place register.Place) error {
		if err := join(ctx, place); err != nil {
			return err
		}
		c, err := place.Kernel.Load(ctx, kernel.Loading{})
		if err != nil {
			return err
		}
		var failures []error
		generated := append(c.Generated(), localSettings)
		for _, plugin := range c.Plugins {
			if plugin.Err == nil && plugin.Manifest.GetHasSetup() {
				written, err := a.setUpPlugin(ctx, place, c, plugin)
				generated = append(generated, written...)
				if err != nil {
					failures = append(failures, fmt.Errorf("the set-up step of %s: %w", plugin.Name, err))
				}
			}
		}
		if err := exclude(ctx, place, generated); err != nil {
			failures = append(failures, err)
		}
		if !place.DryRun {
			fmt.Println()
			err := examine(ctx, place.Kernel, false)
			welcome(ctx, place.Kernel, c)
			if len(failures) == 0 {
				return err
			}
		}
		return errors.Join(failures...)
	})
}

// setUpPlugin runs one plugin's step, and returns the files that it generated.
func (a *app) setUpPlugin(ctx context.Context, place register.Place, c *catalog.Catalog, plugin *catalog.Plugin) ([]string, error) {
	k := place.Kernel
	step := func(dryRun bool, caller kernel.Caller) (*proto.SetupResult, error) {
		call := &proto.Invocation_Setup{Setup: &proto.SetupCall{DryRun: dryRun}}
		outcome, err := k.Invoke(ctx, c, plugin, &proto.Invocation{Target: call}, caller)
		return outcome.GetSetup(), err
	}
	var before map[string][]byte
	if !place.DryRun {
		planned, _ := step(true, kernel.Caller{Door: sdk.DoorCommand}) // The real run meets the same error.
		before = contentsOf(slices.Concat(planned.GetWrote(), planned.GetDrafts()))
	}
	result, err := step(place.DryRun, a.terminal.Caller())
	a.terminal.Clear()
	if err != nil {
		return nil, err
	}
	for _, path := range slices.Concat(result.GetWrote(), result.GetDrafts()) {
		// Of a file that the dry run did not name, it is not known what was there before.
		if content, known := before[string(path)]; known {
			err = errors.Join(err, place.NoteWritten(ctx, string(path), content))
		}
	}
	var generated []string
	for _, path := range result.GetWrote() {
		wrote(place.DryRun, string(path), plugin.Name)
		generated = append(generated, string(path))
	}
	for _, path := range result.GetUnchanged() {
		generated = append(generated, string(path))
	}
	for _, path := range result.GetDrafts() {
		wrote(place.DryRun, string(path), plugin.Name+"; yours to review and commit")
	}
	for _, note := range result.GetNotes() {
		say("%s: %s", plugin.Name, note)
	}
	return generated, errors.Join(err, saveOptions(ctx, place, plugin, result.GetOptions()), saveKeys(ctx, place, c, plugin, result.GetKeys()))
}

// contentsOf reads the files that a step is going to write. One that does not exist is nil, and one that cannot be read is left out.
func contentsOf(paths [][]byte) map[string][]byte {
	contents := map[string][]byte{}
	for _, path := range paths {
		if content, err := os.ReadFile(string(path)); err == nil || errors.Is(err, fs.ErrNotExist) {
			contents[string(path)] = content
		}
	}
	return contents
}

// welcome ends set-up with how the project stands, and what to try.
func welcome(ctx context.Context, k *kernel.Kernel, c *catalog.Catalog) {
	const suggestions = 3
	fmt.Println()
	printTiles(status.Of(ctx, k, c).Tiles)
	count := 0
	for _, plugin := range c.ByGroup() {
		if suggestion := plugin.Manifest.GetSuggestion(); suggestion != "" && plugin.Err == nil && count < suggestions {
			count++
			if count == 1 {
				say("\nStart a new session of Claude Code, and try:")
			}
			say("  %d. %s", count, suggestion)
		}
	}
}

// saveOptions writes the proposed options that the user has not set.
func saveOptions(ctx context.Context, place register.Place, plugin *catalog.Plugin, proposed map[string][]byte) error {
	for _, name := range slices.Sorted(maps.Keys(proposed)) {
		if _, set := plugin.Config.Options[name]; set {
			continue
		}
		var value any
		if err := yaml.Unmarshal(proposed[name], &value); err != nil { // JSON is YAML
			return fmt.Errorf("the proposed option %s: %w", name, err)
		}
		path := []string{"plugins", plugin.Name, "options", name}
		if !place.DryRun {
			if err := place.Kernel.EditConfig(ctx, kernel.Change{Path: path, Value: value}); err != nil {
				return err
			}
		}
		wrote(place.DryRun, place.Kernel.UserFile, strings.Join(path, "."))
	}
	return nil
}

// saveKeys saves the proposed keys of providers that have none.
func saveKeys(ctx context.Context, place register.Place, c *catalog.Catalog, plugin *catalog.Plugin, proposed map[string][]byte) error {
	if !plugin.Config.Models {
		return nil
	}
	service := place.Kernel.Models(c.Config)
	for _, name := range slices.Sorted(maps.Keys(proposed)) {
		provider, err := service.Provider(name)
		if err == nil && !provider.Ready && !place.DryRun {
			err = service.SaveKey(ctx, name, string(proposed[name]))
		}
		if err != nil {
			return err
		}
		if !provider.Ready {
			wrote(place.DryRun, service.KeyFile(), "the key of "+name)
		}
	}
	return nil
}
