package undo

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/past"
	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/sdk/project"
)

// Names alone would not show how far the exchange had come.
func TestTwoFoldersThatChangePlacesSurviveACrashAtAnyRename(t *testing.T) {
	for made := range 5 {
		t.Run(fmt.Sprint(made), func(t *testing.T) {
			base := project.Resolve(t.TempDir())
			t.Setenv("HOME", filepath.Join(base, "home"))
			root := filepath.Join(base, "project")
			a, b := root+"/a/cache", root+"/b/cache"
			store, err := capture.Open(t.Context(), base)
			if err = errors.Join(err, os.MkdirAll(a+"/from-a", 0o755), os.MkdirAll(b+"/from-b", 0o755)); err != nil {
				t.Fatal(err)
			}
			defer store.Close()
			state := func(path string) version.State { return version.State{Kind: version.Opaque, Inode: inode(path)} }
			record := &capture.Record{ID: "rollback_1", Tool: capture.Rollback, Project: root, Changes: []version.Change{
				{Path: a, Before: state(a), After: state(b), From: b}, {Path: b, Before: state(b), After: state(a), From: a},
			}}
			err = store.Save(t.Context(), record)
			w := newWriter(store, record)
			defer w.close()
			for i, do := range []func(rename) error{w.lift, w.lift, w.land, w.land}[:made] {
				err = errors.Join(err, do(w.all.renames[i%2]))
			}
			if err = errors.Join(err, (&Engine{Reader: past.Reader{Store: store}}).Recover(t.Context())); err != nil {
				t.Fatal(err)
			}

			want := []string{a + "/from-b", b + "/from-a"}
			if made == 0 {
				want = []string{a + "/from-a", b + "/from-b"}
			}
			found, _ := filepath.Glob(root + "/*/*/*")
			top, _ := os.ReadDir(root)
			if open, err := store.Unfinished(t.Context()); fmt.Sprint(found) != fmt.Sprint(want) || len(top) != 2 || len(open) > 0 || err != nil {
				t.Fatalf("the project has %v in %v, and the journal %v, %v", found, top, open, err)
			}
		})
	}
}
