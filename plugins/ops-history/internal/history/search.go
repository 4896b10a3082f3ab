package history

import (
	"context"
	"slices"
	"strings"

	"plugdeck/plugins/internal/query"
	"plugdeck/plugins/internal/rows"
	"plugdeck/plugins/internal/token"
	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/transcript"
	"plugdeck/sdk/mask"
)

// searchedText is how much of a command, of its error, of its paths, of its prompts and of what an edit wrote can be found.
const searchedText = 16 << 10

// promptsOfTurn selects the prompt that began an operation's turn, with those typed since.
const promptsOfTurn = `ifnull((SELECT group_concat(text, char(10)) FROM prompts p WHERE p.session = o.session AND p.time <= o.time
	AND p.time >= ifnull((SELECT time FROM prompts WHERE session = o.session AND time <= o.time AND NOT mid_turn
		ORDER BY time DESC LIMIT 1), 0)), '')`

// MakeSearchable fills the full-text index for some projects, or for all. The
// text is masked first, so that a search cannot confirm a guess at a secret.
func (x *Index) MakeSearchable(ctx context.Context, projects []string) error {
	type row struct {
		Operation
		prompt, paths string
	}
	w := where{sql: "searchable = 0 AND tool != ''"}.in("project", projects)
	const from = `operations o INDEXED BY operations_unsearchable`
	var analyzer token.Analyzer
	terms := func(text string) string { return termsOf(&analyzer, ends(text)) }
	for {
		if left, err := rows.First(ctx, x.db, rows.Value[int64], `SELECT n FROM `+from+` WHERE `+w.sql, w.args...); left == nil {
			return err
		}
		if err := x.add(ctx, func(out *writer) {
			var batch []row
			batch, out.err = rows.All(ctx, out.tx, func(r *row) []any { return append(r.fields(), &r.prompt, &r.paths) },
				`SELECT `+readColumns+`, `+promptsOfTurn+`,
				ifnull((SELECT group_concat(path, ' ') FROM changes c WHERE c.n = o.n AND path != subject AND type != ''), '')
				FROM `+from+` WHERE `+w.sql+` LIMIT 500`, w.args...)
			var prompt, promptTerms string
			for _, r := range batch {
				if (r.Status != transcript.OK || transcript.Edits(r.Tool)) && out.err == nil {
					out.err = load(ctx, out.tx, &r.Operation)
				}
				if r.prompt != prompt {
					prompt, promptTerms = r.prompt, terms(mask.Text(r.prompt))
				}
				out.exec(`REPLACE INTO search (rowid, subject, failure, prompt, written) VALUES (?, ?, ?, ?, ?)`, r.N,
					terms(mask.Text(r.Subject))+terms(r.paths), terms(mask.Text(r.Text)), promptTerms, terms(mask.Text(r.Written())))
				out.exec(`UPDATE operations SET searchable = 1 WHERE n = ?`, r.N)
			}
		}); err != nil {
			return err
		}
	}
}

// ends keeps the start and the end of a long text, where errors are.
func ends(text string) string {
	if len(text) <= searchedText {
		return text
	}
	return text[:searchedText/2] + " " + text[len(text)-searchedText/2:]
}

// SearchQuery selects operations. Empty fields select everything.
type SearchQuery struct {
	Scope
	Words string
	// Tool is compared without regard to case.
	Tool   string
	Status *transcript.Status
	// Except is the id of an operation that is never found.
	Except        string
	Offset, Limit int
}

// Search returns a page of the operations that have all the words or, if none
// has, any of them. The best come first, and without words the newest.
func (x *Index) Search(ctx context.Context, q SearchQuery) (ops []Operation, total int, err error) {
	w := q.where().and("(o.tool != ? OR "+changedFile+") AND o.id != ?", capture.Outside, q.Except)
	w = w.ifSet("o.tool = ? COLLATE NOCASE", q.Tool)
	if q.Status != nil {
		w = w.and("o.status = ?", string(*q.Status))
	}
	const newest = "time DESC, id DESC LIMIT ? OFFSET ?"
	terms := phrases(q.Words)
	if strings.TrimSpace(q.Words) == "" {
		if total, err = operationTable.count(ctx, x.db, w); err == nil {
			ops, err = operationTable.all(ctx, x.db, w, "ORDER BY "+newest, q.Limit, q.Offset)
		}
		return ops, total, err
	}
	if len(terms) == 0 {
		return nil, 0, nil
	}
	if err := x.MakeSearchable(ctx, q.Projects); err != nil {
		return nil, 0, err
	}
	scored := operationTable
	scored.from = `(SELECT rowid AS n, bm25(search, 8, 4, 1, 2) AS score FROM search WHERE search MATCH ?) CROSS JOIN operations o USING (n)`
	// Any one word may do, but not one that only holds a sentence together.
	telling := slices.DeleteFunc(strings.Fields(q.Words), query.IsStopWord)
	for _, match := range []string{strings.Join(terms, " AND "), strings.Join(phrases(strings.Join(telling, " ")), " OR ")} {
		if match == "" {
			break
		}
		found := where{sql: w.sql, args: append([]any{match}, w.args...)}
		if total, err = scored.count(ctx, x.db, found); err != nil {
			return nil, 0, err
		}
		if total > 0 {
			ops, err = scored.all(ctx, x.db, found, "ORDER BY score, "+newest, q.Limit, q.Offset)
			break
		}
	}
	return ops, total, err
}

// phrases quotes the terms of each word, so that nothing in it is FTS5 syntax. Its last term may be a prefix.
func phrases(words string) []string {
	var analyzer token.Analyzer
	var quoted []string
	for word := range strings.FieldsSeq(words) {
		if phrase := termsOf(&analyzer, word); phrase != "" {
			quoted = append(quoted, `"`+phrase+`"*`)
		}
	}
	return quoted
}

// termsOf returns the terms of text, each followed by a space. An underscore
// separates words here, so that any stretch of a file's name finds it.
func termsOf(analyzer *token.Analyzer, text string) string {
	text = strings.ReplaceAll(text, "_", " ")
	var terms strings.Builder
	for start, end := token.Next(text, 0); start < end; start, end = token.Next(text, end) {
		terms.WriteString(analyzer.Word(text[start:end]).Text)
		terms.WriteByte(' ')
	}
	return terms.String()
}
