package drift

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"plugdeck/plugins/internal/declarations"
	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/manifest"
	"plugdeck/plugins/sidecar/internal/mention"
	"plugdeck/plugins/sidecar/internal/repo"
)

// name is something in the code that a reference depends on: a symbol, a subcommand or a flag.
type name struct {
	word string
	// owner is the type, module or command before it.
	owner      string
	isArgument bool
}

// names returns what r depends on. Of a qualified symbol, any part may be the one that has gone.
func (c *checker) names(r reference) (names []name) {
	// A flag by itself in a skill is as likely that of a tool which the skill drives.
	if r.Kind == mention.Argument && (c.isOwnProgram(r.Program) || r.Program == "" && r.file.DescribesProject()) {
		return []name{{r.Name, r.Parent, true}}
	} else if r.Kind != mention.Symbol || c.namesFile(r.Name) || repo.IsCode(r.Name) || repo.IsProse(r.Name) {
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

// spellings returns the ways in which the code may have a name. A parser may derive an argument from a field or a function.
func (n name) spellings() []string {
	if !n.isArgument {
		return []string{n.word}
	}
	bare, title := strings.TrimPrefix(strings.TrimLeft(n.word, "-"), "no-"), ""
	for word := range strings.SplitSeq(bare, "-") {
		title += strings.ToUpper(word[:min(len(word), 1)]) + word[min(len(word), 1):]
	}
	return slices.Compact([]string{bare, strings.ReplaceAll(bare, "-", "_"), bare[:min(len(bare), 1)] + title[min(len(title), 1):], title})
}

// ownerSpellings is spellings for the name's owner.
func (n name) ownerSpellings() []string {
	return name{word: n.owner, isArgument: n.isArgument}.spellings()
}

func (n name) phrases() []string { return append(n.spellings(), n.ownerSpellings()...) }

// These match a line in which § stands for a name.
var (
	// key has the name as a key or a field, and literal as a string of its own or a variable of the environment.
	key     = lazy.Regexp(`^\W*(?:\w+\.)?§\W?\s*[:=]`)
	literal = lazy.Regexp("[\"'`]§[\"'`]|(?:env\\.|\\$\\{?)§")
	// definition starts a declaration of the name, in most languages.
	definition = lazy.Regexp(`\b(?:func|fun|def|fn|function|class|struct|enum|trait|interface|type|const|var|val) (?:\(.*\) )?§`)
	// argument has the name as a flag, a first argument, a value, a case, a function or a variant.
	argument = lazy.Regexp("--§|(?:^|^case .*|[(\\[{=:]\\s*)[\"'`]§[\"'` ]|(?:^|\\b(?:def|fn|func|function|case) )§\\s*(?:[({,):|]|$)")
	// parser matches the paths and the lines of code that declares a program's arguments.
	parser = lazy.Regexp(`(?i)command|cmd|(\b|_)cli(\b|_)|\bmain\b|\bbin/|\bargs?\b|parser|typer|option|flag|\buse:|\.sh$`)
)

// hasLine reports whether one of a hit's lines passes a test, with § in place of the phrase.
func hasLine(hit repo.Hit, phrase string, passes func(line string) bool) bool {
	return slices.ContainsFunc(hit.Lines, func(line string) bool {
		at := repo.IndexWord(line, phrase)
		return at >= 0 && passes(line[:at]+"§"+line[at+len(phrase):])
	})
}

// isIn reports whether a hit of one of its spellings keeps a name alive.
func (n name) isIn(hit repo.Hit, spelling string) bool {
	if n.isArgument && n.word[0] != '-' { // Parsers declare flags in too many ways to ask for a form.
		return isParsed(hit, spelling)
	}
	return hit.MayHaveMore() || hasLine(hit, spelling, func(line string) bool {
		before, _, _ := strings.Cut(line, "§")
		isInText := strings.Count(before, `"`)%2 == 1 && !literal().MatchString(line)
		return n.isArgument || !isInText
	})
}

// isParsed reports whether a hit has a word in the form of an argument, in code that parses arguments.
func isParsed(hit repo.Hit, spelling string) bool {
	return (repo.IsCode(hit.File) || path.Ext(hit.File) == "") && hasLine(hit, spelling, func(line string) bool {
		return argument().MatchString(line) && parser().MatchString(hit.File+" "+line)
	})
}

// isUsed reports whether the code holds a phrase outside comments.
func (c *checker) isUsed(phrase string) bool {
	return slices.ContainsFunc(c.now[phrase], func(hit repo.Hit) bool { return len(hit.Lines) > 0 })
}

// namesFile reports whether a file or folder has that name, with or without an extension.
func (c *checker) namesFile(name string) bool {
	return len(c.tree.Ending(name))+len(c.tree.Stems(name)) > 0
}

// belongs reports whether a file has to do with a name's owner: it holds that word, or its path does.
func (n name) belongs(hit repo.Hit, hits map[string][]repo.Hit) bool {
	holds := func(owner string) bool {
		return slices.ContainsFunc(hits[owner], func(other repo.Hit) bool { return other.File == hit.File && len(other.Lines) > 0 })
	}
	return strings.Contains(strings.ToLower(hit.File), strings.ToLower(n.owner)) || slices.ContainsFunc(n.ownerSpellings(), holds)
}

// findHolder returns a file of the working tree that keeps a name alive, or nothing. One that defines it comes first.
func (c *checker) findHolder(n name) (holder string) {
	for _, spelling := range n.spellings() {
		for _, hit := range c.now[spelling] {
			if hit.MayHaveMore() && n.isArgument {
				hit = repo.HitIn(hit.File, c.read(version{file: hit.File}), spelling)
			}
			if !n.isIn(hit, spelling) || !n.belongs(hit, c.now) {
				continue
			}
			if n.isArgument || c.defines(hit, n.word) {
				return hit.File
			}
			holder = cmp.Or(holder, hit.File)
		}
	}
	return holder
}

func (c *checker) defines(hit repo.Hit, word string) bool {
	return hasLine(hit, word, definition().MatchString) && c.declarations(version{hit.File, hit.Content})[word]
}

// declaredIn returns the names that a source file declares, and those of their owners.
func declaredIn(file, source string) map[string]bool {
	names := map[string]bool{}
	for _, d := range declarations.Extract(file, []byte(source)) {
		for _, part := range strings.Split(d.FullName(), ".") {
			names[part] = true
		}
	}
	return names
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
	isDistinct, declared := mention.IsIdentifier(n.word) && !c.isUsed(n.word), c.declarations(version{hit.File, hit.Content})
	isHome := n.owner == "" || declared[n.owner] || repo.Stem(path.Base(hit.File)) == n.owner || path.Base(path.Dir(hit.File)) == n.owner
	if repo.IsTest(hit.File) {
		return declared[n.word] && !c.isUsed(n.word) && r.Setting != mention.InProse
	} else if declared[n.word] {
		return isDistinct || isHome && r.Setting != mention.InProse
	}
	isKey := hasLine(hit, n.word, key().MatchString) || repo.IsCode(hit.File) && hasLine(hit, n.word, literal().MatchString)
	return isDistinct && isKey && r.mayMeanKey(n.word)
}

// mayMeanKey reports whether a word of r may be bound to a key or a string. A sample of source
// code makes up its keys, and in prose a name with a capital is as likely a product's.
func (r reference) mayMeanKey(word string) bool {
	if r.Setting == mention.InCode || r.Block.IsData() || word == strings.ToUpper(word) {
		return true
	}
	return r.Setting == mention.InProse && word[0] > 'Z' && r.file.DescribesProject()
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
		file := c.holder(n)
		if file != "" && (n.isArgument || c.declarations(version{file: file})[n.word] || n.word == strings.ToUpper(n.word)) {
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
	a.doubtful = isDefinedHere || isFromTests || n.isArgument && r.Program == ""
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

func (n name) in(file string) Target {
	return Target{Kind: InCode, File: file, Name: n.word, Owner: n.owner, Argument: n.isArgument}
}

// Alive reports which of these names the code still has, in any file.
func Alive(ctx context.Context, tree *repo.Tree, targets []Target) map[Target]bool {
	var phrases []string
	for _, t := range targets {
		phrases = append(phrases, name{t.Name, t.Owner, t.Argument}.phrases()...)
	}
	c, alive := newChecker(ctx, tree, nil), map[Target]bool{}
	c.now = tree.Search(ctx, phrases)
	for _, t := range targets {
		alive[t] = c.holder(name{t.Name, t.Owner, t.Argument}) != "" || !t.Argument && c.namesFile(t.Name)
	}
	return alive
}
