//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"plugdeck/host/internal/rig"
)

func withHandbook(t *testing.T) *rig.Machine {
	m := rig.New(t)
	m.Write("README.md", "# Ferry\n\nA queue for background jobs. See [retries](docs/retries.mdx#backoff).\n")
	m.Write("docs/retries.mdx", "---\ntitle: Retrying jobs\n---\n\nimport Tabs from '@theme/Tabs'\n\nA job that fails is tried again.\n\n"+
		"## Backoff\n\nThe wait doubles after each failed attempt, up to `maxDelay`. <img src=x onerror=alert(1)>\n\n"+
		"<Tabs>\n  <TabItem label=\"Go\">\n    ```go\n    // Five attempts at most.\n    policy := ferry.Policy{Attempts: 5, Name: \"mail\"}\n    ```\n  </TabItem>\n</Tabs>\n\n"+
		"## Limits\n\n| Option | Default |\n|---|--:|\n| `attempts` | 5 |\n\n## Dead letters\n\nSee the [overview](../README.md).\n")
	m.Write("docs/export.md", "\x00")
	m.Configure("plugins:\n  docs:\n    options:\n      sources:\n        - {name: handbook, path: ~/handbook, description: Team handbook}\n")
	return m
}

func TestDocsBrowserSearchesAndReads(t *testing.T) {
	m := withHandbook(t)
	b := openDashboard(t, m)
	b.open("Docs Browser")
	b.see("handbook does not exist")
	b.see("holds a NUL byte")
	b.look("docs-sources")

	m.Write(m.Home+"/handbook/on-call.md", "# On call\n\n## Failed jobs\n\nWait for the last attempt before you page anyone.\n")
	b.fill("input[name=q]", "how long is the wait after a failed attem")
	b.see("On call › Failed jobs")
	b.until("a marked word", `[...document.querySelectorAll("mark")].some((e) => e.innerText == "attempt")`)
	b.look("docs-results")

	b.follow("Retrying jobs › Backoff")
	b.until("the section, with its code in colour", `document.querySelector(":target").innerText == "Backoff" && document.querySelector(".chroma .s")`)
	if text := b.text("article"); strings.Contains(text, "import") || strings.Contains(text, "TabItem") {
		t.Errorf("the page shows MDX:\n%s", text)
	}
	b.look("docs-page")
	b.follow("overview")
	b.see("A queue for background jobs.")

	b.open("Docs Browser")
	b.follow("add it as a source")
	b.until("the manual's options", `document.querySelector(":target").innerText == "Options"`)
	b.look("docs-manual")
}

func TestTheRealClientSearchesDocs(t *testing.T) {
	m := withHandbook(t)
	m.Git("init", "-q")
	m.Must("register")
	s := runClaude(t, m, "how do retries work?",
		calling("mcp__plugdeck__docs_search", `{"query": "When does the wait double?", "source": "project"}`),
		calling("mcp__plugdeck__docs_get", `{"path": "project/docs/retries.mdx", "section": "Backoff"}`),
	)
	if hit := gjson.Get(s.Results[0].Text, "results.0"); hit.Get("path").Str != "project/docs/retries.mdx" || hit.Get("heading").Str != "Backoff" {
		t.Errorf("the search gave %+v", s.Results[0])
	}
	if content := gjson.Get(s.Results[1].Text, "content").Str; !strings.Contains(content, "```go\n// Five") || strings.Contains(content, "Limits") {
		t.Errorf("the section is %q", content)
	}
}
