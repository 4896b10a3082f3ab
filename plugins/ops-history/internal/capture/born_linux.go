package capture

import "golang.org/x/sys/unix"

// bornBefore reports whether path is the only name of a file that was made
// before a time, in nanoseconds. Nothing else tells a move from `cp -p`.
func bornBefore(path string, time int64) bool {
	var stat unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME|unix.STATX_NLINK, &stat)
	born := stat.Btime.Sec*1e9 + int64(stat.Btime.Nsec)
	return err == nil && stat.Nlink == 1 && 0 < born && born < time
}
