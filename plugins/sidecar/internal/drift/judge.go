package drift

import (
	"cmp"
	"maps"
	"path"
	"strings"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/instructions"
	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/markdown"
	"plugdeck/plugins/sidecar/internal/mention"
	"plugdeck/plugins/sidecar/internal/repo"
)

// verdict is what is made of an answer.
type verdict int

const (
	nothing verdict = iota
	suspect
	stale
)

// situation is a row of the table.
type situation int

const (
	// brokeLater means that the target changed or went after the line was written, so the line cannot be telling of that.
	brokeLater situation = iota
	// rewordedSince means that the file named the target before it went, and a later commit rewrote the line.
	rewordedSince
	// goneBefore means that the line was written when the target had gone, or by the commit that took it away.
	goneBefore
	// toldOf means that the line is newer than the change, and says that something was removed.
	toldOf
	// neverThere means that history does not know the target.
	neverThere
)

// syntax is a column of the table.
type syntax int

const (
	// asserted is a link, an import or a runner's target. Each fails unless its target exists.
	asserted syntax = iota
	// shown is a name in a command, or at the head of an entry in a list, a table or a diagram whose entries are mostly there.
	shown
	// mentioned is any other name. Its sentence may say anything of it.
	mentioned
)

// verdicts judges the files that describe the project. The other kinds describe a piece of work, which
// may be done anywhere, so only the first row and their links count.
var verdicts = [...][3]verdict{
	//             asserted, shown, mentioned
	brokeLater:    {stale, stale, stale},
	rewordedSince: {stale, stale, stale},
	goneBefore:    {stale, stale, suspect},
	toldOf:        {stale, suspect, suspect},
	neverThere:    {stale, suspect, suspect},
}

// saysRemoved is the only wording that is read. History cannot tell a line that was left behind from one that tells of the change.
var saysRemoved = lazy.Regexp(`(?i)\b(removed|deleted|dropped|retired|renamed|replaced|gone|no longer|former(ly)?|` +
	`previously|used to|rid of)\b`)

func (c *checker) situation(r reference, a answer) situation {
	if a.state == neverSeen {
		return neverThere
	}
	o, isBound := c.origin(r), !a.unbound && !a.doubtful
	switch {
	case isBound && !o.edited.Includes(a.commit):
		return brokeLater
	case saysRemoved().MatchString(strings.Replace(r.file.Line(r.file.LineAt(r.Start)), r.Text, "", 1)):
		return toldOf
	case isBound && !o.line.Includes(a.commit):
		return brokeLater
	case isBound && !o.first.Includes(a.commit) && o.line != a.commit:
		return rewordedSince
	}
	return goneBefore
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
	return list{file: r.file, heading: strings.Join(r.Block.Headings, "\n"), lead: r.Block.Lead}
}

// soundLists returns the lists in which most items begin with something that is there, or was when the item was written.
func (c *checker) soundLists(references []reference, answers []answer) map[list]bool {
	sound, unsound := map[list]map[int]bool{}, map[list]map[int]bool{}
	for i, r := range references {
		tally := unsound
		if a := answers[i]; a.state == present || a.state == unknown || c.situation(r, a) == brokeLater {
			tally = sound
		}
		if r.Leads {
			if tally[listOf(r)] == nil {
				tally[listOf(r)] = map[int]bool{}
			}
			tally[listOf(r)][r.Start] = true
		}
	}
	lists := map[list]bool{}
	for l, items := range sound {
		// One item may be read as several kinds of reference, and is unsound if any of them is.
		maps.DeleteFunc(items, func(start int, _ bool) bool { return unsound[l][start] })
		lists[l] = len(items) > len(unsound[l])
	}
	return lists
}

func syntaxOf(r reference, a answer, soundLists map[list]bool) syntax {
	isRun := r.Setting == mention.InCommand || r.Leads && strings.HasPrefix(r.Text, "./")
	switch {
	case a.certain:
		return asserted
	case a.doubtful:
		return mentioned
	case r.Kind == mention.Version && r.Leads:
		return shown
	case isRun, r.Leads && soundLists[listOf(r)]:
		return shown
	}
	return mentioned
}

func decide(r reference, row situation, column syntax) verdict {
	isLink := r.Kind == mention.Link && r.file.Kind != instructions.Plan
	if row != brokeLater && !r.file.DescribesProject() && !isLink {
		return nothing
	}
	return verdicts[row][column]
}

var doubts = map[situation]string{
	goneBefore: "; the line may mean something else",
	toldOf:     "; the line seems to tell of that",
}

func (c *checker) judge(references []reference, answers []answer) *Result {
	result, sound := &Result{}, c.soundLists(references, answers)
	// A diagram's entries are not reported under a folder that is.
	reportedFolder := map[*markdown.Block]string{}
	for i, r := range references {
		a := answers[i]
		switch a.state {
		case present:
			if a.target.File != "" && r.file.Kind != instructions.Plan && !r.file.Exempts(r.Start) {
				result.Bindings = append(result.Bindings, Binding{r.file.Path, r.file.LineAt(r.Start), r.Text, a.target})
			}
			continue
		case unknown:
			result.Unknown.Add(r.file, r.Start, describe(r, a))
			continue
		}
		if folder := reportedFolder[r.Block]; folder != "" && r.Setting == mention.InDiagram && repo.Below(r.Dir, folder) {
			continue
		}
		row := c.situation(r, a)
		switch decide(r, row, syntaxOf(r, a, sound)) {
		case stale:
			if result.Findings.Add(r.file, r.Start, describe(r, a)); r.Setting == mention.InDiagram {
				reportedFolder[r.Block] = path.Join(r.Dir, r.Name)
			}
		case suspect:
			a.evidence += doubts[row]
			result.Suspects.Add(r.file, r.Start, describe(r, a))
		}
	}
	return result
}

func describe(r reference, a answer) sidecar.Finding {
	f := sidecar.Finding{
		Category: sidecar.Staleness, Severity: sidecar.Medium, Check: cmp.Or(a.check, resolvers[r.Kind].check),
		Reference: r.Text, Message: a.message, Evidence: a.evidence, Replacement: a.replacement,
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
