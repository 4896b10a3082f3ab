package drift

import (
	"path"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/mention"
	"plugdeck/plugins/sidecar/internal/repo"
)

// elsewhere starts a folder that is outside the project, or is a pattern.
var elsewhere = lazy.Regexp(`^[~/$%]|[<{*]`)

func pathPhrases(c *checker, r reference) []string {
	if name := ending(r); !repo.IsCode(name) && len(c.tree.Ending(name)) == 0 {
		return withFolders(name)
	}
	return nil
}

// withFolders returns a name, and for a folder's those above it that are too long to be in any code by chance.
func withFolders(name string) []string {
	names := []string{name}
	for dir := path.Dir(name); strings.Contains(dir, "/") && !mention.HasExtension(name); dir = path.Dir(dir) {
		names = append(names, dir)
	}
	return names
}

// path binds a path as a reader would find it: in the file's own folder or one that
// the text around it names, then in the folders above, then at the end of any path.
func (c *checker) path(r reference) answer {
	own, above := r.places()
	if len(own)+len(above) == 0 || elsewhere().MatchString(r.Dir) {
		return answer{}
	}
	if i := slices.IndexFunc(own, c.tree.Exists); i >= 0 {
		return c.lines(r, own[i])
	}
	tiers := [][]string{append(own, c.placesNearby(r)...), above}
	var formers []string
	for tier := range tiers {
		if i := slices.IndexFunc(tiers[tier], c.tree.Exists); i >= 0 {
			return c.lines(r, tiers[tier][i])
		}
		if former, at := c.bind(r, tiers[tier]); at != nil {
			return c.pathGone(r, former, at)
		}
		formers = append(formers, tiers[tier]...)
	}
	for _, name := range r.endings() {
		if matches := c.tree.Ending(name); len(matches) == 1 {
			return c.lines(r, matches[0])
		} else if c.isFindable(r, name) {
			return answer{}
		}
		matches := slices.DeleteFunc(c.history().Ending(name), func(match string) bool {
			return repo.IsRecord(match) || repo.Within(match, repo.Vendored)
		})
		if former, at := c.bind(r, matches); at != nil && r.isSpecific() {
			return c.pathGone(r, former, at)
		}
		formers = append(formers, matches...)
	}
	return c.pathUnbound(r, formers)
}

// bind returns the first of the paths that was there when r was written, and that commit.
func (c *checker) bind(r reference, paths []string) (string, *repo.Commit) {
	if !slices.ContainsFunc(paths, c.history().Knows) {
		return "", nil
	}
	for _, commit := range c.origin(r).moments {
		if i := slices.IndexFunc(paths, func(name string) bool { return c.history().Had(commit, name) }); i >= 0 {
			return paths[i], commit
		}
	}
	return "", nil
}

// isSpecific reports whether r, found only at the end of a path, means one thing in this project.
// Prose has words with slashes, and the "spec.json" of a skill is any file of that name.
func (r reference) isSpecific() bool {
	if r.file.DescribesProject() {
		return r.Setting != mention.InProse || mention.HasExtension(r.Name)
	}
	return repo.IsCode(r.Name) || strings.Contains(strings.Trim(r.Name, "./"), "/")
}

// isFindable reports whether a reader who searched for name would find it, perhaps as a module or before compiling.
func (c *checker) isFindable(r reference, name string) bool {
	isCompiled := slices.Contains([]string{".js", ".mjs", ".jsx"}, path.Ext(name)) && len(c.tree.Stems(repo.Stem(name))) > 0
	isModule := !strings.HasSuffix(r.Name, "/") && len(c.tree.Stems(name)) > 0
	return len(c.tree.Ending(name)) > 0 || isCompiled || isModule
}

// pathGone answers for a path that was there at a commit, and is not now.
func (c *checker) pathGone(r reference, former string, at *repo.Commit) answer {
	h, name := c.history(), ending(r)
	isBare := !strings.Contains(path.Join(r.Dir, name), "/") && !strings.HasPrefix(r.Name, "./") && r.Kind == mention.Path
	isNew := func(match string) bool { return !h.Had(at, match) }
	// A bare name is as good as ever after a move, and an ignored file is made when it is needed.
	if c.tree.Ignored(former) || isBare && r.Setting != mention.InDiagram && slices.ContainsFunc(c.tree.Ending(name), isNew) {
		return answer{}
	}
	if r.Kind == mention.Path && !r.file.DescribesProject() && len(c.tree.Ending(name)) > 1 {
		return answer{} // A skill's src/main.rs, where every package has one, is any of them.
	} else if h.Unfetched(c.ctx, former) {
		return answer{state: unknown}
	}
	a := c.removal(r, former)
	isSpelledOut := !isBare && mention.HasExtension(name)
	a.doubtful = a.state == removed && !isSpelledOut && c.mayBeMade(r, former)
	return a
}

// mayBeMade reports whether a removed path may be made or read at run time: it held no source, and the code still names it.
func (c *checker) mayBeMade(r reference, former string) bool {
	files, name := c.history().Files(former), ending(r)
	isData := !repo.IsCode(former) && !slices.ContainsFunc(files, repo.IsCode) && (len(files) > 0 || mention.HasExtension(name))
	isMade := func(name string) bool {
		return strings.ContainsAny(name, "./") && !c.tree.Listed(name) && c.isUsed(name)
	}
	return isData && slices.ContainsFunc(withFolders(name), isMade)
}

// removal says what history did with a path that the project lacks.
func (c *checker) removal(r reference, former string) answer {
	commit := c.history().Removal(former)
	if now := c.history().Successor(c.ctx, former); now != "" {
		return answer{
			state: changed, commit: commit, replacement: respell(r, former, now),
			message: r.Text + " is now " + now, evidence: former + " was " + in("renamed", commit),
		}
	}
	return answer{state: removed, commit: commit, message: r.Text + " no longer exists", evidence: former + " was " + in("deleted", commit)}
}

// pathUnbound answers for a path that was not there when it was written. formers are what it might have meant.
func (c *checker) pathUnbound(r reference, formers []string) answer {
	name := ending(r)
	if slices.ContainsFunc(formers, c.tree.Ignored) {
		return answer{}
	}
	if i := slices.IndexFunc(formers, c.history().Knows); i >= 0 && r.isSpecific() {
		a := c.removal(r, formers[i])
		a.unbound, a.doubtful = true, c.mayBeMade(r, formers[i])
		return a
	}
	others := c.tree.Stems(repo.Stem(path.Base(name)))
	if r.Partial || r.Setting == mention.InSample || c.isUsed(name) || !r.looksLikePath(len(others) == 1) {
		return answer{}
	}
	evidence := "no path in the project or its history ends with " + name
	if len(others) > 0 && len(others) <= 3 {
		evidence += "; there is " + strings.Join(others, ", ")
	}
	return answer{state: neverSeen, message: r.Text + " does not exist", evidence: evidence}
}

// looksLikePath reports whether r could hardly be anything but a path. hasNamesake says that one file has its name with another extension.
func (r reference) looksLikePath(hasNamesake bool) bool {
	isNested := strings.Contains(r.Name, "/") && !path.IsAbs(r.Name)
	switch {
	case repo.IsProse(r.Name), repo.IsCode(r.Name) && isNested:
		return true
	case r.Setting == mention.InProse:
		return false
	case !isNested:
		return repo.IsCode(r.Name) || hasNamesake && slices.Contains([]string{".yml", ".yaml"}, path.Ext(r.Name))
	}
	return mention.HasExtension(r.Name) || strings.HasSuffix(r.Name, "/") || strings.HasPrefix(r.Name, "./")
}
