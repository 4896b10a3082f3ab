package index

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"strings"

	"plugdeck/plugins/docs/internal/markdown"
	"plugdeck/plugins/docs/internal/source"
	"plugdeck/plugins/internal/rank"
	"plugdeck/plugins/internal/token"
)

// record is a file, ready to be written.
type record struct {
	source.File
	source.Document
	// id is the row that the file had before, or 0.
	id     int64
	digest string
	// same says that only the stamp has changed.
	same bool
	// written is closed when the writer is done with the record.
	written chan struct{}

	stream   rank.Stream
	columns  [rank.Fields]strings.Builder
	parts    strings.Builder
	words    [rank.Fields]int
	sections int
	// forms are words that no earlier record of this update had.
	forms []token.Term
}

// reader makes records of a listing's files.
type reader struct {
	listing  source.Listing
	analyzer token.Analyzer
}

func (r *reader) read(ctx context.Context, file source.File, old row) *record {
	rec := &record{File: file, id: old.id, written: make(chan struct{})}
	if file.Skipped != "" {
		return rec
	}
	var err error
	if rec.Document, err = r.listing.Read(ctx, file.Path); err != nil {
		// Without a stamp it is tried again at the next update: the cause may pass.
		rec.Skipped, rec.Stamp = err.Error(), ""
		return rec
	}
	rec.digest = fmt.Sprintf("%.16x", sha256.Sum256([]byte(rec.Title+"\x00"+rec.FrontMatter+"\x00"+rec.Content)))
	if rec.same = rec.digest == old.digest; rec.same {
		return rec
	}
	r.analyzer.OnTerm = func(term token.Term) {
		if term.Word != term.Text {
			rec.forms = append(rec.forms, term)
		}
	}
	rec.stream = make(rank.Stream, 0, len(rec.Content)*2/3+64)
	rec.columns[rank.Body].Grow(len(rec.Content))
	r.add(rec, rank.Path, strings.TrimSuffix(file.Path, path.Ext(file.Path)))
	r.add(rec, rank.Title, rec.Title)
	for i, section := range markdown.Sections(rec.Content) {
		before := len(rec.stream)
		rec.stream = rec.stream.Section()
		r.add(rec, rank.Heading, section.Heading)
		r.add(rec, rank.Body, SectionText(rec.Document, i, section))
		if len(rec.stream) > before+4 {
			rec.sections++
		}
	}
	return rec
}

// SectionText returns the plain text that the i-th section of d is indexed by.
// The first also has the front matter's values.
func SectionText(d source.Document, i int, section markdown.Section) string {
	text := markdown.Plain(d.Content[section.Body:section.End])
	if i == 0 {
		return text + "\n" + markdown.FrontText(d.FrontMatter)
	}
	return text
}

func (r *reader) add(rec *record, field rank.Field, text string) {
	column := &rec.columns[field]
	if column.Len() > 0 {
		column.WriteString("_ ") // no word, so no phrase runs from one section into the next
	}
	for start, end := token.Next(text, 0); start < end; start, end = token.Next(text, end) {
		word := r.analyzer.Word(text[start:end])
		column.WriteString(word.Text)
		column.WriteByte(' ')
		rec.stream = rec.stream.Word(word.Hash, field)
		rec.words[field]++
		for _, part := range word.Parts {
			rec.parts.WriteString(part.Text)
			rec.parts.WriteByte(' ')
			rec.stream = rec.stream.Part(part.Hash, field)
		}
	}
}
