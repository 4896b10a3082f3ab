package register

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// folderID returns what identifies a folder across a rename, or "" if the file system cannot tell.
func folderID(path string) string {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil || stat.Btim.Sec <= 0 {
		return ""
	}
	return fmt.Sprintf("%d-%d.%09d", stat.Ino, stat.Btim.Sec, stat.Btim.Nsec)
}
