package store

import (
	"context"
	"database/sql/driver"
	"errors"
)

// cachingConnector opens SQLite connections that compile each query only once, as PostgreSQL's
// driver does by itself. Compiling would otherwise take over half of the one writer's time.
// The cache needs no limit, since all values are passed as arguments.
type cachingConnector struct{ driver.Connector }

func (c cachingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return cachingConn{conn.(preparingConn), map[string]cachedStatement{}}, nil
}

// preparingConn leaves out the driver's ExecContext and QueryContext,
// so that database/sql sends every query through PrepareContext.
type preparingConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.SessionResetter
	driver.Validator
}

type cachingConn struct {
	preparingConn
	statements map[string]cachedStatement
}

func (c cachingConn) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	if _, cached := c.statements[query]; !cached {
		compiled, err := c.preparingConn.PrepareContext(ctx, query)
		if err != nil {
			return nil, err
		}
		c.statements[query] = cachedStatement{compiled.(statement)}
	}
	return c.statements[query], nil
}

func (c cachingConn) Close() (err error) {
	for _, cached := range c.statements {
		err = errors.Join(err, cached.statement.Close())
	}
	return errors.Join(err, c.preparingConn.Close())
}

type statement interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

// cachedStatement stays open until its connection is closed.
type cachedStatement struct{ statement }

func (cachedStatement) Close() error { return nil }
