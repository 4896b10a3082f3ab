package drift

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"sync"

	"plugdeck/plugins/internal/declarations"
	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/manifest"
	"plugdeck/plugins/sidecar/internal/repo"
)

// name is something in the code that a reference depends on: a symbol, a subcommand or a flag.
type name struct {
	word string
	// owner is the type, module or command before it.
	owner      string
	isArgument bool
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
	// key has the name as a key or a field, and literal as a string of its own, a field's tag or a variable of the environment.
	key     = lazy.Regexp(`^\W*(?:\w+\.)?§\W?\s*[:=]`)
	literal = lazy.Regexp("[\"'`]§[\"'`]|:\"§,|(?:env\\.|\\$\\{?)§")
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
	return hasLine(hit, word, definition().MatchString) && c.declarations(version{hit.File, hit.Content})[word] != ""
}

// declaredIn returns the names that a source file declares and those of their owners, each with its kind.
// It also has each name after its innermost owner and a dot.
func declaredIn(file, source string) map[string]declarations.Kind {
	kinds := map[string]declarations.Kind{}
	for _, d := range declarations.Extract(file, []byte(source)) {
		for owner := range strings.SplitSeq(d.Owner, ".") {
			kinds[owner] = declarations.Type
		}
		kinds[d.Owner[strings.LastIndexByte(d.Owner, '.')+1:]+"."+d.Name] = d.Kind
		if d.Kind != declarations.Field || kinds[d.Name] == "" {
			kinds[d.Name] = d.Kind
		}
	}
	return kinds
}

// in returns the target that the name is in a file.
func (n name) in(file string) Target {
	return Target{Kind: InCode, File: file, Name: n.word, Owner: n.owner, Argument: n.isArgument}
}

// Alive reports which of these names, libraries and runners' targets the project still has, in any file.
func Alive(ctx context.Context, tree *repo.Tree, targets []Target) map[Target]bool {
	var phrases []string
	for _, t := range targets {
		phrases = slices.Concat(phrases, name{t.Name, t.Owner, t.Argument}.phrases(), importNames(t.Name))
	}
	c, alive := newChecker(ctx, tree, nil), map[Target]bool{}
	c.now = tree.Search(ctx, phrases)
	manifests := sync.OnceValue(func() []*manifest.Manifest { return manifest.Load(tree) })
	for _, t := range targets {
		switch n := (name{t.Name, t.Owner, t.Argument}); {
		case t.Kind == InTargets:
			kind := manifest.KindOf(t.File)
			alive[t] = slices.ContainsFunc(manifests(), func(m *manifest.Manifest) bool { return m.Kind == kind && hasTarget(m, t.Name) })
		case t.Member:
			alive[t] = c.declarer(n) != ""
		default:
			isImported := t.Kind == InDependencies && slices.ContainsFunc(importNames(t.Name), c.isUsed)
			alive[t] = isImported || c.holder(n) != "" || !t.Argument && c.namesFile(t.Name)
		}
	}
	return alive
}
