//go:build !linux

package undo

const canFlushDisk = false

func flushDisk(string, bool) error {
	return nil
}
