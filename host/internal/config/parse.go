package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"plugdeck/configs"
)

// Parse merges the layers. environ is as os.Environ returns it. The error is an [*Error].
func Parse(files Files, environ []string) (*Config, error) {
	defaults, err := parseFile(File{Content: configs.Default})
	if err != nil {
		return nil, &Error{"the default configuration", err}
	}
	user, err := parseFile(files.User)
	if err != nil {
		return nil, &Error{files.User.Path, err}
	}
	config, err := merge(defaults, user)
	if err != nil {
		return nil, &Error{files.User.Path, err}
	}
	project, err := parseProject(files.Project)
	if err != nil {
		return nil, &Error{files.Project.Path, err}
	}

	switches := project.switches(config)
	var overrides []layer
	withoutProject := config
	variables, err := parseVariables(environ, config)
	if err != nil {
		return nil, err
	}
	options := map[string]layer{}
	for _, variable := range variables {
		if plugin, option, ok := variable.option(); ok {
			if options[plugin] == nil {
				options[plugin] = layer{}
			}
			options[plugin][option] = variable.value
			continue
		}
		overrides = append(overrides, nest(variable.value, variable.path...))
		if withoutProject, err = merge(append([]layer{defaults, user}, overrides...)...); err != nil {
			return nil, &Error{variable.name, err}
		}
	}
	config = withoutProject
	if len(switches) > 0 {
		if config, err = merge(append([]layer{defaults, user, switches}, overrides...)...); err != nil {
			return nil, &Error{files.Project.Path, err}
		}
	}

	var builtIn Config
	if err := decode(&builtIn, defaults); err != nil {
		return nil, &Error{"the default configuration", err}
	}
	for name, plugin := range config.Plugins {
		original, found := builtIn.Plugins[name]
		plugin.BuiltIn = found
		if found && plugin.Path == original.Path {
			plugin.Env = append(original.Env, plugin.Env...) // a user's list adds to the grants that the plugin needs
		}
		if strings.Contains(plugin.Path, "/") {
			plugin.Path = Absolute(filepath.Dir(files.User.Path), plugin.Path)
		}
		plugin.OffInProject = !project.Plugins[name].on() && !plugin.On()
		plugin.OffOnlyInProject = plugin.OffInProject && withoutProject.Plugins[name].On()
		plugin.ProjectOptions = project.Plugins[name].Options
		plugin.VariableOptions = options[name]
		config.Plugins[name] = plugin
	}
	return config, nil
}

func merge(layers ...layer) (*Config, error) {
	config := &Config{}
	if err := decode(config, layers...); err != nil {
		return nil, err
	}
	return config, config.validate()
}

func nest(value any, path ...string) layer {
	if len(path) > 1 {
		value = nest(value, path[1:]...)
	}
	return layer{path[0]: value}
}

// projectFile holds the only keys that a project's file may set.
type projectFile struct {
	Plugins map[string]projectPlugin `koanf:"plugins"`
}

type projectPlugin struct {
	Enabled *bool `koanf:"enabled"`
	Tools   map[string]struct {
		Enabled *bool `koanf:"enabled"`
	} `koanf:"tools"`
	Options map[string]any `koanf:"options"`
}

func (p projectPlugin) on() bool { return p.Enabled == nil || *p.Enabled }

func parseProject(file File) (projectFile, error) {
	var project projectFile
	keys, err := parseFile(file)
	if err != nil || len(keys) == 0 {
		return project, err
	}
	if err := decode(&Config{}, keys); err != nil {
		return project, err
	}
	if err := decode(&project, keys); err != nil {
		key, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "unknown key "), " ")
		return project, errors.New(key + " belongs in your own file: " +
			"a project's can only switch plugins and tools off, and set the options that are safe for projects")
	}
	return project, nil
}

// switches returns what the file switches off. It can switch nothing on, and a
// plugin that only a teammate has is passed over.
func (p projectFile) switches(config *Config) layer {
	plugins := layer{}
	for name, plugin := range p.Plugins {
		if _, known := config.Plugins[name]; !known {
			continue
		}
		tools := layer{}
		for tool, setting := range plugin.Tools {
			if setting.Enabled != nil && !*setting.Enabled {
				tools[tool] = layer{"enabled": false}
			}
		}
		entry := layer{"tools": tools}
		if !plugin.on() {
			entry["enabled"] = false
		}
		plugins[name] = entry
	}
	if len(plugins) == 0 {
		return nil
	}
	return layer{"plugins": plugins}
}

// Key returns the dotted name of a key in a plugin's entry, for messages.
func Key(plugin string, keys ...string) string {
	return fmt.Sprintf("plugins.%s.%s", plugin, strings.Join(keys, "."))
}
