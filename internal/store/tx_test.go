package store

import (
	"context"
	"errors"
	"testing"

	"ci-bot/internal/testenv"
)

func TestAFailedTransactionLeavesNothing(t *testing.T) {
	const unknown, twice = `SELECT nothing FROM marks`, `INSERT INTO marks (name, moment) VALUES ('a', 0)`
	ask := func(t *tx, query string) error { return t.row(query).scanOptional(new(int)) }
	for name, body := range map[string]func(*tx) error{
		"before anything is sent": func(t *tx) error { return errors.Join(t.lock("a"), errors.New("gives up")) },
		"after a query":           func(t *tx) error { return errors.Join(t.lock("a"), ask(t, `SELECT 1`), errors.New("gives up")) },
		"in its last statement":   func(t *tx) error { return errors.Join(t.lock("a"), t.do(twice)) },
		// On PostgreSQL this query fails as it is prepared, and so before BEGIN has run.
		"in its first, and going on": func(t *tx) error { return errors.Join(ask(t, unknown), t.lock("a"), ask(t, `SELECT 1`)) },
	} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(t *testing.T, ctx context.Context, s *Store) {
				same(t, true, s.write(ctx, body) != nil)
				testenv.OK(t, s.write(ctx, func(t *tx) error { return t.lock("later") }))
				same(t, []string{"later"}, marks(t, s))
			})
		})
	}
}
