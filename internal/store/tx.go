package store

import (
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"

	"ci-bot/internal/ci"
)

// tx is one transaction.
type tx struct {
	in    session
	woken []Kind
}

// exec runs a statement, and reports whether it changed any row.
func (t *tx) exec(query string, args ...any) (changed bool, err error) {
	result, err := t.in.exec(query, args...)
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
}

func (t *tx) do(query string, args ...any) error { return t.in.do(query, args...) }

// row is the first row of a query.
type row struct {
	rows *sql.Rows
	err  error
}

func (t *tx) row(query string, args ...any) (r row) {
	r.rows, r.err = t.in.query(query, args...) //nolint:rowserrcheck // scanOptional does
	return r
}

// scanOptional leaves the targets as they are if there is no row.
func (r row) scanOptional(targets ...any) error {
	if err := r.scan(targets...); !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	return nil
}

func (r row) scan(targets ...any) error {
	if r.err != nil {
		return r.err
	}
	if r.rows.Next() {
		return errors.Join(r.rows.Scan(targets...), r.rows.Close())
	}
	if err := r.rows.Err(); err != nil {
		return err
	}
	return sql.ErrNoRows
}

// list reads every row of a query; targets says where a row's columns go.
func list[T any](t *tx, targets func(*T) []any, query string, args ...any) ([]*T, error) {
	rows, err := t.in.query(query, args...)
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
