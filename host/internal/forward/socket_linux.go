package forward

import (
	"os"
	"syscall"
)

// address is in the abstract namespace, so a host that is killed leaves no file.
func address(name string) string {
	return "@" + name
}

// SameUser reports whether this user has the other end of a connection to the socket with a name.
func SameUser(fd int, _ string) bool {
	peer, err := syscall.GetsockoptUcred(fd, syscall.SOL_SOCKET, syscall.SO_PEERCRED)
	return err == nil && int(peer.Uid) == os.Getuid()
}

func replaceStdin(fd int) error {
	return syscall.Dup3(fd, 0, 0)
}
