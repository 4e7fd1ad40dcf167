package github

import (
	"context"
	"sync"
	"time"
)

// Pauses keeps the end of each account's rate limit where all replicas, and the
// next start, see it. An account is what Client.Account returns.
type Pauses interface {
	PausedUntil(ctx context.Context, account string) (time.Time, error)
	Pause(ctx context.Context, account string, until time.Time) error
}

// localPauses keeps the pauses in memory, for a command that has no database.
type localPauses struct {
	mu    sync.Mutex
	until map[string]time.Time
}

func (p *localPauses) PausedUntil(_ context.Context, account string) (time.Time, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.until[account], nil
}

func (p *localPauses) Pause(_ context.Context, account string, until time.Time) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if until.After(p.until[account]) {
		p.until[account] = until
	}
	return nil
}
