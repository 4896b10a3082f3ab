package tests

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"plugdeck/host/internal/rig"
)

// TestScripts runs testdata/*.txtar. A script starts in $WORK/project, with
// HOME=$WORK/home, the user's file at $CONFIG and the executables in $BIN, which is on the PATH.
func TestScripts(t *testing.T) {
	bin := rig.Bin(t)
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, "home")
			env.Cd = filepath.Join(env.WorkDir, "project")
			env.Vars = []string{
				"WORK=" + env.WorkDir, "HOME=" + home, "PATH=" + bin + ":/usr/bin:/bin", "BIN=" + bin, "LANG=C.UTF-8", "$=$",
				"CONFIG=" + home + "/.config/plugdeck/config.yaml", "DATA=" + home + "/.local/share/plugdeck", "GIT_CONFIG_NOSYSTEM=1",
			}
			if err := os.MkdirAll(home+"/.config/plugdeck", 0o755); err != nil {
				return err
			}
			return os.MkdirAll(env.Cd, 0o755)
		},
	})
}
