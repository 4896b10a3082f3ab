package source

import (
	"context"
	"database/sql"
	"fmt"
	"path"
	"strings"

	"plugdeck/sdk/sqlite"
)

// cmdop reads the database that cmdop-claude builds: one FTS5 table, docs, with
// a row for each file. Its own index has no stemming, so only its text is used.
type cmdop struct {
	path, stamp string
	db          *sql.DB
	rows        map[string]int64
}

// IsCmdop reports whether db has cmdop-claude's layout.
func IsCmdop(ctx context.Context, db *sql.DB) (bool, error) {
	var columns int
	err := db.QueryRowContext(ctx, `SELECT count(*) FROM sqlite_schema s, pragma_table_info(s.name) c
		WHERE s.name = 'docs' AND s.type = 'table' AND c.name IN ('path', 'source', 'title', 'body')`).Scan(&columns)
	return columns == 4, err
}

// Cmdop lists the documents of a cmdop-claude database, which it never changes.
func Cmdop(path string) (Listing, error) {
	stamp, err := Stamp(path)
	return &cmdop{path: path, stamp: stamp}, err
}

func (c *cmdop) Fingerprint() string { return c.stamp }

func (c *cmdop) Files(ctx context.Context) ([]File, error) {
	files, err := c.files(ctx)
	if err != nil {
		// The cause is not wrapped: the damage is not the index's, which must not be rebuilt for it.
		return nil, fmt.Errorf("read %s: %s", c.path, err.Error())
	}
	return files, nil
}

func (c *cmdop) files(ctx context.Context) (files []File, err error) {
	if c.db, err = sqlite.OpenReadOnly(ctx, c.path); err != nil {
		return nil, err
	}
	rows, err := c.db.QueryContext(ctx, "SELECT rowid, coalesce(path, ''), coalesce(source, '') FROM docs ORDER BY rowid")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	c.rows = map[string]int64{}
	for rows.Next() {
		var id int64
		var stored, label string
		if err := rows.Scan(&id, &stored, &label); err != nil {
			return nil, err
		}
		if len(files) == MaxFiles {
			return nil, fmt.Errorf("it has more than %d documents", MaxFiles)
		}
		// One database can hold the same path under several labels.
		name := relative(stored)
		for _, other := range []string{label + "/" + name, fmt.Sprintf("%d/%s", id, name)} {
			if _, taken := c.rows[name]; taken || name == "" {
				name = relative(other)
			}
		}
		c.rows[name] = id
		files = append(files, File{Path: name, Stamp: c.stamp})
	}
	return files, rows.Err()
}

func relative(name string) string {
	return path.Clean("/" + strings.ReplaceAll(name, `\`, "/"))[1:]
}

func (c *cmdop) Read(ctx context.Context, name string) (Document, error) {
	var title string
	var body []byte
	if err := c.db.QueryRowContext(ctx, "SELECT coalesce(title, ''), body FROM docs WHERE rowid = ?", c.rows[name]).Scan(&title,
		&body); err != nil {
		return Document{}, err
	}
	return Parse(name, title, body, false) // MDX was converted when the database was built
}

func (c *cmdop) Close() error {
	if c.db == nil {
		return nil
	}
	return c.db.Close()
}
