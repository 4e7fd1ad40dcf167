package store

import (
	"context"
	"time"
)

// Spending is a request that counts against a budget.
type Spending struct {
	// Account names the budget. The budget for a GitHub account's new comments has that account's own name.
	Account  string
	At       time.Time
	Stranger bool // it is a reply to a stranger
}

// Spend records one spending if it is allowed. The function allow gets the account's spendings since a time, oldest
// first, and returns zero or the time to wait until. A lock serialises the callers on all replicas.
func (s *Store) Spend(ctx context.Context, spending Spending, since time.Time, allow func([]Spending) time.Time) (until time.Time, err error) {
	_, err = s.SpendMany(ctx, spending, since, func(past []Spending) int {
		if until = allow(past); until.IsZero() {
			return 1
		}
		return 0
	})
	return until, err
}

// SpendMany is like Spend, but records as many copies of the spending as grant returns.
func (s *Store) SpendMany(ctx context.Context, spending Spending, since time.Time, grant func([]Spending) int) (granted int, err error) {
	err = s.write(ctx, func(t *tx) error {
		if err := t.lock(accountMark(markSpending, spending.Account)); err != nil {
			return err
		}
		if err := t.exec(`DELETE FROM spending WHERE account = $1 AND spent_at < $2`, spending.Account, since.UnixMilli()); err != nil {
			return err
		}
		past, err := listValues(t, func(s *Spending) []any { return []any{&s.Account, unixMillis{&s.At}, &s.Stranger} },
			`SELECT account, spent_at, stranger FROM spending WHERE account = $1 ORDER BY spent_at`, spending.Account)
		if err != nil {
			return err
		}
		granted = grant(past)
		return t.spend(spending, granted)
	})
	return granted, err
}

// Refund takes back up to count spendings that are equal to this one.
func (s *Store) Refund(ctx context.Context, spending Spending, count int) error {
	// The rows have no key, so this deletes all equal rows and inserts again those that should stay.
	const equal = ` FROM spending WHERE account = $1 AND spent_at = $2 AND stranger = $3`
	args := []any{spending.Account, spending.At.UnixMilli(), spending.Stranger}
	return s.write(ctx, func(t *tx) error {
		if err := t.lock(accountMark(markSpending, spending.Account)); err != nil {
			return err
		}
		var spent int
		if err := t.row(`SELECT count(*)`+equal, args...).Scan(&spent); err != nil {
			return err
		}
		if err := t.exec(`DELETE`+equal, args...); err != nil {
			return err
		}
		return t.spend(spending, spent-count)
	})
}

func (t *tx) spend(spending Spending, count int) error {
	for range count {
		if err := t.exec(`INSERT INTO spending (account, spent_at, stranger) VALUES ($1, $2, $3)`,
			spending.Account, spending.At.UnixMilli(), spending.Stranger); err != nil {
			return err
		}
	}
	return nil
}
