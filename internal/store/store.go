// Package store keeps ci-bot's state and its queue of work, in SQLite or
// PostgreSQL.
//
// A write is durable when it returns, but for taking and ending a lease on SQLite.
// It wakes whoever must act on it in the same transaction, so no wake-up is lost.
// A write that takes a Lease succeeds only while that lease is held. No query on
// the way of a command reads more as the history grows.
package store

import (
	"context"
	"database/sql"
	"errors"
	"regexp"
	"strings"
	"time"
)

// timeout bounds the wait for the database. It is within the 10 s that GitHub
// waits for a delivery's answer.
const timeout = 8 * time.Second

// Store is an open database.
type Store struct {
	engine  engine
	dialect dialect
	bells   map[Kind]chan struct{}
	rush    rush
}

// engine runs transactions on one kind of database.
type engine interface {
	write(ctx context.Context, keep keeping, body func(session) error) error
	// deposit is a durable write that reads nothing, locks one work row, and may be run twice.
	deposit(ctx context.Context, row string, body func(session) error) error
	// read runs body on one consistent view.
	read(ctx context.Context, body func(session) error) error
	// pool is for what is no transaction of ours: migrations, and long listings.
	pool() *sql.DB
	close() error
}

// keeping says whether a write must outlast a loss of power.
type keeping bool

const (
	durable keeping = true
	// fleeting is for taking and ending leases alone. If that is lost, the work is
	// done again, as after any crash. A later durable write makes it durable too.
	fleeting keeping = false
)

// session runs the statements of one transaction. In a query, NOW stands for
// the database's clock, in milliseconds.
type session interface {
	// do runs a statement, and sets whether it changed any row. It may put both
	// off until the next query, send or commit, and fail then.
	do(changed *bool, query string, args ...any) error
	query(each func(scanner) error, query string, args ...any) error
	send() error
}

// dialect is all that the queries need to know of a database.
type dialect struct {
	skipLocked string
	poll       time.Duration // how soon a wake-up by another process is noticed
}

// Open opens a SQLite file or a postgres:// URL, and brings its schema up to date.
func Open(ctx context.Context, database string) (*Store, error) { return connect(ctx, database, false) }

// Peek opens a database for reading, beside the ci-bot that serves it.
func Peek(ctx context.Context, database string) (*Store, error) { return connect(ctx, database, true) }

// postgresSettings matches PostgreSQL's other way to name a database, which may hold a password.
var postgresSettings = regexp.MustCompile(`(?i)(^|[\s;])(host|password)\s*=|^postgres(ql)?:`)

func connect(ctx context.Context, database string, peek bool) (_ *Store, err error) {
	s := &Store{bells: map[Kind]chan struct{}{}}
	for _, kind := range Kinds {
		s.bells[kind] = make(chan struct{}, 1)
	}
	switch scheme, _, isURL := strings.Cut(database, "://"); {
	case scheme == "postgres" || scheme == "postgresql":
		s.dialect = dialect{skipLocked: "FOR UPDATE SKIP LOCKED", poll: time.Second}
		s.engine, err = openPostgres(ctx, database, peek)
	case isURL || database == "" || postgresSettings.MatchString(database): // which an error about a file would show
		err = errors.New("the database must be a SQLite file's path or a postgres:// URL")
	default:
		s.dialect = dialect{poll: time.Minute}
		s.engine, err = openSQLite(ctx, database, peek)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

// Close closes the database.
func (s *Store) Close() error { return s.engine.close() }

// Ping reports whether the database answers.
func (s *Store) Ping(ctx context.Context) error {
	return s.read(ctx, func(t *tx) error { return t.row(`SELECT 1 FROM marks LIMIT 1`).scanOptional(new(int)) })
}

func (s *Store) write(ctx context.Context, body func(*tx) error) error {
	return s.commit(ctx, durable, body)
}

func (s *Store) commit(ctx context.Context, keep keeping, body func(*tx) error) error {
	return s.waking(body, func(body func(session) error) error { return s.engine.write(ctx, keep, body) })
}

func (s *Store) deposit(ctx context.Context, row string, body func(*tx) error) error {
	return s.waking(body, func(body func(session) error) error { return s.engine.deposit(ctx, row, body) })
}

// waking has run commit body, and then tells this process's workers what it woke.
func (s *Store) waking(body func(*tx) error, run func(func(session) error) error) error {
	t := &tx{}
	if err := run(func(in session) error { t.in = in; return body(t) }); err != nil {
		return err
	}
	for _, kind := range t.woken {
		ring(s.bells[kind])
	}
	return nil
}

func (s *Store) read(ctx context.Context, body func(*tx) error) error {
	return s.engine.read(ctx, func(in session) error { return body(&tx{in: in}) })
}
