package hooks

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"plugdeck/host/internal/config"
	"plugdeck/sdk/mask"
)

const maxLog = 64 << 10

// cache returns a folder of the host's cache, also for a hook whose kernel could not be opened.
func cache(name string) string {
	dataDir, err := config.DataDir()
	if err != nil {
		dataDir = os.DevNull // Nothing can be made below it.
	}
	return filepath.Join(dataDir, "cache", name)
}

// Log returns the path of the log of failed hooks, which doctor shows.
func Log() string { return filepath.Join(cache("logs"), "hooks.log") }

// Record adds a failure to the log, if it can.
func Record(failure error) {
	flags := os.O_CREATE | os.O_WRONLY | os.O_APPEND
	if info, err := os.Stat(Log()); err == nil && info.Size() > maxLog {
		flags |= os.O_TRUNC
	}
	_ = os.MkdirAll(filepath.Dir(Log()), 0o700)
	if log, err := os.OpenFile(Log(), flags, 0o600); err == nil {
		fmt.Fprintf(log, "%s %s\n", time.Now().Format(time.DateTime), mask.Text(failure.Error()))
		_ = log.Close()
	}
}
