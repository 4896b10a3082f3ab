package plugin

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"plugdeck/internal/folderid"
	"plugdeck/plugins/missions"
	"plugdeck/sdk/project"
	"plugdeck/sdk/sdktest"
)

// moveTo makes the next calls come from another project.
func (p *panel) moveTo(dir string) { p.Project = dir }

func (p *panel) conversations() []missions.Conversation {
	return sdktest.Must[missions.Conversations](p.Host, "claude_command_conversations_list", nil).Conversations
}

func TestOneProjectsMissionsStayInIt(t *testing.T) {
	p := newPanel(t)
	first := p.Project
	talk := p.ask("brainstorm", `{"topic":"Caching","context":"our pricing","providers":"a"}`)
	recon := p.ask("recon", `{"mission_prompt":"Is our pricing right?","providers":"a"}`)

	p.moveTo(project.Resolve(t.TempDir()))
	second := p.ask("brainstorm", `{"topic":"caching","context":"their queue","providers":"a"}`)
	p.ask("brainstorm", `{"topic":"caching","providers":"b"}`)
	has(t, p.sent("b"), "their queue", "!pricing")
	has(t, read(second.ConversationFile), "!pricing")
	found := len(p.ids("search", `"query":"pricing"`)) + len(p.ids("search", `"query":"pr"`))
	if listed := p.ids("list", ""); found > 0 || len(listed) != 2 || len(p.conversations()) != 1 {
		t.Errorf("a model finds %d, and is shown %v and %+v", found, listed, p.conversations())
	}
	for _, call := range [][2]string{
		{"missions_get", `{"id":"` + recon.ID + `"}`},
		{"recon", `{"mission_prompt":"More?","thread":"` + recon.Thread + `"}`},
		{"recon", `{"mission_prompt":"More?","thread":"` + recon.ID + `"}`},
		{"brainstorm", `{"topic":"Caching","providers":"a","conversation":"` + talk.ID + `"}`},
		{"brainstorm", `{"topic":"Caching","providers":"a","conversation":"` + talk.ConversationFile + `"}`},
	} {
		has(t, p.refusal(call[0], call[1]), "not this project's", "all_projects")
	}

	shown, _, _ := p.Command("claude_command_missions_search", `{"query":"pricing"}`)
	has(t, shown, talk.ID, recon.ID, filepath.Base(first))
	form := url.Values{"action": {"start"}, "kind": {"brainstorm"}, "topic": {"Caching"}, "conversation": {talk.ID}}
	form.Set("prompt", "from the page")
	form.Set("providers", "c")
	if _, err := p.Post("missions", form); err != nil {
		t.Fatal(err)
	}
	has(t, p.sent("c"), "our pricing", "!their queue")

	p.Options = `{"all_projects":true}`
	if found := p.ids("search", `"query":"pricing"`); len(found) != 2 {
		t.Errorf("with all_projects, a model finds %v", found)
	}
	p.moveTo(first)
	p.ask("brainstorm", `{"topic":"caching","providers":"b"}`)
	has(t, p.sent("b"), "our pricing", "from the page", "!their queue")
}

func TestTheWorktreesOfARepositoryAreOneProject(t *testing.T) {
	p := newPanel(t)
	main, linked := p.Project, project.Resolve(t.TempDir())+"/linked"
	p.git("init", "-q")
	p.git("commit", "-qm", "First", "--allow-empty")
	p.git("worktree", "add", "-q", linked)
	p.moveTo(linked)
	p.ask("brainstorm", `{"topic":"Caching","providers":"a"}`)
	p.moveTo(main)
	p.git("worktree", "remove", linked)
	p.ask("brainstorm", `{"topic":"Caching","providers":"b"}`)
	has(t, p.sent("b"), "said-by-a")
}

func TestRecordsThatNameNoProjectGoOnOnlyWhenNamed(t *testing.T) {
	p := newPanel(t)
	p.restore("format-1")
	const id, thread = "brainstorm-testing-2027-01-01-04-58-22", "mission-review-2027-01-01-04-58-22"
	old := read(p.dir + "/conversations/brainstorm-testing.jsonl")
	if listed := p.ids("list", ""); len(listed)+len(p.conversations()) > 0 {
		t.Errorf("a model is shown %v and %+v", listed, p.conversations())
	}
	has(t, p.refusal("missions_get", `{"id":"`+id+`"}`), "not this project's")
	shown, _, _ := p.Command("claude_command_brainstorm", `{"topic":"Testing","providers":"c"}`)
	has(t, shown, "pass the conversation brainstorm-testing.jsonl")
	has(t, p.sent("c"), "!said-by-b")

	for _, name := range []string{id, "brainstorm-testing.jsonl"} {
		p.ask("brainstorm", `{"topic":"Testing","providers":"c","conversation":"`+name+`"}`)
		has(t, p.sent("c"), "[b]\nsaid-by-b")
	}
	p.ask("review", `{"code":"More?","thread":"`+thread+`"}`)
	has(t, p.sent("b"), "assistant: said-by-b")
	if !strings.HasPrefix(read(p.dir+"/conversations/brainstorm-testing.jsonl"), old) {
		t.Error("the old turns changed")
	}
	has(t, p.refusal("brainstorm", `{"topic":"Testing","providers":"c","conversation":"../index"}`), "there is no conversation")

	p.moveTo(project.Resolve(t.TempDir())) // They now hold the first project's turns.
	has(t, p.refusal("review", `{"code":"More?","thread":"`+thread+`"}`), "not this project's")
	has(t, p.refusal("brainstorm", `{"topic":"Testing","providers":"c","conversation":"`+id+`"}`), "not this project's")
}

func TestAMovedProjectKeepsItsMissions(t *testing.T) {
	p := newPanel(t)
	old, moved := project.Resolve(t.TempDir())+"/shop", project.Resolve(t.TempDir())+"/store"
	if err := os.Mkdir(old, 0o755); err != nil || folderid.Of(old) == "" {
		t.Skipf("this file system cannot identify a folder (%v)", err)
	}
	p.moveTo(old)
	p.ask("brainstorm", `{"topic":"Caching","context":"our pricing","providers":"a"}`)
	recon := p.ask("recon", `{"mission_prompt":"Is our pricing right?","providers":"a"}`)
	if err := os.Rename(old, moved); err != nil {
		t.Fatal(err)
	}
	p.moveTo(moved)
	if found := p.ids("search", `"query":"pricing"`); len(found) != 2 || len(p.ids("list", "")) != 2 || len(p.conversations()) != 2 {
		t.Errorf("after the move, a model finds %v and is shown %+v", found, p.conversations())
	}
	p.ask("recon", `{"mission_prompt":"More?","thread":"`+recon.Thread+`"}`)
	p.ask("brainstorm", `{"topic":"caching","providers":"b"}`)
	has(t, p.sent("b"), "our pricing")

	if err := os.Mkdir(old, 0o755); err != nil {
		t.Fatal(err)
	}
	p.moveTo(old)
	p.ask("query", `{"mission_prompt":"A stranger's plan","providers":"a"}`)
	p.moveTo(moved)
	if found := p.ids("search", `"query":"stranger"`); len(found) > 0 {
		t.Errorf("a model finds %v of the project that took the old path", found)
	}
}
