// Package store keeps ci-bot's state and its queue of work, in SQLite or
// PostgreSQL. Both run the same queries through database/sql.
//
// Every write is one transaction, which is on disk when the write returns. The same
// transaction wakes whoever must act on the write, so no wake-up is lost. A write
// that takes a Lease succeeds only while that lease is held. No query that a
// command waits for gets slower as the history grows.
package store

import (
	"context"
	"database/sql"
	"errors"
	"regexp"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// timeout limits a transaction, including its wait for a connection. It is
	// within the 10 s that GitHub waits for the answer to a delivery.
	timeout = 8 * time.Second
	// exclusiveTimeout limits a transaction that moves all of a repository's records.
	exclusiveTimeout = 10 * time.Minute
)

// Store is an open database.
type Store struct {
	// On SQLite, writer has a single connection, as the file allows one write at a
	// time. On PostgreSQL, reader and writer are the same pool.
	reader, writer *sql.DB
	// release frees what else the database holds, after both pools have been closed.
	release func() error
	dialect dialect

	// wakeups tells this process's workers of each kind that a work row may be due.
	wakeups   map[Kind]chan struct{}
	writeTest writeTest
	// comparing is held while a thread's failures are compared with other runs.
	comparing *semaphore.Weighted
}

// dialect holds what differs between the two databases.
type dialect struct {
	// now is an SQL expression for the database's clock, in Unix milliseconds.
	now string
	// skipLocked ends a SELECT that locks its rows, and skips those that another replica has locked.
	skipLocked string
	// lockWork is a statement that makes all other writes of work rows wait. SQLite needs none.
	lockWork string
	// pollInterval is how often workers look for rows that another process has made due.
	pollInterval time.Duration
}

// Open opens a SQLite file or a postgres:// URL, and brings its schema up to date.
func Open(ctx context.Context, database string) (*Store, error) { return connect(ctx, database, false) }

// OpenForReading opens a database that another ci-bot may be serving. It neither locks nor migrates it.
func OpenForReading(ctx context.Context, database string) (*Store, error) {
	return connect(ctx, database, true)
}

// postgresSettings matches PostgreSQL's "host=... password=..." form of an address, and a mistyped
// URL. Neither may be taken for a file's path, since an error about the file would show the password.
var postgresSettings = regexp.MustCompile(`(?i)(^|[\s;])(host|password)\s*=|^postgres(ql)?:`)

func connect(ctx context.Context, database string, readOnly bool) (s *Store, err error) {
	switch scheme, _, isURL := strings.Cut(database, "://"); {
	case scheme == "postgres" || scheme == "postgresql":
		s, err = openPostgres(ctx, database, readOnly)
	case isURL || database == "" || postgresSettings.MatchString(database):
		err = errors.New("the database must be a SQLite file's path or a postgres:// URL")
	default:
		s, err = openSQLite(ctx, database, readOnly)
	}
	if err != nil {
		return nil, err
	}
	s.wakeups, s.comparing = map[Kind]chan struct{}{}, semaphore.NewWeighted(1)
	for _, kind := range Kinds {
		s.wakeups[kind] = make(chan struct{}, 1)
	}
	return s, nil
}

// Close closes the database.
func (s *Store) Close() error { return errors.Join(s.reader.Close(), s.writer.Close(), s.release()) }

// read runs body on one consistent snapshot of the database.
func (s *Store) read(ctx context.Context, body func(*tx) error) error {
	return s.transact(ctx, s.reader, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true}, timeout, body)
}

// readValue is read for a body that returns a result.
func readValue[T any](ctx context.Context, s *Store, body func(*tx) (T, error)) (value T, err error) {
	err = s.read(ctx, func(t *tx) error {
		value, err = body(t)
		return err
	})
	return value, err
}

// write runs body in a transaction, and commits it unless body fails.
func (s *Store) write(ctx context.Context, body func(*tx) error) error {
	return s.transact(ctx, s.writer, nil, timeout, body)
}

// writeExclusive is a write that may take minutes. Every write of a subject's records
// begins with a work row, so locking that table keeps all of them out meanwhile.
func (s *Store) writeExclusive(ctx context.Context, body func(*tx) error) error {
	return s.transact(ctx, s.writer, nil, exclusiveTimeout, func(t *tx) error {
		if t.lockWork != "" {
			if err := t.exec(t.lockWork); err != nil {
				return err
			}
		}
		return body(t)
	})
}

// transact runs and commits a transaction, and then notifies the workers whose rows it woke.
func (s *Store) transact(ctx context.Context, pool *sql.DB, options *sql.TxOptions, limit time.Duration, body func(*tx) error) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	transaction, err := pool.BeginTx(ctx, options)
	if err != nil {
		return err
	}
	defer func() { _ = transaction.Rollback() }() // This does nothing after a commit.
	t := &tx{ctx: ctx, sql: transaction, dialect: s.dialect}
	if err := body(t); err != nil {
		return err
	}
	if err := transaction.Commit(); err != nil {
		return err
	}
	for _, kind := range t.woken {
		select {
		case s.wakeups[kind] <- struct{}{}:
		default: // A notification is waiting already.
		}
	}
	return nil
}
