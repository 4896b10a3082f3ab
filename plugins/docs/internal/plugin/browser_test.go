package plugin_test

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"plugdeck/plugins/docs/internal/plugin"
	"plugdeck/sdk/sdktest"
)

func TestBrowserShowsProgressUntilIndexingIsDone(t *testing.T) {
	host, dir := start(t, nil)
	search(host, "d", "otter")
	write(t, dir, corpus(300))
	// Another window's indexing uses up the first request's time.
	lock := flock.New(cache(t, host) + ".update")
	check(t, lock.Lock())
	host.Write("README.md", "The project is indexed first, so its progress shows that the request's second has begun.")
	host, _ = window(host)
	release := sync.OnceFunc(func() { time.AfterFunc(time.Second, func() { _ = lock.Close() }) })
	host.OnProgress = func(_, _ float64, _ string) { release() }
	html, err := host.Show("browser", nil)
	check(t, err)
	wantText(t, html, "Indexing d", "of 300 files", "data-poll")
	await(t, "the end of polling", func() bool {
		html, err = host.Show("browser", nil)
		return err != nil || !strings.Contains(html, "data-poll")
	})
	wantText(t, html, "300 documents")
}

func TestBrowser(t *testing.T) {
	files := pages{
		"guide/a.mdx": "---\ntitle: Seals\n---\n## Feeding\n\nWalruses eat [clams](../b#shells), not " +
			"[stones](../../project/x.md).\n\n```go\nvar x\n```\n",
		"b.md":             "# Clams\n\n## Shells\n",
		"binary.md":        "\x00",
		`<img src=x>&".md`: "---\ntitle: <script>a()</script>\n---\nhostile `<img src=x>` <img src=x>\n## `<script>`",
	}
	for i := range 60 {
		files[fmt.Sprintf("z/%02d.md", i)] = "filler"
	}
	host, _ := start(t, files)
	addSource(host, "gone", "/no/such/folder")
	for query, want := range map[string][]string{
		"": {"63 documents", "1 skipped", "NUL byte", "unavailable", "does not exist",
			`href="?path=d%2Fb.md">Clams`},
		"source=d&page=99":                 {"51–64 of 64", `href="?page=1&amp;source=d"`, "d/z/59.md"},
		"source=d&path=d/z/59.md":          {"51–64 of 64", `aria-current="page"`},
		"source=project":                   {"No documents here"},
		"source=typo":                      {"there is no source"},
		"q=what+do+walr":                   {"<mark>Walruses</mark> eat clams", "q=what&#43;do&#43;walr#doc-feeding", "Not searched: gone"},
		"q=zyzzyva":                        {"No results"},
		"q=" + strings.Repeat("x", 10_001): {"at most 10000"},
		"path=d/guide/a.mdx": {"<h1>Seals</h1>", `id="doc-feeding"`,
			`<a href="?path=d%2Fb.md#doc-shells">clams</a>, not <a>stones`, `class="k"`},
		"path=d/../secret.md":               {"There is no document <code>d/../secret.md</code>. Search for it"},
		"path=nowhere.md":                   {"There is no document <code>nowhere.md</code>. Search for it"},
		"path=d/nowhere.md":                 {"There is no document <code>d/nowhere.md</code>. Search for it"},
		"q=hostile+<script>":                {"&lt;script&gt;a()"},
		"path=d/%3Cimg+src%3Dx%3E%26%22.md": {"hostile <code>&lt;img"},
	} {
		values, err := url.ParseQuery(query)
		check(t, err)
		html, err := host.Show("browser", values)
		check(t, err)
		wantText(t, html, want...)
		if strings.Contains(html, "<script") || strings.Contains(html, "<img") || strings.Contains(html, "style=") {
			t.Errorf("%s: a document's text became markup:\n%s", query, html)
		}
	}
}

func TestBrowserShowsOnlyPicturesOfTheSource(t *testing.T) {
	const picture = "GIF89a"
	host := sdktest.New(t, plugin.New())
	write(t, host.Home, pages{"outside.gif": picture})
	write(t, host.Project, pages{
		".gitignore": "private.gif\n", "private.gif": picture, "img/a.gif": picture, "text.gif": "a secret",
		"guide/a.md": "![1](../img/a.gif) ![2](/img/a.gif) ![3](../private.gif) ![4](../text.gif) ![5](../link.gif) ![6](../home/outside.gif) " +
			"![7](../../outside.gif)",
	})
	check(t, os.Symlink(filepath.Join(host.Home, "outside.gif"), filepath.Join(host.Project, "link.gif")))
	check(t, os.Symlink(host.Home, filepath.Join(host.Project, "home")))
	html, err := host.Show("browser", url.Values{"path": {"project/guide/a.md"}})
	check(t, err)
	wantText(t, html, `<img alt="1" src="data:image/gif;base64,R0lGODlh"/>`, `<img alt="2"`)
	if strings.Count(html, "<img") != 2 {
		t.Errorf("got %s", html)
	}
}
