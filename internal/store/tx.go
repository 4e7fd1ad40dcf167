package store

import (
	"database/sql"
	"database/sql/driver"
	"errors"

	json "github.com/go-json-experiment/json/v1" // Go 1.27's encoding/json, which is faster than 1.26's

	"ci-bot/internal/ci"
)

// tx is one transaction.
type tx struct {
	in    session
	woken []Kind
}

// do runs a statement whose result is not needed.
func (t *tx) do(query string, args ...any) error { return t.in.do(new(bool), query, args...) }

// exec runs a statement, and reports whether it changed any row.
func (t *tx) exec(query string, args ...any) (changed bool, err error) {
	if err = t.in.do(&changed, query, args...); err == nil {
		err = t.in.send()
	}
	return changed, err
}

// scanner reads the current row of a query.
type scanner interface{ Scan(targets ...any) error }

// cursor is a query's rows, in either database's driver.
type cursor interface {
	scanner
	Next() bool
	Err() error
}

func eachRow(rows cursor, each func(scanner) error) error {
	for rows.Next() {
		if err := each(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// row is a query that gives one row at most. It runs when it is scanned.
type row struct {
	in    session
	query string
	args  []any
}

func (t *tx) row(query string, args ...any) row { return row{t.in, query, args} }

// scanOptional leaves the targets as they are if there is no row.
func (r row) scanOptional(targets ...any) error {
	if err := r.scan(targets...); !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	return nil
}

func (r row) scan(targets ...any) error {
	found := false
	err := r.in.query(func(s scanner) error {
		found = true
		return s.Scan(targets...)
	}, r.query, r.args...)
	if err == nil && !found {
		return sql.ErrNoRows
	}
	return err
}

// list reads every row of a query; targets says where a row's columns go.
func list[T any](t *tx, targets func(*T) []any, query string, args ...any) (all []*T, err error) {
	err = t.in.query(func(s scanner) error {
		item := new(T)
		all = append(all, item)
		return s.Scan(targets(item)...)
	}, query, args...)
	if err != nil {
		return nil, err
	}
	return all, nil
}

func whole[T any](item *T) []any { return []any{document{item}} }

func single[T any](item *T) []any { return []any{item} }

// document is a value that is stored as JSON. NULL leaves it as it is.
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

// subjectKey reads a subject from its key.
type subjectKey struct{ *ci.Subject }

func (k subjectKey) Scan(source any) (err error) {
	var text sql.NullString
	if err = text.Scan(source); err == nil {
		*k.Subject, err = ci.ParseSubject(text.String)
	}
	return err
}

func subjectOf(subject *ci.Subject) []any { return []any{subjectKey{subject}} }

// counts reads rows of a key and a number.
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
