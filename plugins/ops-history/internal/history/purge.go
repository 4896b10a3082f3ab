package history

import (
	"context"
	"database/sql"
	"fmt"
	"hash/crc32"

	"plugdeck/plugins/ops-history/internal/rows"
	"plugdeck/plugins/ops-history/internal/transcript"
)

// Selection picks what to forget. An empty project or session picks every one.
type Selection struct {
	Project, Session string
	From, To         int64
}

func (s *Selection) fields() []any {
	return []any{&s.Project, &s.Session, &s.From, &s.To}
}

func (s *Selection) holds(project, session string, time int64) bool {
	return (s.Project == "" || s.Project == project) && (s.Session == "" || s.Session == session) && s.From <= time && time <= s.To
}

// promptID is how a forgotten prompt is known again in a fork, which keeps its time.
func promptID(prompt transcript.Prompt) string {
	return fmt.Sprintf("prompt %d %x", prompt.Time, crc32.ChecksumIEEE([]byte(prompt.Text)))
}

const (
	selectedOperations = `FROM operations WHERE ?1 IN ('', project) AND ?2 IN ('', session) AND iif(tool = '', ended, time) BETWEEN ?3 AND ?4`
	selectedSessions   = `(SELECT id FROM sessions WHERE ?1 IN ('', project) AND ?2 IN ('', id))`
	selectedRows       = `session IN ` + selectedSessions + ` AND time BETWEEN ?3 AND ?4`
)

// Selected returns the ids of the operations that a selection holds, and how many prompts it holds.
func (x *Index) Selected(ctx context.Context, s Selection) (ids []string, prompts int, err error) {
	args := []any{s.Project, s.Session, s.From, s.To}
	if ids, err = rows.All(ctx, x.db, rows.Value[string], `SELECT id `+selectedOperations+` AND tool != ''`, args...); err == nil {
		prompts, err = x.count(ctx, "prompts", where{sql: selectedRows, args: args})
	}
	return ids, prompts, err
}

// Purge deletes a selection for good. It keeps the selection and the bare ids,
// so that neither the transcripts nor a fork of them bring any of it back.
func (x *Index) Purge(ctx context.Context, s Selection) error {
	if err := x.write(ctx, func(tx *sql.Tx) error {
		var statements []rows.Statement
		if err := rows.Each(ctx, tx, func(p *transcript.Prompt) []any { return []any{&p.Time, &p.Text} }, func(p transcript.Prompt) error {
			statements = append(statements, rows.Do(`INSERT OR IGNORE INTO forgotten VALUES (?)`, promptID(p)))
			return nil
		}, `SELECT time, text FROM prompts WHERE `+selectedRows, s.Project, s.Session, s.From, s.To); err != nil {
			return err
		}
		for _, query := range []string{
			`INSERT INTO purges VALUES (?1, ?2, ?3, ?4)`,
			`INSERT OR IGNORE INTO forgotten SELECT id ` + selectedOperations,
			`DELETE FROM search WHERE rowid IN (SELECT n ` + selectedOperations + `)`,
			`DELETE FROM details WHERE n IN (SELECT n ` + selectedOperations + `)`,
			`DELETE FROM changes WHERE n IN (SELECT n ` + selectedOperations + `)`,
			`DELETE FROM copies WHERE n IN (SELECT n ` + selectedOperations + `)
				OR session IN ` + selectedSessions + ` AND n IN (SELECT n FROM operations WHERE time BETWEEN ?3 AND ?4)`,
			`DELETE ` + selectedOperations,
			// What follows a forgotten prompt was indexed with its words.
			`DELETE FROM search WHERE rowid IN (SELECT n FROM operations WHERE session IN (SELECT session FROM prompts WHERE ` + selectedRows + `))`,
			`UPDATE operations SET searchable = 0 WHERE session IN (SELECT session FROM prompts WHERE ` + selectedRows + `)`,
			`DELETE FROM prompts WHERE (time, text) IN (SELECT time, text FROM prompts WHERE ` + selectedRows + `)`,
			`DELETE FROM backups WHERE ` + selectedRows,
			`DELETE FROM endings WHERE ` + selectedRows,
		} {
			statements = append(statements, rows.Do(query, s.Project, s.Session, s.From, s.To))
		}
		return rows.Run(ctx, tx, append(statements,
			rows.Do(`DELETE FROM sessions WHERE id NOT IN (SELECT session FROM operations UNION SELECT session FROM prompts UNION SELECT session FROM copies)`),
			rows.Do(`INSERT INTO search (search) VALUES ('optimize')`))...)
	}); err != nil {
		return err
	}
	return rows.Compact(ctx, x.db)
}
