package plugin

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"plugdeck/plugins/missions"
	"plugdeck/sdk/sdktest"
)

// newOpenPanel is a panel whose model may see the missions that name no project, as the fixtures do.
func newOpenPanel(t testing.TB) *panel {
	p := newPanel(t)
	p.Options = `{"all_projects":true}`
	return p
}

func (p *panel) restore(fixture string) {
	if err := os.CopyFS(p.dir, os.DirFS("testdata/"+fixture)); err != nil {
		p.t.Fatal(err)
	}
}

func (p *panel) put(name, content string) {
	path := filepath.Join(p.dir, name)
	if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(content), 0o600) != nil {
		p.t.Fatal("cannot write ", path)
	}
}

func TestAFolderOfTheOriginalOpensAsItIs(t *testing.T) {
	p := newOpenPanel(t)
	p.restore("original")
	const recon = "recon-api-security-2025-06-16-14-30-22"
	var got []string
	for _, entry := range sdktest.Must[missions.List](p.Host, "claude_command_missions_list", nil).Missions {
		got = append(got, fmt.Sprint(entry.ID, " ", entry.Status))
	}
	if want := []string{"brainstorm-testing-2025-06-17-08-00-00 complete", recon + " partial", "review-2025-06-15-09-00-00 failed",
		"recon-2025-06-14-10-00-00 complete"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if found := p.ids("search", `"query":"SCHLÜSS"`); !slices.Equal(found, []string{recon}) ||
		len(p.ids("search", `"query":"schlüss","search_content":false`)) > 0 {
		t.Errorf("search finds %v", found)
	}
	has(t, sdktest.Must[missions.Mission](p.Host, "claude_command_missions_get", missions.GetInput{ID: recon}).Content,
		"Rotate the Schlüssel.", "Provider b not available")
	p.ask("recon", `{"mission_prompt":"More?","thread":"`+recon+`"}`)
	has(t, p.sent("a"), "assistant: Rotate the Schlüssel.")
	has(t, sdktest.Must[missions.Mission](p.Host, "claude_command_missions_get",
		missions.GetInput{ID: "recon-2025-06-14-10-00-00"}).Content, "Which queue?", "The one you run.")
}

func TestTheOriginalsBrainstormsGoOn(t *testing.T) {
	p := newOpenPanel(t)
	p.restore("original")
	files := map[string]string{
		"Testing": "brainstorm-testing", "How do we ship v2.0?": "brainstorm-how-do-we-ship-v20", "缓存": "brainstorm-",
	}
	for topic, said := range map[string]string{"Testing": "[a]\nFuzz it.", "How do we ship v2.0?": "[a]\nBehind a flag.",
		"缓存": "[a]\nExpire it.", "部署": "![a]"} {
		p.ask("brainstorm", `{"topic":"`+topic+`","providers":"b","conversation":"`+files[topic]+`"}`)
		p.ask("brainstorm", `{"topic":"`+topic+`","providers":"c"}`)
		has(t, p.sent("c"), said, "[b]\nsaid-by-b")
	}
	var listed []string
	for _, c := range sdktest.Must[missions.Conversations](p.Host, "claude_command_conversations_list", nil).Conversations {
		listed = append(listed, c.Thread+c.Topic)
	}
	slices.Sort(listed)
	if !slices.Equal(listed,
		[]string{"how do we ship v2.0", "mission-recon-2025-06-16-14-02-51", "testing", "缓存", "部署"}) {
		t.Errorf("the conversations are %q", listed)
	}
}

func TestAFolderOfFormat1Opens(t *testing.T) {
	p := newOpenPanel(t)
	p.restore("format-1")
	listed := sdktest.Must[missions.List](p.Host, "claude_command_missions_list", nil).Missions
	if len(listed) != 3 || listed[0].Status != missions.Interrupted || listed[1].Status != missions.Complete ||
		listed[2].Status != missions.Partial {
		t.Fatalf("got %+v", listed)
	}
	for i, want := range [][]string{{"first\nwords"}, {"Round 2", "said-by-b"}, {"code:1, flagged by a", "half an ans", "Synthesis, by a"}} {
		has(t, sdktest.Must[missions.Mission](p.Host, "claude_command_missions_get", missions.GetInput{ID: listed[i].ID}).Content, want...)
	}
	p.ask("review", `{"code":"More?","thread":"`+listed[2].Thread+`"}`)
	has(t, p.sent("b"), "assistant: said-by-b")
	p.ask("brainstorm", `{"topic":"Testing","providers":"c","conversation":"`+listed[1].ID+`"}`)
	has(t, p.sent("c"), "[b]\nsaid-by-b")
}

func TestRebuildingNamesWhatItSkipsAndKeepsTheOldIndex(t *testing.T) {
	p := newOpenPanel(t)
	p.restore("original")
	old := read(p.dir + "/index.jsonl")
	for name, content := range map[string]string{"broken": "{", "newer": `{"format":2,"results":{}}`, "other": `{"name":"x"}`} {
		p.put("queries/"+name+".json", content)
	}
	got := sdktest.Must[missions.Rebuilt](p.Host, "claude_command_missions_rebuild_index", nil)
	has(t, strings.Join(got.Skipped, "\n"), "broken.json: it is not a JSON object", "newer.json: it has format 2",
		"other.json: it has no results")
	index := read(got.IndexFile)
	if got.Missions != 4 || strings.Count(index, "\n") != 4 || !strings.HasPrefix(index, `{"id":"recon-2025-06-14`) ||
		read(got.IndexFile+".bak") != old || read(p.dir+"/queries/broken.json") != "{" {
		t.Errorf("got %+v, and the index %s", got, index)
	}
	has(t, index, `"subject_slug":"api-security"`, `"datetime":"2025-06-16T14:30:22"`, `"main":"`+p.dir+"/recons/")
}

func TestALostOrDamagedIndexIsMadeAgain(t *testing.T) {
	p := newOpenPanel(t)
	p.restore("original")
	p.age()
	want := p.ids("search", `"query":"fuzz"`)
	for _, content := range []string{"", strings.Repeat("garbage ", 1000)} {
		files, _ := filepath.Glob(p.DataDir + "/*.db")
		if len(files) != 1 || os.WriteFile(files[0], []byte(content), 0o600) != nil {
			t.Fatalf("the indexes are %v", files)
		}
		if got := p.ids("search", `"query":"fuzz"`); len(got) != 1 || !slices.Equal(got, want) {
			t.Errorf("got %v", got)
		}
	}
}

// age makes the folder look as if nothing had happened in it lately.
func (p *panel) age() {
	folders, _ := filepath.Glob(p.dir + "/*")
	for _, folder := range folders {
		_ = os.Chtimes(folder, time.Time{}, time.Now().Add(-time.Hour))
	}
}

func (p *panel) putQuery(n int, answer string) (id string) {
	id = fmt.Sprintf("query-q-%s", time.Date(2026, 1, 1, 0, 0, n, 0, time.UTC).Format("2006-01-02-15-04-05"))
	p.put("queries/"+id+".json", fmt.Sprintf(`{"mission_prompt":"?","results":{"p":{"content":%q}}}`, answer))
	return id
}

func TestSearchIsACaseBlindSubstringOfTheFilesAsTheyAreNow(t *testing.T) {
	p := newOpenPanel(t)
	random := rand.New(rand.NewPCG(3, 4))
	text := func(most int) (text string) {
		for range 1 + random.IntN(most) {
			text += []string{"w", "Z", "É", "語", `"`, "*", "w z"}[random.IntN(7)]
		}
		return text
	}
	answers := map[string]string{}
	for range 25 {
		for range 3 {
			answer := text(30)
			id := p.putQuery(random.IntN(20), answer)
			answers[id] = answer
			if random.IntN(4) == 0 {
				delete(answers, id)
				_ = os.Remove(p.dir + "/queries/" + id + ".json")
			}
		}
		query := text(3)
		var want []string
		for id, answer := range answers {
			if strings.Contains(strings.ToLower(answer), strings.ToLower(query)) {
				want = append(want, id)
			}
		}
		slices.Sort(want)
		slices.Reverse(want)
		if got := p.ids("search", fmt.Sprintf(`"query":%q,"limit":4`, query)); !slices.Equal(got, want) {
			t.Fatalf("%q finds %v, want %v", query, got, want)
		}
	}
}

func TestThePageKeepsAModelsTextAsText(t *testing.T) {
	p := newPanel(t)
	const markup = "<img src=x onerror=alert(1)>"
	p.says["a"] = markup + `{"findings":[{"quote":"` + markup + `","issue":"` + markup + `"}]}`
	done, err := p.Post("missions", url.Values{"action": {"start"}, "kind": {"review"}, "prompt": {markup}, "providers": {"a", "cut"}})
	if err != nil {
		t.Fatal(err)
	}
	for _, query := range []url.Values{done.Query, nil, {"q": {markup}}} {
		page, err := p.Show("missions", query)
		has(t, page, "&lt;img", "!<img", "partial")
		if err != nil {
			t.Error(err)
		}
	}
}

// BenchmarkSearch looks for a word that one mission has, and for one that all have.
func BenchmarkSearch(b *testing.B) {
	for _, count := range []int{1000, 10_000} {
		p := newOpenPanel(b)
		random := rand.New(rand.NewPCG(5, 6))
		for n := range count {
			words := []string{"common", fmt.Sprintf("only%dhere", n)}
			for range 150 {
				words = append(words, fmt.Sprintf("%x", random.IntN(1<<(4+random.IntN(16)))))
			}
			p.putQuery(n, strings.Join(words, " "))
		}
		p.age()
		p.ids("list", `"mission_type":"recon"`)
		for _, query := range []string{"only500here", "common"} {
			b.Run(fmt.Sprint(count, "/", query), func(b *testing.B) {
				for b.Loop() {
					if found := sdktest.Must[missions.List](p.Host, "claude_command_missions_search",
						missions.SearchInput{Query: query}); len(found.Missions) == 0 {
						b.Fatal("nothing was found")
					}
				}
			})
		}
	}
}

func TestARebuildHidesNoMissionFromAnotherWindow(t *testing.T) {
	p := newPanel(t)
	p.ask("query", `{"mission_prompt":"Hi","providers":"a"}`)
	if err := os.Chtimes(p.dir+"/queries", time.Time{}, time.Now().Add(-time.Hour)); err != nil { // so that the index passes for current
		t.Fatal(err)
	}
	var windows sync.WaitGroup
	for _, tool := range []string{"rebuild_index", "list", "list", "list"} {
		window := p.Window(New())
		windows.Go(func() {
			for range 40 {
				got, err := sdktest.Call[struct{ Missions json.RawMessage }](window, "claude_command_missions_"+tool, nil)
				if err != nil || string(got.Missions) == "[]" {
					t.Errorf("%s gave %s (%v)", tool, got.Missions, err)
					return
				}
			}
		})
	}
	windows.Wait()
}
