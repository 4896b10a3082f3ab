package doctor

import "golang.org/x/sys/unix"

// networkDisk names the network file system that holds dir, or returns "" for a local one.
func networkDisk(dir string) string {
	var stat unix.Statfs_t
	if unix.Statfs(dir, &stat) != nil || stat.Flags&unix.MNT_LOCAL != 0 {
		return ""
	}
	return unix.ByteSliceToString(stat.Fstypename[:])
}
