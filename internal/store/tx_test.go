package store

import (
	"context"
	"errors"
	"path/filepath"
	"testing"

	"ci-bot/internal/testenv"
)

func TestAFailedTransactionLeavesNothing(t *testing.T) {
	const unknown, twice = `SELECT nothing FROM marks`, `INSERT INTO marks (name, moment) VALUES ('a', 0)`
	ask := func(t *tx, query string) error { return t.row(query).ScanOptional(new(int)) }
	for name, body := range map[string]func(*tx) error{
		"after a statement":          func(t *tx) error { return errors.Join(t.lock("a"), errors.New("gives up")) },
		"after a query":              func(t *tx) error { return errors.Join(t.lock("a"), ask(t, `SELECT 1`), errors.New("gives up")) },
		"in its last statement":      func(t *tx) error { return errors.Join(t.lock("a"), t.exec(twice)) },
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

func TestAWriteThatPanicsLeavesNothingAndFreesItsConnection(t *testing.T) {
	onBoth(t, func(t *testing.T, ctx context.Context, s *Store) {
		func() {
			defer func() { same(t, "panics", recover()) }()
			_ = s.write(ctx, func(held *tx) error {
				testenv.OK(t, held.lock("a"))
				panic("panics")
			})
		}()
		testenv.OK(t, s.write(ctx, func(t *tx) error { return t.lock("later") }))
		same(t, []string{"later"}, marks(t, s))
	})
}

func TestASQLiteWriteWaitsForTheDisk(t *testing.T) {
	const full = 2
	var mode int
	s := open(t, filepath.Join(t.TempDir(), "ci-bot.db"))
	testenv.OK(t, s.write(t.Context(), func(t *tx) error { return t.row(`SELECT synchronous FROM pragma_synchronous`).Scan(&mode) }))
	same(t, full, mode)
}
