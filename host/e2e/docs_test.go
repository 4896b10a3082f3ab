//go:build e2e

package e2e

import (
	"fmt"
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

	b.leave(func() { _, _ = eval[string](b, `location.href = "?path=project/gone.md"`) })
	b.see("Search for it above")
	b.follow("see all documents")

	b.open("Docs Browser")
	b.follow("add it as a source")
	b.until("the manual's options", `document.querySelector(":target").innerText == "Options"`)
	b.look("docs-manual")
}

func TestDocsBrowserRendersAsGitHubDoes(t *testing.T) {
	m := rig.New(t)
	filler := strings.Repeat("Some text.\n\n", 60)
	m.Write("img/arch.svg", `<svg xmlns="http://www.w3.org/2000/svg" width="120" height="40"><rect width="120" height="40" fill="teal"/></svg>`)
	m.Write("README.md", "# Start\n\nSee [the keys](guide.md#Keys.Rotate).\n")
	m.Write("guide.md", "# Guide\n\n![The parts](img/arch.svg) <img src=\"img/arch.svg\"> ![A badge](https://example.com/badge.svg)\n\n"+
		"> [!WARNING]\n> Hot.\n\n<table><tr><td>one<br>two</td><td>x<sup>2</sup></td></tr></table>\n\n| Count |\n|--:|\n| 5 |\n\n"+
		"<details><summary>More</summary>Hidden.</details>\n\nAt https://example.com/page, with a note.[^n]\n\n[^n]: The note.\n\n"+
		"## Usage\n\n"+filler+"## Rotation<a name=\"Keys.Rotate\"></a>\n\n"+filler+"## Usage\n\nOtters swim.\n\n"+filler)
	b := openDashboard(t, m)
	b.open("Docs Browser")
	b.follow("Guide")
	b.until("two pictures, and none from another site",
		`[...document.querySelectorAll("article img")].map((e) => e.naturalWidth).join() == "120,120"`)
	b.until("the HTML of the document", `["td br", "td sup", ".prose details summary", ".notice.warn", "a[href='https://example.com/page']", "#doc-fn1"]
		.every((selector) => document.querySelector("article " + selector))`)
	b.until("a column on the right", `getComputedStyle(document.querySelector("td[align]")).textAlign.endsWith("right")`)
	b.look("docs-github")

	b.open("Docs Browser")
	b.follow("Start")
	b.follow("the keys")
	b.until("the named place", `document.querySelector(":target").parentElement.innerText == "Rotation" && scrollY > 500`)

	b.open("Docs Browser")
	b.fill("input[name=q]", "otters")
	b.see("Guide › Usage")
	b.follow("Guide › Usage")
	b.until("the second heading of the name", `document.querySelector(":target").nextElementSibling.innerText == "Otters swim."`)
}

func TestDocsBrowserGoesOnAndBrowsesPackages(t *testing.T) {
	m := rig.New(t)
	for n := range 25 {
		m.Write(fmt.Sprintf("notes/%02d.md", n), fmt.Sprintf("# Note %02d\n\nOtters swim.\n", n))
	}
	m.Write("package.json", `{"dependencies": {"ferry": "2", "absent": "1"}}`)
	m.Write("node_modules/ferry/package.json", `{"name": "ferry", "version": "2.0.0"}`)
	m.Write("node_modules/ferry/index.d.ts", "/** Carries otters across. */\nexport function sail(knots: number): void\n")
	b := openDashboard(t, m)
	b.open("Docs Browser")
	b.see("not installed")
	b.look("docs-packages")
	b.fill("input[name=q]", "otters")
	b.see("More results")
	b.follow("More results")
	b.see("Note 24")
	b.follow("Note 24")

	b.fill("select[name=source]", "package/ferry@2.0.0")
	b.see("ferry › sail")
	if text := b.text("article"); !strings.Contains(text, "Note 24") {
		t.Errorf("the open document is %q", text)
	}
	b.follow("ferry › sail")
	b.until("the declaration", `document.querySelector(":target").nextElementSibling.innerText.includes("function sail(knots: number)")`)
	b.look("docs-api")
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
