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

// born returns when an entry of a folder was made, or 0 if its file system does not say.
func born(folder int, name string, _ *unix.Stat_t) int64 {
	var stat unix.Statx_t
	if unix.Statx(folder, name, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME, &stat) != nil || stat.Mask&unix.STATX_BTIME == 0 {
		return 0
	}
	return stat.Btime.Sec*1e9 + int64(stat.Btime.Nsec)
}
