//go:build !linux

package supervisor

import "syscall"

// signalOnHostExit does nothing on this system, so a plugin must watch its standard input.
func signalOnHostExit(*syscall.SysProcAttr) {}
