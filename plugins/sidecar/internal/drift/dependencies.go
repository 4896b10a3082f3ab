package drift

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"plugdeck/plugins/sidecar/internal/instructions"
	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/manifest"
	"plugdeck/plugins/sidecar/internal/markdown"
	"plugdeck/plugins/sidecar/internal/mention"
	"plugdeck/plugins/sidecar/internal/repo"
)

var (
	stackWords      = lazy.Regexp(`(?i)\b(dependenc(y|ies)|librar(y|ies)|tech(nology|nical)? stack|technologies|stack|frameworks?|crates)\b`)
	dependencyWords = lazy.Regexp(`(?i)\b(dependencies|libraries)\b`)
	usesWords       = lazy.Regexp(`(?i)\b(uses?|using|via|with|powered by|built on|depends on|librar(y|ies)|framework|packages?|crates?)\b`)
	packageName     = lazy.Regexp(`^(@[\w.-]+/)?[A-Za-z][\w.-]{2,}(/[\w.-]+)*$`)
	anyName         = lazy.Regexp(`(@[\w.-]+/)?[A-Za-z][\w./-]*\w`)
	testFolder      = lazy.Set("test tests testdata fixtures __fixtures__ templates template")
	majorSuffix     = lazy.Regexp(`/v\d+$`)
)

// canonical is the form in which package managers and people agree on a name.
func canonical(name string) string {
	if strings.Contains(name, "/v") {
		name = majorSuffix().ReplaceAllString(name, "")
	}
	return strings.ReplaceAll(strings.ToLower(name), "_", "-")
}

// goesBy reports whether people call a dependency name: in full, by its last element or by its scope.
func goesBy(dependency, name string) bool {
	dependency = canonical(dependency)
	return dependency == name || path.Base(dependency) == name || strings.HasSuffix(dependency, "/"+name)
}

// Unreadable reports whether a manifest is broken, and is not a test's or a template's, which may be so on purpose.
func Unreadable(m *manifest.Manifest) bool { return m.Broken && !repo.Within(m.File, testFolder) }

// isDeclared reports whether a manifest has the name, or one of its family, such as name-core or @name/core.
func (c *checker) isDeclared(name string) bool {
	related := func(dependency string) bool {
		return dependency != "" && (repo.IndexWord(canonical(dependency), name) >= 0 || strings.HasPrefix(name, canonical(dependency)+"/"))
	}
	for _, m := range c.Manifests {
		if related(m.Name) || Unreadable(m) {
			return true
		}
		for dependency := range m.Dependencies {
			if related(dependency) {
				return true
			}
		}
	}
	return false
}

// dependencies reports libraries that the text says are used, and that a manifest has dropped.
func (c *checker) dependencies(file *instructions.File) {
	for _, block := range file.Blocks {
		if block.Fenced || underHistory(block) {
			continue
		}
		listed := len(block.Headings) > 0 && stackWords().MatchString(block.Headings[len(block.Headings)-1]) || block.Item && stackWords().MatchString(block.Lead)
		for _, span := range block.Spans {
			at := func(from, to int) ref {
				text := span.Text[from:to]
				return ref{mention.Mention{Text: text, Name: canonical(text), Start: span.Start + from, Block: block}, file}
			}
			if span.Kind == markdown.Code && packageName().MatchString(span.Text) {
				if r := at(0, len(span.Text)); listed || usesWords().MatchString(r.wording()) {
					c.dependency(r, listed)
				}
			} else if span.Kind == markdown.Prose && listed {
				for _, m := range anyName().FindAllStringIndex(span.Text, -1) {
					// In prose, a name is what stands out: in bold, with a capital, or with a hyphen.
					if r := at(m[0], m[1]); strings.HasSuffix(span.Text[:m[0]], "**") || isExported(r.Text) || strings.ContainsAny(r.Text, "-_@") {
						c.dependency(r, listed)
					}
				}
			}
		}
	}
}

func (c *checker) dependency(r ref, listed bool) {
	if len(r.Name) < 3 || c.declared(r.Name) || c.somewhere(r.Name) {
		return
	}
	var name string
	then, since := c.declaredThen(r, func(m *manifest.Manifest) bool {
		for _, name = range slices.Sorted(maps.Keys(m.Dependencies)) {
			if goesBy(name, r.Name) && !repo.Within(m.File, testFolder) {
				return true
			}
		}
		return false
	})
	if then == nil {
		c.neverDeclared(r, listed)
		return
	}
	last := c.Tree.Git.Dropper(c.ctx, since, name, then.File)
	// It may be a tool that is now installed another way, or a word with another sense.
	spellings := []string{name, strings.ReplaceAll(name, "-", "_")}
	if !listed || r.Text != strings.ToLower(r.Text) {
		spellings = append(spellings, r.Text)
	}
	c.after(func() {
		used := c.anyInCode(spellings)
		if stood := c.predates(r, last); !used && (stood || !r.disowned()) || listed && stood && r.Text == name {
			c.stale(r, "dependency", r.Text+" is no longer a dependency", name+" was "+in("removed from "+then.File, last), "")
		}
	}, spellings...)
}

// neverDeclared reports the name that opens an item in a list of dependencies, if no file at all knows it.
func (c *checker) neverDeclared(r ref, listed bool) {
	_, after := r.around()
	alone := strings.HasPrefix(after, "`") || strings.HasPrefix(after, "*")
	if !listed || !r.opens() || !alone || r.Text != strings.ToLower(r.Text) || len(c.Manifests) == 0 || !r.claimed() ||
		!dependencyWords().MatchString(r.lead()+" "+r.heading()) {
		return
	}
	spellings := []string{r.Text, strings.ReplaceAll(r.Text, "-", "_"), path.Base(r.Text)}
	c.after(func() {
		if !slices.ContainsFunc(spellings, func(spelling string) bool { return c.presence[spelling] != repo.Absent }) {
			c.stale(r, "dependency", r.Text+" is not a dependency", "no manifest declares it, and no source file names it", "")
		}
	}, spellings...)
}

var (
	versionClaim = lazy.Regexp("([A-Za-z@][\\w@/.-]*)[*`]*(?::?[*]* +(?:version:? +|\\(v)?|@)`?(?:>= ?|≥ ?|[v^~])?(\\d+(?:\\.\\d+){0,2})(\\+|\\.x)?")
	versionAside = lazy.Regexp(`(?i)\b(since|introduced|added|from|before|until|after|features?|syntax|compatib\w+|tested|ci|matrix|e\.g|recommended|supports?)\b`)
	// quantity follows a number that counts something.
	quantity    = lazy.Regexp(`^(\w|%|[-–,]\d| (times|tests?|files?|seconds?|ms|[KMG]B)\b)`)
	firstNumber = lazy.Regexp(`\d+(\.\d+)*`)
	runtimes    = map[string]manifest.Kind{"go": manifest.Go, "golang": manifest.Go, "node": manifest.Node, "node.js": manifest.Node, "nodejs": manifest.Node,
		"python": manifest.Python, "rust": manifest.Rust, "msrv": manifest.Rust}
)

// versions reports a version of a language or a library that every manifest has moved past.
func (c *checker) versions(file *instructions.File) {
	for _, block := range file.Blocks {
		if block.Fenced || underHistory(block) {
			continue
		}
		text := file.Source[block.Start:block.End]
		for _, m := range versionClaim().FindAllStringSubmatchIndex(text, -1) {
			r := ref{mention.Mention{Text: text[m[0]:m[1]], Name: canonical(text[m[2]:m[3]]), Start: block.Start + m[0], Block: block}, file}
			// The label of a link to another site is in no span.
			own := slices.ContainsFunc(block.Spans, func(s markdown.Span) bool { return s.Start <= r.Start && r.Start < s.Start+len(s.Text) })
			if !own || r.example() || quantity().MatchString(text[m[1]:]) || r.condition() || r.disowned() || versionAside().MatchString(r.wording()) {
				continue
			}
			c.version(r, text[m[4]:m[5]], m[6] >= 0 && text[m[6]] == '+' || strings.ContainsAny(r.Text, ">≥"))
		}
	}
}

func (c *checker) version(r ref, claimed string, orLater bool) {
	kind, isRuntime := runtimes[r.Name]
	if orLater && !isRuntime {
		return // still true
	}
	var file, dependency, current string
	for _, m := range c.Manifests {
		versions := map[string]string{r.Name: m.Runtime}
		if !isRuntime {
			versions = m.Dependencies
		} else if m.Kind != kind || !repo.Below(r.file.Base, m.Dir()) {
			continue
		}
		for declared, version := range versions {
			if name := canonical(declared); name != r.Name && name+".js" != r.Name && (m.Kind != manifest.Go || path.Base(name) != r.Name) || !firstNumber().MatchString(version) {
				continue
			}
			if !behind(claimed, version, isRuntime && kind != manifest.Node) {
				return
			}
			if file == "" || m.Dir() == r.file.Base && file != m.File || file == m.File && version < current {
				file, dependency, current = m.File, declared, version
			}
		}
	}
	if file == "" {
		return
	}
	plain := isRuntime || strings.ContainsAny(r.Text[min(len(r.Name), len(r.Text)):], "v.@") ||
		len(r.line()) < 200 && stackWords().MatchString(r.heading()+" "+r.lead())
	if !plain { // a bare number is a version if it was the right one when written
		then, _ := c.declaredThen(r, func(m *manifest.Manifest) bool {
			was := firstNumber().FindString(m.Dependencies[dependency])
			return m.File == file && strings.HasPrefix(was+".", claimed+".")
		})
		plain = then != nil
	}
	if plain {
		c.stale(r, "version", fmt.Sprintf("the text says %s %s, and the project asks for %s", r.Name, claimed, current), file+" has "+current, "")
	}
}

// behind reports whether claimed is of an earlier series than the lowest that constraint allows.
// A series is a major version, or a minor one where the major is 0 or byMinor is set.
func behind(claimed, constraint string, byMinor bool) bool {
	series := func(version string) (numbers []int) {
		for part := range strings.SplitSeq(firstNumber().FindString(version), ".") {
			number, _ := strconv.Atoi(part) // an absurdly long one counts as the largest
			numbers = append(numbers, number)
		}
		return numbers
	}
	if strings.HasPrefix(constraint, "<") || strings.HasPrefix(constraint, "!") {
		return false
	}
	ours, theirs, length := series(claimed), series(constraint), 1
	if byMinor || ours[0] == 0 {
		length = min(2, len(ours), len(theirs))
	}
	return slices.Compare(ours[:length], theirs[:length]) < 0
}
