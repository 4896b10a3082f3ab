package drift

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar/internal/instructions"
	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/mention"
	"plugdeck/plugins/sidecar/internal/repo"
)

// places returns what r would mean from its file's own folders, and from those above them.
func (r reference) places() (own, above []string) {
	if path.IsAbs(r.Name) {
		return []string{path.Clean(r.Name[1:])}, nil
	}
	names := []string{path.Join(r.Dir, r.Name)}
	if _, inner, _ := strings.Cut(r.Dir, "/"); r.Setting == mention.InDiagram && r.Dir != "" {
		names = append(names, path.Join(inner, r.Name)) // The top line may be the project's own name.
	} else if r.Dir != "" {
		names = append(names, r.Name) // The lines of a block need not be run in turn.
	}
	add := func(list *[]string, place string) {
		if fs.ValidPath(place) && !slices.Contains(own, place) && !slices.Contains(above, place) {
			*list = append(*list, place)
		}
	}
	for _, name := range names {
		for _, base := range []string{r.file.Base, path.Dir(r.file.Path)} {
			add(&own, path.Join(base, name))
		}
		for base := path.Dir(r.file.Path); base != "."; base = path.Dir(base) {
			add(&above, path.Join(path.Dir(base), name))
		}
	}
	return own, above
}

var folderWord = lazy.Regexp(`[\w@.][\w@./-]*`)

// placesNearby returns what r would mean in the folders and packages that its headings, lead and line name.
func (c *checker) placesNearby(r reference) (places []string) {
	h, name := c.history(), path.Join(r.Dir, ending(r))
	matches := append(c.tree.Ending(name), h.Ending(name)...)
	if len(matches) == 0 || path.IsAbs(r.Name) {
		return nil
	}
	around := strings.Join(r.Block.Headings, " ") + " " + r.Block.Lead + " " + r.file.Line(r.file.LineAt(r.Start))
	named := map[string]bool{}
	for _, word := range folderWord().FindAllString(around, 200) {
		word = path.Clean(strings.TrimRight(word, "."))
		named[strings.ToLower(word)] = true
		for _, m := range c.manifests {
			if m.Name == word {
				named[strings.ToLower(m.Dir())] = true
			}
		}
	}
	for _, match := range matches {
		for dir := strings.ToLower(path.Clean(strings.TrimSuffix(match, name))); dir != ""; _, dir, _ = strings.Cut(dir, "/") {
			if named[dir] {
				places = append(places, match)
			}
		}
	}
	return places
}

// ending returns the part of r that any path it means must end with.
func ending(r reference) string {
	name := path.Clean(strings.TrimPrefix(r.Name, "@/"))
	for strings.HasPrefix(name, "../") {
		name = name[len("../"):]
	}
	return strings.TrimPrefix(name, "/")
}

// endings returns r's ending with the folders of its diagram before it, and then with fewer and fewer of them.
func (r reference) endings() (endings []string) {
	for dir := r.Dir; dir != "" && r.Setting == mention.InDiagram; _, dir, _ = strings.Cut(dir, "/") {
		endings = append(endings, path.Join(dir, ending(r)))
	}
	if path.IsAbs(r.Name) {
		return nil
	}
	return append(endings, ending(r))
}

// Resolve returns the listed file or folder that a path in file most likely means, or nothing.
func Resolve(tree *repo.Tree, file *instructions.File, m mention.Mention) string {
	r := reference{m, file}
	own, above := r.places()
	candidates := slices.Concat(own, above, tree.Ending(ending(r)))
	if i := slices.IndexFunc(candidates, tree.Listed); i >= 0 {
		return candidates[i]
	}
	return ""
}
