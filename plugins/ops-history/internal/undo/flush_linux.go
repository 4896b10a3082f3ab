package undo

import (
	"os"

	"golang.org/x/sys/unix"
)

const canFlushDisk = true

// flushDisk, if wanted, waits until all that was written to the file system of dir is on disk.
func flushDisk(dir string, wanted bool) error {
	if !wanted {
		return nil
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	return unix.Syncfs(int(folder.Fd()))
}
