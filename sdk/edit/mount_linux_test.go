package edit

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// The test runs itself again in a mount namespace of its own, in which a file is mounted on the target.
func TestAFileThatIsAMountPointIsOverwritten(t *testing.T) {
	if target := os.Getenv("MOUNTED_FILE"); target != "" {
		if err := Write(target, []byte("new"), 0o600); err != nil {
			t.Fatal(err)
		}
		return
	}
	dir := t.TempDir()
	source, target := filepath.Join(dir, "source"), filepath.Join(dir, "target")
	if err := errors.Join(os.WriteFile(source, []byte("old and longer"), 0o600), os.WriteFile(target, nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	if exec.Command("unshare", "-rm", "mount", "--bind", source, target).Run() != nil {
		t.Skip("this system lets no test mount a file")
	}
	script := `mount --bind "$1" "$2" && MOUNTED_FILE="$2" exec "$3" -test.run "^$4$"`
	again := exec.Command("unshare", "-rm", "sh", "-c", script, "sh", source, target, os.Args[0], t.Name())
	if output, err := again.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	content, _ := os.ReadFile(source)
	if entries, _ := os.ReadDir(dir); string(content) != "new" || len(entries) != 2 {
		t.Errorf("the file has %q, and its folder %v", content, entries)
	}
}
