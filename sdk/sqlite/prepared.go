package sqlite

import (
	"context"
	"database/sql/driver"
	"errors"
	"strings"
)

// maxPrepared is how many statements one connection keeps.
const maxPrepared = 200

// connector makes connections that keep their statements prepared. Parsing a short
// statement takes longer than running it, and database/sql parses it anew each time.
type connector struct {
	driver  driver.Driver
	address string
}

func (c connector) Driver() driver.Driver { return c.driver }

func (c connector) Connect(context.Context) (driver.Conn, error) {
	conn, err := c.driver.Open(c.address)
	if err != nil {
		return nil, err
	}
	return &keepingConn{fullConn: conn.(fullConn), idle: map[string]fullStmt{}}, nil
}

type fullConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.SessionResetter
	driver.Validator
}

type fullStmt interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

// keepingConn is used by one goroutine at a time, as database/sql promises.
type keepingConn struct {
	fullConn
	// idle has the statements that are not running.
	idle map[string]fullStmt
}

// isShort reports whether a query is one statement that ends by itself. The driver would
// start a goroutine to interrupt it, which costs as much as running it.
func isShort(query string) bool {
	return !strings.Contains(query, ";") && !strings.HasPrefix(query, "PRAGMA") && !strings.HasPrefix(query, "VACUUM")
}

func (c *keepingConn) take(ctx context.Context, query string) (fullStmt, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if statement := c.idle[query]; statement != nil {
		delete(c.idle, query)
		return statement, nil
	}
	statement, err := c.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	return statement.(fullStmt), nil
}

func (c *keepingConn) keep(query string, statement fullStmt) {
	if c.idle[query] != nil || len(c.idle) >= maxPrepared {
		_ = statement.Close() // It has run, and reported its error.
		return
	}
	c.idle[query] = statement
}

func (c *keepingConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	if !isShort(query) {
		return c.fullConn.ExecContext(ctx, query, args)
	}
	statement, err := c.take(ctx, query)
	if err != nil {
		return nil, err
	}
	defer c.keep(query, statement)
	return statement.ExecContext(context.WithoutCancel(ctx), args)
}

func (c *keepingConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	if !isShort(query) {
		return c.fullConn.QueryContext(ctx, query, args)
	}
	statement, err := c.take(ctx, query)
	if err != nil {
		return nil, err
	}
	rows, err := statement.QueryContext(context.WithoutCancel(ctx), args)
	if err != nil {
		return nil, errors.Join(err, statement.Close())
	}
	return keptRows{Rows: rows, release: func() { c.keep(query, statement) }}, nil
}

func (c *keepingConn) Close() error {
	for _, statement := range c.idle {
		_ = statement.Close() // Closing the connection reports what matters.
	}
	return c.fullConn.Close()
}

// keptRows gives its statement back when it is closed.
type keptRows struct {
	driver.Rows
	release func()
}

func (r keptRows) Close() error {
	defer r.release()
	return r.Rows.Close()
}
