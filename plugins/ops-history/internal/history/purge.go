package history

import (
	"context"
	"database/sql"
	"fmt"
	"hash/crc32"

	"plugdeck/plugins/internal/rows"
	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/transcript"
)

// markOf is how a forgotten prompt or reply is known again in a fork, which keeps its time.
func markOf(kind string, m transcript.Message) string {
	return fmt.Sprintf("%s %d %x", kind, m.Time, crc32.ChecksumIEEE([]byte(m.Start())))
}

const (
	selectedOperations = `FROM operations WHERE ?1 IN ('', project) AND ?2 IN ('', session) AND iif(tool = '', ended, time) BETWEEN ?3 AND ?4`
	selectedSessions   = `(SELECT id FROM sessions WHERE ?1 IN ('', project) AND ?2 IN ('', id))`
	selectedRows       = `session IN ` + selectedSessions + ` AND time BETWEEN ?3 AND ?4`
)

// Selected returns the ids of the operations that a selection holds, and how many prompts it holds.
func (x *Index) Selected(ctx context.Context, s capture.Selection) (ids []string, prompts int, err error) {
	if ids, err = rows.All(ctx, x.db, rows.Value[string], `SELECT id `+selectedOperations+` AND tool != ''`, s.Args()...); err == nil {
		prompts, err = value[int](ctx, x.db, `SELECT count(*) FROM prompts WHERE `+selectedRows, s.Args()...)
	}
	return ids, prompts, err
}

// Purge deletes a selection for good. It keeps the selection and the bare ids,
// so that neither the transcripts nor a fork of them bring any of it back.
func (x *Index) Purge(ctx context.Context, s capture.Selection) error {
	if err := x.write(ctx, func(tx *sql.Tx) error {
		var statements []rows.Statement
		if err := rows.Each(ctx, tx, messageFields, func(prompt transcript.Message) error {
			statements = append(statements, rows.Do(`INSERT OR IGNORE INTO forgotten VALUES (?)`, markOf("prompt", prompt)))
			return nil
		}, `SELECT time, text FROM prompts WHERE `+selectedRows, s.Args()...); err != nil {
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
			`INSERT OR IGNORE INTO forgotten SELECT mark FROM replies WHERE ` + selectedRows,
			// The exchanges of every session that loses something, forks included, are made again from what is left.
			`UPDATE prompts SET searchable = 0 WHERE session IN (
				SELECT session FROM prompts WHERE id IN (SELECT id FROM prompts WHERE ` + selectedRows + `) UNION
				SELECT session FROM replies WHERE mark IN (SELECT mark FROM replies WHERE ` + selectedRows + `))`,
			`DELETE FROM replies WHERE mark IN (SELECT mark FROM replies WHERE ` + selectedRows + `)`,
			`DELETE FROM prompts WHERE id IN (SELECT id FROM prompts WHERE ` + selectedRows + `)`,
			`DELETE FROM backups WHERE ` + selectedRows,
			`DELETE FROM endings WHERE ` + selectedRows,
		} {
			statements = append(statements, rows.Do(query, s.Args()...))
		}
		return rows.Run(ctx, tx, append(statements,
			rows.Do(`DELETE FROM sessions WHERE id NOT IN (SELECT session FROM operations UNION SELECT session FROM prompts
				UNION SELECT session FROM replies UNION SELECT session FROM copies)`),
			rows.Do(`DELETE FROM recall WHERE rowid IN (SELECT n FROM exchanges EXCEPT SELECT n FROM prompts WHERE searchable)`),
			rows.Do(`DELETE FROM exchanges WHERE n NOT IN (SELECT n FROM prompts WHERE searchable)`),
			rows.Do(`INSERT INTO recall (recall) VALUES ('optimize')`),
			rows.Do(`INSERT INTO search (search) VALUES ('optimize')`))...)
	}); err != nil {
		return err
	}
	return rows.Compact(ctx, x.db)
}
