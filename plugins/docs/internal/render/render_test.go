package render

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
)

var resolver = Resolver{
	Link: func(path string) string {
		if strings.HasSuffix(path, ".md") {
			return "?path=" + path
		}
		return ""
	},
	Picture: func(path string) string {
		return map[string]string{"img/a b.png": "data:image/png;base64,AAAA", "b.svg": "data:image/svg+xml;base64,AAAA"}[path]
	},
}

func TestHTML(t *testing.T) {
	for _, c := range [][2]string{
		{"# A `b`\n# A b", `<h1 id="doc-a-b">A <code>b</code></h1><h1 id="doc-a-b-1">A b</h1>`},
		{`## Keys<a name="Key.Use"></a>`, `<h2 id="doc-keys">Keys<a id="doc-keyuse"></a></h2>`},
		{`<h2 id="x">Keys</h2>`, `<h2 id="doc-keys"><a id="doc-x"></a>Keys</h2>`},
		{"[a](b.md#Key.Use) [d](#e) [f](g.png)", `<p><a href="?path=b.md#doc-keyuse">a</a> <a href="#doc-e">d</a> <a>f</a></p>`},
		{"https://example.com/a", `<p><a href="https://example.com/a" rel="noreferrer noopener" target="_blank">https://example.com/a</a></p>`},
		{"[a](JavaScript:b) [c](//d/e.md)", "<p><a>a</a> <a>c</a></p>"},
		{"![A map](https://example.com/b.svg)", "<p><em>[A map]</em></p>"},
		{"![A map](img/a%20b.png)", `<p><img alt="A map" src="data:image/png;base64,AAAA"/></p>`},
		{`<img src="b.svg" width=9 onerror=a()>`, `<img width="9" src="data:image/svg+xml;base64,AAAA"/>`},
		{"<script>\na()\n</script>", ""},
		{`</div></article><div class="toolbar" style="top:0" data-poll=1 id=live>Text`, `<div id="doc-live">Text</div>`},
		{"List<T> x<sup>2</sup><br>y", "<p>List&lt;T&gt; x<sup>2</sup><br/>y</p>"},
		{"<details><summary>A</summary>\n\n*b*\n\n</details>", "<details><summary>A</summary><p><em>b</em></p></details>"},
		{"<table><tr><td colspan=2>a</table>", `<table><tbody><tr><td colspan="2">a</td></tr></tbody></table>`},
		{"| a |\n|--:|", `<table><thead><tr><th align="right">a</th></tr></thead></table>`},
		{"> [!WARNING]\n> Hot.", `<div class="notice warn"><strong>Warning</strong><p>Hot.</p></div>`},
		{"- [x] a <input name=path>", `<ul><li><input checked="" type="checkbox" disabled=""/> a <input type="checkbox" disabled=""/></li></ul>`},
		{"```go\nvar s = f(\"<\") // a\n```", `<pre class="chroma" tabindex="0"><code><span class="k">var</span> s = <span class="nf">f</span>(` +
			`<span class="s">&#34;&lt;&#34;</span>) <span class="c">// a</span></code></pre>`},
		{"```\"><b>\n<b>\n```", `<pre class="chroma" tabindex="0"><code>&lt;b&gt;</code></pre>`},
	} {
		if got, err := HTML(c[0], resolver); err != nil || strings.ReplaceAll(string(got), "\n", "") != c[1] {
			t.Errorf("%q: got %s, %v", c[0], got, err)
		}
	}
}

func TestAFootnoteLinksBothWays(t *testing.T) {
	got, _ := HTML("a[^n]\n\n[^n]: b", resolver)
	for _, id := range []string{"doc-fn1", "doc-fnref1"} {
		if !strings.Contains(string(got), `id="`+id+`"`) || !strings.Contains(string(got), `href="#`+id+`"`) {
			t.Errorf("no link to %s in %s", id, got)
		}
	}
}

func FuzzHTML(f *testing.F) {
	f.Add("# a\n<img src=//x srcset=y><a href='javascript:z' onclick=z>\n\n> [!TIP]\n\n<svg><style>a</style></svg>\n```diff\n+a\n```")
	f.Fuzz(func(t *testing.T, source string) {
		got, _ := HTML(source, resolver)
		for tokens := html.NewTokenizer(strings.NewReader(string(got))); tokens.Next() != html.ErrorToken; {
			tag := tokens.Token()
			if tag.Type != html.TextToken && !slices.Contains(strings.Fields(elements), tag.Data) {
				t.Fatalf("%s in %s", tag, got)
			}
			for _, a := range tag.Attr {
				fetches := a.Key == "src" && !strings.HasPrefix(a.Val, "data:image/")
				if fetches || strings.HasPrefix(a.Key, "on") || strings.HasPrefix(a.Key, "data-") || a.Key == "style" {
					t.Fatalf("%s in %s", tag, got)
				}
			}
		}
	})
}
