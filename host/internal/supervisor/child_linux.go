package supervisor

import "syscall"

// signalOnHostExit ends even a plugin that hangs before it watches its standard input.
func signalOnHostExit(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGTERM }
