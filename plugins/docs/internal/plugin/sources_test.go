package plugin_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"plugdeck/plugins/docs"
	"plugdeck/plugins/docs/internal/plugin"
	"plugdeck/sdk/sdktest"
)

func TestProjectLeavesOutWhatGitIgnores(t *testing.T) {
	host := sdktest.New(t, plugin.New())
	write(t, host.Project, pages{
		".gitignore": "build/\nnotes.md\n", "README.md": "otter", ".claude/rules/a.md": "otter", "build/a.md": "otter", "notes.md": "otter",
		".git/a.md": "otter", ".git/worktrees/w/commondir": "../..", "trees/w/.git": "gitdir: ../../.git/worktrees/w",
		"trees/w/README.md": "otter",
	})
	check(t, os.Symlink("notes.md", filepath.Join(host.Project, "link.md")))
	awaitFound(t, host, "project", "otter", ".claude/rules/a.md", "README.md")
	wantError(t, host, "docs_get", docs.GetInput{Path: "project/notes.md"}, "no document")
	host.Write(".gitignore", "build/\nnotes.md\n.claude\n")
	awaitFound(t, host, "project", "otter", "README.md")
}

func TestAHomeFolderIsNoProject(t *testing.T) {
	host := sdktest.New(t, plugin.New())
	host.Project = write(t, host.Home, pages{"diary.md": "zyzzyva"})
	if result := search(host, "", "zyzzyva"); len(result.Results)+len(result.Problems) > 0 {
		t.Errorf("got %+v", result)
	}
	wantError(t, host, "docs_search", docs.SearchInput{Query: "zyzzyva", Source: "project"}, "home folder")
	wantError(t, host, "docs_get", docs.GetInput{Path: "project/diary.md"}, "home folder")
}

func TestABadSourceIsNamedAndTheOthersAnswer(t *testing.T) {
	host, dir := start(t, pages{"a.md": "zyzzyva", "junk.db": "This is no database, although it is long enough to have a header."})
	bad := []struct{ name, path, want string }{
		{"missing", dir + "/nothing", "does not exist"},
		{"junk", dir + "/junk.db", "is damaged"},
		{"page", dir + "/a.md", "name its folder"},
		{"foreign", database(t, "CREATE TABLE docs (x)"), "not a docs index"},
		{"endless", database(t, `PRAGMA application_id = 0x70646478; PRAGMA user_version = 1;
			CREATE VIEW state AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT max(i) FROM n`), "not a docs index"},
		{"a/b", dir, "no slash"},
		{"D", dir, "two sources have this name"},
	}
	for _, source := range bad {
		addSource(host, source.name, source.path)
	}
	result := search(host, "", "zyzzyva")
	if len(result.Results) != 1 || len(result.Problems) != len(bad) {
		t.Fatalf("got %+v", result)
	}
	for i, source := range bad {
		wantText(t, result.Problems[i].Source+": "+result.Problems[i].Error, source.name+": ", source.want)
	}
	wantError(t, host, "docs_search", docs.SearchInput{Query: "x", Source: "missing"}, "does not exist")
	wantError(t, host, "docs_search", docs.SearchInput{Query: "x", Source: "typo"}, "choose from project, d, missing")
}

func TestASourceThatVanishesKeepsItsLastState(t *testing.T) {
	host, dir := start(t, pages{"a.md": "zyzzyva", "b.md": "\x00"})
	before := list(host, "d").Sources[0]
	check(t, os.RemoveAll(dir))
	var after docs.Listing
	await(t, "an error", func() bool { after = list(host, "").Sources[1]; return after.Error != "" })
	if after.LastIndexed.IsZero() || after.FileCount != 1 || len(after.Files) > 0 || !slices.Equal(after.Skipped, before.Skipped) {
		t.Errorf("before: %+v\nafter: %+v", before, after)
	}
	awaitFound(t, host, "", "zyzzyva")
}

func TestProjectHasWhatGitTracksInSpiteOfAPattern(t *testing.T) {
	host := sdktest.New(t, plugin.New())
	write(t, host.Project, pages{".gitignore": "build/\n", "build/guide/kept.md": "otter", "build/guide/made.md": "otter"})
	git := exec.Command("sh", "-c", "git init -q && git add -f build/guide/kept.md")
	git.Dir = host.Project
	git.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	check(t, git.Run())
	awaitFound(t, host, "project", "otter", "build/guide/kept.md")
}
