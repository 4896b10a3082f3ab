package drift

import (
	"path"
	"slices"
	"strings"

	"plugdeck/plugins/internal/declarations"
	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/manifest"
	"plugdeck/plugins/sidecar/internal/mention"
	"plugdeck/plugins/sidecar/internal/repo"
)

// names returns what r depends on. Of a qualified symbol, any part may be the one that has gone.
func (c *checker) names(r reference) (names []name) {
	// A flag by itself in a skill is as likely that of a tool which the skill drives.
	if r.Kind == mention.Argument && (c.isOwnProgram(r.Program) || r.Program == "" && r.file.DescribesProject()) {
		return []name{{r.Name, r.Parent, true}}
	} else if r.Kind != mention.Symbol || c.namesFile(r.Name) || repo.IsCode(r.Name) || c.isExtension(path.Ext(r.Name)) {
		return nil
	}
	owner := ""
	for _, part := range mention.Parts(r.Name) {
		if owner != "" || mention.IsIdentifier(part) || part == r.Name {
			names = append(names, name{word: part, owner: owner})
		}
		owner = part
	}
	return names
}

// findExtension reports whether some file of the project ends so, which makes a name such as mcp.json a file's and no member's.
func (c *checker) findExtension(extension string) bool {
	return extension != "" && slices.ContainsFunc(c.tree.Files, func(file string) bool { return strings.HasSuffix(file, extension) })
}

// isOwnProgram reports whether the project builds or has a program of that name.
func (c *checker) isOwnProgram(program string) bool {
	builds := func(m *manifest.Manifest) bool {
		return slices.Contains(m.Executables, program) || m.Dir() == "." && path.Base(strings.ToLower(m.Name)) == program
	}
	isProgram := func(file string) bool {
		return repo.IsCode(file) || slices.Contains([]string{"cmd", "bin", "exe"}, path.Base(path.Dir(file)))
	}
	return program == mention.OwnProgram || program != "" && (slices.ContainsFunc(c.manifests, builds) ||
		slices.ContainsFunc(c.tree.Ending(program), isProgram))
}

// missing returns the names of r that the code lacks.
func (c *checker) missing(r reference) []name {
	return filter(c.names(r), func(n name) bool { return c.holder(n) == "" && (n.isArgument || !c.namesFile(n.word)) })
}

// searchOldCode looks for all missing names at once, in the commits in which they were written.
func (c *checker) searchOldCode() map[string][]repo.Hit {
	var phrases []string
	var commits []*repo.Commit
	for _, r := range c.references {
		for _, n := range c.missing(r) {
			phrases = append(phrases, n.phrases()...)
			commits = append(commits, filter(c.origin(r).moments, func(at *repo.Commit) bool { return !slices.Contains(commits, at) })...)
		}
	}
	return c.history().Search(c.ctx, commits, phrases)
}

// introduces reports whether a hit is where a name comes from, and not a use of some library's name.
func (c *checker) introduces(r reference, n name, hit repo.Hit, spelling string) bool {
	if n.isArgument {
		isSameLanguage := !repo.IsCode(r.Program) || path.Ext(r.Program) == path.Ext(hit.File)
		return isSameLanguage && !repo.IsTest(hit.File) && isParsed(hit, spelling)
	}
	// A name of several words that has left the code needs no owner to tell it from others.
	isDistinct := mention.IsIdentifier(n.word) && !c.isUsed(n.word)
	isMarked := r.Setting != mention.InProse
	switch kind := c.declarations(version{hit.File, hit.Content})[n.word]; {
	case repo.IsTest(hit.File):
		return kind != "" && !c.isUsed(n.word) && isMarked
	case kind == "":
		return isDistinct && r.mayMeanKey(n.word) && hasOwnKey(hit, n.word)
	case kind == declarations.Field && n.owner == "" && !r.mayMeanKey(n.word):
		return false
	}
	return isDistinct || isMarked && c.isHome(hit, n.owner)
}

// isHome reports whether a hit's file declares an owner, or is its module or package. Any file will do for no owner.
func (c *checker) isHome(hit repo.Hit, owner string) bool {
	return slices.Contains([]string{"", repo.Stem(path.Base(hit.File)), path.Base(path.Dir(hit.File))}, owner) ||
		c.declarations(version{hit.File, hit.Content})[owner] != ""
}

// hasOwnKey reports whether a hit has a word as a key or a string. The keys in a tool's settings are the tool's.
func hasOwnKey(hit repo.Hit, word string) bool {
	if word != strings.ToUpper(word) && toolSettings().MatchString(hit.File) {
		return false
	}
	return hasLine(hit, word, key().MatchString) || repo.IsCode(hit.File) && hasLine(hit, word, literal().MatchString)
}

// toolSettings matches the files that hold a tool's settings, such as .eslintrc.json or vite.config.ts.
var toolSettings = lazy.Regexp(`(^|/)\.[^/]+$|\.config\.\w+$`)

// mayMeanKey reports whether a word of r may be bound to a key, a field or a string, which anything may have too. That
// takes the form of a variable of the environment, or a description of the project that marks the word as code.
func (r reference) mayMeanKey(word string) bool {
	return word == strings.ToUpper(word) || r.file.DescribesProject() && (r.Setting == mention.InCode || r.Block.IsData())
}

// symbol binds a symbol, a subcommand or a flag to the file that introduced it.
func (c *checker) symbol(r reference) answer {
	missing := c.missing(r)
	for _, n := range missing {
		then, at := bind(c, r, func(at *repo.Commit) (found []repo.Hit) {
			for _, spelling := range n.spellings() {
				found = append(found, filter(c.then()[spelling], func(hit repo.Hit) bool {
					isThen := len(hit.Lines) > 0 && c.history().Content(at, hit.File) == hit.Content
					return isThen && (!n.isArgument || n.belongs(hit, c.then())) && c.introduces(r, n, hit, spelling)
				})...)
			}
			return found
		})
		if at != nil {
			return c.symbolGone(r, n, then[0].File, at)
		}
	}
	if len(missing) > 0 {
		return c.symbolUnbound(r, missing[len(missing)-1])
	}
	var a answer
	for _, n := range c.names(r) {
		if member, isBound := c.member(r, n); isBound && member.state != present {
			return member
		} else if isBound {
			a.targets = append(a.targets, member.targets...)
			continue
		}
		file := c.holder(n)
		if file != "" && (n.isArgument || c.declarations(version{file: file})[n.word] != "" || n.word == strings.ToUpper(n.word)) {
			a.targets = append(a.targets, n.in(file))
		}
	}
	return a
}

// symbolGone answers for a name that a file introduced at a commit, and that the code now lacks.
func (c *checker) symbolGone(r reference, n name, file string, at *repo.Commit) answer {
	isTestFilter := r.Kind == mention.Symbol && r.Setting == mention.InCommand
	// A file that has left version control is made when it is needed, and a filter also matches longer names.
	content := c.read(version{file: file})
	if c.tree.Ignored(file) || n.in(file).HeldBy(content) || isTestFilter && strings.Contains(content, n.word) {
		return answer{}
	}
	a := c.loss(n.in(file), at, r.Text+" is no longer in the code")
	// A sample may define a name for itself, tests borrow the names of their tools, and a flag by itself may be any program's.
	isDefinedHere := r.Block.Fenced && hasLine(repo.HitIn("", r.file.Source, n.word), n.word, definition().MatchString)
	isFromTests := repo.IsTest(file) && !repo.IsTest(r.file.Path) && !isTestFilter
	isLoneFlag := strings.HasPrefix(n.word, "-") && r.Program == ""
	a.doubtful = isDefinedHere || isFromTests || isLoneFlag
	return a
}

// symbolUnbound answers for a name that no file introduced. It may be a module's, and most such names are a library's.
func (c *checker) symbolUnbound(r reference, n name) answer {
	isQuoted := r.Setting == mention.InCode || r.Setting == mention.InCommand
	if modules := filter(c.history().Stems(r.Name), repo.IsCode); len(modules) > 0 && r.Setting == mention.InCode && !c.isUsed(r.Name) {
		commit := c.history().Removal(modules[0])
		evidence := modules[0] + " was removed in " + commit.String()
		return answer{state: gone, commit: commit, message: r.Text + " is no longer in the code", evidence: evidence}
	}
	isOwn := mention.IsIdentifier(n.word) && len(c.now[n.word]) == 0
	if n.isArgument {
		isOwn = r.Program != "" && n.owner == "" && !slices.ContainsFunc(n.spellings(), c.isUsed)
	} else if n.owner != "" {
		isOwnType := n.owner[0] <= 'Z' && slices.ContainsFunc(c.now[n.owner], func(hit repo.Hit) bool { return c.defines(hit, n.owner) })
		isOwn = isOwnType || c.namesFile(n.owner) && n.word != strings.ToLower(strings.ReplaceAll(n.word, "_", ""))
	}
	if !isOwn || !isQuoted {
		return answer{}
	}
	return answer{state: neverSeen, message: r.Text + " is not in the code", evidence: "no source file declares " + n.word}
}
