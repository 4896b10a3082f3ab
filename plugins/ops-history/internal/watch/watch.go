// Package watch tells in which folders of a project something has happened.
//
// It reads inotify itself, and only when it is asked. The kernel queues an event before
// the call that caused it returns, so once the queue is read to its end no event of
// an earlier change is still on its way. A library that reads in the background cannot
// promise that without writing a marker file in the project.
//
// Events miss writes through a mapping, or through a hard link in another folder.
package watch

// Changes are folders relative to the project's root, which is ".".
type Changes struct {
	// Folders have an entry that was added, removed or written.
	Folders map[string]bool
	// Subtrees are no longer known at any depth, having been moved or given other ignore rules. After a doubt that is the root.
	Subtrees map[string]bool
}
