package source

import (
	"context"
	"database/sql"
	"fmt"
	"path"
	"strings"

	"plugdeck/plugins/internal/rows"
	"plugdeck/sdk/mask"
	"plugdeck/sdk/sqlite"
)

// Layout is how a database holds documents whose terms cannot be searched as they are. Their text is indexed again in a cache.
type Layout struct {
	// list selects each file's row, path, label and reason for skipping. read selects the title, front matter and text of one row.
	list, read string
}

var (
	// Cmdop is the database that cmdop-claude builds: one FTS5 table with a row for each file, and no stemming.
	Cmdop = Layout{
		list: "SELECT rowid, coalesce(path, ''), coalesce(source, ''), '' FROM docs ORDER BY rowid",
		read: "SELECT coalesce(title, ''), '', coalesce(body, '') FROM docs WHERE rowid = ?",
	}
	// Outdated is a shipped index of ours in an earlier format.
	Outdated = Layout{
		list: "SELECT id, path, '', skipped FROM files ORDER BY id",
		read: "SELECT title, front_matter, content FROM files JOIN bodies USING (id) WHERE id = ?",
	}
)

// IsCmdop reports whether db has cmdop-claude's layout.
func IsCmdop(ctx context.Context, db *sql.DB) (bool, error) {
	var columns int
	err := db.QueryRowContext(ctx, `SELECT count(*) FROM sqlite_schema s, pragma_table_info(s.name) c
		WHERE s.name = 'docs' AND s.type = 'table' AND c.name IN ('path', 'source', 'title', 'body')`).Scan(&columns)
	return columns == 4, err
}

type database struct {
	Layout
	path, stamp string
	db          *sql.DB
	ids         map[string]int64
}

// Database lists the documents of a database, which it never changes. stamp is the file's [Stamp].
func Database(path, stamp string, layout Layout) Listing {
	return &database{Layout: layout, path: path, stamp: stamp, ids: map[string]int64{}}
}

func (d *database) Fingerprint() string { return d.stamp }

func (d *database) Files(ctx context.Context) (files []File, err error) {
	type row struct {
		id                   int64
		path, label, skipped string
	}
	add := func(r row) error {
		if len(files) == MaxFiles {
			return fmt.Errorf("it has more than %d documents", MaxFiles)
		}
		// One database can hold the same path under several labels.
		name := relative(r.path)
		for _, other := range []string{r.label + "/" + name, fmt.Sprintf("%d/%s", r.id, name)} {
			if _, taken := d.ids[name]; taken || name == "" {
				name = relative(other)
			}
		}
		d.ids[name], files = r.id, append(files, File{Path: name, Stamp: d.stamp, Skipped: r.skipped})
		return nil
	}
	if d.db, err = sqlite.OpenReadOnly(ctx, d.path); err == nil {
		err = rows.Each(ctx, d.db, func(r *row) []any { return []any{&r.id, &r.path, &r.label, &r.skipped} }, add, d.list)
	}
	if err != nil {
		// The cause is not wrapped: the damage is not the cache's, which must not be rebuilt for it.
		return nil, fmt.Errorf("read %s: %s", d.path, err.Error())
	}
	return files, nil
}

func relative(name string) string {
	return path.Clean("/" + strings.ReplaceAll(name, `\`, "/"))[1:]
}

func (d *database) Read(ctx context.Context, name string) (Document, error) {
	var stored Document
	if err := d.db.QueryRowContext(ctx, d.read, d.ids[name]).Scan(DocumentColumns(&stored)...); err != nil {
		return Document{}, fmt.Errorf("%s lacks its text, so build that index again: %w", d.path, err)
	}
	if d.Layout == Cmdop {
		return Parse(name, stored.Title, []byte(stored.Content), false) // MDX was converted when the database was built.
	}
	// The build that wrote the file may have recognised fewer secrets.
	return Document{Title: mask.Text(stored.Title), FrontMatter: mask.Text(stored.FrontMatter), Content: mask.Text(stored.Content)}, nil
}

// DocumentColumns returns where a row's title, front matter and text go.
func DocumentColumns(d *Document) []any { return []any{&d.Title, &d.FrontMatter, &d.Content} }

func (d *database) Close() error {
	if d.db == nil {
		return nil
	}
	return d.db.Close()
}
