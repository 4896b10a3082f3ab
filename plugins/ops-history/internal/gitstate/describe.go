package gitstate

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"
)

// Label names an item as git would.
func Label(item string) string {
	kinds := map[string]string{Branches: "branch ", Tags: "tag ", Index: "the index entry of ", Config: "the setting ", Worktrees: "worktree "}
	for prefix, kind := range kinds {
		if name, is := strings.CutPrefix(item, prefix); is {
			return kind + name
		}
	}
	switch item {
	case Stash:
		return "the stash"
	case Operation:
		return "the operation under way"
	case Location:
		return "the worktree's place"
	default:
		return item
	}
}

// Describe says what some changes do, a phrase for each. The entries of the index share one, and
// what only goes along with another change has none. back says that they are those of a rollback.
func Describe(changes []Change, back bool) []string {
	var phrases, entries []string
	for _, change := range changes {
		if path, staged := strings.CutPrefix(change.Item, Index); staged {
			entries = append(entries, path)
		} else if phrase := describe(change, back); phrase != "" {
			phrases = append(phrases, phrase)
		}
	}
	verb := map[bool]string{true: "as it was", false: "changed"}[back]
	switch {
	case len(entries) > 3:
		phrases = append(phrases, fmt.Sprintf("the index %s for %s", verb, english.Plural(len(entries), "file", "")))
	case len(entries) > 0:
		phrases = append(phrases, fmt.Sprintf("the index %s for %s", verb, strings.Join(entries, ", ")))
	case len(phrases) == 0 && len(changes) > 0:
		phrases = append(phrases, Label(changes[0].Item)+" "+verb)
	}
	return phrases
}

// AddedRemotes returns the names of the remotes that some changes give an address.
func AddedRemotes(changes []Change) (names []string) {
	for _, change := range changes {
		key, isRemote := strings.CutPrefix(change.Item, Config+"remote.")
		if name, isAddress := strings.CutSuffix(key, ".url"); isRemote && isAddress && change.Before == "" {
			names = append(names, name)
		}
	}
	return names
}

func describe(change Change, back bool) string {
	to, made := "moved to", "made"
	if back {
		to, made = "back to", "again"
	}
	switch item := change.Item; {
	case item == Head:
		return fmt.Sprintf("HEAD %s %s", to, short(strings.TrimPrefix(change.After, onBranch+Branches)))
	case item == Stash:
		return fmt.Sprintf("the stash %s %s", strings.TrimPrefix(to, "moved "),
			english.Plural(strings.Count(change.After, "\n"), "entry", "entries"))
	case item == Operation && change.After == "":
		return "no " + operationName(change.Before) + " under way"
	case item == Operation:
		return "a " + operationName(change.After) + " under way"
	case strings.HasPrefix(item, Worktrees) && change.After == "":
		return Label(item) + " removed"
	case strings.HasPrefix(item, Worktrees):
		return fmt.Sprintf("%s %s, in %s", Label(item), made, change.After)
	case !strings.HasPrefix(item, "refs/"):
		return ""
	case change.After == "":
		return fmt.Sprintf("%s deleted (it was at %s)", Label(item), short(change.Before))
	case change.Before == "":
		return fmt.Sprintf("%s %s, at %s", Label(item), made, short(change.After))
	default:
		return fmt.Sprintf("%s %s %s", strings.TrimPrefix(Label(item), "branch "), to, short(change.After))
	}
}

func short(name string) string {
	if objectID.FindString(name) == name && name != "" {
		return name[:7]
	}
	return name
}

func operationName(value string) string {
	name := "cherry-pick or revert"
	for file := range operationOf(value) {
		switch {
		case strings.HasPrefix(file, "rebase-"):
			return "rebase"
		case file == "MERGE_HEAD" || file == "SQUASH_MSG":
			name = "merge"
		case file == "BISECT_START":
			name = "bisection"
		}
	}
	return name
}
