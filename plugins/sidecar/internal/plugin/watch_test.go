package plugin_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"plugdeck/plugins/sidecar"
	"plugdeck/sdk"
	"plugdeck/sdk/sdktest"
)

const watchedGuide = "# Guide\n\n## Sessions (`app/session/`)\n\n- `state.go` keeps the state.\n\n## More\n\n" +
	"Call `loadRoutes()`, see `main.go` and `dist/app.js`, and run `npm run lint`. Pages use `left-pad` and React 18.\n"

const watchedManifest = "{\"scripts\": {\"lint\": \"x\"},\n\"dependencies\": {\"left-pad\": \"1.0.0\", \"react\": \"^18.2.0\"}}\n"

// watched is a scanned project whose references all hold.
func watched(t testing.TB) bench {
	b := newBench(t, "CLAUDE.md", watchedGuide, "package.json", watchedManifest, ".gitignore", "dist\n", "dist/app.js", "",
		"app/state.go", "package app\n", "app/session/state.go", "package session\n\nconst one = 1\nconst two = 2\n",
		"app/session/store.go", "package session // the store\n", "app/main.go", "package app\n\nfunc loadRoutes() {}\n")
	b.Commit("start")
	equal(t, "findings", b.scan().Total, 0)
	return b
}

// hook returns all that a hook says to the model of a session.
func (b bench) hook(session, event, tool string) string {
	b.T.Helper()
	result, err := b.Hook(sdk.Event{Name: event, ToolName: tool, SessionID: session, ToolInput: []byte("{}")})
	if err != nil {
		b.T.Fatal(err)
	}
	return result.Context + result.Reason
}

func (b bench) afterCommand() string { return b.hook("one", "PostToolUse", "Bash") }

func TestTheAgentIsToldOnceOfWhatItBroke(t *testing.T) {
	const renamed = "CLAUDE.md:5 names state.go, but app/session/state.go is now app/session/phase.go"
	manifest := func(old, text string) func(bench) {
		return func(b bench) { b.put("package.json", strings.Replace(watchedManifest, old, text, 1)) }
	}
	for name, c := range map[string]struct {
		change func(bench)
		want   string
	}{
		"git mv": {func(b bench) { b.Git("mv", "app/session/state.go", "app/session/phase.go") }, renamed},
		"mv":     {func(b bench) { b.Move("app/session/state.go", "app/session/phase.go") }, renamed},
		"mv and commit": {func(b bench) {
			b.Move("app/session/state.go", "app/session/phase.go")
			b.Commit("rename")
		}, renamed},
		"mv and edit": {func(b bench) {
			b.put("app/session/phase.go", b.Read("app/session/state.go")+"const three = 3\n")
			b.Remove("app/session/state.go")
		}, renamed},
		"a review in between": {func(b bench) {
			b.Git("mv", "app/session/state.go", "app/session/phase.go")
			b.scan()
		}, renamed},
		"lines added above": {func(b bench) {
			b.put("CLAUDE.md", "\n\n"+watchedGuide)
			b.Remove("app/session/state.go")
		}, "CLAUDE.md:7 names state.go, but app/session/state.go is gone"},
		"a folder":  {func(b bench) { b.Move("app/session", "app/visit") }, "names app/session/, but app/session is now app/visit"},
		"a script":  {manifest("lint", "check"), "CLAUDE.md:9 names npm run lint, but lint is now check in package.json"},
		"a version": {manifest("18.2", "19.0"), "names React 18, but package.json now has 19.0.0"},
	} {
		t.Run(name, func(t *testing.T) {
			b := watched(t)
			c.change(b)
			wantText(t, b.afterCommand(), c.want)
			equal(t, "the second time", b.afterCommand()+b.hook("one", "Stop", ""), "")
			wantText(t, b.runJobs(), "recheck")
			equal(t, "after the review", b.afterCommand(), "")
		})
	}
}

func TestTheAgentIsNotToldOfWhatStillHolds(t *testing.T) {
	for name, change := range map[string]func(bench){
		"a namesake goes":        func(b bench) { b.Remove("app/state.go") },
		"a build is cleaned":     func(b bench) { b.Remove("dist") },
		"a bare name moves":      func(b bench) { b.Move("app/main.go", "cmd/main.go") },
		"a manifest is mid-edit": func(b bench) { b.put("package.json", "{") },
		"a declaration moves": func(b bench) {
			b.put("app/routes.go", b.Read("app/main.go"), "app/main.go", "package app\n")
		},
		"the same command mends it": func(b bench) {
			b.Move("app/session/state.go", "app/session/phase.go")
			b.put("CLAUDE.md", strings.Replace(watchedGuide, "state.go", "phase.go", 1))
		},
		"the user did it between turns": func(b bench) {
			b.Remove("app/session/state.go")
			b.hook("one", "UserPromptSubmit", "")
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := watched(t)
			change(b)
			equal(t, "told", b.afterCommand()+b.hook("one", "Stop", ""), "")
		})
	}
}

func TestTheHookAndAScanAgree(t *testing.T) {
	const guide = "- `watchdog/` checks, and `views/` draws.\n- Pages use `left-pad`.\n"
	dropLibrary := func(b bench) { b.put("package.json", "{}") }
	for name, c := range map[string]struct {
		change func(bench)
		want   string
	}{
		"a top folder moves":             {func(b bench) { b.Move("watchdog", "internal/watchdog") }, "watchdog is now internal/watchdog"},
		"an inner folder moves":          {func(b bench) { b.Move("web/views", "ui/views") }, ""},
		"a library is still imported":    {dropLibrary, ""},
		"a library leaves the code, too": {func(b bench) { dropLibrary(b); b.put("app.js", "\n") }, "left-pad is gone from package.json"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, "CLAUDE.md", guide, "package.json", watchedManifest, "app.js", "require('left-pad')\n",
				"watchdog/run.go", "package watchdog\n", "web/views/page.go", "package views\n")
			b.Commit("start")
			b.scan()
			c.change(b)
			told := b.afterCommand() + b.hook("one", "Stop", "")
			wantText(t, told, c.want)
			equal(t, "the hook tells", told != "", c.want != "")
			equal(t, "a scan finds", b.scan().Total > 0, c.want != "")
		})
	}
}

func TestARenamedHeadingIsTold(t *testing.T) {
	b := newBench(t, "CLAUDE.md", "See [the steps](docs/guide.md#first-steps).\n", "docs/guide.md", "# First steps\n")
	b.Commit("start")
	b.scan()
	b.put("docs/guide.md", "# First steps\n\nRead on.\n")
	equal(t, "after another edit", b.afterCommand(), "")
	b.put("docs/guide.md", "# Beginning\n")
	wantText(t, b.afterCommand(), "CLAUDE.md:1 names docs/guide.md#first-steps, but docs/guide.md no longer has that heading")
}

func TestWhatCameBackIsWatchedAgain(t *testing.T) {
	for name, between := range map[string]func(bench){"at once": func(bench) {}, "after reviews": func(b bench) { b.runJobs() }} {
		t.Run(name, func(t *testing.T) {
			b := watched(t)
			b.Move("app/session/state.go", "app/session/phase.go")
			wantText(t, b.afterCommand(), "is now app/session/phase.go")
			between(b)
			b.Move("app/session/phase.go", "app/session/state.go")
			equal(t, "when it is back", b.afterCommand(), "")
			between(b)
			b.Remove("app/session/state.go")
			wantText(t, b.afterCommand(), "state.go is gone")
		})
	}
}

func TestTheNewNameOfAnUntrackedPathIsTold(t *testing.T) {
	for want, change := range map[string]func(bench){
		"lib/draft.go is now lib/final.go": func(b bench) { b.Move("lib/draft.go", "lib/final.go") },
		"lib/parts is now lib/pieces":      func(b bench) { b.Move("lib/parts", "lib/pieces") },
		"lib/draft.go is gone": func(b bench) {
			b.Remove("lib/draft.go")
			b.put("lib/other.go", "package other\n")
		},
	} {
		t.Run(want, func(t *testing.T) {
			b := newBench(t, "CLAUDE.md", "See `lib/draft.go` and `lib/parts/`.\n")
			b.Commit("start")
			b.put("lib/draft.go", "package lib\n", "lib/parts/one.go", "package parts\n")
			b.scan()
			change(b)
			wantText(t, b.afterCommand(), want)
		})
	}
}

func TestANameThatTwoFilesHaveIsBoundToBoth(t *testing.T) {
	b := newBench(t, "CLAUDE.md", "The state is in `state.go`.\n", "one/state.go", "package one\n", "two/state.go", "package two\n")
	b.Commit("start")
	b.scan()
	b.Remove("two/state.go")
	wantText(t, b.afterCommand(), "names state.go, but two/state.go is gone")
	review := b.scan()
	equal(t, "findings", review.Total, 0)
	equal(t, "suspects", review.SuspectTotal, 1)
}

func TestADeclarationWaitsForTheEndOfTheTurn(t *testing.T) {
	b := watched(t)
	b.put("app/main.go", "package app\n\n// loadRoutes was here.\nfunc readRoutes() {}\n")
	equal(t, "after the edit", b.hook("one", "PostToolUse", "Edit"), "")
	if result, err := b.Hook(sdk.Event{Name: "Stop", SessionID: "one", StopHookActive: true}); err != nil || result.Decision == sdk.Deny {
		t.Errorf("a turn that was already kept going: %+v, %v", result, err)
	}
	result, err := b.Hook(sdk.Event{Name: "Stop", SessionID: "one"})
	wantText(t, result.Reason, "CLAUDE.md:9 names loadRoutes, but loadRoutes is gone from app/main.go")
	if err != nil || result.Decision != sdk.Deny {
		t.Errorf("got %+v, %v", result, err)
	}
	equal(t, "the second time", b.hook("one", "Stop", ""), "")
}

func TestAFailedCommandAndAnEditAreWatchedToo(t *testing.T) {
	b := watched(t)
	b.Remove("app/session/state.go")
	wantText(t, b.hook("one", "PostToolUseFailure", "Bash"), "state.go is gone")
	b.put("package.json", "{}")
	wantText(t, b.hook("one", "PostToolUse", "Write"), "lint is gone")
}

func TestACommandThatBreaksNothingStartsNothing(t *testing.T) {
	b := watched(t)
	trap := t.TempDir()
	if err := os.WriteFile(filepath.Join(trap, "git"), []byte("#!/bin/sh\n: > '"+trap+"/ran'\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", trap)
	b.put("app/session/state.go", "package session\n", "app/new.go", "package app\n", "package.json", watchedManifest+"\n")
	equal(t, "told", b.afterCommand()+b.hook("one", "Stop", "")+b.runJobs(), "")
	if _, err := os.Stat(filepath.Join(trap, "ran")); err == nil {
		t.Error("git was started")
	}
}

func TestASessionSeesTheTasksInFullOnce(t *testing.T) {
	b := renamed(t, oneRoute)
	b.scan()
	wantText(t, b.hook("one", "UserPromptSubmit", ""), "T-001: CLAUDE.md: src/routes.go is now")
	equal(t, "the second prompt", b.hook("one", "UserPromptSubmit", ""), "Pending sidecar tasks, as before: T-001 (sidecar_tasks).")
	wantText(t, b.hook("two", "UserPromptSubmit", ""), "src/routes.go is now")
	sdktest.Must[sidecar.TaskResult](b.Host, "sidecar_task_create", sidecar.TaskCreateInput{Title: "Explain the cache"})
	wantText(t, b.hook("one", "UserPromptSubmit", ""), "src/routes.go is now", "Explain the cache")
}

func TestOnlyTheWindowThatBrokeItIsTold(t *testing.T) {
	b := watched(t)
	b.Remove("app/session/state.go")
	b.put("app/main.go", "package app\n")
	wantText(t, b.afterCommand(), "state.go is gone")
	other := b.hook("two", "PostToolUse", "Bash") + b.hook("two", "Stop", "") + b.hook("two", "UserPromptSubmit", "")
	equal(t, "the other window", other, "")
	b.runJobs()
	equal(t, "the other window after a review", b.hook("two", "Stop", ""), "")
	wantText(t, b.hook("one", "Stop", ""), "loadRoutes is gone")
}

// age dates everything in the project and the data folder an hour back, so that the hooks trust what they remember of it.
func (b bench) age() {
	b.T.Helper()
	then := time.Now().Add(-time.Hour)
	for _, root := range []string{b.Root, b.DataDir} {
		if err := filepath.WalkDir(root, func(place string, _ fs.DirEntry, err error) error {
			return errors.Join(err, os.Chtimes(place, then, then))
		}); err != nil {
			b.T.Fatal(err)
		}
	}
}

func TestABreakAfterQuietCommandsIsTold(t *testing.T) {
	for want, change := range map[string]func(bench){
		"state.go is gone":               func(b bench) { b.Remove("app/session/state.go") },
		"app/session is now lib/session": func(b bench) { b.Move("app", "lib") },
		"lint is now tidy":               func(b bench) { b.put("package.json", strings.Replace(watchedManifest, "lint", "tidy", 1)) },
		"app/state.go is gone": func(b bench) {
			b.put("CLAUDE.md", "See `app/state.go`.\n")
			b.scan()
			b.Remove("app/state.go")
		},
	} {
		t.Run(want, func(t *testing.T) {
			b := watched(t)
			b.age()
			equal(t, "before", b.afterCommand()+b.afterCommand(), "")
			change(b)
			wantText(t, b.afterCommand(), want)
		})
	}
}

func TestASubcommandAndAFlagAreWatched(t *testing.T) {
	const program = "package main\n\nvar c = &cobra.Command{Use: \"sync [dir]\"}\n\nvar force = flag.Bool(\"dry-run\", false, \"\")\n"
	for name, c := range map[string]struct {
		files []string
		want  string
	}{
		"a subcommand": {[]string{"cmd/tool/main.go", strings.Replace(program, "sync", "pull", 1)}, "sync is gone from cmd/tool/main.go"},
		"a flag":       {[]string{"cmd/tool/main.go", strings.Replace(program, "dry-run", "check", 1)}, "--dry-run is gone from cmd/tool/main.go"},
		"both move":    {[]string{"cmd/tool/main.go", "package main\n", "cmd/tool/commands.go", program}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, "CLAUDE.md", "Run `tool sync --dry-run`.\n", "go.mod", "module tool\n", "cmd/tool/main.go", program)
			b.Commit("start")
			b.scan()
			b.put(c.files...)
			equal(t, "after the command", b.afterCommand(), "")
			_, told, _ := strings.Cut(b.hook("one", "Stop", ""), ", but ")
			equal(t, "at the end of the turn", told, c.want)
		})
	}
}
