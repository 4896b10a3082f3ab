package drift

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"

	"plugdeck/internal/bom"
	"plugdeck/plugins/sidecar/internal/instructions"
	"plugdeck/plugins/sidecar/internal/markdown"
	"plugdeck/plugins/sidecar/internal/repo"
)

// origin is when a reference was written.
type origin struct {
	// line is the commit that wrote its line, or one that says nearly the same. first is the one that first put its text in the file.
	line, first *repo.Commit
	// edited is the commit that gave the line its exact words.
	edited *repo.Commit
	// moments are the commits in which to look for its target: those two, and then the file's
	// latest change and the latest commit, since a name may be written down before it exists.
	moments []*repo.Commit
}

// document is what history has added to one instruction file.
type document struct {
	// lines has the commit that first had each line.
	lines map[string]*repo.Commit
	// additions are those lines again, oldest first.
	additions []addition
}

type addition struct {
	commit *repo.Commit
	line   string
}

// spaced makes lines equal that differ only in their spacing, as a table's rows do once it is aligned again.
func spaced(line string) string { return strings.Join(strings.Fields(line), " ") }

func (c *checker) readDocument(name string) *document {
	d := &document{lines: map[string]*repo.Commit{}}
	var ids []string
	commits := map[string]*repo.Commit{}
	for _, change := range slices.Backward(c.history().Changes(name)) {
		if change.After != "" && commits[change.After] == nil {
			ids, commits[change.After] = append(ids, change.After), change.Commit
		}
	}
	seen := map[string]bool{}
	c.tree.Git.Blobs(c.ctx, ids, func(id string, content []byte) {
		for written := range strings.Lines(markdown.ReplaceLoneCR(bom.Decode(string(content)))) {
			if seen[written] {
				continue
			}
			seen[strings.Clone(written)] = true
			if line := strings.Clone(spaced(written)); d.lines[line] == nil {
				d.lines[line], d.additions = commits[id], append(d.additions, addition{commits[id], line})
			}
		}
	})
	return d
}

// maxSources is the most documents that one commit may change, for a new file's text to be looked for in them.
const maxSources = 30

// findLineage returns the documents in which a file's text may have been written: itself, the main
// files, and those that lost text in the commit that made it, as after a rename or a split.
func (c *checker) findLineage(file *instructions.File) (documents []*document) {
	h := c.history()
	names := append([]string{file.Path}, file.Names...)
	if file.DescribesProject() {
		names = append(names, path.Join(file.Base, "CLAUDE.md"), path.Join(file.Base, "AGENTS.md"))
	}
	for next := 0; next < len(names) && len(documents) < maxSources; next++ {
		changes := h.Changes(names[next])
		if len(changes) == 0 || slices.Index(names, names[next]) < next {
			continue
		}
		documents = append(documents, c.document(names[next]))
		created := changes[len(changes)-1]
		names = append(names, c.sourcesOf(created)...)
	}
	return documents
}

// sourcesOf returns the documents from which the commit that made a file may have taken its text.
func (c *checker) sourcesOf(created repo.Change) (names []string) {
	for _, name := range created.Commit.Paths {
		if !repo.IsProse(name) {
			continue
		}
		changes := c.history().Changes(name)
		change := changes[slices.IndexFunc(changes, func(other repo.Change) bool { return other.Commit == created.Commit })]
		if change.Before == created.After {
			return []string{name}
		}
		if change.Before != "" && (change.After == "" || instructions.IsMainName(name)) {
			names = append(names, name)
		}
	}
	return names
}

// wordsOf splits text into words in lower case. In a script that has no spaces, each character is one.
func wordsOf(text string) (words []string) {
	separates := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) }
	for field := range strings.FieldsFuncSeq(strings.ToLower(text), separates) {
		if strings.ContainsFunc(field, func(r rune) bool { return r > unicode.MaxLatin1 && unicode.In(r, unspaced...) }) {
			words = append(words, strings.Split(field, "")...)
		} else {
			words = append(words, field)
		}
	}
	return words
}

var unspaced = []*unicode.RangeTable{unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai}

// saysTheSame reports whether a line is an earlier one with a light edit, or one wrapped differently:
// the reference stands between the same two words, or nine tenths of the line's words were there.
func saysTheSame(line, earlier, text string) bool {
	around := func(line string) (before, after []string) {
		at := max(0, repo.IndexWord(line, text))
		return wordsOf(line[:at]), wordsOf(strings.TrimPrefix(line[at:], text))
	}
	before, after := around(line)
	oldBefore, oldAfter := around(earlier)
	hasNeighbours := min(len(before), len(after), len(oldBefore), len(oldAfter)) > 0
	if hasNeighbours && before[len(before)-1] == oldBefore[len(oldBefore)-1] && after[0] == oldAfter[0] {
		return true
	}
	old, words := slices.Concat(oldBefore, oldAfter), slices.Concat(before, after)
	count := len(words)
	added := slices.DeleteFunc(words, func(word string) bool { return slices.Contains(old, word) })
	return 10*len(added) <= count
}

func (c *checker) findOrigin(r reference) origin {
	h := c.history()
	o := origin{line: h.Uncommitted, first: h.Uncommitted, edited: h.Uncommitted}
	line := spaced(r.file.Line(r.file.LineAt(r.Start)))
	for _, d := range c.lineage(r.file) {
		if commit := d.lines[line]; commit != nil && o.edited.Includes(commit) {
			if o.edited = commit; o.line.Includes(commit) {
				o.line = commit
			}
		}
		for _, a := range d.additions {
			if repo.IndexWord(a.line, r.Text) < 0 {
				continue
			}
			if o.first.Includes(a.commit) {
				o.first = a.commit
			}
			if a.commit != o.line && o.line.Includes(a.commit) && saysTheSame(line, a.line, r.Text) {
				o.line = a.commit
			}
		}
	}
	latest := h.Head
	if changes := h.Changes(r.file.Path); len(changes) > 0 {
		latest = changes[0].Commit
	} else if info, err := c.tree.Stat(r.file.Path); err == nil && o.line == h.Uncommitted {
		// A file that was never committed is as old as its last save.
		o.line = cmp.Or(h.AsOf(info.ModTime()), o.line)
		o.edited = o.line
	}
	for _, commit := range []*repo.Commit{o.line, o.first, latest, h.Head} {
		if commit != nil && commit != h.Uncommitted && !slices.Contains(o.moments, commit) {
			o.moments = append(o.moments, commit)
		}
	}
	return o
}
