package supervisor

import "syscall"

// signalOnOrphan ends even a plugin that hangs before it watches its standard input.
func signalOnOrphan(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGTERM }
