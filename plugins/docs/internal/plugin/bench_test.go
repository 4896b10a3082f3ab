package plugin_test

import (
	"database/sql"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"plugdeck/plugins/docs"
	"plugdeck/plugins/docs/internal/plugin"
	"plugdeck/sdk/sdktest"
	"plugdeck/sdk/sqlite"
)

// word returns the n-th word of a made-up language, in which common words are short.
func word(n uint64) string {
	const consonants, vowels = "bdfgklmnprstvz", "aeiou"
	text, ending := "", []string{"", "", "s", "ing", "ed"}[n%5]
	for n = n/5 + 14; n > 0; n /= 70 {
		text += string([]byte{consonants[n%14], vowels[n/14%5]})
	}
	return text + "x" + ending
}

// page returns the n-th page of the generated corpus: about 7 KB of headings,
// prose with links and identifiers, and code, with words in Zipf's distribution.
func page(n int) (name, content string) {
	random := rand.New(rand.NewPCG(uint64(n), 0))
	zipf := rand.NewZipf(random, 1.15, 3, 60_000)
	next := func() string { return word(zipf.Uint64()) }
	var text strings.Builder
	fmt.Fprintf(&text, "# %s %s %s\n", next(), next(), next())
	for range 1 + random.IntN(11) {
		fmt.Fprintf(&text, "\n## %s %s\n\n", next(), next())
		for range 2 + random.IntN(16) {
			fmt.Fprintf(&text, "The %s %s of a %s is %s %s to %s", next(), next(), next(), next(), next(), next())
			switch random.IntN(5) {
			case 0:
				fmt.Fprintf(&text, " [%s](../%s/%s.md).\n\n", next(), next(), next())
			case 1:
				fmt.Fprintf(&text, " `%s_%s`.\n", word(random.Uint64N(150)), word(random.Uint64N(150)))
			default:
				fmt.Fprintf(&text, " %s, and **%s** in %s.\n", next(), next(), next())
			}
		}
		fmt.Fprintf(&text, "\n```js\nconst %s = get%s(%d);\n```\n", next(), strings.ToUpper(word(random.Uint64N(500))), random.IntN(1000))
	}
	return fmt.Sprintf("part%d/%s-%d.md", n/100, next(), n), text.String()
}

func corpus(size int) pages {
	files := pages{}
	for n := range size {
		name, content := page(n)
		files[name] = content
	}
	return files
}

// plainIndex is the yardstick: each file as one row of an FTS5 table with Porter stemming.
func plainIndex(b *testing.B, dir string) *sql.DB {
	format := sqlite.Format{Migrations: []string{"CREATE VIRTUAL TABLE docs USING fts5(path, body, tokenize='porter unicode61')"}}
	db, err := format.Open(b.Context(), filepath.Join(b.TempDir(), "plain.db"))
	check(b, err)
	b.Cleanup(func() { db.Close() })
	check(b, sqlite.Transact(b.Context(), db, func(tx *sql.Tx) error {
		insert, err := tx.Prepare("INSERT INTO docs VALUES (?, ?)")
		check(b, err)
		return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := os.ReadFile(path)
			if err == nil {
				_, err = insert.Exec(path[len(dir):], string(data))
			}
			return err
		})
	}))
	return db
}

func plainSearch(b *testing.B, db *sql.DB, words []string) {
	var snippets string
	check(b, db.QueryRow(`SELECT coalesce(group_concat(s), '') FROM (SELECT snippet(docs, 1, '', '', '…',`+
		` 48) s FROM docs(?) ORDER BY rank LIMIT 10)`,
		strings.Join(words, " OR ")).Scan(&snippets))
}

func timed(do func()) time.Duration {
	began := time.Now()
	do()
	return time.Since(began)
}

// report gives our time for one operation and its ratio to the yardstick's, and fails past the limit.
func report(b *testing.B, ours, plain time.Duration, operations int, limit float64) {
	ratio := float64(ours) / float64(plain)
	b.ReportMetric(float64(ours)/float64(operations), "ns/op")
	b.ReportMetric(ratio, "x-plain")
	var usage syscall.Rusage
	check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	peak := float64(usage.Maxrss) / 1024
	if runtime.GOOS == "darwin" {
		peak /= 1024
	}
	b.ReportMetric(peak, "peak-MB")
	if ratio > limit || peak > 200 {
		b.Errorf("%.2f times plain FTS5 and %.0f MB; the limits are %v and 200", ratio, peak, limit)
	}
}

// BenchmarkCorpus times whole tool calls beside the yardstick. The peak is that
// of the whole process, so it includes the yardstick and the test host.
func BenchmarkCorpus(b *testing.B) {
	for _, size := range []int{2000, 20_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			host, dir := start(b, nil)
			for n := range size {
				name, content := page(n)
				write(b, dir, pages{name: content})
			}
			b.Run("index", func(b *testing.B) { benchmarkIndex(b, host, docs.SearchInput{Source: "d"}, dir, 4) })
			plain := plainIndex(b, dir)
			search(host, "d", word(0))
			b.Run("query", func(b *testing.B) { benchmarkQuery(b, host, docs.SearchInput{Source: "d"}, plain, 2) })
			b.Run("reopen", func(b *testing.B) {
				other, closeOther := window(host)
				for b.Loop() {
					search(other, "d", word(3000))
					closeOther()
				}
			})
		})
	}
}

func benchmarkIndex(b *testing.B, host *sdktest.Host, in docs.SearchInput, dir string, limit float64) {
	in.Query = "zyzzyva"
	var ours, plain time.Duration
	other, closeOther := window(host)
	for b.Loop() {
		check(b, os.RemoveAll(host.DataDir))
		ours += timed(func() { sdktest.Must[docs.SearchResult](other, "docs_search", in); closeOther() })
		plain += timed(func() { plainIndex(b, dir).Close() })
	}
	report(b, ours, plain, b.N, limit)
}

// benchmarkQuery asks for one to eight words, drawn as the text's are but for the commonest.
func benchmarkQuery(b *testing.B, host *sdktest.Host, input docs.SearchInput, db *sql.DB, limit float64) {
	const queries = 48
	zipf := rand.NewZipf(rand.New(rand.NewPCG(7, 8)), 1.15, 3, 10_000)
	var ours, plain time.Duration
	for b.Loop() {
		for i := range queries {
			words := make([]string, 1+i%8)
			for j := range words {
				words[j] = word(50 + zipf.Uint64())
			}
			input.Query = strings.Join(words, " ")
			ours += timed(func() { sdktest.Must[docs.SearchResult](host, "docs_search", input) })
			plain += timed(func() { plainSearch(b, db, words) })
		}
	}
	report(b, ours, plain, b.N*queries, limit)
}

// library returns the files of a generated npm package: pages of documents, and declarations with comments in files of 20.
func library(pageCount, declarationCount int) pages {
	files := corpus(pageCount)
	files["package.json"] = `{"name":"big","version":"1.0.0"}`
	zipf := rand.NewZipf(rand.New(rand.NewPCG(3, 4)), 1.15, 3, 20_000)
	next := func() string { return word(zipf.Uint64()) }
	for n := range declarationCount {
		files[fmt.Sprintf("dist/part%d/file%d.d.ts", n/400, n/20)] += fmt.Sprintf(
			"/** The %s of a %s is %s to %s. */\nexport declare function %s_%s(%s: string, %s?: number): Promise<void>;\n",
			next(), next(), next(), next(), next(), next(), next(), next())
	}
	return files
}

// BenchmarkPackage times a package of a usual size, and one of the size of Next.js, beside the yardstick on the same files.
func BenchmarkPackage(b *testing.B) {
	for _, size := range []struct {
		name                string
		pages, declarations int
	}{{"usual", 10, 1000}, {"large", 500, 20_000}} {
		b.Run(size.name, func(b *testing.B) {
			host := sdktest.New(b, plugin.New())
			host.Write("package.json", `{"dependencies":{"big":"1"}}`)
			dir := write(b, filepath.Join(host.Project, "node_modules/big"), library(size.pages, size.declarations))
			in := docs.SearchInput{Package: "big"}
			b.Run("index", func(b *testing.B) { benchmarkIndex(b, host, in, dir, 8) })
			plain := plainIndex(b, dir)
			answer(host, "big", word(0))
			b.Run("query", func(b *testing.B) { benchmarkQuery(b, host, in, plain, 5) })
		})
	}
}
