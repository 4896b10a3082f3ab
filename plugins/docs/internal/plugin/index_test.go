package plugin_test

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"plugdeck/plugins/docs"
	"plugdeck/plugins/docs/internal/plugin"
	"plugdeck/plugins/docs/internal/tools"
	"plugdeck/sdk/sdktest"
)

// cache returns the path of the one configured source's index.
func cache(t *testing.T, host *sdktest.Host) string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(host.DataDir, "configured-*.db"))
	if err != nil || len(paths) != 1 {
		t.Fatalf("got the indexes %v, %v", paths, err)
	}
	return paths[0]
}

// window starts another copy of the plugin, and returns it with the means to close its files.
func window(host *sdktest.Host) (*sdktest.Host, func()) {
	plugin := plugin.New()
	other := host.Window(plugin)
	other.Options = host.Options
	return other, plugin.Close
}

func TestEditsAndDeletionsShow(t *testing.T) {
	host, dir := start(t, pages{"a.md": "otter", "b.md": "heron"})
	awaitFound(t, host, "d", "otter", "a.md")

	// The same size and modification time, as `cp -p` can leave.
	path := filepath.Join(dir, "a.md")
	info, err := os.Stat(path)
	check(t, err)
	write(t, dir, pages{"a.md": "stoat"})
	check(t, os.Chtimes(path, info.ModTime(), info.ModTime()))
	awaitFound(t, host, "d", "stoat", "a.md")
	awaitFound(t, host, "d", "otter")

	check(t, os.Rename(path, filepath.Join(dir, "c.md")))
	awaitFound(t, host, "d", "stoat", "c.md")
	check(t, os.Remove(filepath.Join(dir, "b.md")))
	check(t, os.Remove(filepath.Join(dir, "c.md")))
	awaitFound(t, host, "d", "stoat heron")
	wantError(t, host, "docs_get", docs.GetInput{Path: "d/c.md"}, "no document")
}

func TestAnUpdatedIndexAnswersAsANewOneDoes(t *testing.T) {
	host, dir := start(t, nil)
	random := rand.New(rand.NewPCG(5, 6))
	for round := range 15 {
		for range 5 {
			name := fmt.Sprintf("%d.md", random.IntN(12))
			if random.IntN(3) == 0 {
				check(t, os.RemoveAll(filepath.Join(dir, name)))
			} else {
				write(t, dir, pages{name: fmt.Sprintf("# w%d\n\n%s", random.IntN(5),
					strings.Repeat(fmt.Sprintf("w%d ", random.IntN(5)), random.IntN(9)))})
			}
		}
		fresh := filepath.Join(t.TempDir(), "fresh")
		check(t, os.CopyFS(fresh, os.DirFS(dir)))
		other, closeOther := window(host)
		other.Options = tools.Options{Sources: []tools.Source{{Name: "d", Path: fresh}}}
		want := search(other, "d", "w1 w2 w3").Results
		closeOther()
		await(t, fmt.Sprint("round ", round), func() bool { return slices.Equal(search(host, "d", "w1 w2 w3").Results, want) })
	}
}

func TestARestartReadsOnlyWhatChanged(t *testing.T) {
	host, dir := start(t, pages{"a.md": "otter", "b.md": "heron", "c.md": "stoat"})
	// A file that has only just been written is read again until its stamp settles.
	read := func() (total int) {
		other, closeOther := window(host)
		defer closeOther()
		other.OnProgress = func(_, _ float64, _ string) { total++ }
		search(other, "d", "otter")
		return total
	}
	await(t, "a start that reads nothing", func() bool { return read() == 0 })
	write(t, dir, pages{"b.md": "egret"})
	if total := read(); total != 1 {
		t.Errorf("read %v files", total)
	}
}

func TestEightWindowsShareOneIndex(t *testing.T) {
	host, dir := start(t, corpus(200))
	var group sync.WaitGroup
	for i := range 8 {
		other, _ := window(host)
		group.Go(func() {
			for round := range 3 {
				name := fmt.Sprintf("window%dround%d", i, round)
				if err := os.WriteFile(filepath.Join(dir, name+".md"), []byte("zyzzyva"), 0o644); err != nil {
					t.Error(err)
				}
				if _, err := sdktest.Call[docs.SearchResult](other, "docs_search", docs.SearchInput{Query: name, Source: "d"}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	if l := list(host, "d").Sources[0]; l.FileCount != 224 {
		t.Errorf("got %d files", l.FileCount)
	}
}

func TestAnInterruptedUpdateIsFinishedByTheNextCall(t *testing.T) {
	host, _ := start(t, corpus(400))
	other, _ := window(host)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	other.Context, other.OnProgress = ctx, func(float64, float64, string) { cancel() }
	if _, err := sdktest.Call[docs.ListResult](other, "docs_list", docs.ListInput{Source: "d"}); err == nil {
		t.Fatal("the call was not cancelled")
	}
	other.Context, other.OnProgress = nil, nil
	if l := list(other, "d").Sources[0]; l.FileCount != 400 {
		t.Errorf("got %d files", l.FileCount)
	}
}

func TestADamagedCacheIsRebuilt(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"truncated":   func(data []byte) []byte { return data[:len(data)/3] },
		"overwritten": func(data []byte) []byte { return bytes.Repeat([]byte("x"), len(data)) },
		"deep inside": func(data []byte) []byte {
			return append(data[:16*4096], bytes.Repeat([]byte{0xee}, len(data)-16*4096)...)
		},
	} {
		t.Run(name, func(t *testing.T) {
			host, _ := start(t, corpus(50))
			first, closeFirst := window(host)
			want := search(first, "d", word(20)).Results
			closeFirst()
			data, err := os.ReadFile(cache(t, host))
			check(t, err)
			check(t, os.WriteFile(cache(t, host), damage(data), 0o600))
			if got := search(host, "d", word(20)).Results; len(want) == 0 || !slices.Equal(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
		})
	}
}

func TestTheDataFolderCanBeEmptiedAtAnyTime(t *testing.T) {
	host, dir := start(t, pages{"a.md": "otter"})
	awaitFound(t, host, "d", "otter", "a.md")
	check(t, os.RemoveAll(host.DataDir))
	write(t, dir, pages{"a.md": "heron"})
	awaitFound(t, host, "d", "heron", "a.md")
	cache(t, host)
}

func TestANewerCacheIsRefusedUntouched(t *testing.T) {
	host, _ := start(t, pages{"a.md": "otter"})
	first, closeFirst := window(host)
	search(first, "d", "otter")
	closeFirst()
	execute(t, cache(t, host), "PRAGMA user_version = 99")
	defer unchanged(t, cache(t, host))()
	wantError(t, host, "docs_search", docs.SearchInput{Query: "otter", Source: "d"}, "upgrade plugdeck")
}

func TestUnusedCachesAreDeleted(t *testing.T) {
	host, _ := start(t, pages{"a.md": "otter"})
	search(host, "d", "otter")
	old, longAgo := cache(t, host), time.Now().AddDate(0, 0, -31)
	search(host, "project", "otter")
	cache(t, host)
	check(t, os.Chtimes(old, longAgo, longAgo))
	other, _ := window(host)
	search(other, "project", "otter")
	if left, _ := filepath.Glob(old + "*"); len(left) > 0 {
		t.Errorf("left: %v", left)
	}
}
