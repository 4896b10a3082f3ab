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
	shelf := ShelfOf(claude.Project, p.Root)
	for _, name := range []string{"a", "b"} {
		if err := shelf.Delete(t.Context(), name, bin); err != nil {
			t.Fatal(err)
		}
	}
	if left, _ := filepath.Glob(shelf.Dir + "/*"); left != nil {
		t.Errorf("left: %q", left)
	}
	for _, deleted := range InBin(bin) {
		if _, err := shelf.Restore(t.Context(), deleted.ID, bin); err != nil {
			t.Fatal(err)
		}
	}
	if p.Read(".claude/skills/b/again.md") != "text" || p.Read(".claude/skills/a/.git/HEAD") != "head" || InBin(bin) != nil {
		t.Error("the skills did not come back whole")
	}
}
