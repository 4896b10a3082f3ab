package drift

import (
	"path"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/mention"
	"plugdeck/plugins/sidecar/internal/repo"
)

// isVague reports whether r may mean something other than a former path.
func (c *checker) isVague(r reference, former string) bool {
	isUnmarked := !mention.HasExtension(r.Name) && !strings.HasSuffix(r.Name, "/")
	switch {
	case isUnmarked && (path.IsAbs(r.Name) || r.Setting == mention.InProse):
		return true // It may be the route of a URL, or words with slashes.
	case r.Setting == mention.InSample && r.isPlain():
		return true // A sample or a remark may give it from any folder.
	case r.Setting == mention.InDiagram && r.Start == r.Block.Start && r.isPlain():
		return former != path.Join(r.file.Base, r.ending()) || c.isOwnProgram(r.ending()) // The top line may be the project's own name.
	case r.Setting == mention.InCommand && r.isPlain() && c.isOwnProgram(r.ending()):
		return true // So may the folder that a command enters after a clone.
	}
	return c.mayBeFilledLater(r, former) || c.isByChance(r, former) || c.mayMeanNamesake(r, former)
}

// mayBeFilledLater reports whether r says where files will go, since git keeps no empty folder.
// It is then a pattern for documents, or a data file in a folder that the code still names.
func (c *checker) mayBeFilledLater(r reference, former string) bool {
	folder := r.folder()
	isNamedByCode := strings.ContainsAny(folder, "./") && !c.tree.Listed(folder) && c.isUsed(folder)
	return isNamedByCode && !repo.IsCode(r.ending()) || strings.ContainsAny(r.Text, "<{") && !c.wasSource(former)
}

// mayMeanNamesake reports whether r may mean another path of its name. So may a skill's src/main.rs, where every package has one.
func (c *checker) mayMeanNamesake(r reference, former string) bool {
	namesakes := c.tree.Ending(r.ending())
	if !r.file.DescribesProject() {
		return r.isPlain() || len(namesakes) > 1
	}
	// A name such as spec.json may be any file of that name, and core/ any folder that was there when it was written.
	mayBeMeant := func(other string) bool {
		return mention.HasExtension(other) || c.history().Had(c.origin(r).first, other)
	}
	return r.isPlain() && (!repo.Below(former, r.file.Base) || slices.ContainsFunc(namesakes, mayBeMeant))
}

// oneWord matches a name of one word, with or without an extension.
var oneWord = lazy.Regexp(`^\pL\p{Ll}*(\.\w+)?$`)

// isByChance reports whether r is tied to a former path by no more than its end, and that end may match by chance.
func (c *checker) isByChance(r reference, former string) bool {
	// Advice and examples use names of one word too, such as helpers.go or tests/.
	headsEntry := r.Leads && r.Dir == ""
	isProductCode := repo.IsCode(former) && !repo.IsTest(former)
	isCommonWord := oneWord().MatchString(r.ending()) && !headsEntry && !isProductCode
	// A document may name another package's source file, but hardly its folders, nor the data of some example.
	isInExample := repo.IsTest(former) && !repo.IsTest(r.ending())
	isForeign := !repo.IsCode(former) && (isInExample || !repo.Below(former, r.file.Base))
	if !isCommonWord && !isForeign {
		return false
	}
	own, above := r.places()
	tiers := c.tiers(r, own, above)
	return !slices.Contains(slices.Concat(tiers[:len(tiers)-1]...), former)
}

// isBare reports whether r is a name with no folder.
func (r reference) isBare() bool {
	return r.Kind == mention.Path && !strings.Contains(path.Join(r.Dir, r.ending()), "/") && !strings.HasPrefix(r.Name, "./")
}

// isPlain reports whether r is the bare name of something other than a file of code.
func (r reference) isPlain() bool { return r.isBare() && !repo.IsCode(r.ending()) }
