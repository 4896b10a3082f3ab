//go:build !linux && !darwin

package doctor

// networkDisk cannot tell on this system.
func networkDisk(string) string { return "" }
