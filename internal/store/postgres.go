package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

const postgresConnections = 10

var postgresDialect = dialect{
	now:          "(extract(epoch FROM statement_timestamp()) * 1000)::bigint",
	skipLocked:   "FOR UPDATE SKIP LOCKED",
	lockWork:     "LOCK TABLE work IN EXCLUSIVE MODE",
	pollInterval: time.Second,
}

func openPostgres(ctx context.Context, address string, readOnly bool) (*Store, error) {
	settings, err := pgxpool.ParseConfig(address)
	if err != nil {
		return nil, errors.New("the PostgreSQL URL cannot be read (it is not shown, as it may hold a password)")
	}
	settings.MaxConns = postgresConnections
	settings.ConnConfig.ConnectTimeout = cmp.Or(settings.ConnConfig.ConnectTimeout, timeout)
	// A frozen replica must not keep rows locked against the others. This is a
	// statement because PgBouncer refuses it as a start-up parameter.
	settings.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		ctx, cancel := context.WithTimeout(ctx, timeout) // PgBouncer makes it wait while it has no free connection.
		defer cancel()
		_, err := conn.Exec(ctx, `SET idle_in_transaction_session_timeout = '5s'`)
		return err
	}
	pool, err := pgxpool.NewWithConfig(ctx, settings)
	if err != nil {
		return nil, err
	}
	db := stdlib.OpenDBFromPool(pool)
	s := &Store{reader: db, writer: db, release: func() error { pool.Close(); return nil }, dialect: postgresDialect}
	if !readOnly {
		if err := migratePostgres(ctx, db); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	return s, nil
}

// migratePostgres lets one replica migrate at a time. The others wait for it, for up to ten minutes.
func migratePostgres(ctx context.Context, db *sql.DB) error {
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 600))
	if err != nil {
		return err
	}
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := locker.SessionLock(ctx, conn); err != nil {
		return err
	}
	return errors.Join(migrate(ctx, goose.DialectPostgres, db), locker.SessionUnlock(ctx, conn))
}
