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

	"plugdeck"
	"plugdeck/host/internal/config"
	"plugdeck/proto"
)

//go:embed template
var templates embed.FS

// copyFolder holds a new plugin's copy of the sdk.
const copyFolder = "third_party/plugdeck"

// Write makes the folder name in the working directory. sdk is a checkout of
// plugdeck to build against. If it is empty, the folder gets its own copy of the sdk.
func Write(name, sdk string) error {
	if !proto.ValidName(name) {
		return fmt.Errorf("the plugin name %q is invalid: %s", name, proto.NameRule)
	}
	files, err := moduleFiles(name, sdk)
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
		path := filepath.Join(name, file)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			return errors.Join(err, os.RemoveAll(name))
		}
	}
	return nil
}

// moduleFiles returns the files that make the plugin a Go module, by path.
func moduleFiles(name, sdk string) (map[string]string, error) {
	if sdk == "" {
		files, err := module(name, plugdeck.SDK, "./"+copyFolder)
		if err != nil {
			return nil, err
		}
		return files, copySDK(files)
	}
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	root := config.Absolute(dir, sdk)
	if _, err := os.Stat(filepath.Join(root, "go.mod")); err != nil && filepath.Base(root) == "sdk" {
		root = filepath.Dir(root)
	}
	return module(name, os.DirFS(root), root)
}

// module takes over the requirements and checksums of the sdk at location, so that nothing need be resolved or tidied.
func module(name string, sdk fs.FS, location string) (map[string]string, error) {
	mod, modErr := fs.ReadFile(sdk, "go.mod")
	sum, sumErr := fs.ReadFile(sdk, "go.sum")
	first, requirements, _ := strings.Cut(string(mod), "\n")
	if modErr != nil || sumErr != nil || strings.TrimSpace(first) != "module plugdeck" {
		return nil, fmt.Errorf("%s is not plugdeck's source: --sdk is the folder with its go.mod", location)
	}
	return map[string]string{
		"go.mod": fmt.Sprintf("module plugdeck-%s\n%s\nrequire plugdeck v0.0.0\n\nreplace plugdeck => %q\n", name, requirements, location),
		"go.sum": string(sum),
	}, nil
}

// copySDK adds the sdk's source to files, without its tests and examples.
func copySDK(files map[string]string) error {
	return fs.WalkDir(plugdeck.SDK, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "testdata" || entry.Name() == "examples":
			return fs.SkipDir
		case entry.IsDir() || strings.HasSuffix(path, "_test.go"):
			return nil
		}
		content, err := plugdeck.SDK.ReadFile(path)
		files[copyFolder+"/"+path] = string(content)
		return err
	})
}
