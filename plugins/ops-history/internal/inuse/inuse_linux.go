package inuse

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// opened asks the kernel for a lease, which it refuses while the file is open
// elsewhere. That takes microseconds, and sees programs in containers too. /proc
// answers for a file that cannot be leased, and for a deleted one that is still open.
func opened(ctx context.Context, paths []string, forWriting bool) map[string]bool {
	found, undecided := map[string]bool{}, map[string]bool{}
	kind := unix.F_WRLCK
	if forWriting {
		kind = unix.F_RDLCK
	}
	for _, path := range paths {
		switch err := lease(path, kind); {
		case errors.Is(err, unix.EAGAIN) && onLocalDisk(path):
			found[path] = true
		case err != nil && (!forWriting || !errors.Is(err, unix.ENOENT)):
			undecided[path] = true
		}
	}
	if len(undecided) > 0 {
		searchProcesses(ctx, undecided, forWriting, found)
	}
	return found
}

func lease(path string, kind int) error {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	if _, err := unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, kind); err != nil {
		return err
	}
	_, err = unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_UNLCK)
	return err
}

// onLocalDisk is false on the network file systems that refuse a lease for reasons of their own.
func onLocalDisk(path string) bool {
	var disk unix.Statfs_t
	if unix.Statfs(path, &disk) != nil {
		return false
	}
	kind := uint32(disk.Type)
	return kind != unix.NFS_SUPER_MAGIC && kind != unix.CIFS_SUPER_MAGIC && kind != unix.SMB2_SUPER_MAGIC
}

func searchProcesses(ctx context.Context, wanted map[string]bool, forWriting bool, found map[string]bool) {
	folders, _ := filepath.Glob("/proc/[0-9]*/fd") // The pattern is valid.
	own := "/proc/" + strconv.Itoa(os.Getpid()) + "/fd"
	for _, folder := range folders {
		if folder == own || ctx.Err() != nil {
			continue
		}
		descriptors, _ := os.ReadDir(folder) // Other users' processes are hidden, and a process may have ended.
		for _, descriptor := range descriptors {
			target, _ := os.Readlink(filepath.Join(folder, descriptor.Name()))
			if target = strings.TrimSuffix(target, " (deleted)"); !wanted[target] {
				continue
			}
			// The link's own mode shows how the file was opened.
			if link, err := descriptor.Info(); err == nil && (!forWriting || link.Mode()&0o200 != 0) {
				found[target] = true
			}
		}
	}
}
