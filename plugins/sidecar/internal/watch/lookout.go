package watch

import (
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"plugdeck/plugins/sidecar/internal/drift"
	"plugdeck/plugins/sidecar/internal/workspace"
)

// lookout is a project's list, kept in memory for the hooks that follow every command.
// Removing or renaming a file changes its folder, so one stat of that speaks for all its paths.
type lookout struct {
	sync.Mutex
	// stored is the list's file as it was when list was read.
	stored os.FileInfo
	list   *list
	posts  []*post
	// stamps has the last seen stamp of each of the list's main sources.
	stamps map[string]string
}

// post is a folder whose files need only exist, or one file whose content matters.
type post struct {
	place string
	files []string
	// seen is what place looked like when broken was worked out.
	seen   os.FileInfo
	broken []entry
}

// lookouts has a *lookout for the path of each list.
var lookouts sync.Map

// brokenAfterTool is [brokenAt] for a hook after a tool. It passes over what has not changed since it last looked.
func brokenAfterTool(w *workspace.Workspace) (sight, error) {
	place, err := w.DataFile(listName)
	if err != nil {
		return sight{}, err
	}
	known, _ := lookouts.LoadOrStore(place, new(lookout))
	o, _ := known.(*lookout) // The map holds nothing else.
	o.Lock()
	defer o.Unlock()
	if now := settled(place); !isUnchanged(o.stored, now) {
		l, err := load(w)
		if l == nil {
			return sight{}, err
		}
		o.stored = now
		o.list = l
		o.posts = postsOf(w, l)
		o.stamps = map[string]string{}
		for name, s := range l.Sources {
			if s.Main {
				o.stamps[name] = s.Stamp
			}
		}
	}
	seen := sight{list: o.list}
	for name, stamp := range o.stamps {
		if now := stampOf(w, name); now != stamp {
			o.stamps[name], seen.isOutdated = now, true
		}
	}
	for _, p := range o.posts {
		if now := settled(p.place); !isUnchanged(p.seen, now) {
			p.seen, p.broken = now, nil
			for _, name := range p.files {
				p.broken = append(p.broken, o.list.Files[name].broken(w, name)...)
			}
		}
		seen.broken = append(seen.broken, p.broken...)
	}
	return seen, nil
}

func postsOf(w *workspace.Workspace, l *list) (posts []*post) {
	byPlace := map[string]*post{}
	for name, f := range l.Files {
		place := filepath.Join(w.Root, name)
		if !slices.ContainsFunc(f.Entries, func(e entry) bool { return e.Target.Kind != drift.Path }) {
			place = filepath.Dir(place)
		}
		if byPlace[place] == nil {
			byPlace[place] = &post{place: place}
			posts = append(posts, byPlace[place])
		}
		byPlace[place].files = append(byPlace[place].files, name)
	}
	return posts
}

// The longest that a file system's clock may stand still, if it has fractions of a second and if it has none.
const (
	fineTick   = 50 * time.Millisecond
	coarseTick = 2 * time.Second
)

// settled returns nil for what is not there, and for what changed so lately that another change could get the same time.
func settled(place string) os.FileInfo {
	now := time.Now()
	info, err := os.Stat(place)
	if err != nil {
		return nil
	}
	tick := fineTick
	if info.ModTime().Nanosecond() == 0 {
		tick = coarseTick
	}
	if now.Sub(info.ModTime()) < tick {
		return nil
	}
	return info
}

func isUnchanged(before, now os.FileInfo) bool {
	return before != nil && now != nil && os.SameFile(before, now) && before.Size() == now.Size() && before.ModTime().Equal(now.ModTime())
}
