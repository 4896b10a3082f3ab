//go:build e2e

package e2e

import (
	"errors"
	"log"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

// TestMain brings loopback up in the empty network that scripts/e2e has made.
func TestMain(m *testing.M) {
	if os.Getenv("E2E_ISOLATED") != "" {
		socket, socketErr := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
		request, _ := unix.NewIfreq("lo") // the name is short enough
		request.SetUint16(unix.IFF_UP | unix.IFF_RUNNING)
		if err := errors.Join(socketErr, unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)); err != nil {
			log.Fatalf("bring loopback up: %v", err)
		}
	}
	m.Run()
}
