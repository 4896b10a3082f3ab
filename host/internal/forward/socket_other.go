//go:build !linux

package forward

import (
	"os"
	"path/filepath"
	"syscall"
)

// address is in the temporary folder, which on macOS is the user's own.
func address(name string) string {
	return filepath.Join(os.TempDir(), name)
}

// SameUser reports whether this user has the other end of a connection to the socket
// with a name. That is so if the socket is theirs and closed to everyone else.
func SameUser(_ int, name string) bool {
	info, err := os.Lstat(name)
	return err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == os.Getuid() && info.Mode()&0o077 == 0
}

func replaceStdin(fd int) error {
	return syscall.Dup2(fd, 0)
}
