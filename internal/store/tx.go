package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"time"

	"ci-bot/internal/ci"
)

// tx is one transaction. Its methods pass each text argument through storable.
type tx struct {
	dialect
	ctx   context.Context
	sql   *sql.Tx
	woken []Kind // the kinds of workers to notify after the commit
}

// exec runs a statement that returns no rows.
func (t *tx) exec(query string, args ...any) error {
	_, err := t.execChanged(query, args...)
	return err
}

// execChanged runs a statement, and reports whether it changed any row.
func (t *tx) execChanged(query string, args ...any) (bool, error) {
	result, err := t.sql.ExecContext(t.ctx, query, storableArgs(args)...)
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
}

// row is the result of a query that gives one row at most.
type row struct{ *sql.Row }

func (t *tx) row(query string, args ...any) row {
	return row{t.sql.QueryRowContext(t.ctx, query, storableArgs(args)...)}
}

// ScanOptional is like Scan, but leaves the targets as they are if there is no row.
func (r row) ScanOptional(targets ...any) error {
	if err := r.Scan(targets...); !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	return nil
}

// list reads every row of a query. The function targets says where a row's columns go.
func list[T any](t *tx, targets func(*T) []any, query string, args ...any) (all []*T, err error) {
	rows, err := t.sql.QueryContext(t.ctx, query, storableArgs(args)...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		item := new(T)
		if err := rows.Scan(targets(item)...); err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, rows.Err()
}

// listValues is like list, but returns the items themselves and not pointers to them.
func listValues[T any](t *tx, targets func(*T) []any, query string, args ...any) (all []T, err error) {
	items, err := list(t, targets, query, args...)
	for _, item := range items {
		all = append(all, *item)
	}
	return all, err
}

// jsonColumn is the targets function of list for a query of one JSON column.
func jsonColumn[T any](item *T) []any { return []any{document{item}} }

func oneColumn[T any](item *T) []any { return []any{item} }

// document wraps a value that is stored as JSON. Scanning a NULL leaves the value unchanged.
type document struct{ value any }

func (d document) Scan(source any) error {
	var text sql.NullString
	if err := text.Scan(source); err != nil || !text.Valid {
		return err
	}
	return json.Unmarshal([]byte(text.String), d.value)
}

func (d document) Value() (driver.Value, error) {
	text, err := json.Marshal(d.value)
	return string(text), err
}

// unixMillis reads a time from a column of Unix milliseconds.
type unixMillis struct{ *time.Time }

func (m unixMillis) Scan(source any) error {
	var millis sql.NullInt64
	err := millis.Scan(source)
	if millis.Valid {
		*m.Time = time.UnixMilli(millis.Int64)
	}
	return err
}

// subjectKey reads a subject from its key.
type subjectKey struct{ *ci.Subject }

func (k subjectKey) Scan(source any) (err error) {
	var text sql.NullString
	if err = text.Scan(source); err == nil {
		*k.Subject, err = ci.ParseSubject(text.String)
	}
	return err
}

func subjectColumn(subject *ci.Subject) []any { return []any{subjectKey{subject}} }

// counts reads a query whose rows are a key and a number.
func counts[K comparable](t *tx, query string, args ...any) (map[K]int, error) {
	type count struct {
		key    K
		number int
	}
	rows, err := list(t, func(c *count) []any { return []any{&c.key, &c.number} }, query, args...)
	all := map[K]int{}
	for _, c := range rows {
		all[c.key] = c.number
	}
	return all, err
}
