// Package scaffold writes a new plugin that builds and passes its test at once.
package scaffold

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"plugdeck/host/internal/config"
	"plugdeck/proto"
)

//go:embed template
var templates embed.FS

// Write makes the folder name in the working directory. sdk is plugdeck's source.
func Write(name, sdk string) error {
	if !proto.ValidName(name) {
		return fmt.Errorf("the plugin name %q is invalid: %s", name, proto.NameRule)
	}
	files, err := module(name, sdk)
	if err != nil {
		return err
	}
	entries, _ := templates.ReadDir("template") // it is embedded
	for _, entry := range entries {
		content, _ := templates.ReadFile("template/" + entry.Name())
		files[strings.TrimSuffix(entry.Name(), ".txt")] = strings.ReplaceAll(string(content), "{NAME}", name)
	}
	files[".gitignore"] = "/plugdeck-" + name + "\n"
	if err := os.Mkdir(name, 0o755); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already, and was left as it is", name)
	} else if err != nil {
		return err
	}
	for file, content := range files {
		if err := os.WriteFile(filepath.Join(name, file), []byte(content), 0o644); err != nil {
			return errors.Join(err, os.RemoveAll(name))
		}
	}
	return nil
}

// module takes over the sdk's requirements and checksums, so that nothing need be resolved or tidied.
func module(name, sdk string) (map[string]string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	root := config.Absolute(dir, sdk)
	if _, err := os.Stat(filepath.Join(root, "go.mod")); err != nil && filepath.Base(root) == "sdk" {
		root = filepath.Dir(root)
	}
	mod, modErr := os.ReadFile(filepath.Join(root, "go.mod"))
	sum, sumErr := os.ReadFile(filepath.Join(root, "go.sum"))
	first, requirements, _ := strings.Cut(string(mod), "\n")
	if modErr != nil || sumErr != nil || strings.TrimSpace(first) != "module plugdeck" {
		return nil, fmt.Errorf("%s is not plugdeck's source: --sdk is the folder with its go.mod", root)
	}
	return map[string]string{
		"go.mod": fmt.Sprintf("module plugdeck-%s\n%s\nrequire plugdeck v0.0.0\n\nreplace plugdeck => %q\n", name, requirements, root),
		"go.sum": string(sum),
	}, nil
}
