//go:build !linux && !darwin

package register

// folderID cannot tell on this system.
func folderID(string) string { return "" }
