package projectmap

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strings"

	"plugdeck/plugins/internal/declarations"
	"plugdeck/plugins/sidecar/internal/mention"
	"plugdeck/plugins/sidecar/internal/repo"
)

// mainDeclarations returns those that hold much of a folder's code and that other files use. Use alone would
// choose the small helpers that every file calls, and size alone what nothing needs.
func (d *describer) mainDeclarations(n *node) []candidate {
	readme := readText(d.tree, path.Join(n.Path, n.readme()))
	return leaders(d.candidates(n), func(c candidate) float64 {
		uses := d.uses(c, func(user string) float64 {
			if isAside(user) || path.Dir(user) == path.Dir(c.file) {
				return 0.25
			}
			return 1
		})
		// What a framework finds by itself, such as a page, has no users, and is named like its file.
		if isNamesake(c) {
			uses += 0.25
		}
		// A folder's README shows the calls with which its users start.
		shown := 0
		if c.Kind == declarations.Function {
			shown = strings.Count(readme, "."+c.Name+"(") + strings.Count(readme, "::"+c.Name+"(")
		}
		return math.Sqrt(float64(c.lines)) * math.Log1p(4*uses) * float64(1+shown) * d.prominence(c, n.Path)
	})
}

// uses counts the other files that name a declaration. worth says how much one such file counts.
func (d *describer) uses(c candidate, worth func(user string) float64) (uses float64) {
	for _, hit := range d.users[c.Name] {
		if len(hit.Lines) > 0 && hit.File != c.file && sameLanguage(hit.File, c.file) {
			uses += worth(hit.File)
		}
	}
	return uses
}

// prominence is how much a declaration's form says of a folder. A name that is one plain word is in many
// files by chance, and one that several files declare says little of any.
func (d *describer) prominence(c candidate, folder string) float64 {
	isWord := !mention.IsIdentifier(c.Name)
	prominence := 1.0
	for _, factor := range []struct {
		applies bool
		by      float64
	}{
		{isWord && c.Kind != declarations.Type, 0.6},
		{!c.Public, 0.5},
		{c.Kind == declarations.Type, 1.3},
		{c.Kind == declarations.Constant || c.Kind == declarations.Variable, 0.5},
		{isNamesake(c), 1.5},
		{echoes(c, folder), 1.5},
	} {
		if factor.applies {
			prominence *= factor.by
		}
	}
	if c.Kind == declarations.Type && plain(c.Name) == plain(path.Base(folder)) {
		return 2 * prominence // It is what the folder is for, however many others have one.
	}
	return prominence / math.Sqrt(float64(d.declarers[c.Name]))
}

// echoes reports whether a declaration's name has that of a folder in it.
func echoes(c candidate, folder string) bool {
	return strings.Contains(plain(c.Name), strings.TrimSuffix(plain(path.Base(folder)), "s"))
}

// isNamesake reports whether a declaration has the name of its file, which makes it what that file is for.
func isNamesake(c candidate) bool { return plain(c.Name) == plain(repo.Stem(path.Base(c.file))) }

func plain(name string) string {
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(name, "_", ""), "-", ""))
}

// isMinor reports whether a declaration speaks for a folder only if nothing else does:
// a private helper, a function with a name such as find, or a value that stands for an error.
func isMinor(c candidate) bool {
	isForCrate := strings.HasPrefix(c.Signature, "pub(") // Most of a Rust program is no more public than that.
	isPrivate := !c.Public && !isForCrate || c.Name[0] == '_'
	isVerb := c.Kind == declarations.Function && !mention.IsIdentifier(c.Name) && c.Name == strings.ToLower(c.Name)
	return isPrivate || isVerb || c.Kind == declarations.Variable && strings.HasPrefix(c.Name, "Err")
}

// sameFileFactor lowers the score of a declaration for each that was taken from its file, so that one file does not describe a folder.
const sameFileFactor = 0.6

// leaders returns the candidates with the highest scores, each name once, and none that scores 0.
func leaders(all []candidate, score func(candidate) float64) (best []candidate) {
	type scored struct {
		candidate
		score float64
	}
	var left []scored
	for _, c := range all {
		if s := score(c); s > 0 {
			left = append(left, scored{c, s})
		}
	}
	if major := slices.DeleteFunc(slices.Clone(left), func(s scored) bool { return isMinor(s.candidate) }); len(major) > 0 {
		left = major
	}
	for len(left) > 0 && len(best) < namesShown {
		next := slices.MaxFunc(left, func(a, b scored) int { return cmp.Or(cmp.Compare(a.score, b.score), cmp.Compare(b.Name, a.Name)) })
		best = append(best, next.candidate)
		left = slices.DeleteFunc(left, func(s scored) bool { return s.Name == next.Name })
		for i := range left {
			if left[i].file == next.file {
				left[i].score *= sameFileFactor
			}
		}
	}
	return best
}
