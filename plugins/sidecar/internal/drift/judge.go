package drift

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/instructions"
	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/markdown"
	"plugdeck/plugins/sidecar/internal/mention"
	"plugdeck/plugins/sidecar/internal/repo"
)

// situation is a row of the table.
type situation int

const (
	// brokeLater means that the file named the target before it went.
	brokeLater situation = iota
	// writtenAfter means that the target had gone when the file named it.
	writtenAfter
	// toldOf means that the words around the reference may tell of the removal.
	toldOf
	// neverThere means that history does not know the target.
	neverThere
)

// syntax is a column of the table.
type syntax int

const (
	// asserted is a link, an import or a runner's target. Each fails unless its target exists.
	asserted syntax = iota
	// listed is a name in a command that is there to be run, or the name that an entry is about.
	listed
	// mentioned is a name in a sentence, which may say anything of it.
	mentioned
	// vague is a name that may mean something else, or that stands in a template.
	vague
)

// isStale judges a reference whose target is not there. What it does not call stale is a suspect.
var isStale = [...][4]bool{
	//             asserted, listed, mentioned, vague
	brokeLater:   {true, true, true, false},
	writtenAfter: {true, true, false, false},
	toldOf:       {true, false, false, false},
	neverThere:   {true, false, false, false},
}

// These two are the only wording that is read, where history cannot tell.
var (
	// saysRemoved decides whether a line was mended when it was rewritten after a removal.
	saysRemoved = lazy.Regexp(`(?i)\b(removed|deleted|dropped|retired|renamed|replaced|gone|no longer|former(ly)?|previously|used to)\b`)
	// denies matches what stands before a name that a line warns against or calls old, which is as true once that has gone.
	denies = lazy.Regexp("(?i)(\\b(no|instead of|rather than|renamed from|formerly)|(\\bnot|\\bnever|n't)[*]*( use| add)?)[ *`]+$")
)

func (r reference) isDenied() bool {
	before, _ := r.around()
	return denies().MatchString(before)
}

// situation returns the row for a reference. A diagram that also names what was never there may show some other project.
func (c *checker) situation(r reference, a answer, isAmongUnseen bool) situation {
	if a.state == neverSeen {
		return neverThere
	}
	o := c.origin(r)
	before, after := r.around()
	switch {
	case a.successor != "" && namesPath(before+" "+after, a.successor):
		return toldOf
	case !o.phrase.Includes(a.commit):
		return brokeLater
	case o.phrase == a.commit && a.successor == "", saysRemoved().MatchString(r.Block.Lead + before + after):
		return toldOf
	case o.first.Includes(a.commit) && isAmongUnseen && r.Setting == mention.InDiagram:
		return neverThere
	case o.first.Includes(a.commit):
		return writtenAfter
	case r.isFarIn(), r.Kind == mention.Dependency && r.Setting == mention.InProse:
		return toldOf // Among new words, a plain one may have another sense.
	}
	return brokeLater
}

// namesPath reports whether a text has a path, or the end of it from its folder on.
func namesPath(text, name string) bool {
	return repo.IndexWord(text, path.Join(path.Base(path.Dir(name)), path.Base(name))) >= 0
}

func (c *checker) syntax(r reference, a answer) syntax {
	switch {
	case r.isDenied(), c.mayHaveMoved(r, a), a.state == neverSeen && !r.file.DescribesProject():
		return vague
	case a.asserted:
		return asserted
	case a.doubtful, !a.isSource && c.isSpelledOut(r), !r.file.DescribesProject() && c.mayBeMadeUp(r, a):
		return vague
	case r.Leads, r.Setting == mention.InCommand && (r.Block.Fenced || r.Block.Item):
		return listed
	}
	return mentioned
}

// mayHaveMoved reports whether a target left in a commit that changed a submodule, and r would still hold if it went there.
func (c *checker) mayHaveMoved(r reference, a answer) bool {
	own, _ := r.places()
	isChanged := func(submodule string) bool { return a.commit != nil && slices.Contains(a.commit.Paths, submodule) }
	return a.replacement == "" && slices.ContainsFunc(c.tree.Foreign, isChanged) && !slices.ContainsFunc(own, c.history().Knows)
}

// spelling returns what r names in full, if the code would have to hold that to keep it true, and would not hold it by chance.
func (r reference) spelling() string {
	switch {
	case r.Kind == mention.Path && strings.ContainsAny(r.ending(), "./"):
		return r.ending()
	case r.Kind == mention.Argument, r.Kind == mention.Symbol && len(mention.Parts(r.Name)) > 1:
		return r.Name
	}
	return ""
}

// isSpelledOut reports whether live code still has r as it is written. The program may make that file, or take that word, when it runs.
func (c *checker) isSpelledOut(r reference) bool {
	return slices.ContainsFunc(c.now[r.spelling()], func(hit repo.Hit) bool {
		isWhole := func(line string) bool { return r.Kind == mention.Path || literal().MatchString(line) }
		return !repo.IsTest(hit.File) && (name{r.Name, r.Parent, true}).belongs(hit, c.now) && hasLine(hit, r.spelling(), isWhole)
	})
}

// mayBeMadeUp reports whether a file that describes a piece of work may mean to name what is not there.
func (c *checker) mayBeMadeUp(r reference, a answer) bool {
	switch changes := c.history().Changes(r.file.Path); {
	case r.file.Kind == instructions.Plan, r.Kind == mention.Path && !a.isSource:
		return true // A plan names what it will make, and a document or a folder of them may be the output.
	case r.Block.Fenced && r.Setting != mention.InCommand, r.Kind == mention.Version:
		return true // A block shows what the output should look like, and a version dates some advice.
	case len(changes) > 0 && a.commit != nil && changes[0].Commit.Includes(a.commit):
		return true // A skill that has been edited since its target went may be the one that installs it.
	}
	return c.isSpelledOut(r)
}

func (c *checker) judge(answers []answer) *Result {
	result := &Result{}
	// A diagram's entries are not reported under a folder that is.
	reportedFolder := map[*markdown.Block]string{}
	hasUnseen := map[*markdown.Block]bool{}
	for i, r := range c.references {
		hasUnseen[r.Block] = hasUnseen[r.Block] || answers[i].state == neverSeen
	}
	for i, r := range c.references {
		a, isPlan := answers[i], r.file.Kind == instructions.Plan
		for _, target := range a.targets {
			if !isPlan && !r.file.Exempts(r.Start) && !r.isDenied() {
				result.Bindings = append(result.Bindings, Binding{r.file.Path, r.file.LineAt(r.Start), r.Text, target})
			}
		}
		if a.state == unknown {
			result.Unknown.Add(r.file, r.Start, describe(r, a))
		}
		folder := reportedFolder[r.Block]
		if a.state == present || a.state == unknown || folder != "" && repo.Below(r.Dir, folder) {
			continue
		}
		// A skill, a command, an agent or a plan names much that is not meant to exist.
		row := c.situation(r, a, hasUnseen[r.Block])
		if row != brokeLater && !r.file.DescribesProject() && (r.Kind != mention.Link || isPlan) {
			continue
		}
		if !isStale[row][c.syntax(r, a)] {
			result.Suspects.Add(r.file, r.Start, describe(r, a))
			continue
		}
		result.Findings.Add(r.file, r.Start, describe(r, a))
		if r.Setting == mention.InDiagram {
			reportedFolder[r.Block] = path.Join(r.Dir, r.Name)
		}
	}
	return result
}

func describe(r reference, a answer) sidecar.Finding {
	f := sidecar.Finding{
		Category: sidecar.Staleness, Severity: sidecar.Medium, Check: cmp.Or(a.check, resolvers[r.Kind].check),
		Reference: r.Text, Message: a.message, Evidence: a.evidence, Replacement: a.replacement,
	}
	if r.Kind == mention.Symbol && r.Setting == mention.InCommand {
		f.Check = "test" // A command names no other symbols.
	}
	switch {
	case r.Kind == mention.Import:
		f.Category, f.Severity = sidecar.Configuration, sidecar.High
	case r.file.Kind == instructions.Plan, f.Check == "lines", f.Check == "anchor":
		f.Severity = sidecar.Low
	case r.file.DescribesProject() && (r.Setting == mention.InCommand || a.replacement != "" && r.Kind != mention.Version):
		f.Severity = sidecar.High
	}
	return f
}
