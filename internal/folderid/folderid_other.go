//go:build !linux && !darwin

package folderid

// Of cannot tell on this system.
func Of(string) string { return "" }
