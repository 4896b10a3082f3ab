package drift

import (
	"path"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar/internal/instructions"
	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/mention"
	"plugdeck/plugins/sidecar/internal/repo"
)

// elsewhere starts a folder that is outside the project, or is a pattern.
var elsewhere = lazy.Regexp(`^[~/$%]|[<{*]`)

func (c *checker) path(r ref) {
	places := r.places()
	if i := slices.IndexFunc(places, c.Tree.Exists); i >= 0 {
		c.lines(r, places[i])
		return
	}
	name := suffix(r)
	if len(places) == 0 || elsewhere().MatchString(r.Dir) || !r.file.DescribesProject() && r.example() || slices.ContainsFunc(places, c.unfetched) {
		return
	}
	if slices.ContainsFunc(c.nearby(r), func(dir string) bool { return c.Tree.Listed(path.Join(dir, r.Dir, name)) }) && !c.plainlyRemoved(r, places) {
		return
	}
	matches, ignored := c.Tree.Ending(name), slices.ContainsFunc(places, c.Tree.Ignored)
	if i := slices.IndexFunc(places, c.removed); i >= 0 && !ignored {
		// A bare name is as good as ever after a move, and a word with a slash may be prose.
		exact := strings.Contains(name, "/") || r.Dir != "" || r.Setting == mention.InDiagram && strings.HasSuffix(r.Name, "/") || !c.somewhere(name) && !r.pattern()
		// A skill's src/main.rs, where every package has one, is any of them.
		if exact && (len(matches) < 2 || r.file.DescribesProject()) && c.predates(r, c.removals().Last[places[i]]) {
			if r.Setting != mention.InDiagram || c.drawsProject(r) {
				c.goneUnlessMade(r, places[i])
			}
			return
		}
	}
	switch {
	case len(matches) == 1:
		c.lines(r, matches[0])
	case c.somewhere(name), r.file.Kind == instructions.Plan, (ignored || c.ignoredNearby(r, name)) && !c.removedNearby(r, name):
	default:
		c.missing(r, name, places)
	}
}

// plainlyRemoved reports whether r is the whole path of a file that went while its line stood.
func (c *checker) plainlyRemoved(r ref, places []string) bool {
	i := slices.IndexFunc(places, c.removed)
	return i >= 0 && strings.Contains(suffix(r), "/") && mention.HasExtension(r.Name) && c.predates(r, c.removals().Last[places[i]])
}

// removedNearby reports whether history had name in a folder that the text around r names:
// under the heading cmd/, app/cli is not part of the ignored executable /app.
func (c *checker) removedNearby(r ref, name string) bool {
	return slices.ContainsFunc(c.nearby(r), func(dir string) bool { return c.removed(path.Join(dir, name)) && !c.Tree.Ignored(path.Join(dir, name)) })
}

func (c *checker) removed(place string) bool {
	_, removed := c.removals().Last[place]
	return removed
}

func (c *checker) unfetched(place string) bool { return slices.Contains(c.removals().Unfetched, place) }

// ignoredNearby reports whether name would be ignored in some package, as dist/index.js is.
func (c *checker) ignoredNearby(r ref, name string) bool {
	dirs := c.nearby(r)
	for _, m := range c.Manifests[:min(len(c.Manifests), 100)] {
		dirs = append(dirs, m.Dir())
	}
	if first, _, nested := strings.Cut(name, "/"); nested {
		for _, found := range c.Tree.Ending(first) {
			dirs = append(dirs, path.Dir(found))
		}
	}
	slices.Sort(dirs)
	return slices.ContainsFunc(slices.Compact(dirs), func(dir string) bool { return !c.Tree.Ignored(dir) && c.Tree.Ignored(path.Join(dir, name)) })
}

// missing judges a path that is nowhere in the project.
func (c *checker) missing(r ref, name string, places []string) {
	var former string
	if i := slices.IndexFunc(places, c.removed); i >= 0 && (strings.Contains(path.Join(r.Dir, name), "/") || !mention.HasExtension(name)) {
		former = places[i]
	} else if ending := slices.DeleteFunc(c.removals().Ending(name), repo.IsRecord); len(ending) > 0 && !path.IsAbs(r.Name) && (mention.HasExtension(name) || r.Setting == mention.InDiagram || r.Setting == mention.InCode) {
		former = ending[0]
	}
	nested, source := strings.Contains(name, "/"), repo.IsCode(name)
	switch {
	case r.Setting == mention.InDiagram && !c.drawsProject(r):
	case former == "" && c.misspelt(r, places):
	case former == "":
		c.neverThere(r, name, places)
	case c.Tree.Ignored(former), !nested && r.pattern():
	case (!nested && !source || r.Setting == mention.InSample) && !r.file.DescribesProject() && !slices.Contains(places, former):
		// A skill's "spec.json", or a path in its samples, is any file that ends so.
	case (nested || source || r.Setting == mention.InDiagram) && c.outlived(r, former):
		c.goneUnlessMade(r, former)
	case r.disowned(), !source && r.foreign(), !nested && r.illustrative(), placeholder(name) && r.supposed(), r.Setting == mention.InSample && (!nested || !r.file.DescribesProject()), !r.file.DescribesProject() && r.supposed():
	case nested && source, source && r.Setting != mention.InProse && !r.supposed():
		c.gone(r, former)
	default:
		// A name that the code still uses is of a file made or read at run time.
		phrases := append(c.dataFolders(former), name)
		c.after(func() {
			if !c.anyInCode(phrases) && (nested || mention.HasExtension(name) || c.outlived(r, former)) {
				c.gone(r, former)
			}
		}, phrases...)
	}
}

// goneUnlessMade passes over a folder that the code still makes or reads, whose files were once committed.
func (c *checker) goneUnlessMade(r ref, former string) {
	folders := c.dataFolders(former)
	c.after(func() {
		if !c.anyInCode(folders) {
			c.gone(r, former)
		}
	}, folders...)
}

// dataFolders returns a removed folder that never held source code, and its missing parents.
// A name of one word is left out, since any code may hold that by chance.
func (c *checker) dataFolders(former string) (folders []string) {
	isFolder := false
	for name := range c.removals().Last {
		if name != former && repo.Below(name, former) {
			if isFolder = true; repo.IsCode(name) {
				return nil
			}
		}
	}
	for dir := former; isFolder && strings.Contains(dir, "/") && !c.Tree.Exists(dir); dir = path.Dir(dir) {
		folders = append(folders, dir)
	}
	return folders
}

// drawsProject reports whether r's diagram shows this project, and r's folder is not itself missing.
func (c *checker) drawsProject(r ref) bool {
	entries, known := 0, 0
	for _, m := range r.file.Mentions {
		if m.Block != r.Block || m.Setting != mention.InDiagram {
			continue
		}
		places := ref{m, r.file}.places()
		there := slices.ContainsFunc(places, c.Tree.Listed) || len(c.Tree.Ending(suffix(ref{pathMention(path.Join(m.Dir, m.Name)), r.file}))) > 0
		missing := !there && m.Dir != "" || !slices.ContainsFunc(places, c.Tree.Listed) && slices.ContainsFunc(places, c.removed)
		if missing && path.Join(m.Dir, m.Name) == r.Dir {
			return false
		}
		i := slices.IndexFunc(places, c.removed)
		if entries++; there || i >= 0 && c.outlived(ref{m, r.file}, places[i]) {
			known++
		}
	}
	return 2*known > entries
}
