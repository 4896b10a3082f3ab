package gitstate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// The agent and the user take turns at pushing and dropping entries. Without the agent's changes, the stash has what the user's alone leave.
func TestTheStashWithoutSomeChangesKeepsAllOthers(t *testing.T) {
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		stash := []string{"a 1 first\n", "b 1 second\n"}
		want := slices.Clone(stash)
		var changes []Change
		for step := range 8 {
			before, byAgent := strings.Join(stash, ""), step == 0 || random.IntN(2) == 0
			if len(stash) == 0 || random.IntN(2) == 0 {
				entry := fmt.Sprintf("c%d 1 later\n", step)
				stash = slices.Insert(stash, 0, entry)
				if !byAgent {
					want = append(want, entry)
				}
			} else {
				dropped := stash[random.IntN(len(stash))]
				isIt := func(entry string) bool { return entry == dropped }
				stash = slices.DeleteFunc(stash, isIt)
				if !byAgent {
					want = slices.DeleteFunc(want, isIt)
				}
			}
			if byAgent {
				changes = append(changes, Change{Before: before, After: strings.Join(stash, "")})
			}
		}
		got := slices.Sorted(strings.Lines(StashWithout(strings.Join(stash, ""), changes)))
		slices.Sort(want)
		if !slices.Equal(got, want) {
			t.Fatalf("seed %d: the stash has %q, and not %q", seed, got, want)
		}
	}
}
