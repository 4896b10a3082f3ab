package undo

import (
	"os"

	"golang.org/x/sys/unix"
)

const canFlushDisk = true

// flushDisk waits until all that was written to the file system of dir is on disk.
func flushDisk(dir string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	return unix.Syncfs(int(folder.Fd()))
}
