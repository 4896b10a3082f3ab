package drift

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode"

	"plugdeck/internal/bom"
	"plugdeck/plugins/sidecar/internal/instructions"
	"plugdeck/plugins/sidecar/internal/markdown"
	"plugdeck/plugins/sidecar/internal/repo"
)

// origin is when a reference was written.
type origin struct {
	// phrase is the commit that put it between the words that stand around it, and first the one that first put it in the file.
	phrase, first *repo.Commit
	// moments are the commits in which to look for its target: those two, and then the file's
	// latest change and the latest commit, since a name may be written down before it exists.
	moments []*repo.Commit
}

// passage is a paragraph, and the commit that first had it.
type passage struct {
	commit *repo.Commit
	text   string
	// words is [wordsOf] the text.
	words func() string
}

// wordsOf leaves out markup and spacing, so that a sentence is the same when it is wrapped again or put in a table.
func wordsOf(text string) string {
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) && r != '_' }
	return " " + strings.Join(strings.FieldsFunc(text, isSeparator), " ") + " "
}

// readAdditions returns every paragraph that a document has had, oldest first.
func (c *checker) readAdditions(document string) (passages []passage) {
	var ids []string
	commits := map[string]*repo.Commit{}
	for _, change := range slices.Backward(c.history().Changes(document)) {
		if change.After != "" && commits[change.After] == nil {
			ids, commits[change.After] = append(ids, change.After), change.Commit
		}
	}
	seen := map[string]bool{}
	c.tree.Git.Blobs(c.ctx, ids, func(id string, content []byte) {
		for paragraph := range strings.SplitSeq(markdown.NormalizeNewlines(bom.Decode(string(content))), "\n\n") {
			if !seen[paragraph] {
				paragraph = strings.Clone(paragraph)
				seen[paragraph] = true
				passages = append(passages, passage{commits[id], paragraph, sync.OnceValue(func() string { return wordsOf(paragraph) })})
			}
		}
	})
	return passages
}

// maxSources is the most documents in which one file's text is looked for.
const maxSources = 30

// findPassages returns the paragraphs of the documents in which a file's text may have been written:
// itself, the main files, and those that the commit that made it deleted, as in a rename or a split.
func (c *checker) findPassages(file *instructions.File) (passages []passage) {
	h, names := c.history(), append([]string{file.Path}, file.Names...)
	if file.DescribesProject() {
		names = append(names, path.Join(file.Base, "CLAUDE.md"), path.Join(file.Base, "AGENTS.md"))
	}
	for next := 0; next < len(names) && next < maxSources; next++ {
		changes := h.Changes(names[next])
		if len(changes) == 0 || slices.Index(names, names[next]) < next {
			continue
		}
		passages = append(passages, c.additions(names[next])...)
		names = append(names, c.deletedDocuments(changes[len(changes)-1].Commit)...)
	}
	return passages
}

func (c *checker) findDeletedDocuments(commit *repo.Commit) []string {
	return filter(commit.Paths, func(name string) bool { return repo.IsProse(name) && c.history().Content(commit, name) == "" })
}

func (r reference) line() string { return r.file.Line(r.file.LineAt(r.Start)) }

// around returns the text of r's line before and after it.
func (r reference) around() (before, after string) {
	before = r.file.Source[max(0, r.Start-300):r.Start]
	after = r.file.Source[r.Start+len(r.Text):]
	after = after[:min(len(after), 300)] + "\n"
	return before[strings.LastIndexAny(before, "\r\n")+1:], after[:strings.IndexAny(after, "\r\n")]
}

// maxColumn is how far into its line a reference can be what the line is about.
const maxColumn = 160

// isFarIn reports whether r stands deep in a paragraph, where a text explains, and may speak of the past or of what is absent.
func (r reference) isFarIn() bool {
	before, _ := r.around()
	return len(before) > maxColumn && !strings.HasPrefix(before, "|")
}

// phraseWords is how many words on each side of a reference count as what is said of it.
const phraseWords = 2

// phrase returns the words of r and of its neighbours. A line cannot come to tell of a removal while those stay as they were.
func (r reference) phrase() string {
	before, after := r.around()
	left, right := strings.Fields(wordsOf(before)), strings.Fields(wordsOf(after))
	words := slices.Concat(left[max(0, len(left)-phraseWords):], []string{r.Text}, right[:min(len(right), phraseWords)])
	return wordsOf(strings.Join(words, " "))
}

func (c *checker) findOrigin(r reference) origin {
	h, phrase := c.history(), r.phrase()
	o := origin{phrase: h.Uncommitted, first: h.Uncommitted}
	for _, p := range c.passages(r.file) {
		if repo.IndexWord(p.text, r.Text) < 0 {
			continue
		}
		if o.first.Includes(p.commit) {
			o.first = p.commit
		}
		if o.phrase.Includes(p.commit) && strings.Contains(p.words(), phrase) {
			o.phrase = p.commit
		}
	}
	latest := h.Head
	if changes := h.Changes(r.file.Path); len(changes) > 0 {
		latest = changes[0].Commit
	} else if info, err := c.tree.Stat(r.file.Path); err == nil && o.phrase == h.Uncommitted {
		o.phrase = cmp.Or(h.AsOf(info.ModTime()), o.phrase) // A file that was never committed is as old as its last save.
	}
	for _, commit := range []*repo.Commit{o.phrase, o.first, latest, h.Head} {
		if commit != nil && commit != h.Uncommitted && !slices.Contains(o.moments, commit) {
			o.moments = append(o.moments, commit)
		}
	}
	return o
}
