package folderid

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// Of returns what identifies a folder across a rename, or "" if the file system cannot tell.
func Of(path string) string {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil || stat.Btim.Sec <= 0 {
		return ""
	}
	return fmt.Sprintf("%d-%d.%09d", stat.Ino, stat.Btim.Sec, stat.Btim.Nsec)
}
