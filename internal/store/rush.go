package store

import (
	"context"
	"sync/atomic"
	"time"
)

const (
	// crowd is how many comments must be arriving at once to make a rush.
	crowd = 8
	// rushPause is the longest that the claim of a row gives way to one.
	rushPause = 100 * time.Millisecond
)

// rush lets a burst of deliveries go first. GitHub sends each once and waits
// 10 s for its answer, while work that is stored can wait. Work slows down to
// ten rows a second of each kind, and never stops.
type rush struct {
	arriving atomic.Int64
	lastSeen atomic.Pointer[time.Time]
}

func (r *rush) enter() {
	if r.arriving.Add(1) >= crowd {
		r.lastSeen.Store(new(time.Now()))
	}
}

func (r *rush) leave() { r.arriving.Add(-1) }

func (r *rush) giveWay(ctx context.Context) {
	if seen := r.lastSeen.Load(); seen != nil && time.Since(*seen) < rushPause {
		rest(ctx, rushPause-time.Since(*seen))
	}
}
