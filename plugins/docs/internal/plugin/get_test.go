package plugin_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"plugdeck/plugins/docs"
	"plugdeck/sdk/sdktest"
)

func TestGetPagesALongDocumentWhole(t *testing.T) {
	content := "# Long\n\n" + strings.Repeat("A \"quoted\" line, 中文 and 🙂.\n", 30_000)
	host, _ := start(t, pages{"a.md": content})
	var got strings.Builder
	for input := (docs.GetInput{Path: "d/a.md"}); ; {
		page := sdktest.Must[docs.GetResult](host, "docs_get", input)
		got.WriteString(page.Content)
		input.Cursor = page.Next
		if page.Next == "" {
			break
		}
	}
	if got.String() != content {
		t.Errorf("got %d bytes of %d", got.Len(), len(content))
	}
	if text, _, err := host.Command("docs_get", docs.GetInput{Path: "d/a.md"}); err != nil || text != content {
		t.Errorf("the command printed %d bytes of %d: %v", len(text), len(content), err)
	}
	wantError(t, host, "docs_get", docs.GetInput{Path: "d/a.md", Cursor: "x"}, "cursor")
}

func TestGetSection(t *testing.T) {
	setup := "## Set up\n\n```sh\n# no heading\n```\n### Linux\napt\n"
	host, _ := start(t, pages{"a.md": "# Top\n" + setup + "## C\none\n## C++\ntwo\n## Example\n1\n## Other\n## Example\n2\n"})
	for heading, want := range map[string]string{
		"Set up": setup, "## set UP": setup, "#set-up": setup, "C++": "## C++\ntwo\n", "Example": "## Example\n1\n## Example\n2\n",
	} {
		if got := get(host, "d/a.md", heading).Content; got != want {
			t.Errorf("%s: got %q, want %q", heading, got, want)
		}
	}
	if got := get(host, "d/a.md#set-up", "").Content; got != setup {
		t.Errorf("by anchor: got %q", got)
	}
	wantError(t, host, "docs_get", docs.GetInput{Path: "d/a.md", Section: "no heading"}, "Top | Set up | Linux")
}

func TestGetFindsWhatWasMeant(t *testing.T) {
	host, _ := start(t, pages{"guide/Intro.mdx": "# Intro", "cafe\u0301.md": "# Café", "c#.md": "No heading"})
	for path, want := range map[string]string{"guide/Intro.mdx": "Intro", "./d//guide/Intro.mdx": "Intro", "d/caf\u00e9.md": "Café",
		"d/c#.md": "c#"} {
		if got := get(host, path, "").Title; got != want {
			t.Errorf("%s: got the title %q, want %q", path, got, want)
		}
	}
	wantError(t, host, "docs_get", docs.GetInput{Path: "d/intro.md"}, "try d/guide/Intro.mdx")
	wantError(t, host, "docs_get", docs.GetInput{Path: "other/a.md"}, "project, d, plugdeck")
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := "---\ntitle: Café\n---\n\nimport X from 'x'\n\nIntro\n=====\n\n<X label=\"Tab\">\n  Text\n</X>\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	check(t, err)
	files := pages{
		"clean.mdx": clean, "bom.mdx": "\ufeff" + clean, "UPPER.MDX": clean, "blank.mdx": "\n\n" + clean + "\n\n", "wide.mdx": wide,
		"crlf.mdx": strings.ReplaceAll(clean, "\n", "\r\n"), "cr.mdx": strings.ReplaceAll(clean, "\n", "\r"), "é ü/a b.mdx": clean,
	}
	host, _ := start(t, files)
	for name := range files {
		want := docs.GetResult{Path: "d/" + name, Title: "Café", FrontMatter: "title: Café", Content: "Intro\n=====\n\n**Tab**\n\nText\n"}
		if got := get(host, "d/"+name, ""); got != want {
			t.Errorf("got %+v", got)
		}
	}
}

func TestNothingOutsideASourceIsReadAndWhatIsSkippedIsNamed(t *testing.T) {
	outside := write(t, t.TempDir(), pages{"private.md": "private"})
	host, dir := start(t, pages{"a.md": "# A", ".env": "private", "binary.md": "a\x00b", "huge.md": strings.Repeat("x", 8<<20+1),
		"node_modules/p/a.md": "private"})
	for name, target := range map[string]string{"out.md": outside + "/private.md", "folder": outside, "env.md": ".env",
		"in.md": dir + "/a.md", "dangling.md": "no.md", "loop": "."} {
		check(t, os.Symlink(target, filepath.Join(dir, name)))
	}
	check(t, syscall.Mkfifo(filepath.Join(dir, "pipe.md"), 0o644))
	for path, want := range map[string]string{
		"d/../" + filepath.Base(outside) + "/private.md": "not inside a source", outside + "/private.md": "not inside a source",
		"d/out.md": "leads outside", "d/folder/private.md": "folder outside", "d/env.md": "not one of the source's documents",
		"d/.env":      "no document",
		"d/binary.md": "NUL", "d/huge.md": "larger than 8 MB", "d/pipe.md": "not a regular file", "d/dangling.md": "no such file",
	} {
		wantError(t, host, "docs_get", docs.GetInput{Path: path}, want)
	}
	if got := found(host, "d", "private"); got != nil {
		t.Errorf("found %v", got)
	}
	if l := list(host, "d").Sources[0]; l.FileCount != 2 || l.Files[1].Path != "d/in.md" || l.Files[1].Title != "A" ||
		l.SkippedCount != 7 || len(l.Skipped) != 7 {
		t.Errorf("got %+v", l)
	}
}

func TestListPagesEveryFileOnce(t *testing.T) {
	files := pages{}
	for i := range 2150 {
		files[fmt.Sprintf("%d/page-%d.md", i%7, i)] = "# A title"
	}
	host, _ := start(t, files)
	for input := (docs.ListInput{}); ; {
		page := sdktest.Must[docs.ListResult](host, "docs_list", input)
		for _, file := range page.Sources[1].Files {
			name := strings.TrimPrefix(file.Path, "d/")
			if files[name] == "" {
				t.Fatalf("%s is unknown, or came twice", file.Path)
			}
			delete(files, name)
		}
		input.Cursor = page.Next
		if page.Next == "" {
			break
		}
	}
	if len(files) > 0 {
		t.Errorf("%d files were not listed", len(files))
	}
}
