package skills

import (
	"os"
	"path/filepath"
	"testing"

	"plugdeck/plugins/sidecar/internal/sample"
	"plugdeck/sdk/claude"
)

func TestABinOnAnotherDisk(t *testing.T) {
	bin, err := os.MkdirTemp("/dev/shm", "bin")
	if err != nil {
		t.Skip("there is no second file system:", err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(bin) })
	p := sample.New(t)
	p.Write(".claude/skills/a/SKILL.md", "text", ".claude/skills/a/.git/HEAD", "head")
	p.Link(".claude/skills/a/again.md", "SKILL.md")
	p.Link(".claude/skills/b", "a")
	location := LocationOf(claude.Project, p.Root)
	for _, name := range []string{"a", "b"} {
		if err := location.Delete(t.Context(), name, bin); err != nil {
			t.Fatal(err)
		}
	}
	if left, _ := filepath.Glob(location.Dir + "/*"); left != nil {
		t.Errorf("left: %q", left)
	}
	for _, deleted := range InTrash(bin) {
		if _, err := location.Restore(t.Context(), deleted.ID, bin); err != nil {
			t.Fatal(err)
		}
	}
	if p.Read(".claude/skills/b/again.md") != "text" || p.Read(".claude/skills/a/.git/HEAD") != "head" || InTrash(bin) != nil {
		t.Error("the skills did not come back whole")
	}
}
