package kernel

import (
	"context"
	"errors"
	"os"

	"plugdeck/host/internal/config"
	"plugdeck/sdk/edit"
)

// Change is a new value for a key of the user's file. A nil Value deletes the key.
type Change struct {
	Path  []string
	Value any
}

// Config reads the configuration without asking any plugin, so options go unchecked.
func (k *Kernel) Config() (*config.Config, error) { return config.Parse(k.readFiles(), os.Environ()) }

// Switch turns a plugin on or off in the user's file.
func (k *Kernel) Switch(ctx context.Context, name string, on bool) error {
	cfg, err := k.Everywhere().Config()
	if err != nil {
		return err
	}
	if _, known := cfg.Plugins[name]; !known {
		return cfg.Unknown(name)
	}
	return k.EditConfig(ctx, Change{[]string{"plugins", name, "enabled"}, on})
}

// EditConfig changes the user's file in place, keeping its comments. It refuses
// a change that would leave the file broken.
func (k *Kernel) EditConfig(ctx context.Context, changes ...Change) error {
	if err := k.editFile(ctx, k.UserFile, changes); err != nil {
		return err
	}
	// Otherwise a later mistake in the file would take the change back, and switch a plugin off again.
	if _, found := k.lastGood(k.UserFile); found {
		if err := k.editFile(ctx, k.goodCopy(k.UserFile), changes); err != nil {
			k.Log.Debug("the last good configuration was not changed", "error", err)
		}
	}
	return nil
}

func (k *Kernel) editFile(ctx context.Context, path string, changes []Change) error {
	_, err := edit.Update(ctx, path, 0o600, func(old []byte) ([]byte, error) {
		content := string(old)
		for _, change := range changes {
			var err error
			if content, err = config.Set(content, change.Value, change.Path...); err != nil {
				return nil, err
			}
		}
		_, err := config.Parse(config.Files{User: config.File{Path: k.UserFile, Content: content}}, nil)
		return []byte(content), errors.Unwrap(err) // Update names the file
	})
	return err
}
