//go:build !linux

package capture

// bornBefore cannot tell here: macOS backdates the birth of a file that is unpacked or copied.
func bornBefore(string, int64) bool {
	return false
}
