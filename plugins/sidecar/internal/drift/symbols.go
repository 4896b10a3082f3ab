package drift

import (
	"context"
	"path"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar/internal/mention"
	"plugdeck/plugins/sidecar/internal/repo"
)

func symbolPhrases(_ *checker, r reference) []string { return append(mention.Parts(r.Name), r.Name) }

// isUsed reports whether the code holds a phrase outside comments.
func (c *checker) isUsed(phrase string) bool {
	return slices.ContainsFunc(c.now[phrase], func(hit repo.Hit) bool { return len(hit.Lines) > 0 })
}

// namesFile reports whether a file or folder has that name, with or without an extension.
func (c *checker) namesFile(name string) bool {
	return len(c.tree.Ending(name))+len(c.tree.Stems(name)) > 0
}

// symbol binds a name to its declaration. Of a qualified name, any part may be the one that has gone.
func (c *checker) symbol(r reference) answer {
	parts := mention.Parts(r.Name)
	isSpelledOut := len(parts) > 1 && c.isUsed(r.Name)
	if c.namesFile(r.Name) {
		return answer{}
	}
	var doubtful []string
	var found answer
	for _, part := range parts {
		if file := c.declarer(part); file != "" {
			if c.isWorthWatching(r, part, file) {
				found.target = Target{Kind: InCode, File: file, Name: part}
			}
		} else if c.mayBeOwn(r, part) && !c.namesFile(part) {
			doubtful = append(doubtful, part)
		}
	}
	if len(parts) > 1 && (!c.ownerHasMember(parts) || c.declarer(parts[len(parts)-1]) == "") {
		doubtful = append(doubtful, r.Name)
	}
	if len(doubtful) == 0 || isSpelledOut {
		return found
	}
	return lookBack(append(doubtful, parts...), func() answer {
		for _, name := range doubtful {
			if a, bound := c.symbolLoss(r, name); bound {
				return a
			}
		}
		return c.symbolUnbound(r, parts)
	})
}

// isWorthWatching reports whether a name is the project's own, so that its going would be a finding.
func (c *checker) isWorthWatching(r reference, name, file string) bool {
	hit := c.now[name][slices.IndexFunc(c.now[name], func(hit repo.Hit) bool { return hit.File == file })]
	isVariable := name == strings.ToUpper(name) && isSet(hit, name) && !repo.IsTest(file)
	return c.mayBeOwn(r, name) && (isVariable || c.isDeclared(hit, name))
}

// Alive reports which of these declarations the code still has, in any file.
func Alive(ctx context.Context, tree *repo.Tree, targets []Target) map[Target]bool {
	var names []string
	for _, t := range targets {
		names = append(append(names, t.Name), spellingsOf(t.Argument)...)
	}
	slices.Sort(names)
	c, alive := newChecker(ctx, tree, nil), map[Target]bool{}
	c.now = tree.Search(ctx, slices.Compact(names))
	for _, t := range targets {
		if t.Argument != "" {
			alive[t] = c.hasArgument(t.Argument)
		} else {
			alive[t] = c.declarer(t.Name) != "" || c.namesFile(t.Name)
		}
	}
	return alive
}

// mayBeOwn reports whether a part of r is distinct enough to be bound by itself. A sample makes up names of its own.
func (c *checker) mayBeOwn(r reference, part string) bool {
	if r.Setting == mention.InSample && c.sampleNames(r.file)[part] {
		return false
	}
	// In prose a name with a capital is as likely a product's.
	if r.Setting == mention.InProse && part[0] <= 'Z' {
		return !c.isUsed(part)
	}
	return mention.IsIdentifier(part) || part == r.Name
}

// symbolLoss looks for a declaration that name had when r was written. If there is one, the answer says when it went.
func (c *checker) symbolLoss(r reference, name string) (answer, bool) {
	parts := mention.Parts(name)
	last := parts[len(parts)-1]
	hit, at := c.firstThen(r, last, func(hit repo.Hit) bool {
		if len(parts) > 1 {
			isMember := c.isDeclared(hit, last) && isHomeOf(hit.File, parts[len(parts)-2], c.declarations(version{hit.File, hit.Content}))
			return isMember || c.isDeclared(hit, name)
		}
		if repo.IsTest(hit.File) {
			return !c.isUsed(name) && r.Setting != mention.InProse && c.isDeclared(hit, name)
		}
		return c.isDeclared(hit, name) || c.mayBeKey(r, name) && isSet(hit, name)
	})
	if at == nil {
		return c.moduleLoss(r, name)
	}
	if c.tree.Ignored(hit.File) {
		return answer{}, true // The file has left version control, and is made when it is needed.
	}
	if c.history().Unfetched(c.ctx, hit.File) || c.tree.Exists(hit.File) && !c.wasSearched(hit.File) {
		return answer{state: unknown}, true
	}
	commit := c.history().Loss(c.ctx, at, hit.File, func(content string) bool {
		return repo.HoldsInCode(content, last) && (!c.isUsed(last) || declaredIn(hit.File, content)[last])
	})
	evidence := last + " was " + in("removed from "+hit.File, commit)
	return answer{state: removed, commit: commit, message: r.Text + " is no longer in the code", evidence: evidence}, true
}

// mayBeKey reports whether a name may be bound to a key or a string. A name that is one plain word, that
// the code still uses, or that a sample of source code has, is bound to a declaration or to nothing.
func (c *checker) mayBeKey(r reference, name string) bool {
	inSource := r.Setting == mention.InSample && !r.Block.IsData() && name != strings.ToUpper(name)
	isLoose := r.Setting == mention.InProse && (!r.file.DescribesProject() || name[0] <= 'Z' && name != strings.ToUpper(name))
	return mention.IsIdentifier(name) && !c.isUsed(name) && !inSource && !isLoose
}

func (c *checker) wasSearched(file string) bool {
	_, err := c.tree.Read(file)
	return err == nil
}

// firstThen returns the first hit of a phrase that passes a test in the code as it was when r was written, and that commit.
func (c *checker) firstThen(r reference, phrase string, passes func(repo.Hit) bool) (repo.Hit, *repo.Commit) {
	for _, at := range c.origin(r).moments {
		for _, hit := range c.then[phrase] {
			if len(hit.Lines) > 0 && c.history().Content(at, hit.File) == hit.Content && passes(hit) {
				return hit, at
			}
		}
	}
	return repo.Hit{}, nil
}

// moduleLoss binds a name to a source file that had it without its extension.
func (c *checker) moduleLoss(r reference, name string) (answer, bool) {
	if r.Setting != mention.InCode || !r.file.DescribesProject() || name != r.Name || c.isUsed(name) {
		return answer{}, false
	}
	file, at := c.bind(r, slices.DeleteFunc(c.history().Stems(name), func(file string) bool { return !repo.IsCode(file) }))
	if at == nil {
		return answer{}, false
	}
	commit := c.history().Removal(file)
	return answer{state: removed, commit: commit, message: r.Text + " is no longer in the code", evidence: file + " was " +
		in("removed", commit)}, true
}

// ownerHasMember reports whether some file that holds the last part of a qualified name also has to do with the part before.
func (c *checker) ownerHasMember(parts []string) bool {
	owner, member := parts[len(parts)-2], parts[len(parts)-1]
	holdsOwner := map[string]bool{}
	for _, hit := range c.now[owner] {
		holdsOwner[hit.File] = len(hit.Lines) > 0
	}
	return slices.ContainsFunc(c.now[member], func(hit repo.Hit) bool {
		return len(hit.Lines) > 0 && (holdsOwner[hit.File] || isHomeOf(hit.File, owner, nil))
	})
}

// isHomeOf reports whether a file declares a type, or is the module or in the package, of that name.
func isHomeOf(file, owner string, declared map[string]bool) bool {
	return declared[owner] || repo.Stem(path.Base(file)) == owner || path.Base(path.Dir(file)) == owner
}

// symbolUnbound answers for a name of which history has no declaration. Most such names are a library's.
func (c *checker) symbolUnbound(r reference, parts []string) answer {
	last := parts[len(parts)-1]
	a := answer{state: neverSeen, message: r.Text + " is not in the code", evidence: "no source file holds " + last}
	if len(parts) == 1 {
		if r.Setting == mention.InCode && mention.IsIdentifier(last) && len(c.now[last]) == 0 {
			return a
		}
		return answer{}
	}
	owner := parts[len(parts)-2]
	isOwnType := owner[0] <= 'Z' && slices.ContainsFunc(c.now[owner][:min(len(c.now[owner]), maxDeclarers)], func(hit repo.Hit) bool {
		return c.isDeclared(hit, owner)
	})
	isOwnModule := slices.ContainsFunc(append(c.tree.Stems(owner), c.tree.Ending(owner)...), func(name string) bool {
		return repo.IsCode(name) || c.tree.IsDir(name)
	})
	if (isOwnType || isOwnModule) && r.Setting == mention.InCode && !c.ownerHasMember(parts) {
		a.evidence = owner + " has no " + last
		return a
	}
	return answer{}
}

// test binds a test filter, which matches any name that holds it.
func (c *checker) test(r reference) answer {
	matches := func(file string) bool {
		isTested := strings.HasSuffix(file, "_test.go") || path.Ext(file) == ".rs"
		return isTested && (strings.Contains(file, r.Name) || strings.Contains(c.read(version{file: file}), r.Name))
	}
	if c.isUsed(r.Name) || slices.ContainsFunc(c.tree.Files, matches) {
		return answer{}
	}
	return lookBack([]string{r.Name}, func() answer {
		if a, bound := c.symbolLoss(r, r.Name); bound {
			return a
		}
		return answer{state: neverSeen, message: r.Text + " is not in the code", evidence: "no source file holds it"}
	})
}
