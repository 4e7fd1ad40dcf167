package simulation

import (
	"context"
	"time"

	"ci-bot/internal/store"
)

// The model of GitHub has no rate limits and loses no status, so every budget is
// unspent and no comparison with it is called for.

func (db *database) SpendMany(_ context.Context, _ store.Spending, _ time.Time, grant func([]store.Spending) int) (int, error) {
	return grant(nil), nil
}

func (db *database) Refund(context.Context, store.Spending, int) error { return nil }

func (db *database) RequestVerification(context.Context, store.Commit) error { return nil }
