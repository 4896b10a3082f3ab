package folderid

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// Of returns what identifies a folder across a rename, or "" if the file system cannot tell.
// An inode number is soon used again, so the time of birth goes with it. A device number may change at a reboot.
func Of(path string) string {
	var stat unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_INO|unix.STATX_BTIME, &stat)
	if err != nil || stat.Mask&unix.STATX_BTIME == 0 || stat.Btime.Sec == 0 {
		return ""
	}
	return fmt.Sprintf("%d-%d.%09d", stat.Ino, stat.Btime.Sec, stat.Btime.Nsec)
}
