package drift

import (
	"path"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/mention"
	"plugdeck/plugins/sidecar/internal/repo"
)

var outputFolder = lazy.Set("dist build out target bin obj coverage htmlcov tmp temp logs node_modules .venv venv .cache .next .git generated gen")

// misspelt reports a YAML file that is there with the other extension, and says whether it did.
func (c *checker) misspelt(r ref, places []string) bool {
	other := map[string]string{".yml": ".yaml", ".yaml": ".yml"}[path.Ext(r.Name)]
	i := slices.IndexFunc(places, func(place string) bool { return c.Tree.Listed(repo.Stem(place) + other) })
	right := repo.Stem(r.Name) + other
	if other == "" || i < 0 || !r.file.DescribesProject() || r.disowned() || r.illustrative() || strings.Contains(r.file.Source, path.Base(right)) {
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
		anchored = file && r.Setting != mention.InProse && (r.pointedTo() || (r.aside() && !r.foreign() || strings.HasPrefix(r.Name, "./")) && repo.IsCode(name) || c.amongFiles(r))
	} else if file || r.Setting != mention.InProse && (r.Setting == mention.InDiagram || r.opens() || !r.foreign()) && (mention.HasExtension(name) || strings.HasSuffix(r.Name, "/") || strings.HasPrefix(r.Name, "./")) {
		// It must start in a folder that is there.
		anchored = slices.ContainsFunc(places, func(place string) bool {
			parent := path.Dir(place)
			if first, _, _ := strings.Cut(written, "/"); file && strings.HasSuffix(place, written) {
				parent = strings.TrimSuffix(place, written) + first
			}
			return c.Tree.IsDir(parent) && (parent != "." || r.Setting == mention.InDiagram) && (parent[0] != '.' || parent == "." || file)
		})
	}
	// Nobody cites a line of a file that never was, so that is another project's.
	if !anchored || r.FirstLine > 0 && c.Tree.Git.Deep(c.ctx) {
		return
	}
	phrase := name
	if !repo.IsCode(name) && mention.HasExtension(name) {
		phrase = path.Base(name)
	}
	c.after(func() {
		if c.presence[phrase] == repo.Absent {
			c.stale(r, "path", r.Text+" does not exist", c.noSuchPath(name), "")
		}
	}, phrase)
}

// amongFiles reports whether r opens an item in a list of files, nearly all of which are there.
func (c *checker) amongFiles(r ref) bool {
	there, missing := 0, 0
	for _, m := range r.file.Mentions {
		if peer := (ref{m, r.file}); m.Kind != mention.Path || !peer.opens() || m.Block.Lead != r.Block.Lead || !slices.Equal(m.Block.Headings, r.Block.Headings) {
			continue
		} else if c.somewhere(suffix(peer)) {
			there++
		} else {
			missing++
		}
	}
	return r.opens() && there >= 2*missing
}

func (c *checker) noSuchPath(name string) string {
	evidence := "no path in the project ends with " + name
	if others := c.Tree.Ending(path.Base(name)); len(others) > 0 && len(others) <= 3 {
		evidence += "; there is " + strings.Join(others, ", ")
	}
	return evidence
}
