//go:build !linux

package capture

import "golang.org/x/sys/unix"

// bornBefore cannot tell here: macOS backdates the birth of a file that is unpacked or copied.
func bornBefore(string, int64) bool {
	return false
}

// born returns when an entry of a folder was made.
func born(_ int, _ string, stat *unix.Stat_t) int64 {
	return stat.Btim.Nano()
}
