package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the driver "sqlite"
)

// sqliteReaders is more than the dashboard and the metrics can take at once.
const sqliteReaders = 8

// sqliteEngine serves one process, which has the file to itself.
type sqliteEngine struct {
	db      *sql.DB
	guard   *flock.Flock
	conns   []*sqliteConn
	readers chan *sqliteConn
	writer  *groupWriter

	background sync.WaitGroup
	stop       context.CancelFunc
}

func openSQLite(ctx context.Context, path string, peek bool) (_ *sqliteEngine, err error) {
	if _, err := os.Stat(path); err != nil && peek {
		return nil, err
	}
	if path, err = realPath(path); err != nil {
		return nil, err
	}
	source := (&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String() + "?_pragma=busy_timeout(5000)"
	if peek {
		source += "&mode=ro"
	} else {
		source += "&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=wal_autocheckpoint(4000)"
	}
	e := &sqliteEngine{guard: flock.New(path + ".lock"), readers: make(chan *sqliteConn, sqliteReaders)}
	if e.db, err = sql.Open("sqlite", source); err != nil {
		return nil, err
	}
	var lifetime context.Context
	lifetime, e.stop = context.WithCancel(context.Background())
	if !peek {
		err = e.own(ctx, path)
	}
	for i := 0; err == nil && i <= sqliteReaders; i++ {
		err = e.connect(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, e.close())
	}
	e.background.Go(func() { e.checkpoint(lifetime) })
	return e, nil
}

// own takes the file for this process, and makes it ready for work.
func (e *sqliteEngine) own(ctx context.Context, path string) error {
	// The system frees this lock when the process dies, however it dies.
	if locked, err := e.guard.TryLock(); err != nil {
		return err
	} else if !locked {
		return fmt.Errorf("%s is in use by another ci-bot; replicas need PostgreSQL", path)
	}
	if err := migrate(ctx, goose.DialectSQLite3, e.db); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	// Nobody else has the file, so any lease is a dead process's.
	_, err := e.db.ExecContext(ctx, `UPDATE work SET due = `+sqliteNow+`, token = '' WHERE token <> ''`)
	return err
}

// connect adds a connection: first the writer's, then the readers'.
func (e *sqliteEngine) connect(ctx context.Context) error {
	raw, err := e.db.Conn(ctx)
	if err != nil {
		return err
	}
	conn := &sqliteConn{raw: raw, prepared: map[string]*sql.Stmt{}}
	if e.conns = append(e.conns, conn); e.writer == nil {
		e.writer = newGroupWriter(conn)
	} else {
		e.readers <- conn
	}
	return nil
}

// realPath creates the file if need be, and gives the one name that all links to it lead to.
func realPath(path string) (string, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		file, err := os.OpenFile(path, os.O_CREATE, 0o600)
		if err != nil {
			return "", err
		}
		if err := file.Close(); err != nil {
			return "", err
		}
	}
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

func (e *sqliteEngine) write(ctx context.Context, keep keeping, body func(session) error) error {
	return e.writer.write(ctx, keep, body)
}

func (e *sqliteEngine) deposit(ctx context.Context, _ string, body func(session) error) error {
	return e.write(ctx, durable, body)
}

func (e *sqliteEngine) read(ctx context.Context, body func(session) error) (err error) {
	conn, err := take(ctx, e.readers)
	if err != nil {
		return err
	}
	defer func() { e.readers <- conn }()
	if err := conn.control("BEGIN"); err != nil {
		return err
	}
	defer func() { _ = conn.control("ROLLBACK") }() // after some errors SQLite has done it already
	return body(conn)
}

func (e *sqliteEngine) pool() *sql.DB { return e.db }

func (e *sqliteEngine) close() error {
	e.stop()
	e.background.Wait()
	var failures []error
	for _, conn := range e.conns {
		for _, statement := range conn.prepared {
			failures = append(failures, statement.Close())
		}
		failures = append(failures, conn.raw.Close())
	}
	return errors.Join(append(failures, e.db.Close(), e.guard.Unlock())...)
}

const sqliteNow = "CAST(unixepoch('subsec') * 1000 AS INTEGER)"

// sqliteConn is a connection that compiles each query once. Its statements are
// never interrupted: that would undo the writes that share their transaction.
type sqliteConn struct {
	raw      *sql.Conn
	prepared map[string]*sql.Stmt
}

func (c *sqliteConn) prepare(query string) (statement *sql.Stmt, err error) {
	if statement = c.prepared[query]; statement == nil {
		if statement, err = c.raw.PrepareContext(context.Background(), strings.ReplaceAll(query, "NOW", sqliteNow)); err == nil {
			c.prepared[query] = statement
		}
	}
	return statement, err
}

func (c *sqliteConn) do(changed *bool, query string, args ...any) error {
	statement, err := c.prepare(query)
	if err != nil {
		return err
	}
	result, err := statement.Exec(args...)
	if err != nil {
		return err
	}
	rows, err := result.RowsAffected()
	*changed = rows > 0
	return err
}

func (c *sqliteConn) query(each func(scanner) error, query string, args ...any) error {
	statement, err := c.prepare(query)
	if err != nil {
		return err
	}
	rows, err := statement.Query(args...) //nolint:rowserrcheck // eachRow does
	if err != nil {
		return err
	}
	defer rows.Close()
	return eachRow(rows, each)
}

// send has nothing to do, as no statement is put off.
func (c *sqliteConn) send() error { return nil }

// control begins or ends a transaction or a savepoint.
func (c *sqliteConn) control(statement string) error { return c.do(new(bool), statement) }
