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
	"plugdeck/internal"
	"plugdeck/proto"
	"plugdeck/proto/source"
	_ "plugdeck/sdk" // It sets source.SDK.
)

//go:embed template
var templates embed.FS

// rootFiles are copies of the files at the module's root, which no package below it can
// embed. The build's own module information would not do: it has no checksums of go.mod files.
//
//go:generate sh -c "for name in go.mod go.sum LICENSE; do cp ../../../${DOLLAR}name root/${DOLLAR}name.txt; done"
//go:embed root
var rootFiles embed.FS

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
	for file, content := range embedded(templates, "template") {
		files[file] = strings.ReplaceAll(content, "{NAME}", name)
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

// embedded returns the files of an embedded folder, by their names without .txt.
func embedded(tree embed.FS, folder string) map[string]string {
	files := map[string]string{}
	entries, _ := tree.ReadDir(folder) // Reading what is embedded cannot fail.
	for _, entry := range entries {
		content, _ := tree.ReadFile(folder + "/" + entry.Name())
		files[strings.TrimSuffix(entry.Name(), ".txt")] = string(content)
	}
	return files
}

// moduleFiles returns the files that make the plugin a Go module, by path.
func moduleFiles(name, sdk string) (map[string]string, error) {
	if sdk == "" {
		root := embedded(rootFiles, "root")
		files := module(name, root["go.mod"], root["go.sum"], "./"+copyFolder)
		for file, content := range root {
			files[copyFolder+"/"+file] = content
		}
		return files, errors.Join(
			copySource(files, "proto", source.Proto),
			copySource(files, "sdk", source.SDK),
			copySource(files, "internal", internal.Source),
		)
	}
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
	firstLine, _, _ := strings.Cut(string(mod), "\n")
	if modErr != nil || sumErr != nil || strings.TrimSpace(firstLine) != "module plugdeck" {
		return nil, fmt.Errorf("%s is not plugdeck's source: --sdk is the folder with its go.mod", root)
	}
	return module(name, string(mod), string(sum), root), nil
}

// module takes over the requirements and checksums of the sdk at location, so that nothing need be resolved or tidied.
func module(name, mod, sum, location string) map[string]string {
	_, requirements, _ := strings.Cut(mod, "\n")
	return map[string]string{
		"go.mod": fmt.Sprintf("module plugdeck-%s\n%s\nrequire plugdeck v0.0.0\n\nreplace plugdeck => %q\n", name, requirements, location),
		"go.sum": sum,
	}
}

// copySource adds a folder of plugdeck's source to files, without its tests and the code that embeds it.
func copySource(files map[string]string, folder string, tree embed.FS) error {
	return fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case path == "source":
			return fs.SkipDir
		case entry.IsDir(), strings.HasSuffix(path, "_test.go"), path == "source.go":
			return nil
		}
		content, err := tree.ReadFile(path)
		files[copyFolder+"/"+folder+"/"+path] = string(content)
		return err
	})
}
