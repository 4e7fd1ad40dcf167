// Package store keeps ci-bot's state and its queue of work, in SQLite or
// PostgreSQL.
//
// A write is durable when it returns, and wakes whoever must act on it in the
// same transaction, so no wake-up is lost. A write that takes a Lease succeeds
// only while that lease is held.
package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"strings"
	"time"
)

// timeout bounds each transaction. It is within the 10 s that GitHub waits for
// a delivery's answer.
const timeout = 8 * time.Second

// Store is an open database.
type Store struct {
	writer, reader *sql.DB
	dialect        dialect
	peek           bool
	release        func() error // frees what Open took beside the connections
	bells          map[Kind]chan struct{}
}

// dialect is all that the queries need to know of a database.
type dialect struct {
	now        string // the database's clock, in milliseconds
	skipLocked string
	snapshot   sql.IsolationLevel
	poll       time.Duration // how soon a wake-up by another process is noticed
}

// Close closes the database.
func (s *Store) Close() error { return errors.Join(s.reader.Close(), s.writer.Close(), s.release()) }

// Ping reports whether the database answers.
func (s *Store) Ping(ctx context.Context) error {
	return s.read(ctx, func(t *tx) error { return t.row(`SELECT 1 FROM marks LIMIT 1`).scanOptional(new(int)) })
}

// tx is one transaction.
type tx struct {
	ctx   context.Context
	sql   *sql.Tx
	store *Store
	woken []Kind
}

func (s *Store) write(ctx context.Context, body func(*tx) error) error {
	return s.transact(ctx, s.writer, nil, body)
}

// read runs body on one consistent view of the database.
func (s *Store) read(ctx context.Context, body func(*tx) error) error {
	return s.transact(ctx, s.reader, &sql.TxOptions{ReadOnly: true, Isolation: s.dialect.snapshot}, body)
}

func (s *Store) transact(ctx context.Context, db *sql.DB, options *sql.TxOptions, body func(*tx) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	inner, err := db.BeginTx(ctx, options)
	if err != nil {
		return err
	}
	t := &tx{ctx: ctx, sql: inner, store: s}
	if err := body(t); err != nil {
		_ = inner.Rollback() // body's error is the one to tell
		return err
	}
	if err := inner.Commit(); err != nil {
		return err
	}
	for _, kind := range t.woken {
		s.ring(kind)
	}
	return nil
}

// expand puts the database's clock where a query says NOW.
func (t *tx) expand(query string) string {
	return strings.ReplaceAll(query, "NOW", t.store.dialect.now)
}

// exec runs a statement, and reports whether it changed any row.
func (t *tx) exec(query string, args ...any) (changed bool, err error) {
	result, err := t.sql.ExecContext(t.ctx, t.expand(query), args...)
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
}

func (t *tx) do(query string, args ...any) error {
	_, err := t.exec(query, args...)
	return err
}

type row struct{ *sql.Row }

func (t *tx) row(query string, args ...any) row {
	return row{t.sql.QueryRowContext(t.ctx, t.expand(query), args...)}
}

// scanOptional leaves the targets as they are if there is no row.
func (r row) scanOptional(targets ...any) error {
	if err := r.Scan(targets...); !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	return nil
}

// list reads every row of a query; targets says where a row's columns go.
func list[T any](t *tx, targets func(*T) []any, query string, args ...any) ([]*T, error) {
	rows, err := t.sql.QueryContext(t.ctx, t.expand(query), args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []*T
	for rows.Next() {
		item := new(T)
		if err := rows.Scan(targets(item)...); err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, rows.Err()
}

func whole[T any](item *T) []any { return []any{document{item}} }

func single[T any](item *T) []any { return []any{item} }

// document is a value that is stored as JSON.
type document struct{ value any }

func (d document) Scan(source any) error {
	var text sql.NullString
	if err := text.Scan(source); err != nil {
		return err
	}
	return json.Unmarshal([]byte(text.String), d.value)
}

func (d document) Value() (driver.Value, error) {
	text, err := json.Marshal(d.value)
	return string(text), err
}
