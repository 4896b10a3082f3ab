// Package config reads and edits plugdeck's configuration: the defaults, then
// the user's file, then the project's, then PLUGDECK_* variables.
package config

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"plugdeck/proto"
)

// MaxHookTimeout stays under the timeout that hooks are registered with.
const MaxHookTimeout = 25 * time.Second

// maxCommand is the most words in a provider's command.
const maxCommand = 200

// Config is every layer, merged. configs/default.yaml explains the keys.
type Config struct {
	Plugins     map[string]Plugin `koanf:"plugins"`
	Models      Models            `koanf:"models"`
	LogLevel    string            `koanf:"log_level"`
	IdleTimeout time.Duration     `koanf:"idle_timeout"`
	HookTimeout time.Duration     `koanf:"hook_timeout"`
}

// Plugin is one entry under plugins.
type Plugin struct {
	Enabled *bool `koanf:"enabled"`
	// Path is absolute, or else the name of an executable beside the host's.
	Path   string   `koanf:"path"`
	SHA256 string   `koanf:"sha256"`
	Env    []string `koanf:"env"`
	Models bool     `koanf:"models"`
	// WholeEnv lets the plugin read all of the host's environment, in a call that a person makes.
	WholeEnv   bool            `koanf:"whole_env"`
	Prefix     string          `koanf:"prefix"`
	AlwaysLoad *bool           `koanf:"always_load"`
	Tools      map[string]Tool `koanf:"tools"`
	// Options have the shape that the plugin declares.
	Options map[string]any `koanf:"options"`

	// BuiltIn says that the defaults have the entry.
	BuiltIn bool `koanf:"-"`
	// OffInProject says that the project's file switched it off.
	OffInProject bool `koanf:"-"`
	// OffOnlyInProject says that it would be on without the project's file.
	OffOnlyInProject bool `koanf:"-"`
	// ProjectOptions and VariableOptions are kept apart from the user's: only
	// the plugin's schema can say which of them are allowed, and what is a path.
	ProjectOptions  map[string]any `koanf:"-"`
	VariableOptions map[string]any `koanf:"-"`
}

// On reports whether the plugin is enabled.
func (p Plugin) On() bool { return p.Enabled == nil || *p.Enabled }

// Tool is one entry under a plugin's tools.
type Tool struct {
	Enabled    *bool `koanf:"enabled"`
	AlwaysLoad *bool `koanf:"always_load"`
}

// On reports whether the tool is enabled.
func (t Tool) On() bool { return t.Enabled == nil || *t.Enabled }

// Models configures the model service.
type Models struct {
	DailyLimitUSD    float64             `koanf:"daily_limit_usd"`
	DailyLimitTokens int64               `koanf:"daily_limit_tokens"`
	IdleTimeout      time.Duration       `koanf:"idle_timeout"`
	Timeout          time.Duration       `koanf:"timeout"`
	Providers        map[string]Provider `koanf:"providers"`
	// Prices are by model.
	Prices map[string]Price `koanf:"prices"`
}

// Provider names an endpoint or a program, or overrides parts of a preset.
type Provider struct {
	BaseURL     string `koanf:"base_url"`
	Model       string `koanf:"model"`
	CheapModel  string `koanf:"cheap_model"`
	APIKeyEnv   string `koanf:"api_key_env"`
	DisplayName string `koanf:"display_name"`
	// Command is a program and its arguments. Only the user's file can set it.
	Command []string `koanf:"command"`
}

// Price is in US dollars for a million tokens.
type Price struct {
	Input  float64 `koanf:"input"`
	Output float64 `koanf:"output"`
}

// Names returns the plugins' names: the built-in ones, then the others, each sorted.
func (c *Config) Names() []string {
	var builtIn, others []string
	for _, name := range slices.Sorted(maps.Keys(c.Plugins)) {
		if c.Plugins[name].BuiltIn {
			builtIn = append(builtIn, name)
		} else {
			others = append(others, name)
		}
	}
	return append(builtIn, others...)
}

// Unknown returns the error for a name that no plugin has.
func (c *Config) Unknown(name string) error {
	return fmt.Errorf("there is no plugin named %q (known: %s)", name, strings.Join(c.Names(), ", "))
}

func (c *Config) validate() error {
	var faults []string
	require := func(holds bool, format string, args ...any) {
		if !holds {
			faults = append(faults, fmt.Sprintf(format, args...))
		}
	}
	require(slices.Contains([]string{"error", "warn", "info", "debug"}, strings.ToLower(c.LogLevel)),
		"log_level must be error, warn, info or debug, not %q", c.LogLevel)
	require(c.IdleTimeout > 0, "idle_timeout must be above zero")
	require(c.HookTimeout >= time.Second && c.HookTimeout <= MaxHookTimeout, "hook_timeout must be from 1s to %s", MaxHookTimeout)
	require(c.Models.DailyLimitUSD >= 0, "models.daily_limit_usd must not be negative")
	require(c.Models.DailyLimitTokens >= 0, "models.daily_limit_tokens must not be negative")
	require(c.Models.IdleTimeout > 0 && c.Models.Timeout > 0, "models.idle_timeout and models.timeout must be above zero")
	for name, plugin := range c.Plugins {
		require(proto.ValidName(name), "the plugin name %q is invalid: %s", name, proto.NameRule)
		require(plugin.Path != "", "unknown key plugins.%s: no built-in plugin has that name, and any other needs a path", name)
		require(plugin.Prefix == "" || proto.ValidToolName(plugin.Prefix), "plugins.%s.prefix is invalid: %s", name, proto.ToolNameRule)
		require(plugin.SHA256 == "" || isSHA256(plugin.SHA256), "plugins.%s.sha256 must be 64 hexadecimal digits", name)
		for _, variable := range plugin.Env {
			require(variableName(variable), "plugins.%s.env lists the names of variables, without values", name)
		}
	}
	for name, provider := range c.Models.Providers {
		require(proto.ValidName(name), "the provider name %q is invalid: %s", name, proto.NameRule)
		require(provider.BaseURL == "" || isWebAddress(provider.BaseURL),
			"models.providers.%s.base_url must start with http:// or https://", name)
		require(provider.Command == nil || provider.BaseURL == "", "models.providers.%s has both base_url and command: keep one", name)
		require(provider.Command == nil || isCommand(provider.Command),
			"models.providers.%s.command must start with a program on the PATH, an absolute path or ~/, and has at most %d words", name, maxCommand)
		require(provider.APIKeyEnv == "" || variableName(provider.APIKeyEnv),
			"models.providers.%s.api_key_env is the name of a variable, not the key: to save a key, run plugdeck key set %[1]s", name)
	}
	for model, price := range c.Models.Prices {
		require(price.Input >= 0 && price.Output >= 0, "models.prices.%s must not be negative", model)
	}
	if len(faults) == 0 {
		return nil
	}
	slices.Sort(faults)
	return errors.New(strings.Join(slices.Compact(faults), "; "))
}

// isCommand refuses a relative path, which would be looked for in whatever project is open.
func isCommand(words []string) bool {
	if len(words) == 0 || len(words) > maxCommand || words[0] == "" {
		return false
	}
	return !strings.Contains(words[0], "/") || strings.HasPrefix(strings.TrimPrefix(words[0], "~"), "/")
}

func isSHA256(text string) bool {
	return len(text) == 64 && strings.Trim(text, "0123456789abcdefABCDEF") == ""
}

func isWebAddress(text string) bool {
	address, err := url.Parse(text)
	return err == nil && address.Host != "" && (address.Scheme == "http" || address.Scheme == "https")
}

func variableName(name string) bool {
	return name != "" && strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789_") == ""
}
