package scaffold

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// The copies in root fall behind when the sdk's requirements change. go generate mends that.
func TestTheCopiedSDKBuildsOnTheSameModulesAsOurs(t *testing.T) {
	modulesOfSDK := func() string {
		list := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f",
			`{{with .Module}}{{if ne .Path "plugdeck"}}{{$.ImportPath}} {{.Version}}{{end}}{{end}}`, "plugdeck/sdk/...")
		list.Env = append(os.Environ(), "GOPROXY=off", "GOFLAGS=-buildvcs=false", "CGO_ENABLED=0")
		list.Stderr = t.Output()
		output, err := list.Output()
		if err != nil || len(output) == 0 {
			t.Fatalf("go list failed (%v): run go generate ./host/internal/scaffold", err)
		}
		return string(output)
	}
	ours := modulesOfSDK()
	t.Chdir(t.TempDir())
	if err := Write("hello", ""); err != nil {
		t.Fatal(err)
	}
	t.Chdir("hello")
	for line := range strings.Lines(modulesOfSDK()) {
		if !strings.Contains(ours, line) {
			t.Errorf("a new plugin gets %s: run go generate ./host/internal/scaffold", strings.TrimSpace(line))
		}
	}
}
