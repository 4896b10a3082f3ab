package client_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"plugdeck/sdk/client"
)

// scratch holds the executables and every example's home. registryURL serves one record.
var scratch, registryURL string

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "client"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(scratch)
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags", "-s -w", "-o", scratch+"/", "plugdeck/host/cmd/plugdeck",
		"plugdeck/plugins/docs/cmd/...", "plugdeck/plugins/sidecar/cmd/...", "plugdeck/plugins/registry-browser/cmd/...")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	must(build.CombinedOutput())
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		const record = `{"server":{"name":"com.example/weather","description":"Weather reports","version":"1.0.0",
			"remotes":[{"type":"streamable-http","url":"https://example.com/mcp"}]},
			"_meta":{"io.modelcontextprotocol.registry/official":{"status":"active","isLatest":true}}}`
		if strings.Contains(r.URL.Path, "/versions/") {
			fmt.Fprint(w, record)
		} else {
			fmt.Fprintf(w, `{"servers":[%s],"metadata":{"count":1}}`, record)
		}
	}))
	defer registry.Close()
	registryURL = registry.URL
	m.Run()
}

func must(output []byte, err error) {
	if err != nil {
		panic(fmt.Sprintf("%v\n%s", err, output))
	}
}

// project returns a client for a new project with these files, in an empty home.
func project(files map[string]string) client.Client {
	home, err := os.MkdirTemp(scratch, "home")
	c := client.Client{Executable: scratch + "/plugdeck", Dir: home + "/shop", Env: []string{
		"HOME=" + home, "PATH=/usr/bin:/bin", "GIT_CONFIG_NOSYSTEM=1",
		"PLUGDECK_PLUGINS_REGISTRY_BROWSER_OPTIONS_OFFICIAL_URL=" + registryURL, "PLUGDECK_PLUGINS_REGISTRY_BROWSER_OPTIONS_SMITHERY_URL=off",
	}}
	must(nil, err)
	must(nil, os.Mkdir(c.Dir, 0o755))
	for name, content := range files {
		path := filepath.Join(c.Dir, name)
		must(nil, os.MkdirAll(filepath.Dir(path), 0o755))
		must(nil, os.WriteFile(path, []byte(content), 0o644))
	}
	return c
}

func projectWithARenamedFile() client.Client {
	c := project(map[string]string{"CLAUDE.md": "The routes are in `src/routes.go`.\n", "src/routes.go": "package src\n"})
	for _, args := range []string{"init -q", "add -A", "commit -qm First", "mv src/routes.go src/router.go", "commit -qm Rename"} {
		git := exec.Command("git", strings.Fields("-c user.name=test -c user.email=test@example.com "+args)...)
		git.Dir, git.Env = c.Dir, c.Env
		must(git.CombinedOutput())
	}
	return c
}
