package draft

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"plugdeck/sdk/edit"
)

// KeptBackups is how many copies of each file are kept.
const KeptBackups = 50

// BackUp copies the content of file into dir, for its owner alone, and drops
// the oldest copies of that file. It returns the copy's name in dir.
func BackUp(dir, file string, content []byte) (string, error) {
	// The last extension keeps Claude Code from loading the copy.
	suffix := fmt.Sprintf("-%s-%s-%s.bak", Revision([]byte(file))[:8], filepath.Base(filepath.Dir(file)), filepath.Base(file))
	name := time.Now().UTC().Format("20060102-150405.000000") + suffix
	if err := edit.Write(filepath.Join(dir, name), content, 0o600); err != nil {
		return "", err
	}
	entries, _ := os.ReadDir(dir) // what is not dropped now is dropped next time
	others := slices.DeleteFunc(entries, func(entry os.DirEntry) bool {
		return entry.Name() == name || !strings.HasSuffix(entry.Name(), suffix)
	})
	for _, entry := range others[:max(len(others)+1-KeptBackups, 0)] {
		_ = os.Remove(filepath.Join(dir, entry.Name()))
	}
	return name, nil
}
