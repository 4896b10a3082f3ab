package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"plugdeck/internal/paths"
	"plugdeck/sdk/edit"
	"plugdeck/sdk/mask"
	"plugdeck/sdk/project"
)

// MaxFile is the size of the largest configuration file.
const MaxFile = 1 << 20

// Error is a fault in one file, or in a variable.
type Error struct {
	// Source is the file's path or the variable's name.
	Source string
	Err    error
}

// Error masks the value that it quotes, which may be a key in the wrong place.
func (e *Error) Error() string { return e.Source + ": " + mask.Text(e.Err.Error()) }
func (e *Error) Unwrap() error { return e.Err }

// File is a configuration file as it was read. Files can be compared.
type File struct {
	Path    string
	Content string
	// Unreadable is why there is no content, unless the file is just missing.
	Unreadable string
}

// Files are the files that a host reads. Project is zero where there is no project.
type Files struct{ User, Project File }

// ReadFiles reads the user's file, and that of the project at root if root is not empty.
func ReadFiles(user, root string) Files {
	files := Files{User: readFile(user)}
	if root == "" {
		return files
	}
	path := filepath.Join(root, ".claude", "plugdeck.yaml")
	files.Project = File{Path: path}
	if _, err := os.Stat(path); err != nil {
		return files
	}
	if _, err := project.Inside(root, path); err != nil {
		files.Project.Unreadable = "it is, or lies behind, a symbolic link that leads out of the project"
	} else {
		files.Project = readFile(path)
	}
	return files
}

func readFile(path string) File {
	if info, err := os.Stat(path); err == nil && info.Size() > MaxFile {
		return File{Path: path, Unreadable: fmt.Sprintf("it has %d bytes, and the limit is %d", info.Size(), MaxFile)}
	}
	content, err := edit.Read(path)
	if err != nil {
		return File{Path: path, Unreadable: err.Error()}
	}
	return File{Path: path, Content: string(content)}
}

// UserFile returns the path of the user's file. flag is the value of --config.
func UserFile(flag string) (string, error) {
	if flag == "" {
		return place("PLUGDECK_CONFIG", "XDG_CONFIG_HOME", ".config", "plugdeck/config.yaml")
	}
	path := paths.ExpandHome(flag)           // no shell expands --config=~/file, or a client's arguments
	if _, err := os.Stat(path); err != nil { // Otherwise a typing mistake would silently select the defaults.
		return "", fmt.Errorf("--config must name a file that is there, if only an empty one: %w", err)
	}
	return filepath.Abs(path)
}

// DataDir returns the folder of the store and of the plugins' data.
func DataDir() (string, error) {
	return place("PLUGDECK_DATA_DIR", "XDG_DATA_HOME", ".local/share", "plugdeck")
}

func place(own, xdg, inHome, name string) (string, error) {
	if path := os.Getenv(own); path != "" {
		return filepath.Abs(paths.ExpandHome(path))
	}
	if dir := os.Getenv(xdg); filepath.IsAbs(dir) {
		return filepath.Join(dir, name), nil
	}
	if home := os.Getenv("HOME"); home != "" {
		return filepath.Abs(filepath.Join(home, inHome, name))
	}
	return "", errors.New("HOME is not set: set it, or " + own)
}

// Absolute returns path with ~ expanded, taken from the folder base if it is relative.
func Absolute(base, path string) string {
	return filepath.Clean(paths.From(base, paths.ExpandHome(path)))
}
