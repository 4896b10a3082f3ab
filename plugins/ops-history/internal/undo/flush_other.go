//go:build !linux

package undo

const canFlushDisk = false

func flushDisk(string) error {
	return nil
}
