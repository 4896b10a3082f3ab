package drift

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar/internal/guide"
	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/mention"
	"plugdeck/plugins/sidecar/internal/repo"
)

var (
	outputFolder = lazy.Set("dist build out target bin obj coverage htmlcov tmp temp logs node_modules .venv venv .cache .next .git generated gen")
	folderWord   = lazy.Regexp(`[\w@.][\w@./-]*`)
	elsewhere    = lazy.Regexp(`^[~/$%]|[<{*]`)
)

// places returns what r would mean from each folder that a reader would try, the likeliest first.
func (r ref) places() (places []string) {
	if path.IsAbs(r.Name) {
		return []string{path.Clean(r.Name[1:])}
	}
	names := []string{path.Join(r.Dir, r.Name)}
	if _, inner, _ := strings.Cut(r.Dir, "/"); r.Setting == mention.InDiagram && r.Dir != "" {
		names = append(names, path.Join(inner, r.Name)) // the top line may be the project's own name
	} else if r.Dir != "" {
		names = append(names, r.Name) // the lines of a block need not be run in turn
	}
	for _, name := range names {
		for _, base := range []string{r.file.Base, path.Dir(r.file.Path)} {
			for ; ; base = path.Dir(base) {
				if place := path.Join(base, name); fs.ValidPath(place) && !slices.Contains(places, place) {
					places = append(places, place)
				}
				if base == "." {
					break
				}
			}
		}
	}
	return places
}

// nearby returns the folders and packages that r's headings, lead and block name.
func (c *checker) nearby(r ref) (dirs []string) {
	before, _ := r.around()
	for _, word := range folderWord().FindAllString(strings.Join(r.Block.Headings, " ")+" "+r.Block.Lead+" "+before, 200) {
		word = path.Clean(strings.TrimRight(word, "."))
		for _, found := range c.Tree.Ending(strings.ToLower(word)) {
			if c.Tree.IsDir(found) {
				dirs = append(dirs, found)
			}
		}
		for _, m := range c.Manifests {
			if m.Name == word {
				dirs = append(dirs, m.Dir())
			}
		}
	}
	return dirs
}

// suffix returns the part of r that any path it means must end with.
func suffix(r ref) string {
	name := path.Clean(strings.TrimPrefix(r.Name, "@/"))
	for strings.HasPrefix(name, "../") {
		name = name[len("../"):]
	}
	return strings.TrimPrefix(name, "/")
}

// somewhere reports whether a reader who searched for name would find it, perhaps as a module or before compiling.
func (c *checker) somewhere(name string) bool {
	if len(c.Tree.Ending(name)) > 0 || len(c.Tree.Stems(name)) > 0 {
		return true
	}
	return slices.Contains([]string{".js", ".mjs", ".jsx"}, path.Ext(name)) && len(c.Tree.Stems(repo.Stem(name))) > 0
}

func (c *checker) path(r ref) {
	places := r.places()
	if i := slices.IndexFunc(places, c.Tree.Exists); i >= 0 {
		c.lines(r, places[i])
		return
	}
	name := suffix(r)
	if len(places) == 0 || elsewhere().MatchString(r.Dir) || slices.ContainsFunc(places, c.unfetched) {
		return
	}
	if slices.ContainsFunc(c.nearby(r), func(dir string) bool { return c.Tree.Listed(path.Join(dir, r.Dir, name)) }) && !c.plainlyRemoved(r, places) {
		return
	}
	matches, ignored := c.Tree.Ending(name), slices.ContainsFunc(places, c.Tree.Ignored)
	if i := slices.IndexFunc(places, c.removed); i >= 0 && !ignored {
		// A bare name is as good as ever after a move, and a word with a slash may be prose.
		exact := strings.Contains(name, "/") || r.Dir != "" || !c.somewhere(name) && !r.illustrative()
		if exact && c.predates(r, c.removals().Last[places[i]]) {
			if r.Setting != mention.InDiagram || c.drawsProject(r) {
				c.goneUnlessMade(r, places[i])
			}
			return
		}
	}
	switch {
	case len(matches) == 1:
		c.lines(r, matches[0])
	case c.somewhere(name), r.file.Kind == guide.Plan, (ignored || c.ignoredNearby(r, name)) && !c.removedNearby(r, name):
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
	} else if ending := c.removals().Ending(name); len(ending) > 0 && !path.IsAbs(r.Name) && (mention.HasExtension(name) || r.Setting == mention.InDiagram || r.Setting == mention.InCode) {
		former = ending[0]
	}
	nested, source := strings.Contains(name, "/"), repo.IsCode(name)
	switch {
	case r.Setting == mention.InDiagram && !c.drawsProject(r):
	case former == "" && c.misspelt(r, places):
	case former == "":
		c.neverThere(r, name, places)
	case c.Tree.Ignored(former), !nested && r.illustrative():
	case !nested && !source && !r.file.Standing() && !slices.Contains(places, former):
		// A skill's "spec.json" is any file of that name.
	case c.predates(r, c.removals().Last[former]) && (nested || source || r.Setting == mention.InDiagram):
		c.goneUnlessMade(r, former)
	case r.disowned(), placeholder(name) && r.supposed(), r.Setting == mention.InSample && (!nested || !r.file.Standing()), !r.file.Standing() && r.supposed():
	case nested && source, source && r.Setting != mention.InProse && !r.supposed():
		c.gone(r, former)
	default:
		// A name that the code still uses is of a file made or read at run time.
		phrases := append(c.dataFolders(former), name)
		c.after(func() {
			if !c.anyInCode(phrases) && (nested || mention.HasExtension(name) || c.predates(r, c.removals().Last[former])) {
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

// misspelt reports a YAML file that is there with the other extension, and says whether it did.
func (c *checker) misspelt(r ref, places []string) bool {
	other := map[string]string{".yml": ".yaml", ".yaml": ".yml"}[path.Ext(r.Name)]
	i := slices.IndexFunc(places, func(place string) bool { return c.Tree.Listed(repo.Stem(place) + other) })
	right := repo.Stem(r.Name) + other
	if other == "" || i < 0 || !r.file.Standing() || r.disowned() || r.illustrative() || strings.Contains(r.file.Source, path.Base(right)) {
		return false
	}
	c.after(func() {
		if c.presence[path.Base(r.Name)] != repo.InCode {
			c.stale(r, "path", r.Text+" does not exist", "there is "+repo.Stem(places[i])+other, strings.Replace(r.Text, r.Name, right, 1))
		}
	}, path.Base(r.Name))
	return true
}

// neverThere judges a path of which history knows nothing.
func (c *checker) neverThere(r ref, name string, places []string) {
	file := repo.IsCode(name) || repo.IsProse(name)
	if r.Partial || path.IsAbs(r.Name) || r.Setting == mention.InSample || strings.ContainsAny(name, "[( @") || repo.Within(name+"/x", outputFolder) || !r.claimed() {
		return
	}
	var anchored bool
	if written := path.Join(r.Dir, name); !strings.Contains(written, "/") {
		anchored = file && r.Setting != mention.InProse && r.pointedTo()
	} else if file || r.Setting != mention.InProse && (mention.HasExtension(name) || strings.HasSuffix(r.Name, "/") || strings.HasPrefix(r.Name, "./")) {
		// It must start in a folder that is there.
		anchored = slices.ContainsFunc(places, func(place string) bool {
			parent := path.Dir(place)
			if first, _, _ := strings.Cut(written, "/"); file && strings.HasSuffix(place, written) {
				parent = strings.TrimSuffix(place, written) + first
			}
			return c.Tree.IsDir(parent) && (parent != "." || r.Setting == mention.InDiagram) && (parent[0] != '.' || parent == "." || file)
		})
	}
	if !anchored {
		return
	}
	phrase := name
	if !repo.IsCode(name) {
		phrase = path.Base(name)
	}
	c.after(func() {
		if c.presence[phrase] == repo.Absent {
			c.stale(r, "path", r.Text+" does not exist", c.noSuchPath(name), "")
		}
	}, phrase)
}

func (c *checker) noSuchPath(name string) string {
	evidence := "no path in the project ends with " + name
	if others := c.Tree.Ending(path.Base(name)); len(others) > 0 && len(others) <= 3 {
		evidence += "; there is " + strings.Join(others, ", ")
	}
	return evidence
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
		if entries++; there || slices.ContainsFunc(places, c.removed) {
			known++
		}
	}
	return 2*known > entries
}

// gone reports a path that history has seen go, with its new name if it has one.
func (c *checker) gone(r ref, former string) {
	commit, check := c.removals().Last[former], "path"
	if r.Kind == mention.Link {
		check = "link"
	}
	if now, moved := c.Tree.Successor(c.ctx, c.removals(), former); moved {
		c.stale(r, check, fmt.Sprintf("%s is now %s", r.Text, now), former+" was "+in("renamed", commit), respell(r, former, now))
	} else {
		c.stale(r, check, r.Text+" no longer exists", former+" was "+in("deleted", commit), "")
	}
}

// respell writes now in the way that r wrote former, or returns nothing where that takes more than a new name.
func respell(r ref, former, now string) string {
	rest, ok := strings.CutPrefix(r.Text[strings.Index(r.Text, "@")+1:], strings.TrimSuffix(r.Name, "/"))
	name := suffix(r)
	base, whole := strings.CutSuffix(former, name)
	inner, kept := strings.CutPrefix(now, base)
	lead, plain := strings.CutSuffix(strings.TrimSuffix(r.Name, "/"), name)
	switch {
	case !ok || !whole || !plain || strings.ContainsAny(now, " ()") && !strings.ContainsAny(name, " ()"):
		return ""
	case r.Setting == mention.InDiagram && r.Dir != "" && (!kept || strings.Count(inner, "/") != strings.Count(name, "/")):
		return ""
	case kept:
		now = lead + inner
	case r.Kind == mention.Link || r.Kind == mention.Import:
		now = relative(path.Dir(r.file.Path), now)
	case r.Setting == mention.InCommand && base != "":
		return ""
	}
	if r.Kind == mention.Import {
		now = "@" + now
	}
	return now + rest
}

// relative returns the way from dir to name.
func relative(dir, name string) string {
	up := ""
	for ; !repo.Below(name, dir); dir = path.Dir(dir) {
		up += "../"
	}
	return up + strings.TrimPrefix(name, dir+"/")
}

func pathMention(name string) mention.Mention { return mention.Mention{Name: name} }

// Resolve returns the listed file or folder that a path in file most likely means, or nothing.
func (p *Project) Resolve(file *guide.File, m mention.Mention) string {
	r := ref{m, file}
	candidates := append(r.places(), p.Tree.Ending(suffix(r))...)
	if i := slices.IndexFunc(candidates, p.Tree.Listed); i >= 0 {
		return candidates[i]
	}
	return ""
}
