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
	// writtenAfter means that the target had gone by then.
	writtenAfter
	// toldOf means that the words around the reference were written by someone who knew: in the commit
	// that took the target away, or later, as part of a long explanation or with a word that says so.
	toldOf
	// neverThere means that history does not know the target.
	neverThere
)

// syntax is a column of the table.
type syntax int

const (
	// asserted is a link, an import or a runner's target. Each fails unless its target exists.
	asserted syntax = iota
	// run is a name in a command that is there to be run: in a block, or at the head of an entry.
	run
	// listed is a name at the head of an entry in a list, a table or a diagram whose entries mostly hold.
	listed
	// mentioned is a name in a sentence, which may say anything of it.
	mentioned
	// vague is a name that may mean something else, or that stands in a template.
	vague
)

// isStale judges a reference whose target is not there. What it does not call stale is a suspect.
var isStale = [...][5]bool{
	//             asserted, run, listed, mentioned, vague
	brokeLater:   {true, true, true, true, false},
	writtenAfter: {true, true, true, false, false},
	toldOf:       {true, true, false, false, false},
	neverThere:   {true, false, false, false, false},
}

// saysRemoved is the only wording that is read. Once a stale line has been rewritten, history cannot tell whether that mended it.
var saysRemoved = lazy.Regexp(`(?i)\b(removed|deleted|dropped|retired|renamed|replaced|gone|no longer|former(ly)?|previously|used to)\b`)

func (c *checker) situation(r reference, a answer) situation {
	if a.state == neverSeen {
		return neverThere
	}
	o := c.origin(r)
	before, after := r.around()
	switch {
	case !o.phrase.Includes(a.commit):
		return brokeLater
	case o.phrase == a.commit, r.isFarIn(), saysRemoved().MatchString(before + after):
		return toldOf
	case !o.first.Includes(a.commit):
		return brokeLater
	}
	return writtenAfter
}

// list identifies the entries of one list, table or diagram.
type list struct {
	file          *instructions.File
	heading, lead string
	diagram       *markdown.Block
}

func listOf(r reference) list {
	if r.Block.Fenced {
		return list{diagram: r.Block}
	}
	return list{file: r.file, heading: path.Join(r.Block.Headings...), lead: r.Block.Lead}
}

// soundness counts, for each list, the entries that hold or once did, less those that do not.
func (c *checker) soundness(answers []answer) map[list]int {
	count := map[list]int{}
	for i, r := range c.references {
		switch a := answers[i]; {
		case !r.Leads, a.state == unknown, a.state == present && a.targets == nil:
		case a.state == present, c.situation(r, a) == brokeLater:
			count[listOf(r)]++
		default:
			count[listOf(r)]--
		}
	}
	return count
}

func (c *checker) syntax(r reference, a answer, soundness map[list]int) syntax {
	// What left in the commit that added a submodule may have moved there.
	mayHaveMoved := a.commit != nil && r.Kind != mention.Path && slices.ContainsFunc(c.tree.Foreign, func(submodule string) bool {
		changes := c.history().Changes(submodule)
		return len(changes) > 0 && changes[len(changes)-1].Commit == a.commit
	})
	switch {
	case a.asserted:
		return asserted
	case a.doubtful, mayHaveMoved, !r.file.DescribesProject() && c.mayBeMadeUp(r, a):
		return vague
	case r.Setting == mention.InCommand && (r.Block.Fenced || r.Block.Item), r.Leads && strings.HasPrefix(r.Text, "./"):
		return run
	case r.Leads && soundness[listOf(r)] > 0:
		return listed
	}
	return mentioned
}

// mayBeMadeUp reports whether a file that describes a piece of work may mean to name what is not there. A plan
// names what it will make, and a block shows what the output should look like. A skill that has been edited
// since its target went may be the one that installs it.
func (c *checker) mayBeMadeUp(r reference, a answer) bool {
	changes := c.history().Changes(r.file.Path)
	isEditedSince := len(changes) > 0 && a.commit != nil && changes[0].Commit.Includes(a.commit)
	return r.file.Kind == instructions.Plan || r.Block.Fenced && r.Setting != mention.InCommand || isEditedSince
}

func (c *checker) judge(answers []answer) *Result {
	result, soundness := &Result{}, c.soundness(answers)
	// A diagram's entries are not reported under a folder that is.
	reportedFolder := map[*markdown.Block]string{}
	for i, r := range c.references {
		a, isPlan := answers[i], r.file.Kind == instructions.Plan
		for _, target := range a.targets {
			if !isPlan && !r.file.Exempts(r.Start) {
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
		row := c.situation(r, a)
		if row != brokeLater && !r.file.DescribesProject() && (r.Kind != mention.Link || isPlan) {
			continue
		}
		if !isStale[row][c.syntax(r, a, soundness)] {
			result.Suspects.Add(r.file, r.Start, describe(r, a))
		} else if result.Findings.Add(r.file, r.Start, describe(r, a)); r.Setting == mention.InDiagram {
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
