package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

const postgresConnections = 10

// postgresEngine is one replica's share of a server.
type postgresEngine struct {
	conns *pgxpool.Pool
	db    *sql.DB // borrows from conns

	deposits   chan grouped
	background sync.WaitGroup
	stop       context.CancelFunc
}

func openPostgres(ctx context.Context, address string, peek bool) (*postgresEngine, error) {
	settings, err := pgxpool.ParseConfig(address)
	if err != nil {
		return nil, errors.New("the PostgreSQL URL cannot be read (it is not shown, as it may hold a password)")
	}
	settings.MaxConns = postgresConnections
	settings.ConnConfig.ConnectTimeout = cmp.Or(settings.ConnConfig.ConnectTimeout, timeout)
	// A frozen replica must not keep rows locked against the others.
	settings.ConnConfig.RuntimeParams["idle_in_transaction_session_timeout"] = "5s"
	conns, err := pgxpool.NewWithConfig(ctx, settings)
	if err != nil {
		return nil, err
	}
	lifetime, stop := context.WithCancel(context.Background())
	e := &postgresEngine{conns: conns, db: stdlib.OpenDBFromPool(conns), deposits: make(chan grouped), stop: stop}
	e.background.Go(func() { e.commitGroups(lifetime) })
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
	return e.transact(ctx, "BEGIN", body)
}

func (e *postgresEngine) read(ctx context.Context, body func(session) error) error {
	return e.transact(ctx, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", body)
}

func (e *postgresEngine) transact(ctx context.Context, begin string, body func(session) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	conn, err := e.conns.Acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.Release() // which closes it, if it is still in a transaction
	s := &postgresSession{ctx: ctx, conn: conn.Conn()}
	s.pending.Queue(begin)
	if err := body(s); err != nil {
		s.rollBack()
		return err
	}
	s.pending.Queue("COMMIT")
	return s.send()
}

func (e *postgresEngine) pool() *sql.DB { return e.db }

func (e *postgresEngine) close() error {
	e.stop()
	e.background.Wait()
	defer e.conns.Close()
	return e.db.Close()
}

const postgresNow = "(extract(epoch FROM statement_timestamp()) * 1000)::bigint"

// postgresSession sends statements only when a result is needed, and BEGIN and COMMIT
// with them. Storing a delivery takes one round trip, and so does saving twenty runs.
type postgresSession struct {
	ctx     context.Context
	conn    *pgx.Conn
	pending pgx.Batch
	begun   bool
	failure error // after which nothing more is sent, as it might stand outside the transaction
}

func (s *postgresSession) queue(query string, args []any) *pgx.QueuedQuery {
	return s.pending.Queue(strings.ReplaceAll(query, "NOW", postgresNow), args...)
}

func (s *postgresSession) do(changed *bool, query string, args ...any) error {
	s.queue(query, args).Exec(func(tag pgconn.CommandTag) error {
		*changed = tag.RowsAffected() > 0
		return nil
	})
	return nil
}

func (s *postgresSession) query(each func(scanner) error, query string, args ...any) error {
	s.queue(query, args).Query(func(rows pgx.Rows) error { return eachRow(rows, each) })
	return s.send()
}

func (s *postgresSession) send() error {
	batch := s.pending
	if s.pending = (pgx.Batch{}); s.failure == nil {
		s.begun, s.failure = true, s.conn.SendBatch(s.ctx, &batch).Close()
	}
	return s.failure
}

func (s *postgresSession) rollBack() {
	if s.begun {
		_, _ = s.conn.Exec(s.ctx, "ROLLBACK") // or else the connection's end does it
	}
}
