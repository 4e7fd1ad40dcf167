package store

import (
	"context"
	"time"
)

// Spending is a new comment that was posted.
type Spending struct {
	Account  string // whose budget it comes from
	At       time.Time
	Stranger bool // it answered a stranger
}

// Spend records a new comment if allow, given its account's since a time, oldest first,
// returns no time to wait until. Callers take turns, on all replicas.
func (s *Store) Spend(ctx context.Context, spending Spending, since time.Time, allow func([]Spending) time.Time) (until time.Time, err error) {
	err = s.write(ctx, func(t *tx) error {
		if err := t.lock(ofAccount(markSpending, spending.Account)); err != nil {
			return err
		}
		if err := t.do(`DELETE FROM spending WHERE account = $1 AND spent_at < $2`, spending.Account, since.UnixMilli()); err != nil {
			return err
		}
		type stored struct {
			at       int64
			stranger bool
		}
		rows, err := list(t, func(r *stored) []any { return []any{&r.at, &r.stranger} },
			`SELECT spent_at, stranger FROM spending WHERE account = $1 ORDER BY spent_at`, spending.Account)
		if err != nil {
			return err
		}
		past := make([]Spending, len(rows))
		for i, r := range rows {
			past[i] = Spending{spending.Account, time.UnixMilli(r.at), r.stranger}
		}
		if until = allow(past); !until.IsZero() {
			return nil
		}
		return t.do(`INSERT INTO spending (account, spent_at, stranger) VALUES ($1, $2, $3)`, spending.Account, spending.At.UnixMilli(), spending.Stranger)
	})
	return until, err
}
