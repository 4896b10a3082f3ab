package doctor

import "golang.org/x/sys/unix"

// networkDisk names the network file system that holds dir, or returns "" for a local one.
func networkDisk(dir string) string {
	var stat unix.Statfs_t
	if unix.Statfs(dir, &stat) != nil {
		return ""
	}
	const lustre = 0x0bd00bd0
	return map[uint32]string{
		unix.NFS_SUPER_MAGIC:  "NFS",
		unix.SMB_SUPER_MAGIC:  "SMB",
		unix.SMB2_SUPER_MAGIC: "SMB",
		unix.CIFS_SUPER_MAGIC: "SMB",
		unix.V9FS_MAGIC:       "9P",
		unix.AFS_SUPER_MAGIC:  "AFS",
		unix.AFS_FS_MAGIC:     "AFS",
		unix.CEPH_SUPER_MAGIC: "Ceph",
		lustre:                "Lustre",
	}[uint32(stat.Type)]
}
