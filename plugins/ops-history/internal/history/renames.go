package history

import (
	"context"
	"database/sql"

	"plugdeck/plugins/internal/rows"
	"plugdeck/plugins/ops-history/internal/capture"
)

// Rebase moves what is recorded under the old paths of renamed projects to their new ones.
// A transcript keeps its old paths, so this has to follow every [Index.Sync].
func (x *Index) Rebase(ctx context.Context, renames []capture.Rename) error {
	operations := `operations WHERE ` + rows.Below("project") + ` AND at <= ?3`
	for _, r := range renames {
		if found, err := value[bool](ctx, x.db, `SELECT EXISTS (SELECT 1 FROM `+operations+`)`, r.Old, r.New, r.Until); err != nil {
			return err
		} else if !found {
			continue
		}
		var statements []rows.Statement
		for _, query := range []string{
			`UPDATE OR REPLACE changes SET ` + rows.Rebased("path") + `, ` + rows.Rebased("source") + `
				WHERE n IN (SELECT n FROM ` + operations + `)`,
			`UPDATE operations SET ` + rows.Rebased("subject") + ` WHERE tool != 'Bash' AND n IN (SELECT n FROM ` + operations + `)`,
			`UPDATE operations SET ` + rows.Rebased("project") + `, ` + rows.Rebased("cwd") + ` WHERE n IN (SELECT n FROM ` + operations + `)`,
			`UPDATE sessions SET ` + rows.Rebased("project") + `, ` + rows.Rebased("cwd") + ` WHERE started <= ?3 AND ` + rows.Below("project"),
			`UPDATE OR REPLACE backups SET ` + rows.Rebased("path") + ` WHERE time <= ?3 AND ` + rows.Below("path"),
		} {
			statements = append(statements, rows.Do(query, r.Old, r.New, r.Until))
		}
		if err := x.write(ctx, func(tx *sql.Tx) error { return rows.Run(ctx, tx, statements...) }); err != nil {
			return err
		}
	}
	return nil
}
