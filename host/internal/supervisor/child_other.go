//go:build !linux

package supervisor

import "syscall"

// signalOnOrphan has no means here: a plugin must watch its standard input.
func signalOnOrphan(*syscall.SysProcAttr) {}
