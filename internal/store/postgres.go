package store

import (
	"context"
	"database/sql"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

const postgresConnections = 10

// postgresEngine is one replica's share of a server, which groups commits by itself.
type postgresEngine struct{ db *sql.DB }

func openPostgres(ctx context.Context, address string, peek bool) (*postgresEngine, error) {
	settings, err := pgx.ParseConfig(address)
	if err != nil {
		return nil, errors.New("the PostgreSQL URL cannot be read (it is not shown, as it may hold a password)")
	}
	if settings.ConnectTimeout == 0 {
		settings.ConnectTimeout = timeout
	}
	// A frozen replica must not keep rows locked against the others.
	settings.RuntimeParams["idle_in_transaction_session_timeout"] = "5s"
	e := &postgresEngine{stdlib.OpenDB(*settings)}
	e.db.SetMaxOpenConns(postgresConnections)
	e.db.SetMaxIdleConns(postgresConnections)
	if peek {
		return e, nil
	}
	if err := e.migrate(ctx); err != nil {
		return nil, errors.Join(err, e.close())
	}
	return e, nil
}

// migrate lets one replica migrate; the others wait for it, for up to ten minutes.
func (e *postgresEngine) migrate(ctx context.Context) error {
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 600))
	if err != nil {
		return err
	}
	conn, err := e.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := locker.SessionLock(ctx, conn); err != nil {
		return err
	}
	return errors.Join(migrate(ctx, goose.DialectPostgres, e.db), locker.SessionUnlock(ctx, conn))
}

// write keeps leases too, since a replica can outlive the server.
func (e *postgresEngine) write(ctx context.Context, _ keeping, body func(session) error) error {
	return e.transact(ctx, nil, body)
}

func (e *postgresEngine) read(ctx context.Context, body func(session) error) error {
	return e.transact(ctx, &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead}, body)
}

func (e *postgresEngine) transact(ctx context.Context, options *sql.TxOptions, body func(session) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	conn, err := e.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	inner, err := conn.BeginTx(ctx, options)
	if err != nil {
		return err
	}
	defer func() { _ = inner.Rollback() }() // after a commit it does nothing
	s := &postgresSession{ctx: ctx, conn: conn, tx: inner}
	if err := body(s); err != nil {
		return err
	}
	if err := s.flush(); err != nil {
		return err
	}
	return inner.Commit()
}

func (e *postgresEngine) pool() *sql.DB { return e.db }

func (e *postgresEngine) close() error { return e.db.Close() }

const postgresNow = "(extract(epoch FROM statement_timestamp()) * 1000)::bigint"

// postgresSession sends statements whose results nobody needs together, so that
// saving twenty runs takes one round trip.
type postgresSession struct {
	ctx     context.Context
	conn    *sql.Conn
	tx      *sql.Tx
	pending pgx.Batch
}

func withClock(query string) string { return strings.ReplaceAll(query, "NOW", postgresNow) }

func (s *postgresSession) do(query string, args ...any) error {
	s.pending.Queue(withClock(query), args...)
	return nil
}

func (s *postgresSession) flush() error {
	batch := s.pending
	if s.pending = (pgx.Batch{}); batch.Len() == 0 {
		return nil
	}
	return s.conn.Raw(func(raw any) error {
		conn := raw.(*stdlib.Conn).Conn()
		// At its timeout the transaction is rolled back, and the batch would then stand alone.
		if conn.PgConn().TxStatus() != 'T' {
			return sql.ErrTxDone
		}
		return conn.SendBatch(s.ctx, &batch).Close()
	})
}

func (s *postgresSession) exec(query string, args ...any) (sql.Result, error) {
	if err := s.flush(); err != nil {
		return nil, err
	}
	return s.tx.ExecContext(s.ctx, withClock(query), args...)
}

func (s *postgresSession) query(query string, args ...any) (*sql.Rows, error) {
	if err := s.flush(); err != nil {
		return nil, err
	}
	return s.tx.QueryContext(s.ctx, withClock(query), args...)
}
