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

var folderWord = lazy.Regexp(`[\w@.][\w@./-]*`)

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

func pathMention(name string) mention.Mention { return mention.Mention{Name: name} }

// Resolve returns the listed file or folder that a path in file most likely means, or nothing.
func (p *Project) Resolve(file *instructions.File, m mention.Mention) string {
	r := ref{m, file}
	candidates := append(r.places(), p.Tree.Ending(suffix(r))...)
	if i := slices.IndexFunc(candidates, p.Tree.Listed); i >= 0 {
		return candidates[i]
	}
	return ""
}
