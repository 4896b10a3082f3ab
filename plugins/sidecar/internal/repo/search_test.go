package repo

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"plugdeck/plugins/sidecar/internal/sample"
)

func TestSearchAgreesWithARegularExpression(t *testing.T) {
	p := sample.New(t)
	p.Write("code.go", "", "notes.md", "a b ab a_b a.b")
	tree, err := Open(t.Context(), p.Root)
	if err != nil {
		t.Fatal(err)
	}
	defer tree.Close()
	text := func(most int, pieces ...string) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, most), func(all []string) string { return strings.Join(all, "") })
	}
	sample.Seed(t)
	rapid.Check(t, func(t *rapid.T) {
		content := text(30, "a", "b", "_", ".", " ", "\n", "é").Draw(t, "content")
		phrase := "a" + text(2, "a", ".b", "_b", " a").Draw(t, "phrase")
		p.Write("code.go", content)
		want := regexp.MustCompile(`\b` + regexp.QuoteMeta(phrase) + `\b`).MatchString(content)
		if found := len(tree.Search(t.Context(), []string{phrase})[phrase]) > 0; found != want || (IndexWord(content, phrase) >= 0) != want {
			t.Fatalf("Search says %v and IndexWord %d", found, IndexWord(content, phrase))
		}
	})
}

func TestTreeFollowsGit(t *testing.T) {
	p := sample.New(t)
	p.Write(".gitignore", "lib/\n", "lib/tracked.go", "", "far/sparse.go", "", "near.go", "")
	p.Git("init", "-q")
	p.Git("add", "-f", "lib")
	p.Commit("start")
	p.Git("sparse-checkout", "set", "lib")
	p.Git("update-index", "--add", "--cacheinfo", "160000,"+p.Git("rev-parse", "HEAD")+",module")
	p.Write("lib/ignored.go", "")
	tree, err := Open(t.Context(), p.Root)
	if err != nil {
		t.Fatal(err)
	}
	defer tree.Close()
	if got := strings.Join(tree.Files, " "); got != ".gitignore far/sparse.go lib/tracked.go near.go" {
		t.Errorf("the files are %s", got)
	}
	if !tree.Exists("module/any.go") || !tree.Exists("lib/ignored.go") || tree.Exists("near.go/x") {
		t.Error("Exists is wrong about a submodule, an ignored file or a path through a file")
	}
}
