package drift

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/manifest"
	"plugdeck/plugins/sidecar/internal/repo"
)

// pin is a version on a manifest's line.
type pin struct {
	manifest.Pin
	file string
	keyNames
}

// keyNames are the names in a text and their words, in lower case and without punctuation or filler.
type keyNames struct {
	// names also has the last element of each name that is a path, such as react for @types/react. whole does not.
	names, whole, words []string
}

var (
	nameInText = lazy.Regexp(`[@A-Za-z][\w@./+#-]*`)
	wordInName = lazy.Regexp(`[A-Z]+[a-z0-9]*|[a-z][a-z0-9]*`)
	// ownVersion is the label of the project's own version, which its manifest gives under the bare key.
	ownVersion = lazy.Regexp(`(?i)version[*\s]*[:|][\W]*v?$`)
	// filler are the words of a key that do not say what it is the version of.
	filler = lazy.Set("v version versions min minimum requires required require target tools toolchain add dependency set spec tag git from")
	// familySuffix is what people add to a name, or leave out of it, as in Next.js and Tailwind.
	familySuffix = lazy.Regexp(`^(.{3,})(?:js|css)$`)
	// aliases gives one name to the things that manifests and people call differently.
	aliases = map[string]string{"nvmrc": "node", "golang": "go", "msrv": "rust", "jdk": "java", "jvm": "java"}
)

func namesIn(text string) (k keyNames) {
	for _, name := range nameInText().FindAllString(text, -1) {
		forms := []string{name}
		if strings.Contains(name, "/") {
			forms = append(forms, path.Base(canonical(name)))
		}
		for _, form := range forms {
			parts := slices.DeleteFunc(wordInName().FindAllString(form, -1), func(word string) bool { return filler(strings.ToLower(word)) })
			if joined := strings.ToLower(strings.Join(parts, "")); joined != "" {
				joined = cmp.Or(aliases[joined], familySuffix().ReplaceAllString(joined, "$1"))
				if k.names = append(k.names, joined); form == name {
					k.whole = append(k.whole, joined)
				}
				k.words = append(k.words, strings.Fields(joined+" "+strings.ToLower(strings.Join(parts, " ")))...)
			}
		}
	}
	return k
}

// subject returns the last name in the pin's key, which as a rule is what it is the version of.
func (p pin) subject() string {
	names := nameInText().FindAllString(p.Key, -1)
	return strings.Join(names[max(0, len(names)-1):], "")
}

// holds answers that the pin has r's version.
func (p pin) holds(r reference) answer {
	return answer{target: Target{Kind: InPins, File: p.file, Name: p.Key, Version: r.Name}}
}

func (c *checker) readPins(v version) (pins []pin) {
	for _, found := range manifest.Pins(v.file, c.read(v)) {
		pins = append(pins, pin{found, v.file, c.keyNames(found.Key)})
	}
	return pins
}

// findPinFiles returns the manifests and the other files with versions that the project has or had, the shallowest first.
func (c *checker) findPinFiles() []string {
	files := slices.DeleteFunc(slices.Concat(c.tree.Files, c.history().Files(".")), func(file string) bool { return !manifest.HasPins(file) })
	slices.SortFunc(files, func(a, b string) int { return cmp.Or(strings.Count(a, "/")-strings.Count(b, "/"), cmp.Compare(a, b)) })
	return slices.Compact(files)
}

// agrees reports whether a version that a text gives is a pinned one, to as many places as both have.
func agrees(claimed, pinned string) bool {
	rest, isLonger := strings.CutPrefix(claimed, pinned+".")
	return strings.HasPrefix(pinned+".", claimed+".") || isLonger && strings.Trim(rest, ".0") == ""
}

// The degrees to which the words before a version name a pin.
const (
	sharesWord = iota + 1
	namesIt
	// namesItDirectly means that the name is the last before the version.
	namesItDirectly
	// namesItWhole means that, besides, it is the pin's whole name.
	namesItWhole
)

// closeness returns a function that gives the degree to which r names a pin, or 0.
func closeness(r reference) func(pin) int {
	label := namesIn(r.Label)
	names := label.names
	isOwnVersion := len(names) < 2 && r.Leads && ownVersion().MatchString(r.Label)
	hasDot := strings.Contains(r.Name, ".")
	direct := names[max(0, len(names)-1):]
	if n := len(names); n > 1 {
		direct = []string{names[n-1], familySuffix().ReplaceAllString(names[n-2]+names[n-1], "$1")} // As in "Spring Boot".
	}
	shares := func(a, b []string) bool {
		return slices.ContainsFunc(a, func(s string) bool { return slices.Contains(b, s) })
	}
	return func(p pin) int {
		switch {
		case shares(direct, p.whole):
			return namesItWhole
		case shares(direct, p.names):
			return namesItDirectly
		case hasDot && isOwnVersion && p.names == nil:
			return namesItDirectly - len(names)
		case hasDot && shares(names, p.names):
			return namesIt
		case hasDot && shares(label.words, p.words):
			return sharesWord
		}
		return 0
	}
}

// bestPins returns the first pin of each file that r names most closely, among those that pass a test.
// A package's manifest counts for more than another file, and one for r's own folder for more than the rest.
func (c *checker) bestPins(r reference, at *repo.Commit, passes func(pin) bool) (best []pin) {
	degree, top := closeness(r), 0
	for _, file := range c.pinFiles() {
		v := version{file: file}
		if at != nil {
			if v.content = c.history().Content(at, file); v.content == "" {
				continue
			}
		}
		bonus := 0
		if repo.Below(r.file.Base, path.Dir(file)) {
			bonus += 2
		}
		if manifest.KindOf(file) != "" {
			bonus++
		}
		for _, p := range c.pinsOf(v) {
			switch rank := 4*degree(p) + bonus; {
			case rank < 4 || !passes(p):
			case rank > top:
				best, top = []pin{p}, rank
			case rank == top && best[len(best)-1].file != file:
				best = append(best, p)
			}
		}
	}
	return best
}

// version binds a version to the manifest's line that had it under the same name.
func (c *checker) version(r reference) answer {
	holds := func(p pin) bool { return agrees(r.Name, p.Version) }
	now := c.bestPins(r, nil, func(pin) bool { return true })
	if i := slices.IndexFunc(now, holds); i >= 0 {
		return now[i].holds(r)
	}
	for _, at := range c.origin(r).moments {
		if then := c.bestPins(r, at, holds); len(then) > 0 {
			return c.versionChange(r, at, then, now)
		}
	}
	if len(now) == 0 || closeness(r)(now[0]) < namesItDirectly {
		return answer{}
	}
	// The text may have been behind from the start.
	for _, change := range c.history().Changes(now[0].file) {
		isSamePin := func(p pin) bool { return change.After != "" && p.Key == now[0].Key && holds(p) }
		then := c.pinsOf(version{now[0].file, change.After})
		if i := slices.IndexFunc(then, isSamePin); i >= 0 {
			a := c.versionChange(r, change.Commit, then[i:i+1], now)
			a.unbound = true
			return a
		}
	}
	return answer{state: neverSeen, message: versionMessage(r, now[0]), evidence: "no earlier " + now[0].file + " had that version"}
}

// versionChange answers for the pins that a version was bound to. nearest are those that it names best now.
func (c *checker) versionChange(r reference, at *repo.Commit, then, nearest []pin) answer {
	var current pin
	if len(nearest) > 0 && closeness(r)(nearest[0]) >= max(namesIt, closeness(r)(then[0])) {
		current = nearest[0]
	}
	for _, old := range slices.Backward(then) {
		for _, p := range c.pinsOf(version{file: old.file}) {
			if p.Key == old.Key && agrees(r.Name, p.Version) {
				return p.holds(r)
			} else if p.Key == old.Key {
				current = p
			}
		}
	}
	if slices.ContainsFunc(c.manifests, func(m *manifest.Manifest) bool { return m.File == then[0].file && m.Broken }) {
		return answer{state: unknown}
	}
	target := Target{Kind: InPins, File: then[0].file, Name: then[0].Key, Version: r.Name}
	commit := c.history().Loss(c.ctx, at, target.File, target.HeldBy)
	evidence := fmt.Sprintf("%s had %s for %s until it was %s", target.File, then[0].Version, then[0].subject(), in("changed", commit))
	if current.Version == "" {
		// A library that has gone altogether is reported by its name.
		if closeness(r)(then[0]) < namesIt || len(c.declared()[canonical(then[0].subject())]) == 0 {
			return answer{}
		}
		return answer{state: removed, commit: commit, message: "no manifest asks for " + then[0].subject() + " " + r.Name + " now",
			evidence: evidence}
	}
	numbers := strings.Split(current.Version, ".")
	corrected := strings.Join(numbers[:min(len(numbers), strings.Count(r.Name, ".")+1)], ".")
	if strings.Contains(corrected, ".") && repo.IndexWord(r.file.Line(r.file.LineAt(r.Start)), corrected) >= 0 {
		return answer{} // The line knows of both.
	}
	place := strings.LastIndex(r.Text, r.Name)
	return answer{
		state: changed, doubtful: r.datesAFeature(), commit: commit, message: versionMessage(r, current), replacement: r.Text[:place] +
			corrected + r.Text[place+len(r.Name):],
		evidence: evidence,
	}
}

func versionMessage(r reference, now pin) string {
	return fmt.Sprintf("the text says %s, and %s has %s for %s", r.Name, now.file, now.Version, now.subject())
}

// datesAFeature reports whether r is an aside such as "(Go 1.22)" or "(3.10+)", which as a rule says since
// when something has been possible.
func (r reference) datesAFeature() bool {
	before, after := r.file.Source[:r.Start], r.file.Source[r.Start+len(r.Text):]
	return !r.Leads && strings.HasSuffix(before, "(") && strings.HasPrefix(after, ")") && r.Text != r.Name
}
