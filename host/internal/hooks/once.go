package hooks

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"
)

const claimLife = time.Minute

// claim reports whether this hook should act on the event. Claude Code runs one
// hook for each scope that plugdeck is registered in, all with the same input.
// The first scope to arrive takes the event, and any repeat of it. The claim is
// a symbolic link, since one call makes it with its content, or fails.
func claim(dir string, payload []byte, scope string) bool {
	if rand.N(50) == 0 {
		sweep(dir, claimLife)
	}
	link := filepath.Join(dir, fmt.Sprintf("%.16x", sha256.Sum256(payload)))
	owner := "scope-" + scope
	if os.MkdirAll(dir, 0o700) != nil || os.Symlink(owner, link) == nil {
		return true
	}
	first, err := os.Readlink(link)
	return err != nil || first == owner // acting twice is better than not at all
}

// sweep removes what is older than life.
func sweep(dir string, life time.Duration) {
	links, _ := os.ReadDir(dir)
	for _, link := range links {
		if info, err := link.Info(); err == nil && time.Since(info.ModTime()) > life {
			_ = os.Remove(filepath.Join(dir, link.Name()))
		}
	}
}
