package watch

import (
	"os"
	"strconv"
	"strings"
	"testing"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

// watching returns a watcher of a root with the folders busy and quiet.
func watching(t *testing.T) (w *Watcher, root string) {
	root = t.TempDir()
	must(t, os.Mkdir(root+"/busy", 0o755), os.Mkdir(root+"/quiet", 0o755))
	w = New(root)
	t.Cleanup(w.Close)
	if !w.Add(".") || !w.Add("busy") || !w.Add("quiet") {
		t.Skip("the temporary folder cannot be watched")
	}
	return w, root
}

func TestLostEventsPutTheWholeTreeInDoubt(t *testing.T) {
	w, root := watching(t)
	limit, err := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	must(t, err)
	queue, err := strconv.Atoi(strings.TrimSpace(string(limit)))
	must(t, err)
	if queue > 1<<17 {
		t.Skip("this system's queue of events would take too long to fill")
	}
	// The kernel joins an event with the one before it only if they are alike.
	files := []string{root + "/busy/a", root + "/busy/b"}
	must(t, os.WriteFile(files[0], nil, 0o644), os.WriteFile(files[1], nil, 0o644))
	for n := range queue {
		must(t, os.Chmod(files[n%2], 0o600))
	}
	must(t, os.WriteFile(root+"/quiet/unheard", nil, 0o644))
	if changes := w.Changes(); changes.Folders["quiet"] || !changes.Subtrees["."] {
		t.Fatalf("after an overflow, the changes are %v", changes)
	}

	if !w.Add("quiet") {
		t.Fatal("a folder cannot be watched again")
	}
	must(t, os.Remove(root+"/quiet/unheard"))
	if changes := w.Changes(); !changes.Folders["quiet"] || len(changes.Subtrees) > 0 {
		t.Errorf("after that, the changes are %v", changes)
	}
}

func TestAFolderPastTheShareOfWatchesIsNotTrusted(t *testing.T) {
	w, root := watching(t)
	w.most = len(w.watches)
	must(t, os.Mkdir(root+"/another", 0o755))
	if w.Add("another") || !w.Add("busy") {
		t.Error("the limit does not tell new folders from those that are watched")
	}
}
