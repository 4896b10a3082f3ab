package drift

import (
	"path"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/manifest"
	"plugdeck/plugins/sidecar/internal/mention"
	"plugdeck/plugins/sidecar/internal/repo"
)

// findProgram reports whether the project builds or has a program of that name.
func (c *checker) findProgram(name string) bool {
	builds := func(m *manifest.Manifest) bool {
		return slices.Contains(m.Executables, name) || m.Name != "" && m.Dir() == "." && path.Base(canonical(m.Name)) == name
	}
	isScript := repo.IsCode(name) && len(c.tree.Ending(name)) > 0
	return name == mention.OwnProgram || isScript || slices.ContainsFunc(c.manifests, builds) ||
		len(c.tree.Ending("cmd/"+name))+len(c.tree.Ending("bin/"+name))+len(c.tree.Ending("exe/"+name)) > 0
}

// argumentPhrases returns the ways in which a parser may declare an argument: by its own spelling, or by a name that it derives it from.
func argumentPhrases(c *checker, r reference) []string {
	// A flag by itself in a skill is as likely that of a tool which the skill drives.
	if r.Program != "" && !c.isOwnProgram(r.Program) || r.Program == "" && !r.file.DescribesProject() {
		return nil
	}
	return spellingsOf(r.Name)
}

func spellingsOf(name string) []string {
	bare := strings.TrimPrefix(strings.TrimLeft(name, "-"), "no-")
	title := ""
	for word := range strings.FieldsFuncSeq(bare, func(r rune) bool { return r == '-' }) {
		title += strings.ToUpper(word[:1]) + word[1:]
	}
	if title == "" {
		return nil
	}
	return slices.Compact([]string{bare, strings.ReplaceAll(bare, "-", "_"), bare[:1] + title[1:], title})
}

// argument is a subcommand or a flag, in one of its spellings.
type argument struct {
	name, spelling string
	// alone says that the text gives it no program.
	alone bool
}

// findArgument returns the hits in the working tree that declare an argument.
func (c *checker) findArgument(arg argument) []repo.Hit {
	return slices.DeleteFunc(slices.Clone(c.now[arg.spelling]), func(hit repo.Hit) bool { return !c.declares(hit, arg) })
}

func (c *checker) declares(hit repo.Hit, arg argument) bool {
	if isSource := repo.IsCode(hit.File) || path.Ext(hit.File) == ""; !isSource || repo.IsTest(hit.File) {
		return false
	} else if hit.MayHaveMore() {
		hit = repo.HitIn(hit.File, c.read(version{hit.File, hit.Content}), arg.spelling)
	}
	return arg.isDeclaredIn(hit)
}

// argument binds a subcommand or flag of one of the project's own programs, and a flag that stands by itself.
func (c *checker) argument(r reference) answer {
	spellings := argumentPhrases(c, r)
	var survivors []repo.Hit
	for _, spelling := range spellings {
		hits := c.argumentsNow(argument{r.Name, spelling, r.Program == ""})
		if i := slices.IndexFunc(hits, r.isAtHome); i >= 0 {
			return answer{target: Target{Kind: InCode, File: hits[i].File, Name: spelling, Argument: r.Name}}
		}
		survivors = append(survivors, hits...)
	}
	if spellings == nil || c.isUsedFlag(r.Name) {
		return answer{}
	}
	return lookBack(spellings, func() answer {
		for _, spelling := range spellings {
			arg := argument{r.Name, spelling, r.Program == ""}
			hit, at := c.firstThen(r, spelling, func(hit repo.Hit) bool { return (survivors == nil || r.isAtHome(hit)) && c.declares(hit, arg) })
			if at != nil {
				return c.argumentLoss(r, arg, hit, at, survivors)
			}
		}
		if r.Program == "" || r.Parent != "" || slices.ContainsFunc(spellings, c.isUsed) {
			return answer{}
		}
		return answer{state: neverSeen, message: r.Text + " is not in the code", evidence: "no source file declares it for " + r.Program}
	})
}

// isUsedFlag reports whether name is a flag that the code has in any form. Parsers declare flags in too many ways to ask for more.
func (c *checker) isUsedFlag(name string) bool {
	return strings.HasPrefix(name, "-") && slices.ContainsFunc(spellingsOf(name), c.isUsed)
}

// hasArgument reports whether some parser has a subcommand or flag.
func (c *checker) hasArgument(name string) bool {
	isDeclared := func(spelling string) bool { return len(c.argumentsNow(argument{name: name, spelling: spelling})) > 0 }
	return c.isUsedFlag(name) || slices.ContainsFunc(spellingsOf(name), isDeclared)
}

// argumentLoss answers for an argument whose declaration has gone. survivors are the declarations of that word elsewhere.
func (c *checker) argumentLoss(r reference, arg argument, hit repo.Hit, at *repo.Commit, survivors []repo.Hit) answer {
	commit := c.history().Loss(c.ctx, at, hit.File, func(content string) bool {
		return arg.isDeclaredIn(repo.HitIn(hit.File, content, arg.spelling))
	})
	hasMoved := func(other repo.Hit) bool {
		isNew := !c.history().Had(commit, other.File) || commit.Hash == ""
		for _, change := range c.history().Changes(other.File) {
			isNew = isNew || change.Commit == commit && !c.held(change.Before, arg.spelling)
		}
		return isNew || path.Ext(other.File) != path.Ext(hit.File)
	}
	if slices.ContainsFunc(survivors, hasMoved) {
		return answer{}
	}
	evidence := r.Name + " was " + in("removed from "+hit.File, commit)
	return answer{state: removed, commit: commit, message: r.Text + " is no longer in the code", evidence: evidence}
}

// held reports whether some content in history held a phrase.
func (c *checker) held(id, phrase string) bool {
	content, _ := c.tree.Git.Blob(c.ctx, id) // A file that was not there held nothing.
	return repo.HoldsInCode(content, phrase)
}

var (
	// commandCode matches the files and the lines that declare a program's arguments.
	commandCode = lazy.Regexp(`(?i)command|cmd|(\b|_)cli(\b|_)|\bmain\b|\bbin/|\bargs?\b|parser|typer|option|flag|\buse:|\.sh$`)
	// rootFile matches the names of the files that hold a program's top-level commands.
	rootFile = lazy.Set("main __main__ cli root app index args commands program")
	// quoteStart opens a string that is a first argument, a value or a case, and not one of a list.
	quoteStart = lazy.Regexp(`(?:^|^case .*|[(\[{=:]\s*)["'\x60]$`)
	// declarationStart stands before a name that a parser makes into an argument.
	declarationStart = lazy.Regexp(`^(?:(?:pub |async |export )*(?:def|fn|func|function|class|struct|case|desc) +)?$`)
)

// isDeclaredIn reports whether a hit has the argument as a string, a function, a field or a variant, in code that parses arguments.
func (arg argument) isDeclaredIn(hit repo.Hit) bool {
	return slices.ContainsFunc(hit.Lines, func(line string) bool {
		at := repo.IndexWord(line, arg.spelling)
		if at < 0 {
			return false
		}
		before, after := line[:at], line[at+len(arg.spelling):]+"\n"
		var hasForm bool
		if strings.HasPrefix(arg.name, "-") {
			hasForm = strings.HasSuffix(before, "--") || isSet(repo.Hit{Lines: []string{line}}, arg.spelling)
		} else {
			isQuoted := arg.spelling == arg.name && strings.ContainsAny(after[:1], "\"'` ") && strings.ContainsAny(before[max(0, at-1):], "\"'`")
			isDefined := strings.ContainsAny(strings.TrimLeft(after, " ")[:1], "({,):|\n") && declarationStart().MatchString(before)
			hasForm = isQuoted && quoteStart().MatchString(before) || isDefined
		}
		// A flag that stands by itself may be one that the project passed to another program.
		return hasForm && (commandCode().MatchString(line) || !arg.alone && commandCode().MatchString(hit.File))
	})
}

// isAtHome reports whether a declaration stands where r's own would: with its parent command, in a file of its name, or at the top.
func (r reference) isAtHome(hit repo.Hit) bool {
	folder, stem := path.Base(path.Dir(hit.File)), repo.Stem(path.Base(hit.File))
	isNamed := func(name string) bool {
		return name != "" && strings.HasPrefix(canonical(stem), strings.TrimSuffix(name, "s")) || canonical(folder) == name
	}
	isAtTop := rootFile(stem) || stem == repo.Stem(r.Program) || stem == "mod" && rootFile(folder)
	return isNamed(r.Parent) || isNamed(r.Name) || isAtTop
}
