//go:build soak && linux

package soak

import (
	"errors"
	"os"
	"regexp"
	"syscall"
	"testing"

	"plugdeck/host/internal/rig"
)

// onSmallDisk returns a workshop whose home is a file system of its own, and in which each chore has been done.
func onSmallDisk(t *testing.T) *workshop {
	if os.Getenv("SOAK_MAY_MOUNT") == "" {
		t.Skip("skipped: this needs a mount namespace, which make soak gives it where unshare is allowed")
	}
	m := rig.New(t)
	if err := errors.Join(syscall.Mount("none", m.Home, "tmpfs", 0, "size=32m"), os.Mkdir(m.Project, 0o755)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(m.Home, syscall.MNT_DETACH) })
	w := newWorkshop(t, m)
	w.round(nil)
	w.AwaitJobs()
	rig.Await(t, "the plugins to end", func() bool { return len(w.processes()) == 0 })
	return w
}

// round does each chore and an edit. What fails must name the cause; with no cause, nothing may fail.
func (w *workshop) round(cause *regexp.Regexp) (failures int) {
	c := w.Serve(revision, "{}")
	defer c.Close()
	judge := func(what, complaint string) {
		failures++
		if cause == nil || !cause.MatchString(complaint) {
			w.T.Errorf("%s: %s", what, complaint)
		}
	}
	for _, job := range chores {
		if err := w.do(c, job); err != nil {
			judge(job.tool, err.Error())
		}
	}
	if complaints := w.edit(); complaints != "" {
		judge("the hooks", complaints)
	}
	return failures
}

// endure checks a broken disk from every front door, mends it, and looks for what was lost.
func (w *workshop) endure(cause *regexp.Regexp, mend func() error) {
	files := map[string]string{w.ConfigFile(): "", w.Home + "/.claude.json": "", ".claude/settings.local.json": "", "CLAUDE.md": ""}
	for path := range files {
		files[path] = w.Read(path)
	}
	if w.round(cause)+w.round(cause) == 0 {
		w.T.Error("nothing failed")
	}
	for _, args := range [][]string{{"plugin", "disable", "docs"}, {"unregister"}, {"key", "set", "openai"}, {"doctor"}} {
		if result := w.Run("made-up-key", args...); result.Status != 1 || !cause.MatchString(result.Stdout+result.Stderr) {
			w.T.Errorf("%v gave %+v", args, result)
		}
	}
	for path, content := range files {
		if w.Read(path) != content {
			w.T.Errorf("%s became %q", path, w.Read(path))
		}
	}
	if err := mend(); err != nil {
		w.T.Fatal(err)
	}
	w.round(nil)
	w.audit()
}

func TestAFullDisk(t *testing.T) {
	w := onSmallDisk(t)
	ballast := w.Home + "/ballast"
	if err := os.WriteFile(ballast, make([]byte, 32<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("the disk is not full: %v", err)
	}
	w.endure(regexp.MustCompile(`no space left|disk is full`), func() error { return os.Remove(ballast) })
}

func TestAReadOnlyHome(t *testing.T) {
	w := onSmallDisk(t)
	if err := syscall.Mount("", w.Home, "", syscall.MS_REMOUNT|syscall.MS_RDONLY, ""); err != nil {
		t.Fatal(err)
	}
	w.endure(regexp.MustCompile(`read-only|readonly`), func() error { return syscall.Mount("", w.Home, "", syscall.MS_REMOUNT, "") })
}
