package repo

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"plugdeck/plugins/sidecar/internal/sample"
)

// TestHistoryAgreesWithGit makes seeded histories with branches and merges, and asks git itself for each commit's files.
func TestHistoryAgreesWithGit(t *testing.T) {
	names := []string{"a.go", "d/b.go", "d/with space.go", "e/c.go"}
	for seed := range uint64(3) {
		p, random := sample.New(t), rand.New(rand.NewPCG(seed, 1))
		change := func(names []string) {
			name := names[random.IntN(len(names))]
			if p.Read(name) != "" && random.IntN(2) == 0 {
				p.Remove(name)
			} else {
				p.Write(name, fmt.Sprintln(random.Int()))
			}
			p.Commit("change")
		}
		change(names)
		for round := range 3 {
			side := fmt.Sprint("side", round)
			p.Git("checkout", "-qb", side)
			change(names[:2])
			change(names[:2])
			p.Git("checkout", "-q", "main")
			change(names[2:])
			p.Git("merge", "-q", "--no-edit", side)
		}
		tree, err := Open(t.Context(), p.Root)
		if err != nil {
			t.Fatal(err)
		}
		h := tree.History(t.Context())
		for _, commit := range h.commits {
			want := tree.Git.objects(t.Context(), commit.Hash)
			for _, name := range names {
				if got := h.Content(commit, name); got != want[name] {
					t.Errorf("seed %d: %s in %s is %q, and git has %q", seed, name, commit, got, want[name])
				}
			}
		}
		tree.Close()
		if len(h.commits) != 13 {
			t.Errorf("seed %d: %d commits were read", seed, len(h.commits))
		}
	}
}

func FuzzAnyLogIsRead(f *testing.F) {
	f.Add("\x011 a b\x02subject\x02\x00\n:100644 000000 11 00 D\x00a.go\x00\x012 b\x02\x02\x00::1 2 3 4 5 6 MM\x00a.go\x00")
	f.Fuzz(func(t *testing.T, log string) {
		h := &History{changes: map[string][]Change{}}
		h.parse(log)
		for _, commit := range h.commits {
			if slices.ContainsFunc(commit.parents, func(parent *Commit) bool { return !commit.Includes(parent) || parent.Includes(commit) }) {
				t.Errorf("%q gives a commit that is older than its parent", log)
			}
		}
	})
}
