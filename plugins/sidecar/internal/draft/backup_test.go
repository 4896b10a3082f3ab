package draft

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
)

func TestBackUpKeepsTheLatestOfEachFile(t *testing.T) {
	dir, want := t.TempDir(), []string{"another file of that name"}
	if _, err := BackUp(dir, "web/CLAUDE.md", []byte(want[0])); err != nil {
		t.Fatal(err)
	}
	for i := -3; i < KeptBackups; i++ {
		if _, err := BackUp(dir, "CLAUDE.md", []byte(strconv.Itoa(i))); err != nil {
			t.Fatal(err)
		} else if i >= 0 {
			want = append(want, strconv.Itoa(i))
		}
	}
	var kept []string
	files, _ := filepath.Glob(dir + "/*")
	for _, file := range files {
		content, _ := os.ReadFile(file)
		kept = append(kept, string(content))
	}
	if !slices.Equal(kept, want) {
		t.Errorf("the backups hold %q", kept)
	}
}
