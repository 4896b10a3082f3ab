package hooks

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"plugdeck/host/internal/kernel"
	"plugdeck/sdk/mask"
)

const (
	claimLife = time.Minute
	maxLog    = 64 << 10
)

// claim reports whether this hook should act on the event. Claude Code runs one
// hook for each scope that plugdeck is registered in, all with the same input.
// The first scope to arrive takes the event, and any repeat of it. The claim is
// a symbolic link, since one call makes it with its content, or fails.
func claim(dir string, payload []byte, scope string) bool {
	if rand.N(50) == 0 {
		sweep(dir)
	}
	link, owner := filepath.Join(dir, fmt.Sprintf("%.16x", sha256.Sum256(payload))), "scope-"+scope
	if os.MkdirAll(dir, 0o700) != nil || os.Symlink(owner, link) == nil {
		return true
	}
	first, err := os.Readlink(link)
	return err != nil || first == owner // acting twice is better than not at all
}

func sweep(dir string) {
	links, _ := os.ReadDir(dir)
	for _, link := range links {
		if info, err := link.Info(); err == nil && time.Since(info.ModTime()) > claimLife {
			_ = os.Remove(filepath.Join(dir, link.Name()))
		}
	}
}

// tellOnce returns a notice of a broken configuration, unless the user has had
// it. A nil fault forgets it, so that the same mistake is told again next time.
func tellOnce(k *kernel.Kernel, lead string, fault error) string {
	file := filepath.Join(k.Cache("config"), fmt.Sprintf("%.8x.told", sha256.Sum256([]byte(k.UserFile+"\x00"+k.Project))))
	if fault == nil {
		_ = os.Remove(file)
		return ""
	}
	if told, _ := os.ReadFile(file); string(told) == fault.Error() {
		return ""
	}
	if os.MkdirAll(filepath.Dir(file), 0o700) == nil {
		_ = os.WriteFile(file, []byte(fault.Error()), 0o600) // at worst it is told again
	}
	return lead + fault.Error()
}

// Log returns the path of the log of failed hooks, which doctor shows.
func Log(k *kernel.Kernel) string { return filepath.Join(k.Cache("logs"), "hooks.log") }

// Record adds a failure to the log, if it can.
func Record(k *kernel.Kernel, failure error) {
	flags := os.O_CREATE | os.O_WRONLY | os.O_APPEND
	if info, err := os.Stat(Log(k)); err == nil && info.Size() > maxLog {
		flags |= os.O_TRUNC
	}
	_ = os.MkdirAll(filepath.Dir(Log(k)), 0o700)
	if log, err := os.OpenFile(Log(k), flags, 0o600); err == nil {
		fmt.Fprintf(log, "%s %s\n", time.Now().Format(time.DateTime), mask.Text(failure.Error()))
		_ = log.Close()
	}
}
