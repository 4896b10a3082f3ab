package tests

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"plugdeck/host/internal/rig"
)

func userSettings(m *rig.Machine) string { return m.Home + "/.claude/settings.json" }

func newRepository(m *rig.Machine, dir string) string {
	m.Git("init", "-q", dir)
	m.Git("-C", dir, "commit", "-q", "--allow-empty", "-m", "first")
	return dir
}

// inFolder returns the same machine, at work in another folder.
func inFolder(m *rig.Machine, dir string) *rig.Machine {
	moved := *m
	moved.Project = dir
	return &moved
}

// sharedHook runs the shared prompt hook as the client would, for a session that began in start and is now in cwd.
func sharedHook(m *rig.Machine, start, cwd string) string {
	m.T.Helper()
	line := gjson.Get(m.Read(userSettings(m)), "hooks.UserPromptSubmit.0.hooks.0.command").Str
	event, _ := json.Marshal(map[string]string{"hook_event_name": "UserPromptSubmit", "session_id": start, "cwd": cwd, "prompt": "x"})
	hook := m.Command("sh", "-c", line)
	hook.Dir, hook.Stdin = cwd, strings.NewReader(string(event))
	hook.Env = append([]string{"CLAUDE_PROJECT_DIR=" + start}, m.Env...)
	output, err := hook.CombinedOutput()
	if err != nil || line == "" {
		m.T.Fatalf("the hook %q: %v\n%s", line, err, output)
	}
	return string(output)
}

func TestTheSharedHooksActOnlyInRegisteredProjects(t *testing.T) {
	m := withFixture(t, "")
	project, other := newRepository(m, m.Project), newRepository(m, m.Home+"/other")
	nested := newRepository(m, project+"/nested")
	worktree := m.Home + "/feature"
	subfolder := project + "/src"
	m.Git("worktree", "add", "-q", worktree)
	m.Write("src/keep", "")
	m.Must("register")
	acts := func(what, start, cwd string, want bool) {
		t.Helper()
		if output := sharedHook(m, start, cwd); strings.Contains(output, "heard x") != want || !want && output != "" {
			t.Errorf("%s: the hook said %q", what, output)
		}
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	acts("the project", project, project, true)
	acts("a subfolder", subfolder, subfolder, true)
	acts("a worktree", worktree, worktree, true)
	acts("after cd into another repository", project, other, true)
	acts("after cd outside any", project, m.Tmp, true)
	acts("another repository", other, other, false)
	acts("a repository inside the project", nested, nested, false)
	acts("the home folder", m.Home, m.Home, false)

	must(os.Rename(worktree+"/.git", m.Tmp+"/link"))
	acts("an emptied worktree", worktree, worktree, true)
	must(errors.Join(os.Rename(m.Tmp+"/link", worktree+"/.git"), os.RemoveAll(project+"/.git")))
	acts("a subfolder without .git", subfolder, subfolder, true)
	acts("a worktree without its repository", worktree, worktree, true)

	inFolder(m, other).Must("register")
	contains(t, m.Must("unregister"), "act only in: "+other)
	acts("after unregister", project, project, false)
	acts("the one that stays", other, other, true)
	inFolder(m, other).Must("unregister")
	if _, err := os.Stat(m.Home + "/.claude"); err == nil {
		t.Error("the last unregister left the client's folder behind")
	}
}

func TestTheHooksFollowARenamedProject(t *testing.T) {
	m := withFixture(t, "")
	m.Must("register")
	list := m.Home + "/.claude/plugdeck-projects.json"
	if !strings.Contains(m.Read(list), "folder_id") {
		t.Skip("this file system does not record when a folder was made")
	}
	renamed := m.Home + "/renamed"
	if err := os.Rename(m.Project, renamed); err != nil {
		t.Fatal(err)
	}
	contains(t, sharedHook(m, renamed, renamed), "heard x", "run plugdeck register in "+renamed)
	contains(t, inFolder(m, renamed).Must("doctor"), "the hooks followed this project from "+m.Project, "run plugdeck register in "+renamed)
	inFolder(m, renamed).Must("register")
	if paths := gjson.Get(m.Read(list), "projects.#.path").Array(); len(paths) != 1 || paths[0].Str != renamed {
		t.Errorf("the list has %v", paths)
	}
}

func TestEachProjectKeepsItsOwnConfiguration(t *testing.T) {
	m := withFixture(t, "")
	other := newRepository(m, m.Home+"/other")
	m.Must("register")
	config := m.Write(m.Home+"/other.yaml", builtInOff+"  guard: {path: "+variant(m, "guard")+"}\n")
	inFolder(m, other).Must("register", "--config", config)
	contains(t, gjson.Get(m.Read(userSettings(m)), "hooks.@keys").Raw, "UserPromptSubmit", "PreToolUse")
	contains(t, sharedHook(m, m.Project, m.Project), "heard x")
	if output := sharedHook(m, other, other); output != "" {
		t.Errorf("the other project ran the default configuration: %s", output)
	}
}

// registerAsReleased writes what the first release's register did, with a matcher that is out of date.
func registerAsReleased(m *rig.Machine) {
	server := fmt.Sprintf(`{"type":"stdio","command":%q,"args":["serve"]}`, m.Executable)
	m.Write(m.Home+"/.claude.json", fmt.Sprintf(`{"projects":{%q:{"mcpServers":{"plugdeck":%s}}}}`, m.Project, server))
	hooks := fmt.Sprintf(`[{"type":"command","command":"%s hook --scope local","timeout":30}]`, m.Executable)
	m.Write(".claude/settings.local.json",
		`{"model":"opus","hooks":{"PostToolUse":[{"matcher":"Write","hooks":`+hooks+`}],"UserPromptSubmit":[{"hooks":`+hooks+`}]}}`)
}

func TestHooksInTheProjectWorkUntilRegisterMovesThem(t *testing.T) {
	m := withFixture(t, "")
	registerAsReleased(m)
	contains(t, m.Hook("UserPromptSubmit", `"prompt":"x"`, "--scope", "local").Stdout, "heard x")
	m.Serve(legacy, "{}").Close()
	contains(t, m.Read(".claude/settings.local.json"), `"matcher":"Write|Edit"`)
	contains(t, m.Must("doctor"), "the hooks are in the project")
	contains(t, m.Must("register"), "which moved")
	if left := m.Read(".claude/settings.local.json"); strings.Contains(left, "plugdeck") || !strings.Contains(left, "opus") {
		t.Errorf("the project's settings are %s", left)
	}
	contains(t, sharedHook(m, m.Project, m.Project), "heard x")
}

func TestAServerWidensTheSharedHooksAndNeverNarrowsThem(t *testing.T) {
	m := withFixture(t, "")
	m.Must("register")
	m.Configure("%s  guard: {path: %s}\n", builtInOff, variant(m, "guard"))
	m.Serve(legacy, "{}").Close()
	contains(t, gjson.Get(m.Read(userSettings(m)), "hooks.@keys").Raw, "UserPromptSubmit", "PreToolUse")
}

func TestReadOnlyUserSettingsLeaveTheHooksInTheProject(t *testing.T) {
	m := withFixture(t, "")
	newRepository(m, m.Project)
	if err := os.Chmod(m.Write(userSettings(m), "{}"), 0o444); err != nil {
		t.Fatal(err)
	}
	contains(t, m.Must("register"), "the hooks are in the project")
	contains(t, m.Read(".claude/settings.local.json"), "--scope local")
	contains(t, m.Read(".git/info/exclude"), "/.claude/settings.local.json")
	m.Must("doctor")
}

func TestADamagedListOfProjectsIsToldAndKept(t *testing.T) {
	m := withFixture(t, "")
	m.Must("register")
	list := m.Write(m.Home+"/.claude/plugdeck-projects.json", `{"projects": [`)
	contains(t, sharedHook(m, m.Project, m.Project), "hooks are idle", "is damaged")
	for _, command := range []string{"doctor", "register", "unregister"} {
		if result := m.Run("", command); result.Status != 1 || m.Read(list) != `{"projects": [` {
			t.Errorf("%s gave %+v", command, result)
		}
	}
}

func TestSetupLeavesGitStatusClean(t *testing.T) {
	m := withFixture(t, "")
	m.Configure("%s  guard: {path: %s}\n", fixtureOnly, variant(m, "guard"))
	newRepository(m, m.Project)
	m.Write(".git/info/exclude", "*.mine")
	m.Must("setup")
	m.Write("guard cache/entry", "")
	m.Write("notes.mine", "")
	m.Write("src/fixture.txt", "")
	first := m.Read(".git/info/exclude")
	status, err := m.Command("git", "status", "--porcelain", "-uall").Output()
	if err != nil || string(status) != "?? src/fixture.txt\n" {
		t.Errorf("git status: %v\n%s", err, status)
	}
	m.Must("setup")
	if m.Read(".git/info/exclude") != first {
		t.Errorf("a second setup made it %q", m.Read(".git/info/exclude"))
	}
}

func TestDoctorFailsOnADamagedStore(t *testing.T) {
	m := withFixture(t, "")
	m.Must("register")
	m.Write(m.DataDir()+"/state.db", strings.Repeat("junk", 9000))
	if result := m.Run("", "doctor"); result.Status != 1 || !strings.Contains(result.Stdout, "state.db is damaged") {
		t.Errorf("got %+v", result)
	}
}
