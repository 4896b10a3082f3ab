package render

import (
	"strings"
	"testing"
)

func TestHTML(t *testing.T) {
	link := func(path string) string {
		if strings.HasSuffix(path, ".md") {
			return "?path=" + path
		}
		return ""
	}
	for source, want := range map[string]string{
		"# A `b`\n# A b":                      "<h1 id=\"doc-a-b\">A <code>b</code></h1>\n<h1 id=\"doc-a-b-1\">A b</h1>",
		"[a](b.md#c) [d](#e) [f](g.png)":      `<p><a href="?path=b.md#doc-c">a</a> <a href="#doc-e">d</a> f</p>`,
		"[a](https://example.com/?b&c)":       `<p><a href="https://example.com/?b&amp;c" rel="noreferrer" target="_blank">a</a></p>`,
		"[a](JavaScript:b) [c](//d/e.md)":     "<p>a c</p>",
		"<javascript:a()>":                    "<p>javascript:a()</p>",
		"![A map](https://example.com/a.png)": "<p><em>[A map]</em></p>",
		"<script>\na()\n</script>":            "<p>&lt;script&gt;\na()\n&lt;/script&gt;</p>",
		"<div onclick=\"a()\">Text</div>":     "<p>Text</p>",
		"List<T><img src=x onerror=a()>":      "<p>List&lt;T&gt; </p>",
		"```go\nvar\n```": "<pre class=\"chroma\" tabindex=\"0\"><code><span class=\"kd\">var</span><span " +
			"class=\"w\">\n</span></code></pre>",
		"```\"><b>\n<b>\n```": "<pre class=\"chroma\" tabindex=\"0\"><code>&lt;b&gt;\n</code></pre>",
		"| a |\n|--:|":        "<table>\n<thead>\n<tr>\n<th>a</th>\n</tr>\n</thead>\n</table>",
	} {
		if got, err := HTML(source, link); err != nil || strings.TrimSpace(string(got)) != want {
			t.Errorf("%q: got %q, %v", source, got, err)
		}
	}
}
