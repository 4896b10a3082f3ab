package project

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"plugdeck/internal/gitcmd"
)

const (
	// maxIndexSearches is how many searches of an index cost about as much as starting git.
	maxIndexSearches = 64
	gitTimeout       = 10 * time.Second
)

// tracker returns whether the repository at dir tracks a file, or any in a folder.
// Starting git would add a tenth to every hook, so it is asked only about a name
// that its index may hold.
func tracker(dir string) func(name string) bool {
	// spellsOut says that the index has every tracked path in full, so that a search of its bytes can rule a name out.
	index := sync.OnceValues(func() (content []byte, spellsOut bool) {
		own, _ := GitDirs(dir)
		content, _ = readRegular(filepath.Join(own, "index")) // a new repository has none
		split, _ := fs.Glob(os.DirFS(own), "sharedindex.*")
		return content, len(split) == 0 && (len(content) < 8 || content[7] < 4) // version 4 abbreviates paths
	})
	list := sync.OnceValue(func() []string {
		ctx, cancel := context.WithTimeout(context.Background(), gitTimeout)
		defer cancel()
		output, _ := gitcmd.Runner{Dir: dir, GitDir: ".git"}.Output(ctx, "ls-files", "-z") // Without git the patterns decide.
		return gitcmd.Entries(output)
	})
	var searches atomic.Int64
	return func(name string) bool {
		content, spellsOut := index()
		holds := func(text string) bool { return bytes.Contains(content, []byte(text)) }
		if spellsOut && searches.Add(1) <= maxIndexSearches && !holds(name+"/") && !holds(name+"\x00") {
			return false
		}
		files := list()
		_, found := slices.BinarySearch(files, name)
		i, _ := slices.BinarySearch(files, name+"/")
		return found || i < len(files) && strings.HasPrefix(files[i], name+"/")
	}
}
