package plugin_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"plugdeck/plugins/docs"
	"plugdeck/sdk/sdktest"
)

func tricky() pages {
	files := pages{
		"rails.md":    "Rails migrations need testing.",
		"queue.md":    "A migration for sidekiq, and rails too.",
		"cpp.md":      "Compile C++17 with std::vector.",
		"csharp.md":   "Written in C#, for Windows.",
		"c.md":        "Plain C code. C is small. Use C.",
		"hook.md":     "Call useEffect once, inside LazyVGrid.",
		"snake.md":    `See atomic\_write\_json.`,
		"words.md":    "An atomic way to write json, over an https connection.",
		"client.md":   "Open an HTTPSConnection.",
		"contract.md": "这是一份中文合約的說明，重跑gen-itgc后生效。",
		"scatter.md":  "合作中的文件約定",
		"korean.md":   "데이터베이스를 설정합니다",
		"ticket.md":   "Fixed in POL-358 for node.js on ubuntu 20.04, per 38.101.",
		"apart.md":    "POL is a node. 358 is js. 20 and 04. 38 or 101.",
		"art.md":      "A state-of-the-art grammar::fa in @scope/pkg; set blah=1 and AMF -band.",
		"agents.md":   "Don't use agents.",
		"cafe.md":     "Le cafe\u0301 de la STRASSE.",
		"sql.md":      "CREATE TABLE IF NOT EXISTS with a NOT NULL column.",
		"link.md":     "[Visible](https://example.com/hiddentarget) <a name=\"hiddenanchor\"></a> List<Widget>",
		"hamlet.md":   "To be or not to be.",
	}
	for name, text := range files {
		files[name] = "# Page\n\n" + text + "\n"
	}
	return files
}

func TestQueriesThatFilter(t *testing.T) {
	host, _ := start(t, tricky())
	for query, want := range map[string]string{
		"migration":                       "queue.md rails.md",
		"migrat*":                         "queue.md rails.md",
		"migrati*":                        "queue.md rails.md",
		"atomic_*":                        "snake.md",
		`"rails migration"`:               "rails.md",
		`“rails migration”`:               "rails.md",
		`"rails migrati"*`:                "rails.md",
		`"migration rails"`:               "",
		`"atomic write"`:                  "",
		"rails AND testing":               "rails.md",
		"rails NOT sidekiq":               "rails.md",
		"rails AND NOT sidekiq":           "rails.md",
		"rails NOT sidekiq NOT testing":   "",
		"sidekiq OR agents":               "agents.md queue.md",
		"(sidekiq OR agents) AND rails":   "queue.md",
		"agents OR sidekiq AND rails":     "agents.md queue.md",
		"node.js AND POL-358":             "ticket.md",
		"HTTPSConnection":                 "client.md",
		"atomic_write_json":               "snake.md",
		"C++":                             "cpp.md",
		"c#":                              "csharp.md",
		"CAFÉ":                            "cafe.md",
		"straße":                          "cafe.md",
		"合約":                              "contract.md",
		"hiddentarget hiddenanchor":       "",
		"widget":                          "link.md",
		`what of "rails testing" agents?`: "agents.md queue.md rails.md",
	} {
		got := found(host, "d", query)
		slices.Sort(got)
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, want %s", query, got, want)
		}
	}
}

func TestQueriesThatRank(t *testing.T) {
	host, _ := start(t, tricky())
	for want, queries := range map[string][]string{
		"ticket.md":   {"POL-358", "38.101", "ubuntu 20.04", "node.js", "what's node.js 20.04?"},
		"art.md":      {"state-of-the-art", "AMF -band", "grammar::fa", "blah=", "@scope/pkg"},
		"agents.md":   {"don't use agents", "Why does anyone avoid agents?"},
		"cpp.md":      {"std::vector", "std::vec*", "c++17"},
		"c.md":        {"C"},
		"hook.md":     {"effect", "useeffect", "grid", "useEffect()"},
		"words.md":    {"atomic", "connection"},
		"contract.md": {"中文合約", "itgc", "中文合約是什麼？"},
		"korean.md":   {"데이터베이스"},
		"queue.md":    {`"unclosed sidekiq`, "sidekiq AND", "OR sidekiq", "((sidekiq", "**sidekiq**", "title:sidekiq"},
		"sql.md":      {"NOT NULL", "CREATE TABLE IF NOT EXISTS", "why is NOT NULL there"},
		"hamlet.md":   {"to be or not to be", `"to be"`},
	} {
		for _, query := range queries {
			if got := found(host, "d", query); len(got) == 0 || got[0] != want {
				t.Errorf("%s: got %v, want %s first", query, got, want)
			}
		}
	}
}

func TestNoQueryIsAnError(t *testing.T) {
	host, _ := start(t, tricky())
	for _, query := range []string{"", " ", "?", `""`, "*", "()"} {
		if result := search(host, "d", query); len(result.Results) > 0 || result.Note == "" {
			t.Errorf("%q: got %+v, want a note and no results", query, result)
		}
	}
	queries := []string{strings.Repeat("(a1 OR b1 AND c1 NOT ", 470), strings.Repeat("x NOT ", 1660), strings.Repeat("中文合約", 2500),
		strings.Repeat("y", 10_000)}
	bits := strings.Fields(`AND OR NOT NEAR ( ) ( ) " " * - + ^ : { } ' \ , _ rails migrati* c++ 中 文 the ½ ﷺ` + " \u0301 \x00")
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var query strings.Builder
		for range 1 + random.IntN(12) {
			query.WriteString(bits[random.IntN(len(bits))] + strings.Repeat(" ", random.IntN(3)))
		}
		queries = append(queries, query.String())
	}
	for _, query := range queries {
		if _, err := sdktest.Call[docs.SearchResult](host, "docs_search", docs.SearchInput{Query: query, Source: "d"}); err != nil {
			t.Errorf("%q: %v", query, err)
		}
	}
	wantError(t, host, "docs_search", docs.SearchInput{Query: strings.Repeat("y", 10_001)}, "query")
}

func TestWhatLiftsAPage(t *testing.T) {
	filler := strings.Repeat("filler ", 20)
	for name, c := range map[string]struct{ query, better, worse string }{
		"the title":          {"retry", "# Retry\n\nOther", "# Other\n\nRetry"},
		"words side by side": {"retry policy", "retry policy " + filler, "retry " + filler + "policy"},
		"words in order":     {"retry policy", "retry policy", "policy retry"},
		"one section": {"retry policy", "# A\nretry " + filler + "policy\n# B\n" + filler,
			"# A\nretry " + filler + "\n# B\npolicy " + filler},
		"a repeated word": {"cache and queue: is my queue full?", "queue " + filler, "cache " + filler},
		"a whole word":    {"effect", "effect " + filler, strings.Repeat("useEffect ", 21)},
		"a quoted phrase": {`why "out of memory" now`, "out of memory " + filler, "out memory out memory " + filler},
	} {
		t.Run(name, func(t *testing.T) {
			host, _ := start(t, pages{"1.md": c.worse, "2.md": c.better, "3.md": filler}) // a tie would put 1.md first
			if got := found(host, "d", c.query); !slices.Equal(got, []string{"2.md", "1.md"}) {
				t.Errorf("got %v", got)
			}
		})
	}
}

func TestAHitPointsIntoItsBestSection(t *testing.T) {
	filler := strings.Repeat("Nothing to see here. ", 100)
	host, _ := start(t, pages{
		"a.md": "# Guide\n\nA timeout.\n\n## The `retry` policy {#id}\n\n" + filler + "\n\nThe **timeout** [doubles](x.md) each time.\n\n" +
			filler + "\n## End\n",
		"b.md": "---\ntitle: Zebras\ndescription: Striped horses\n---\n## Diet\n\nGrass.\n",
	})
	hit := search(host, "d", "does the timeout double?").Results[0]
	if hit.Title != "Guide" || hit.Heading != "The retry policy" ||
		!strings.HasPrefix(hit.Snippet, "…The timeout doubles each time. Nothing") || len(hit.Snippet) > 310 {
		t.Errorf("got %+v", hit)
	}
	wantText(t, get(host, hit.Path, hit.Heading).Content, "[doubles](x.md)")
	for _, query := range []string{"zebra", "striped"} {
		if hit := search(host, "d", query).Results[0]; hit.Title != "Zebras" || hit.Snippet != "Striped horses" {
			t.Errorf("%s: got %+v", query, hit)
		}
	}
}

func TestScoresDoNotDependOnHowPagesAreSplitIntoSources(t *testing.T) {
	small, large, all := pages{}, pages{}, pages{}
	random := rand.New(rand.NewPCG(3, 4))
	for i := range 60 {
		var text strings.Builder
		for range 5 + random.IntN(60) {
			fmt.Fprintf(&text, "w%d ", random.IntN(30))
		}
		name, part := fmt.Sprintf("%02d.md", i), large
		if i < 4 {
			part = small
		}
		part[name], all[name] = text.String(), text.String()
	}
	scores := func(parts ...pages) (lines []string) {
		host, _ := start(t, nil)
		addSource(host, "plugdeck", t.TempDir())
		for i, part := range parts {
			addSource(host, fmt.Sprint(i), write(t, t.TempDir(), part))
		}
		for _, hit := range sdktest.Must[docs.SearchResult](host, "docs_search", docs.SearchInput{Query: "w1 w7 w2*", Limit: 50}).Results {
			lines = append(lines, fmt.Sprint(hit.Path[2:], hit.Score))
		}
		return lines
	}
	if split, whole := scores(small, large), scores(all); len(whole) != 50 || !slices.Equal(split, whole) {
		t.Errorf("split: %v\nwhole: %v", split, whole)
	}
}

func TestSecretsAreNeitherFoundNorShown(t *testing.T) {
	host, _ := start(t, pages{"a.md": "-----BEGIN RSA PRIVATE KEY-----\n" +
		strings.Repeat("MIIEowIBAAKCAQEAsecretsecretsecretsecretsecretsecretsecretsecret\n", 9) +
		"-----END RSA PRIVATE KEY-----\nrotate it\n\nDB_PASSWORD=x9Tq2LmZ81vv\n"})
	if snippet := search(host, "d", "rotate").Results[0].Snippet; strings.Contains(snippet, "secretsecret") ||
		strings.Contains(snippet, "x9Tq") {
		t.Errorf("got %q", snippet)
	}
	if got := found(host, "d", "x9Tq* MIIE*"); got != nil {
		t.Errorf("found %v", got)
	}
}
