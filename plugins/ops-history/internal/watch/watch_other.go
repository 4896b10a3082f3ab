//go:build !linux

package watch

// Watcher exists only on Linux. Other systems scan.
type Watcher struct{}

// New returns nil.
func New(string) *Watcher { return nil }

// Add watches nothing.
func (*Watcher) Add(string) bool { return false }

// Changes knows of none.
func (*Watcher) Changes() Changes { return Changes{} }

// Close does nothing.
func (*Watcher) Close() {}
