package drift

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar/internal/instructions"
	"plugdeck/plugins/sidecar/internal/mention"
	"plugdeck/plugins/sidecar/internal/repo"
)

// maxNamesakes is the most files that one name is bound to. A name that more files have means any of them.
const maxNamesakes = 3

// filter returns the elements that pass a test.
func filter[T any](all []T, passes func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(element T) bool { return !passes(element) })
}

// ending returns the part of r that any path it means must end with.
func (r reference) ending() string {
	return strings.TrimPrefix(path.Clean("/"+strings.TrimPrefix(r.Name, "@/")), "/")
}

// folder returns the folder that the text puts r in.
func (r reference) folder() string { return path.Dir(path.Join(r.Dir, r.ending())) }

// places returns what r would mean from its file's own folders, and from those above them.
func (r reference) places() (own, above []string) {
	if path.IsAbs(r.Name) {
		return []string{path.Clean(r.Name[1:])}, nil
	}
	// A diagram's top line may be the project's own name, and the lines of a script need not be run in turn.
	_, inner, _ := strings.Cut(r.Dir, "/")
	for _, name := range []string{path.Join(r.Dir, r.Name), path.Join(inner, r.Name)} {
		own = append(own, path.Join(r.file.Base, name), path.Join(path.Dir(r.file.Path), name))
		for base := path.Dir(r.file.Path); base != "."; base = path.Dir(base) {
			above = append(above, path.Join(path.Dir(base), name))
		}
	}
	return filter(own, fs.ValidPath), filter(above, fs.ValidPath)
}

// Resolve returns the listed file or folder that a path in file most likely means, or nothing.
func Resolve(tree *repo.Tree, file *instructions.File, m mention.Mention) string {
	r := reference{m, file}
	own, above := r.places()
	return append(filter(slices.Concat(own, above, tree.Ending(r.ending())), tree.Listed), "")[0]
}

// findEndingIn returns the project's own paths, of now and of the past, that end with a name.
func (c *checker) findEndingIn(name string) []string {
	former := filter(c.history().Ending(name), func(match string) bool {
		return !c.tree.Listed(match) && !repo.IsRecord(match) && !repo.Within(match, repo.Vendored)
	})
	return slices.Concat(c.tree.Ending(name), former)
}

// nearby returns what r would mean in the folders that its headings, its lead and its line name.
func (c *checker) nearby(r reference) []string {
	around := strings.Join(append([]string{r.Block.Lead, r.line()}, r.Block.Headings...), " ")
	named := map[string]bool{}
	for word := range strings.FieldsFuncSeq(strings.ToLower(around), func(r rune) bool { return strings.ContainsRune(" \r\n`*()[]:,|", r) }) {
		named[strings.Trim(word, "./")+"/"] = true
	}
	name := path.Join(r.Dir, r.ending())
	return filter(c.endingIn(name), func(match string) bool {
		folder := strings.ToLower(strings.TrimSuffix(match, name))
		for folder != "" && !named[folder] {
			_, folder, _ = strings.Cut(folder, "/")
		}
		return folder != ""
	})
}

// tiers returns what r may mean, in the order in which a reader would look: in the file's own folders, in one
// that the text around it names, in the folders above, and at the end of any path.
func (c *checker) tiers(r reference, own, above []string) [][]string {
	tiers := slices.Collect(slices.Chunk(own, 1))
	if path.IsAbs(r.Name) {
		return tiers
	}
	tiers = slices.AppendSeq(append(tiers, c.nearby(r)), slices.Chunk(above, 1))
	for dir := r.Dir; dir != "" && r.Setting == mention.InDiagram; _, dir, _ = strings.Cut(dir, "/") {
		tiers = append(tiers, c.endingIn(path.Join(dir, r.ending())))
	}
	return append(tiers, c.endingIn(r.ending()))
}

// path binds a path to the first tier that has it, or had it when it was written.
func (c *checker) path(r reference) answer {
	own, above := r.places()
	if len(own)+len(above) == 0 || strings.ContainsAny(r.Dir, "~$%<{*") || path.IsAbs(r.Dir) {
		return answer{} // It is outside the project, or under a pattern.
	} else if i := slices.IndexFunc(own, c.exists); i >= 0 {
		return c.lines(r, own[i])
	}
	if moved := c.movedToPackage(r, own); moved != "" {
		return c.lines(r, moved)
	}
	tiers := c.tiers(r, own, above)
	for _, tier := range tiers {
		now := filter(tier, c.exists)
		lost, at := c.lostPaths(r, tier)
		if len(now) > 0 {
			return c.pathAmong(r, now, lost, at)
		} else if at != nil {
			a := c.pathGone(r, lost[0], at)
			a.doubtful = a.doubtful || len(lost) > maxNamesakes // It is the name of a kind of file.
			return a
		}
	}
	return c.pathUnbound(r, slices.Concat(tiers...))
}

// movedToPackage returns where r is, if its document gives paths from a package's folder: one that it lies in, or
// that it names once for all of them. A file that was there beside r's own is a namesake, and does not count.
func (c *checker) movedToPackage(r reference, own []string) string {
	if r.Dir != "" || path.IsAbs(r.Name) || !strings.Contains(r.ending(), "/") {
		return ""
	}
	for _, match := range c.tree.Ending(r.ending()) {
		folder := strings.TrimSuffix(match, r.ending())
		if !strings.HasPrefix(r.file.Path, folder) && !strings.Contains(r.file.Source, "`"+folder+"`") {
			continue
		}
		if _, at := c.lostPaths(r, own); at == nil || !c.history().Had(at, match) {
			return match
		}
	}
	return ""
}

// lostPaths returns those of some paths that were there when r was written and are not now, and that commit.
func (c *checker) lostPaths(r reference, paths []string) ([]string, *repo.Commit) {
	missing := filter(paths, func(name string) bool { return c.history().Knows(name) && !c.exists(name) })
	if len(missing) == 0 {
		return nil, nil
	}
	return bind(c, r, func(at *repo.Commit) []string {
		return filter(missing, func(name string) bool { return c.history().Had(at, name) })
	})
}

// pathUnbound answers for a path that was not there when it was written. places are what it might have meant.
func (c *checker) pathUnbound(r reference, places []string) answer {
	if i := slices.IndexFunc(places, c.history().Knows); i >= 0 {
		return c.pathGone(r, places[i], c.history().Head)
	}
	// Prose has words with slashes and names such as Node.js, and a sample makes up its paths.
	isPath := repo.IsProse(r.Name) || repo.IsCode(r.Name) && strings.Contains(r.Name, "/")
	if r.Setting != mention.InProse {
		isPath = r.Setting != mention.InSample && (isPath || repo.IsCode(r.Name) || strings.HasSuffix(r.Name, "/"))
	}
	if !isPath || slices.ContainsFunc(places, c.tree.Ignored) || c.isUsed(r.ending()) || c.isModule(r) {
		return answer{}
	}
	evidence := "no path in the project or its history ends with " + r.ending()
	return answer{state: neverSeen, message: r.Text + " does not exist", evidence: evidence}
}

// pathAmong answers for a name that some files have now, and that the lost ones had as well when it was written.
func (c *checker) pathAmong(r reference, now, lost []string, at *repo.Commit) answer {
	switch {
	case len(now)+len(lost) > maxNamesakes:
		return answer{}
	case at != nil && !slices.ContainsFunc(now, func(name string) bool { return !c.history().Had(at, name) }):
		a := c.pathGone(r, lost[0], at)
		a.doubtful = true
		a.replacement = ""
		a.evidence = a.evidence + "; there is still " + now[0]
		return a
	case len(now) == 1:
		return c.lines(r, now[0])
	}
	var a answer
	for _, name := range now {
		a.targets = append(a.targets, Target{Kind: Path, File: name})
	}
	return a
}

// isModule reports whether r names a source file as an import would: with no extension, or with that of its compiled form.
func (c *checker) isModule(r reference) bool {
	return !strings.HasSuffix(r.Name, "/") && len(c.tree.Stems(strings.TrimSuffix(r.ending(), ".js"))) > 0
}

// pathGone answers for a path that history knows, and that the project lacks. It was looked for at a commit.
func (c *checker) pathGone(r reference, former string, at *repo.Commit) answer {
	h := c.history()
	if c.tree.Ignored(former) || r.Kind == mention.Path && c.isModule(r) {
		return answer{} // An ignored file is made when it is needed.
	} else if h.Unfetched(c.ctx, former) {
		return answer{state: unknown}
	}
	a := answer{state: gone, commit: h.Removal(former), message: r.Text + " no longer exists"}
	a.evidence, a.doubtful = former+" was deleted in "+a.commit.String(), c.isVague(r, former)
	a.isSource = c.wasSource(former) || r.Leads && strings.HasPrefix(r.Text, "./")
	now := h.Successor(c.ctx, former)
	mayBeNow := func(match string) bool { return match == now || now == "" && !h.Had(at, match) }
	isName := r.isBare() && IsName(r.file.Path, r.Mention, former)
	if isName && slices.ContainsFunc(c.tree.Ending(r.ending()), mayBeNow) {
		return answer{}
	} else if now != "" {
		a.message = r.Text + " is now " + now
		a.evidence = former + " was renamed in " + a.commit.String()
		a.replacement, a.successor = respell(r, former, now), now
	}
	return a
}

// wasSource reports whether a former path was a file of code, or a folder that held mostly those.
func (c *checker) wasSource(former string) bool {
	files := c.history().Files(former)
	return repo.IsCode(former) || len(files) > 0 && 2*len(filter(files, repo.IsCode)) >= len(files)
}

// IsName reports whether a document calls a path by its name alone, which is as good as ever after a move.
// A diagram and a command go by its place, and so does a folder beside the document that is written with its slash.
func IsName(document string, m mention.Mention, target string) bool {
	name, isFolder := strings.CutSuffix(m.Text, "/")
	goesByPlace := m.Setting == mention.InDiagram || m.Setting == mention.InCommand && !mention.HasExtension(name)
	return !goesByPlace && !strings.Contains(name, "/") && (!isFolder || target != path.Join(path.Dir(document), name))
}
