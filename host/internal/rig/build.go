// Package rig is for tests that drive the real executables. Each test gets a
// machine of its own: an empty home, a project and an explicit environment.
package rig

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// Source returns the root of the repository.
func Source() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(file, "../../../..")
}

// Bin returns the folder of our executables, the test plugin and the examples, freshly built.
func Bin(t testing.TB) string {
	t.Helper()
	dir, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

var build = sync.OnceValues(func() (string, error) {
	dir := filepath.Join(Source(), ".tools", "testbin")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(dir + ".lock") // several packages test at once
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	noticeSources()
	args := []string{"build", "-buildvcs=false", "-ldflags", "-s -w", "-o", dir + "/", "./host/cmd/...", "./host/internal/rig/fixture"}
	for _, pattern := range []string{"plugins/*/cmd/*", "sdk/examples/*"} {
		commands, _ := filepath.Glob(filepath.Join(Source(), pattern))
		args = append(args, commands...)
	}
	command := exec.Command("go", args...)
	command.Dir, command.Env = Source(), append(os.Environ(), "CGO_ENABLED=0")
	if output, err := command.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build the executables: %w\n%s", err, output)
	}
	return dir, nil
})

// noticeSources reads every source folder, so that go test's cache sees an edit
// of code that the test runs without importing.
func noticeSources() {
	_ = filepath.WalkDir(Source(), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || path == Source() {
			return err
		}
		if name := entry.Name(); strings.HasPrefix(name, ".") || name == "bin" || name == "dist" {
			return fs.SkipDir
		}
		return nil
	})
}
