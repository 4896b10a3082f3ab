package plugin_test

import (
	"strings"
	"testing"

	"plugdeck/sdk"
)

func TestTheHooksOutlastAVisitToAnotherBranch(t *testing.T) {
	for name, change := range map[string]func(bench){
		"with no instructions":    func(b bench) { b.Remove("CLAUDE.md") },
		"with other instructions": func(b bench) { b.put("CLAUDE.md", "See `package.json`.\n") },
	} {
		t.Run(name, func(t *testing.T) {
			b := watched(t)
			b.Git("checkout", "-q", "-b", "other")
			change(b)
			b.Remove("app/session")
			b.Commit("another state")
			equal(t, "on the other branch", b.afterCommand(), "")
			wantText(t, b.runJobs(), "recheck")
			b.Git("checkout", "-q", "-")
			equal(t, "back again", b.afterCommand(), "")
			b.Remove("app/session/state.go")
			wantText(t, b.afterCommand(), "state.go is gone")
			b.runJobs()
			wantText(t, b.hook("one", "UserPromptSubmit", ""), "T-001")
		})
	}
}

func TestNewInstructionsAreWatchedHoweverTheyCome(t *testing.T) {
	const line = "See `app/state.go`.\n"
	for name, change := range map[string]func(bench){
		"a command edits the main file": func(b bench) {
			b.put("CLAUDE.md", line)
			b.afterCommand()
		},
		"a command makes a main file": func(b bench) {
			b.put("AGENTS.md", line)
			b.afterCommand()
		},
		"a command makes a nested file": func(b bench) {
			b.put("app/CLAUDE.md", line)
			input := []byte(`{"command": "cd app && cp ../draft CLAUDE.md"}`)
			if _, err := b.Hook(sdk.Event{Name: "PostToolUse", ToolName: "Bash", SessionID: "one", ToolInput: input}); err != nil {
				b.T.Fatal(err)
			}
		},
		"a commit brings a nested file": func(b bench) {
			b.put("app/CLAUDE.md", line)
			b.Commit("as if pulled")
			b.afterCommand()
		},
		"the user adds a rule": func(b bench) {
			b.put(".claude/rules/state.md", line)
			b.hook("one", "UserPromptSubmit", "")
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := watched(t)
			change(b)
			equal(t, "jobs", b.runJobs(), "recheck")
			equal(t, "afterwards", b.afterCommand()+b.hook("one", "Stop", "")+b.runJobs(), "")
			b.Remove("app/state.go")
			wantText(t, b.afterCommand(), "app/state.go is gone")
		})
	}
}

func TestAStashDoesNotTellOfABreakAgain(t *testing.T) {
	b := watched(t)
	b.Remove("app/session/state.go")
	wantText(t, b.afterCommand(), "state.go is gone")
	b.runJobs()
	b.hook("one", "UserPromptSubmit", "")
	b.Git("stash", "-uq")
	told := b.afterCommand()
	b.runJobs()
	b.Git("stash", "pop", "-q")
	equal(t, "told", told+b.afterCommand()+b.hook("one", "Stop", ""), "")
	b.runJobs()
	wantText(t, b.hook("one", "UserPromptSubmit", ""), "T-001")
}

func TestWhatCameBackIsNoTask(t *testing.T) {
	b := watched(t)
	b.Move("app/session", "app/away")
	wantText(t, b.afterCommand(), "app/session is now app/away")
	b.runJobs()
	b.Move("app/away", "app/session")
	equal(t, "before the review", b.afterCommand()+b.hook("one", "UserPromptSubmit", ""), "")
	equal(t, "jobs", b.runJobs(), "recheck")
	equal(t, "after the review", b.hook("one", "UserPromptSubmit", "")+b.runJobs(), "")
	b.Move("app/session", "app/away")
	wantText(t, b.afterCommand(), "app/session is now app/away")
}

func TestATargetsNewNameGoesByItsRecipe(t *testing.T) {
	const makefile = ".PHONY: clean\nclean:\n\trm -r out\n\nwipe:\n\trm -r cache\n"
	const justfile = "clean *args:\r\n    rm -r out {{args}}\r\n"
	for name, c := range map[string]struct{ runner, file, before, after, want string }{
		"make":           {"make", "Makefile", makefile, strings.ReplaceAll(makefile, "clean", "purge"), "clean is now purge in Makefile"},
		"just":           {"just", "justfile", justfile, strings.ReplaceAll(justfile, "clean", "purge"), "clean is now purge in justfile"},
		"another recipe": {"make", "Makefile", makefile, "purge:\n\techo\n", "clean is gone from Makefile"},
		"a twin remains": {"make", "Makefile", "clean:\n\trm a\nwipe:\n\trm a\n", "wipe:\n\trm a\n", "clean is gone from Makefile"},
	} {
		b := newBench(t, "CLAUDE.md", "Run `"+c.runner+" clean`.\n", c.file, c.before)
		b.scan()
		b.put(c.file, c.after)
		_, told, _ := strings.Cut(b.afterCommand(), ", but ")
		equal(t, name, told, c.want)
	}
}

func TestATargetThatMovesToAnIncludedFileIsNotToldOf(t *testing.T) {
	b := newBench(t, "CLAUDE.md", "Run `make lint`.\n", "Makefile", "lint:\n\tvet\n")
	b.scan()
	b.put("mk/lint.mk", "lint:\n\tvet\n")
	b.put("Makefile", "include mk/*.mk\n")
	equal(t, "told", b.afterCommand(), "")
}

func TestADiagramsEntryIsToldOfWhenItMovesUnderItsName(t *testing.T) {
	const diagram = "```\nui/\n├── styles.rs\n└── view.rs\n```\n"
	b := newBench(t, "CLAUDE.md", diagram, "ui/styles.rs", "fn styles() {}\n", "ui/view.rs", "fn view() {}\n")
	b.Commit("start")
	b.scan()
	b.Move("ui/styles.rs", "theme/styles.rs")
	wantText(t, b.afterCommand(), "ui/styles.rs is now theme/styles.rs")
}

func TestARenamedMethodIsToldOfAlthoughAnotherTypeHasItsName(t *testing.T) {
	const source = "package store\n\ntype Store struct{}\n\nfunc (Store) Close() {}\n\ntype Cursor struct{}\n\nfunc (Cursor) Close() {}\n"
	b := newBench(t, "CLAUDE.md", "Call `Store.Close()`.\n", "store.go", source)
	b.scan()
	b.put("store.go", strings.Replace(source, "Close", "Shutdown", 1))
	b.afterCommand()
	wantText(t, b.hook("one", "Stop", ""), "Close is gone from store.go")
}
