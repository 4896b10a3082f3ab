// Package inuse tells which files other programs have open.
package inuse

import "context"

// Writing returns those of some files that another program has open for writing.
func Writing(ctx context.Context, paths []string) map[string]bool {
	return opened(ctx, paths, true)
}

// Open returns those of some files that another program has open in any way.
func Open(ctx context.Context, paths []string) map[string]bool {
	return opened(ctx, paths, false)
}
