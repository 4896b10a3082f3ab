package mirror

import (
	"io/fs"
	"path/filepath"
	"syscall"
)

// Size returns the bytes of the files below dir. If alone is set, it leaves out those
// that have another name too, since removing them would free nothing.
func Size(dir string, alone bool) int64 {
	var total int64
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error { // What cannot be read counts for nothing.
		if err != nil || !entry.Type().IsRegular() {
			return nil
		}
		if info, err := entry.Info(); err == nil && (!alone || info.Sys().(*syscall.Stat_t).Nlink == 1) {
			total += info.Size()
		}
		return nil
	})
	return total
}
