package history

import (
	"context"
	"strings"

	"plugdeck/plugins/internal/rank"
	"plugdeck/plugins/internal/token"
	"plugdeck/sdk/mask"
)

// MakeRecallable indexes the conversations of some projects, or of all. The
// text is masked first, so that a search cannot confirm a guess at a secret.
func (x *Index) MakeRecallable(ctx context.Context, projects []string) error {
	w := where{sql: "p.n IN (SELECT n FROM prompts WHERE searchable = 0)"}.in("s.project", projects)
	var analyzer token.Analyzer
	for {
		if left, err := promptTable.all(ctx, x.db, w, "LIMIT 1"); len(left) == 0 {
			return err
		}
		if err := x.add(ctx, func(out *writer) {
			var batch []Prompt
			batch, out.err = promptTable.all(ctx, out.tx, w, "LIMIT 500")
			for i := 0; i < len(batch) && out.err == nil; i++ {
				var answer string
				answer, out.err = reply(out.ctx, out.tx, &batch[i])
				e := analyse(&analyzer, mask.Text(batch[i].Text)+"\n"+mask.Text(answer))
				out.exec(`REPLACE INTO exchanges VALUES (?, ?, ?)`, batch[i].N, e.words, []byte(e.stream))
				out.exec(`REPLACE INTO recall (rowid, terms) VALUES (?, ?)`, batch[i].N, e.terms)
				out.exec(`UPDATE prompts SET searchable = 1 WHERE n = ?`, batch[i].N)
			}
		}); err != nil {
			return err
		}
	}
}

// exchange is a prompt and its reply as they are indexed.
type exchange struct {
	// stream is one section.
	stream rank.Stream
	words  int
	// terms has the parts of identifiers after all the words, where they break no phrase.
	terms string
}

func analyse(analyzer *token.Analyzer, text string) exchange {
	e := exchange{stream: rank.Stream{}.Section()}
	var words, parts strings.Builder
	for start, end := token.Next(text, 0); start < end; start, end = token.Next(text, end) {
		word := analyzer.Word(text[start:end])
		e.stream, e.words = e.stream.Word(word.Hash, rank.Body), e.words+1
		words.WriteString(word.Text + " ")
		for _, part := range word.Parts {
			e.stream = e.stream.Part(part.Hash, rank.Body)
			parts.WriteString(part.Text + " ")
		}
	}
	e.terms = words.String() + parts.String()
	return e
}
