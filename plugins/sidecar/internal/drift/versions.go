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

// pin is a version on a manifest's line, with the words of its key.
type pin struct {
	Target
	words []string
}

var (
	wordInName = lazy.Regexp(`[A-Z]+[a-z0-9]*|[a-z][a-z0-9]*`)
	// aliases gives one name to the things that manifests and people call differently.
	aliases = map[string]string{
		"nvmrc": "node", "nodejs": "node", "golang": "go", "msrv": "rust", "jdk": "java", "jvm": "java", "tailwindcss": "tailwind",
	}
)

// nameWords returns the words of a key or a label in lower case, each alone and joined to the one before, as in TypeScript.
func nameWords(text string) (words []string) {
	previous := ""
	for _, word := range wordInName().FindAllString(text, -1) {
		if word = strings.ToLower(word); word != "v" && word != "js" && word != "css" {
			words, previous = append(words, previous+word, cmp.Or(aliases[word], word)), word
		}
	}
	return words
}

func (c *checker) readPins(v version) (pins []pin) {
	for _, p := range manifest.Pins(v.file, c.read(v)) {
		pins = append(pins, pin{Target{Kind: InPins, File: v.file, Name: p.Key, Version: p.Version}, nameWords(p.Key)})
	}
	return pins
}

// agrees reports whether a version that a text gives is a pinned one, to as many places as both have.
func agrees(claimed, pinned string) bool {
	rest, isLonger := strings.CutPrefix(claimed, pinned+".")
	return strings.HasPrefix(pinned+".", claimed+".") || isLonger && strings.Trim(rest, ".0") == ""
}

const fullMatch = 10

// match says how well a label names a pin, from 0 to fullMatch: by the share of the key's words that it has.
func (p pin) match(label []string) int {
	// Every other key has the word version, so that counts only where it is the whole key.
	shared := filter(p.words, func(word string) bool {
		return slices.Contains(label, word) && (word != "version" || len(p.words) == 2)
	})
	return (fullMatch*len(shared) + len(p.words) - 1) / max(1, len(p.words))
}

// bestPins returns the pins of a commit, or of the working tree for nil, that pass a test and that r's label names best.
func (c *checker) bestPins(r reference, at *repo.Commit, passes func(pin) bool) (best []pin) {
	label, top := nameWords(r.Label), 0
	if !strings.Contains(r.Name, ".") {
		label = label[max(0, len(label)-2):] // A whole number must follow its name directly.
	}
	if len(label) > 4 || r.Block.Fenced {
		label = filter(label, func(word string) bool { return word != "version" }) // The project's own version is an entry by itself.
	}
	if r.mayBeOwnVersion() {
		label = append(label, "version")
	}
	isNamedInFull := false
	for _, file := range c.pinFiles() {
		v := version{file: file}
		if at != nil {
			if v.content = c.history().Content(at, file); v.content == "" {
				continue
			}
		}
		for _, p := range c.pins(v) {
			isNamedInFull = isNamedInFull || p.match(label) == fullMatch
			if !passes(p) || p.match(label) == 0 {
				continue
			}
			rank := p.match(label)
			if repo.Below(r.file.Base, path.Dir(file)) {
				rank++
			}
			if manifest.KindOf(file) != "" {
				rank += 4 // A package's manifest says what it needs, and other files only what someone uses.
			}
			if rank > top {
				best, top = nil, rank
			}
			if rank == top {
				best = append(best, p)
			}
		}
	}
	// Where there is a svelte, Svelte 4 is no version of svelte-check.
	return filter(best, func(p pin) bool { return !isNamedInFull || p.match(label) == fullMatch })
}

// version binds a version to the manifest's line that had it under the same name.
func (c *checker) version(r reference) answer {
	hasNumber := func(p pin) bool { return agrees(r.Name, p.Version) }
	then, at := bind(c, r, func(at *repo.Commit) []pin { return c.bestPins(r, at, hasNumber) })
	now := c.bestPins(r, nil, func(p pin) bool {
		if at != nil {
			return p.follows(then[0]) // A line may move within its manifest, or to another one, and keeps the end of its key.
		}
		// A number that no manifest had is worth a look only right after the whole of a name.
		return hasNumber(p) || r.Text != r.Name && p.match(nameWords(r.Text)) == fullMatch
	})
	for _, old := range then {
		now = append(filter(c.pins(version{file: old.File}), func(p pin) bool { return p.Name == old.Name }), now...)
	}
	if i := slices.IndexFunc(now, hasNumber); i >= 0 {
		return holds(Target{Kind: InPins, File: now[i].File, Name: now[i].Name, Version: r.Name})
	} else if at == nil && len(now) == 0 {
		return answer{}
	}
	a := answer{state: neverSeen, evidence: "no manifest had that version when the line was written"}
	if at != nil {
		if a = c.loss(Target{Kind: InPins, File: then[0].File, Name: then[0].Name, Version: r.Name}, at, ""); a.state == unknown {
			return a
		}
		a.evidence = fmt.Sprintf("%s had %s for %s until it was changed in %s", then[0].File, then[0].Version, then[0].subject(), a.commit)
		a.message = "no manifest asks for " + then[0].subject() + " " + r.Name + " now"
		a.doubtful = r.isAside() && !r.mayBeOwnVersion()
	}
	if len(now) == 0 {
		if c.librariesAt(nil)[canonical(then[0].subject())].File == "" {
			return answer{} // A library that has gone altogether is reported by its name.
		}
		return a
	}
	numbers := strings.Split(now[0].Version, ".")
	corrected := strings.Join(numbers[:min(len(numbers), strings.Count(r.Name, ".")+1)], ".")
	if r.alsoGives(corrected) {
		return answer{} // The line knows of both.
	}
	a.message = fmt.Sprintf("the text says %s, and %s has %s for %s", r.Name, now[0].File, now[0].Version, now[0].subject())
	// A list such as "18, 20 and 22" takes more than a new number.
	_, after := r.around()
	isInList := repo.IndexWord(after[:min(len(after), 20)], corrected) >= 0
	if place := strings.LastIndex(r.Text, r.Name); at != nil && !isInList {
		a.replacement = r.Text[:place] + corrected + r.Text[place+len(r.Name):]
	}
	return a
}

// alsoGives reports whether r's line has another version too, as in "from 2.1 to 4.0" or "from 2.x to 4.x".
func (r reference) alsoGives(version string) bool {
	if !strings.Contains(version, ".") {
		version += ".x"
	}
	return repo.IndexWord(r.line(), version) >= 0
}

// subject returns the last name in the pin's key, which as a rule is what it is the version of.
func (p pin) subject() string {
	key := strings.TrimSpace(p.Name)
	return key[strings.LastIndexAny(key, " \"'({")+1:]
}

// follows reports whether p is what has become of an earlier pin.
func (p pin) follows(old pin) bool { return p.subject() == old.subject() && p.subject() != "version" }

// openingLines is how many lines at the top of a document introduce the project.
const openingLines = 20

// mayBeOwnVersion reports whether r has the form and the place of the project's own version, as in "Shop is a server (v1.2.3)".
func (r reference) mayBeOwnVersion() bool {
	isSetApart := strings.HasSuffix(r.Text, "v"+r.Name) && strings.ContainsAny(r.Text, "(:")
	return isSetApart && strings.Count(r.Name, ".") == 2 && r.file.LineAt(r.Start) <= openingLines
}

// isAside reports whether a version stands where it may date a feature or a test, and not say what the
// project has: in a heading, by itself in parentheses, or far into a paragraph.
func (r reference) isAside() bool {
	before, after := r.around()
	isEnclosed := strings.HasSuffix(before, "(") && strings.HasPrefix(after, ")") && r.Text != r.Name
	return isEnclosed || r.isFarIn() || !r.Block.Fenced && strings.HasPrefix(before, "#")
}
